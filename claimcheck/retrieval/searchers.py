"""The three kinds of row: a command for each query, a command that stays alive, and a Python callable."""

import json
import os
import queue
import re
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import IO, Any

import numpy as np

from claimcheck import limits
from claimcheck.errors import ClaimcheckError, shorten
from claimcheck.io.jsontext import json_lines, parse_json
from claimcheck.retrieval.judgments import id_of
from claimcheck.runs.run import first_repeat

# Running the user's commands: no shell, bounded in time and output, and never outliving an interruption.

Command = str | Sequence[str]
_IS_WINDOWS = os.name == "nt"


class Failure(Exception):
    """One run of a command went wrong."""


def split_command(command: Command) -> list[str]:
    try:
        # On Windows a backslash is part of a path, not an escape.
        typed = command.replace("\\", "\\\\") if isinstance(command, str) and _IS_WINDOWS else command
        words = shlex.split(typed) if isinstance(typed, str) else list(map(os.fspath, typed))
    except ValueError as error:
        raise ClaimcheckError(
            f"the command {command!r} cannot be split into words ({error}); balance its quotes"
        ) from None
    if not words or (program := shutil.which(words[0])) is None:
        raise ClaimcheckError(
            f"the program '{words[0] if words else ''}' is not found or not executable; check the command"
        )
    if isinstance(command, str) and (operators := {"|", "&&", ">", "<", ";"} & set(command.split()) & set(words)):
        raise ClaimcheckError(f"the command has '{min(operators)}', but is run with no shell; put it in a script")
    # Windows searches in another order than `which`, and adds no ending but .exe: it would not find `npx`.
    return [program, *words[1:]] if _IS_WINDOWS else words


def _is_batch_file(program: str) -> bool:
    """Whether Windows would run it through cmd.exe, against which no quoting is safe."""
    return _IS_WINDOWS and program.rstrip(". ").lower().endswith((".cmd", ".bat"))


