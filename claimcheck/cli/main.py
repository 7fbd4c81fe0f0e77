"""The entry point: the one place where output is written and errors become exit codes."""

import codecs
import gc
import math
import os
import re
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

import claimcheck
from claimcheck.cli.arguments import parse
from claimcheck.errors import ClaimcheckError
from claimcheck.io.folders import exists
from claimcheck.render.text import Text

NOT_CHECKED, INTERRUPTED = 2, 130
_ASCII = {"→": "->", "−": "-", "–": "-", "±": "+/-", "×": "x", "·": "*", "…": "...", "≥": ">=", "≤": "<=", "µ": "u"}


def main(argv: Sequence[str] | None = None) -> int:
    text = Text(
        colour=bool(sys.stdout and sys.stdout.isatty())
        and not os.environ.get("NO_COLOR")
        and os.environ.get("TERM") != "dumb"
    )
    # A guess multiplies no matrices, and starting their threads takes a third of NumPy's import. Other commands keep
    # them, since a searcher under 'bench' would inherit the limit.
    if argv is None and sys.argv[1:2] in (["audit"], ["draft"]):
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        with _interruptible(), _without_collector(restore=argv is not None):
            code = _run(sys.argv[1:] if argv is None else argv, text)
    except ClaimcheckError as error:
        text.note(error.problems, "error")
        code = NOT_CHECKED
    except (OSError, MemoryError) as error:
        problem = (
            f"{error.filename or 'a file'}: {error.strerror}; check the path"
            if isinstance(error, OSError)
            else "out of memory; give it less input"
        )
        text.note([problem], "error")
        code = NOT_CHECKED
    except KeyboardInterrupt:
        text.note(["interrupted; no file is half-written"], "error")
        code = INTERRUPTED
    except Exception:
        # Python's own exit code would be 1, which here means that a number was shown to be wrong.
        import traceback

        text.note([*traceback.format_exc().splitlines(), "this is a fault in claimcheck; please report it"], "error")
        code = NOT_CHECKED
    if not _write(sys.stdout, text.lines):
        text.note(["the output could not be written; check the free space"], "error")
        code = code or NOT_CHECKED
    _write(sys.stderr, text.notes)
    if argv is None:  # the process is about to end, and a last collection would take a tenth of a short run
        gc.freeze()
    return code


def _run(words: Sequence[str], text: Text) -> int:
    parsed = parse(words)
    if isinstance(parsed, str):
        text.lines = [parsed]
        return 0
    name, options = parsed
    wants_json = options.pop("json", False)
    result, code = HANDLERS[name](text, _as_keywords(options))
    if wants_json:
        from claimcheck.io.schemas import as_json

        text.lines = [as_json(result)]
    return code


@contextmanager
def _interruptible() -> Iterator[None]:
    """Being terminated unwinds like Ctrl-C, so that children are stopped and temporary files removed."""
    previous = {}
    with suppress(ValueError):  # only the main thread may set handlers
        for name in ("SIGTERM", "SIGHUP"):
            if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
                previous[number] = signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


