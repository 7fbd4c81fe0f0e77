"""The process in which a stranger's files are parsed and their queries run, ended on time or on memory.

SQLite's own limits do not bound a query: one LIKE runs on past an interrupt, and a function in Python is outside its
heap. A process can always be ended.
"""

import os
import pickle
import subprocess
import sys
import time
import weakref
from contextlib import suppress
from pathlib import Path
from types import MappingProxyType
from typing import Any

from claimcheck import limits
from claimcheck.core.results import read_only
from claimcheck.errors import ClaimcheckError

_START = "import sys; sys.path[:] = sys.argv[2:]; from claimcheck.data.sandbox import serve; serve(int(sys.argv[1]))"
# Threads and arenas reserve address space that they never use, which would count against the limit.
_FRUGAL = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"}


class OverLimit(ClaimcheckError):
    pass


class Sandbox:
    """Calls the methods of a `Database`. After an `OverLimit`, the next call finds an empty one."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._spent = 0.0

    def call(self, seconds: float, method: str, *arguments: Any) -> Any:
        out_of_time = OverLimit(
            f"the tables and queries have together taken the {limits.DATA_SECONDS} seconds that a claims file may; "
            "compute what several claims share once, in a derived table"
        )
        if (allowed := min(seconds, limits.DATA_SECONDS - self._spent)) <= 0:
            raise out_of_time
        child, start = self._child or self._started(), time.monotonic()
        assert child.stdin and child.stdout
        try:
            pickle.dump((allowed, method, arguments), child.stdin)
            child.stdin.flush()
            outcome = pickle.load(child.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            outcome = MemoryError()
        except BaseException:  # after Ctrl-C, its answer would be taken for that of the next call
            self.close()
            raise
        self._spent += (taken := time.monotonic() - start)
        if isinstance(outcome, MemoryError):
            self.close()
            if taken < allowed:
                most = limits.DATA_MEMORY_BYTES // limits.MIB
                raise OverLimit(f"it needs more than the limit of {most:,} MiB of memory; read or join fewer rows")
            if allowed < seconds:
                raise out_of_time
            raise OverLimit(f"it takes more than the limit of {seconds:g} seconds; read or join fewer rows")
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def _started(self) -> "subprocess.Popen[bytes]":
        # The working folder may be a stranger's, with an apsw.py in it.
        home, here = Path(__file__).resolve().parents[2], Path.cwd().resolve()
        paths = [one for one in sys.path if (real := Path(one).resolve()) != here or real == home]
        self._child = subprocess.Popen(
            [sys.executable, "-I", "-c", _START, str(limits.DATA_MEMORY_BYTES), *paths, str(home)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _FRUGAL,
        )
        self._stop = weakref.finalize(self, _end, self._child)
        return self._child

    def close(self) -> None:
        if self._child:
            self._stop()
            self._child = None


def _end(child: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), child:
        child.kill()


def serve(memory: int) -> None:
    import copyreg
    import faulthandler
    import gc
    import traceback

    gc.set_threshold(1_000_000)  # rows hold no cycles
    with suppress(ImportError, ValueError, OSError):  # Windows and macOS have only SQLite's limit
        import resource

        present = resource.getrlimit(resource.RLIMIT_AS)[0]
        resource.setrlimit(resource.RLIMIT_AS, (memory if present < 0 else min(memory, present),) * 2)
    copyreg.pickle(MappingProxyType, lambda members: (read_only, (dict(members),)))  # type: ignore[arg-type, return-value]
    database, calls, replies = None, os.fdopen(0, "rb"), os.fdopen(1, "wb")
    while True:
        seconds, method, arguments = pickle.load(calls)
        try:
            import apsw

            from claimcheck.data.database import Database

            apsw.hard_heap_limit(memory // 2)
            database = database or Database()
            # A thread that needs no lock ends the process, whatever it is doing, and also if its parent is gone.
            faulthandler.dump_traceback_later(seconds, exit=True)
            reply = pickle.dumps(getattr(database, method)(*arguments))
        except (ClaimcheckError, MemoryError) as error:
            reply = pickle.dumps(error.with_traceback(None))
        except ImportError as error:
            reply = pickle.dumps(ClaimcheckError(f"a library does not load ({error}); install claimcheck again"))
        except Exception:
            reply = pickle.dumps(RuntimeError(traceback.format_exc()))
        faulthandler.cancel_dump_traceback_later()
        replies.write(reply)
        replies.flush()