class Process:
    """A child in its own process group. Threads serve its pipes, so that waiting is exact and can always time out."""

    def __init__(self, words: Sequence[str], by_line: bool = False, keep_output: bool = True) -> None:
        pipe = subprocess.PIPE
        try:
            self._child = subprocess.Popen(
                words,
                stdin=pipe,
                stdout=pipe if keep_output else subprocess.DEVNULL,
                stderr=pipe,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise Failure(f"could not start: {error}") from None
        self._answers: queue.Queue[bytes | None] = queue.Queue(8)
        self._complaint = b""
        self._listener = threading.Thread(target=self._read_errors, args=[self._child.stderr], daemon=True)
        self._listener.start()
        threading.Thread(target=self._read_output, args=[self._child.stdout, by_line], daemon=True).start()

    def _read_errors(self, stream: IO[bytes]) -> None:
        with stream:
            while chunk := os.read(stream.fileno(), 65536):
                self._complaint = (self._complaint + chunk)[-2000:]

    def _read_output(self, stream: IO[bytes] | None, by_line: bool) -> None:
        most, output = limits.COMMAND_OUTPUT_BYTES + 1, b""
        if stream:
            with stream:
                while by_line and (line := stream.readline(most)):
                    if line.strip():
                        self._answers.put(line)
                output = b"" if by_line else stream.read(most)
        if len(output) < most:
            self._child.wait()
        self._answers.put(None if by_line else output)

    def send(self, data: bytes, last: bool) -> None:
        def write() -> None:
            with suppress(OSError, ValueError):  # a command need not read its input
                assert self._child.stdin
                self._child.stdin.write(data)
                self._child.stdin.close() if last else self._child.stdin.flush()

        if len(data) < 4096:  # which fits in any pipe
            write()
        else:
            threading.Thread(target=write, daemon=True).start()

    def answer(self, timeout: float) -> bytes:
        """The next line, or the whole output of a command that has ended well."""
        deadline = time.monotonic() + timeout
        while True:
            try:  # in short waits, since on Windows a long one cannot be interrupted
                output = self._answers.get(timeout=max(0.0, min(0.25, deadline - time.monotonic())))
                break
            except queue.Empty:
                if time.monotonic() >= deadline:
                    raise Failure(f"timed out after {timeout:g} s") from None
        if output is not None and len(output) > limits.COMMAND_OUTPUT_BYTES:
            raise Failure(f"printed more than {limits.COMMAND_OUTPUT_BYTES // limits.MIB} MiB")
        if output is None or self._child.returncode:
            self._listener.join(1)
            last = self._complaint.decode(errors="replace").strip().rpartition("\n")[2]
            raise Failure(f"exited with code {self._child.returncode}" + (f": {shorten(last, 120)}" if last else ""))
        return output

    def kill(self) -> None:
        with suppress(OSError):
            if sys.platform == "win32":
                subprocess.run(["taskkill", "/F", "/T", "/PID", str(self._child.pid)], capture_output=True, check=False)
            else:
                os.killpg(self._child.pid, signal.SIGKILL)
        self._child.wait()
        self.send(b"", last=True)


def run_once(words: Sequence[str], given: bytes, timeout: float, keep_output: bool = True) -> bytes:
    process = Process(words, keep_output=keep_output)
    try:
        process.send(given, last=True)
        return process.answer(timeout)
    except BaseException:
        process.kill()
        raise


# The three kinds of row: a command for each query, a command that stays alive, and a Python callable.

Search = Callable[[str], Iterable[Any]]
_LOADING_TIMEOUTS = 10
_MOST_FAILED_STARTS = 3


class Searcher:
    def prepare(self, query: str) -> None:
        """Do what must not count towards a query's latency."""

    def search(self, query: str) -> Any:
        raise NotImplementedError

    def close(self) -> None:
        pass


class Function(Searcher):
    def __init__(self, search: Search) -> None:
        self._search = search

    def search(self, query: str) -> Any:
        try:
            found = self._search(query)
            return found if isinstance(found, str | bytes | Mapping) else list(found)
        except Exception as error:
            raise Failure(f"raised {type(error).__name__}: {shorten(str(error), 120)}") from None


class EachTime(Searcher):
    def __init__(self, command: Command, timeout: float) -> None:
        self._words, self._timeout = split_command(command), timeout
        self._in_words = any("{query}" in word for word in self._words)
        if self._in_words and _is_batch_file(self._words[0]):
            raise ClaimcheckError(
                f"'{self._words[0]}' is a batch file, whose arguments cmd.exe reads as commands, so it cannot be given "
                "{query}; leave that out to send the query on standard input, or name the program that it starts"
            )

    def search(self, query: str) -> bytes:
        given = b"" if self._in_words else f"{query}\n".encode(errors="replace")
        return run_once([word.replace("{query}", query) for word in self._words], given, self._timeout)


class KeptAlive(Searcher):
    def __init__(self, command: Command, timeout: float) -> None:
        self._words, self._timeout = split_command(command), timeout
        self._process: Process | None = None
        self._asked = self._failed_starts = 0
        self._has_answered, self._reason = False, ""

    def prepare(self, query: str) -> None:
        if self._failed_starts >= _MOST_FAILED_STARTS and not self._has_answered:
            raise Failure(self._reason)
        if self._process is None:
            self._process = Process(self._words, by_line=True)
            try:
                self._ask(query, self._timeout * _LOADING_TIMEOUTS)
            except Failure as failure:
                self._reason = f"{failure}, when it was started; it must flush one JSON line for each that it reads"
                # A process that has never answered is not started again for every query.
                self._failed_starts += 1
                raise Failure(self._reason) from None
            self._has_answered = True

    def search(self, query: str) -> Any:
        return self._ask(query, self._timeout)

    def _ask(self, query: str, timeout: float) -> Any:
        assert self._process
        self._asked += 1
        try:
            self._process.send(json.dumps({"id": str(self._asked), "query": query}).encode() + b"\n", last=False)
            answer = _json(self._process.answer(timeout).decode(errors="replace"))
            if isinstance(answer, dict) and str(answer.get("id", self._asked)) != str(self._asked):
                raise Failure("answered another request; print one line for each, with its id")
            if not isinstance(answer, dict | list):
                raise Failure("answered with no list of ids")
        except Failure:
            self.close()  # a late answer would be taken for the next query's
            raise
        return answer

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process = None


def _json(text: str) -> Any:
    try:
        if re.match(r"\s*\{[^\n]*\}\s*\n\s*\{", text):
            return [record for _, record in json_lines(text, "output")]
        return parse_json(text, "output", allow_nan=True)
    except ClaimcheckError:
        raise Failure(f"printed '{shorten(text.strip(), 40)}', which is not valid JSON") from None


def _id_in(result: Any) -> str | None:
    """The id in one result, which may also be an (id, score) pair or a numpy scalar."""
    first = result[0] if isinstance(result, list | tuple) and result else result
    return id_of(first.item() if isinstance(first, np.generic) else first)


def ranked_ids(output: Any) -> list[str]:
    """Document ids, best first, from lines, from JSON or from a function's result."""
    if isinstance(output, bytes | str):
        text = (output if isinstance(output, str) else output.decode(errors="replace")).lstrip("\ufeff")
        output = (
            _json(text)
            if text.lstrip().startswith(("[", "{"))
            else [line.strip() for line in text.splitlines() if line.strip()]
        )
    if isinstance(output, Mapping):
        if output.get("error"):
            raise Failure(f"answered with the error '{shorten(str(output['error']), 100)}'")
        lists = [
            one
            for one in output.values()
            if isinstance(one, list) and one and isinstance(one[0], dict) and id_of(one[0])
        ]
        output = next(
            (output[key] for key in ("results", "ids", "hits") if key in output),
            lists[0] if len(lists) == 1 else [output],
        )
    ids = list(map(_id_in, output)) if isinstance(output, list) else [None]
    if None in ids:
        raise Failure('gave a result with no id; give ids, or objects with "id", as a list or under "results"')
    if repeat := first_repeat(ids):
        raise Failure(f"returned '{shorten(str(ids[repeat[0]]))}' twice")
    return list(map(str, ids))