@contextmanager
def _without_collector(restore: bool) -> Iterator[None]:
    """A command makes millions of objects and hardly any cycles, so looking for them often only costs time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(1_000_000)
    try:
        yield
    finally:
        if restore:
            gc.set_threshold(*thresholds)


def _transliterate(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return "".join(_ASCII.get(one) or ascii(one)[1:-1] for one in error.object[error.start : error.end]), error.end


def _write(stream: TextIO | None, lines: list[str]) -> bool:
    if stream is None or not lines:
        return True
    codecs.register_error("claimcheck", _transliterate)
    encoding = stream.encoding or "utf-8"
    try:
        stream.write("".join(f"{line}\n" for line in lines).encode(encoding, "claimcheck").decode(encoding))
        stream.flush()
    except OSError as error:
        # What is still buffered goes nowhere, or Python would complain about it on leaving.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return isinstance(error, BrokenPipeError)
    return True


# Each command: its options to a call of the library, and the result to text and an exit code.

Options = dict[str, Any]
Outcome = tuple[Any, int]


def _as_keywords(options: Options) -> Options:
    """Repeated flags to the mappings that the library takes."""
    for key in {"where", "flags"} & options.keys():
        if isinstance(options[key], list):
            options[key] = {label: [value for one, value in options[key] if one == label] for label, _ in options[key]}
    if "units" in options:
        options["units"] = [pair for words in options["units"] for pair in _unit_pairs(words)]
    if "words" in options:
        options["words"] = [(word, _score(word, value)) for word, value in options["words"]]
    if "rows" in options:
        options["rows"] = [(row, command[0] if len(command) == 1 else command) for row, *command in options["rows"]]
    for key in {"conditions", "units", "words", "rename", "rows", "timed", "before", "sizes", "names"} & options.keys():
        names = [one for one, _ in options[key]]
        if repeated := [one for one in names if names.count(one) > 1]:
            raise ClaimcheckError(f"'{repeated[0]}' is given twice; keep one")
        options[key] = dict(options[key])
    if isinstance(copies := options.get("post"), list):
        named = [None if exists(one) else re.fullmatch(r"(.+)=(.+)", one) for one in copies]
        if not all(named) and len(copies) > 1:
            raise ClaimcheckError("for several copies, say which is which: --post POST=FILE")
        options["post"] = {one[1]: one[2] for one in named if one} or copies[0]
    return options


def _unit_pairs(words: list[str]) -> list[tuple[str, str]]:
    if len(words) == 2 and "=" not in words[1]:
        return [(words[0], words[1])]
    if not all("=" in word for word in words):
        raise ClaimcheckError(f"--unit {' '.join(words)}: write METRIC=UNIT, after the names of the files")
    return [(word.rpartition("=")[0], word.rpartition("=")[2]) for word in words]


def _score(word: str, value: str) -> float | None:
    try:
        if not value or math.isfinite(float(value)):
            return float(value) if value else None
    except ValueError:
        pass
    raise ClaimcheckError(f"--map {word}={value}: the score is not a number; write such as {word}=1")


@contextmanager
def _progress(what: str) -> Iterator[Callable[[int, int], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    with tqdm(
        desc=what, total=100, delay=0.5, leave=False, bar_format="{desc} {percentage:3.0f}% |{bar}| {elapsed}"
    ) as bar:

        def advance(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield advance


def _verify(text: Text, options: Options) -> Outcome:
    from claimcheck.render.checks import github_text, verification_text

    verbose, layout = options.pop("verbose", False), options.pop("layout", "text")
    quiet = options.pop("quiet", False)
    result = claimcheck.verify(**options)
    github_text(text, result) if layout == "github" else verification_text(text, result, verbose, quiet)
    return result, result.exit_code


def _diff(text: Text, options: Options) -> Outcome:
    from claimcheck.render.comparisons import comparison_text

    layout, runs = options.pop("layout", "text"), [options.pop("a"), options.pop("b"), *options.pop("more", [])]
    if "ids_from" in options and not options.get("top"):
        raise ClaimcheckError("--ids-from names the queries that --top lists; add such as --top 10")
    result = claimcheck.diff(*runs, **options)
    comparison_text(text, result, layout == "markdown")
    return result, 0


def _table(text: Text, options: Options) -> Outcome:
    from claimcheck.render.leaderboards import leaderboard_text

    layout = options.pop("layout", "text")
    result = claimcheck.table(*options.pop("systems", []), **options)
    leaderboard_text(text, result, layout, options.get("digits"))
    return result, 0


def _show(text: Text, options: Options) -> Outcome:
    from claimcheck.render.comparisons import summary_text

    result = claimcheck.show(**options)
    summary_text(text, result)
    return result, 2 if getattr(result, "unreadable", None) else 0


def _query(text: Text, options: Options) -> Outcome:
    from claimcheck.render.comparisons import queried_text

    result = claimcheck.query(**options)
    queried_text(text, result)
    return result, 2 if any(table.problem for table in result.tables) else 0


def _skill(text: Text, options: Options) -> Outcome:
    skill = (Path(claimcheck.__file__).parent / ".agents/skills/claimcheck/SKILL.md").read_text("utf-8")
    text.add(*skill.splitlines())
    return {"skill": skill}, 0


def _power(text: Text, options: Options) -> Outcome:
    from claimcheck.render.comparisons import power_text

    result = claimcheck.power(**options)
    power_text(text, result)
    return result, 0


def _import(text: Text, options: Options) -> Outcome:
    from claimcheck.render.changes import imported_text

    options["data"] = options.get("data") or None
    with _progress("importing") as progress:
        result = claimcheck.import_results(**options, progress=progress)
    imported_text(text, result)
    return result, 0


def _score_ranking(text: Text, options: Options) -> Outcome:
    from claimcheck.render.changes import scored_text

    result = claimcheck.score(**options)
    scored_text(text, result)
    return result, 0


def _bench(text: Text, options: Options) -> Outcome:
    from claimcheck.render.changes import benched_text

    alive = options.pop("persistent", [])
    with _progress("searching") as progress:
        result = claimcheck.bench(**options, persistent=True in alive or alive, progress=progress)
    benched_text(text, result)
    return result, 2 if result.failed else 0


def _fixture(function: str) -> Callable[[Text, Options], Outcome]:
    def make(text: Text, options: Options) -> Outcome:
        from claimcheck.render.changes import fixture_text

        result = getattr(claimcheck, function)(**options)
        fixture_text(text, result)
        return result, 0

    return make


def _pin(text: Text, options: Options) -> Outcome:
    from claimcheck.render.changes import pinned_text

    result = claimcheck.pin(**options)
    pinned_text(text, result)
    return result, 0


def _draft(text: Text, options: Options) -> Outcome:
    from claimcheck.render.changes import draft_text

    if options.get("interactive"):
        from claimcheck.cli.walk import walk

        result = walk(text, options)
        return result, result.exit_code
    result = claimcheck.draft(**options)
    draft_text(text, result)
    return result, result.exit_code


def _audit(text: Text, options: Options) -> Outcome:
    from claimcheck.commands.audit import audit_with_posts
    from claimcheck.render.audits import audit_text

    verbose, output = options.pop("verbose", False), options.pop("output", None)
    if output is not None:
        from claimcheck.render.audited import check_output, write_page

        check_output(output)
    options["data"] = options.get("data") or None
    with _progress("auditing") as progress:
        result, posts = audit_with_posts(**options, progress=progress)
    audit_text(text, result, verbose)
    if output is not None:
        write_page(result, posts, output)
        text.add(f"wrote {output}")
    return result, result.exit_code


def _fix(text: Text, options: Options) -> Outcome:
    from claimcheck.render.changes import fix_text

    result = claimcheck.fix(**options)
    fix_text(text, result, sys.stdout.isatty())
    return result, result.exit_code


def _doctor(text: Text, options: Options) -> Outcome:
    from claimcheck.render.checkups import checkup_text

    verbose = options.pop("verbose", False)
    result = claimcheck.doctor(**options)
    checkup_text(text, result, verbose)
    return result, 0


def _report(text: Text, options: Options) -> Outcome:
    from claimcheck.render.checks import tally

    result = claimcheck.report(**options)
    text.add(f"wrote {result.path}: {tally(result.verification.counts)}")
    text.note(result.notes)
    return result, result.verification.exit_code


HANDLERS: dict[str, Callable[[Text, Options], Outcome]] = {
    "verify": _verify,
    "diff": _diff,
    "query": _query,
    "table": _table,
    "show": _show,
    "import": _import,
    "score": _score_ranking,
    "bench": _bench,
    "fixture synth": _fixture("synth_fixture"),
    "fixture sample": _fixture("sample_fixture"),
    "draft": _draft,
    "skill": _skill,
    "audit": _audit,
    "fix": _fix,
    "pin": _pin,
    "doctor": _doctor,
    "power": _power,
    "report": _report,
}
