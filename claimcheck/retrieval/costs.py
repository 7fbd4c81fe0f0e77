"""What `bench` records beside the scores: what an index costs, and the conditions."""

import hashlib
import os
import platform
import re
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

from claimcheck.errors import ClaimcheckError, suggest
from claimcheck.io.files import PathLike, unreadable
from claimcheck.retrieval.searchers import Command, Failure, run_once, split_command
from claimcheck.runs.run import Measurement

# What an index costs: the time of named commands, the size of named paths, and how much of them a command rewrote.

BLOCK = 4096
_TIMEOUT_SECONDS = 24 * 3600


class Costs:
    def __init__(
        self, timed: Mapping[str, Command], before: Mapping[str, Command], sizes: Mapping[str, PathLike], repeats: int
    ) -> None:
        for name in before.keys() - timed.keys():
            raise ClaimcheckError(f"--before {name} has no --time of that name; {suggest(name, timed)}")
        if repeats < 1:
            raise ClaimcheckError(f"--repeats {repeats} times nothing; give 1 or more")
        self._timed, self._before = (
            {name: split_command(one) for name, one in commands.items()} for commands in (timed, before)
        )
        self._sizes, self._repeats = {name: Path(path) for name, path in sizes.items()}, repeats

    def names(self) -> list[str]:
        rewritten = [f"{command}.rewritten.{path}" for command in self._timed for path in self._sizes]
        return [*(f"{name}.time" for name in self._timed), *rewritten, *(f"{name}.size" for name in self._sizes)]

    def measure(self) -> dict[str, Measurement]:
        repeats: dict[str, list[float]] = defaultdict(list)
        for name, words in self._timed.items():
            for _ in range(self._repeats):
                if name in self._before:
                    _run(self._before[name], f"--before {name}")
                old = {key: _blocks(path) for key, path in self._sizes.items()}
                repeats[f"{name}.time"].append(_run(words, f"--time {name}"))
                for key, path in self._sizes.items():
                    repeats[f"{name}.rewritten.{key}"].append(sum(size for *_, size in _blocks(path) - old[key]))
        found = {
            name: Measurement(statistics.median(values), "s" if name.endswith(".time") else "B", tuple(values))
            for name, values in repeats.items()
        }
        for name, path in self._sizes.items():
            if not path.exists():
                raise ClaimcheckError(f"{path}: no such file or folder for --size {name}; check the path")
            found[f"{name}.size"] = Measurement(sum(file.stat().st_size for file in _files(path)), "B")
        return found


def _run(words: list[str], flag: str) -> float:
    start = time.perf_counter()
    try:
        run_once(words, b"", _TIMEOUT_SECONDS, keep_output=False)
    except Failure as failure:
        raise ClaimcheckError(f"{flag}: the command {failure}; nothing was saved, so mend it and run again") from None
    return time.perf_counter() - start


def _files(path: Path) -> list[Path]:
    return [one for one in (path.rglob("*") if path.is_dir() else [path]) if one.is_file()]


def _blocks(path: Path) -> set[tuple[Path, int, bytes, int]]:
    """Each block of each file: its place, its hash and its size. A block that differs afterwards was rewritten."""
    blocks = set()
    for file in _files(path):
        try:
            with file.open("rb") as stream:
                for index, block in enumerate(iter(lambda: stream.read(BLOCK), b"")):
                    blocks.add((file, index, hashlib.blake2b(block, digest_size=8).digest(), len(block)))
        except OSError as error:
            raise unreadable(str(file), error) from None
    return blocks


# The conditions that `bench` fills in by itself. None of them names a host, a user or a path.


def machine_conditions() -> dict[str, Any]:
    processor = platform.processor() or platform.machine()
    with suppress(OSError):
        if named := re.search(r"model name\s*:\s*(.+)", Path("/proc/cpuinfo").read_text("ascii", "replace")):
            processor = named[1]
    system = f"{platform.system()} {platform.machine()}"
    return {"date": date.today().isoformat(), "processor": processor, "cores": os.cpu_count(), "system": system}


def _git(folder: Path, *words: str) -> str | None:
    try:
        done = subprocess.run(["git", "-C", str(folder), *words], capture_output=True, timeout=60, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else done.stdout.decode(errors="replace").strip()


def corpus_conditions(folder: Path, runs: Path, pinned: str | None, fixture: str) -> dict[str, Any]:
    if not folder.is_dir():
        raise ClaimcheckError(f"{folder}: no such folder for --corpus; check the path")
    commit = _git(folder, "rev-parse", "HEAD")
    if pinned and not (commit or "").startswith(pinned):
        found = f"is at {commit[:12]}" if commit else "is in no git repository"
        raise ClaimcheckError(
            f"{fixture}: pins the corpus at commit {pinned}, but {folder} {found}; check that commit out, "
            "or name the corpus with --corpus"
        )
    if commit is None:
        return {}
    # Saving a run must not make the next one look dirty.
    holds_runs = folder.resolve() in runs.resolve().parents
    ignored = [f":(exclude){runs.resolve().relative_to(folder.resolve()).as_posix()}"] if holds_runs else []
    return {"commit": commit, "dirty": _git(folder, "status", "--porcelain", "--", ".", *ignored) != ""}
