"""The command line's grammar. Each option's name here is its keyword in the library."""

import argparse
import textwrap
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn

from claimcheck import __version__
from claimcheck.errors import ClaimcheckError, suggest
from claimcheck.importers.formats import FORMATS

# argparse, with errors that are raised, and with short ways to declare each kind of option.


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # Without abbreviations, a later flag cannot break a script. Without defaults, the library's apply.
        style = argparse.RawDescriptionHelpFormatter
        super().__init__(**settings, allow_abbrev=False, argument_default=argparse.SUPPRESS, formatter_class=style)

    def error(self, message: str) -> NoReturn:
        raise ClaimcheckError(f"{message}; see '{self.prog} --help'")

    def option(self, flag: str, metavar: Any, text: str, **settings: Any) -> None:
        self.add_argument(*flag.split(), metavar=metavar, help=text.replace("%", "%%"), **settings)

    def switch(self, flag: str, text: str, **settings: Any) -> None:
        self.add_argument(*flag.split(), action="store_true", help=text, **settings)

    def repeated(self, flag: str, metavar: Any, text: str, dest: str, **settings: Any) -> None:
        self.option(flag, metavar, text, action="append", dest=dest, **settings)

    def pairs(self, flag: str, metavar: str, text: str, dest: str) -> None:
        def pair(typed: str) -> tuple[str, str]:
            key, found, value = typed.partition("=")
            if not found or not key:
                raise argparse.ArgumentTypeError(f"write {metavar}, not '{typed}'")
            return key, value

        self.repeated(flag, metavar, text, dest, type=pair)


# The command line's grammar. Each option's name here is its keyword in the library.


def _runs(
    parser: Parser, text: str = "where the runs are: a folder, or a project as a folder, zip or URL (default: runs)"
) -> None:
    parser.option("--runs", "DIR", text)


def _local_project(parser: Parser) -> None:
    _runs(parser, "where the runs are (default: runs, beside the claims file)")
    parser.option("--root", "DIR", "also allow runs, posts and data inside this folder")


def _project(parser: Parser) -> None:
    parser.option(
        "where", "WHERE", "a folder, a claims file, an audit page, a zip or a URL (default: ./claims.json)", nargs="?"
    )
    _local_project(parser)
    parser.repeated("--post", "FILE", "check this saved page in place of the post; for several, POST=FILE", "post")
    parser.switch("--fetch-posts", "fetch the posts that the claims name by URL")


def _verify(parser: Parser) -> None:
    _project(parser)
    parser.switch("--strict", "exit 2 for an unlisted number or an unread post")
    parser.switch("-q --quiet", "leave out what is ok or not covered")
    parser.switch("-v --verbose", "also show the numbers that were set aside, and by which rule")
    parser.option(
        "--format", None, "github annotates the lines of a pull request", choices=["text", "github"], dest="layout"
    )


def _selection(parser: Parser) -> None:
    parser.pairs("--where", "LABEL=VALUE", "only these queries; repeat a label for any of several values", "where")
    parser.option("--level", "L", "the confidence level (default: 0.95)", type=float)
    parser.option("--cluster", "LABEL", "the label whose groups are the independent units")
    _runs(parser)


def _statistics(parser: Parser) -> None:
    parser.repeated("--metric", "M", "only this metric (default: all)", "metrics")
    parser.option(
        "--method",
        "M",
        "normal (1.96·SE, the default), t, bootstrap; of two runs also permutation, mcnemar, wilcoxon; of one, wilson",
    )
    parser.option("--summary", "S", "mean (default), median, sum, min, max, or a percentile such as p95")
    parser.option("--percentile", "NAME", "numpy's name for the percentile convention (default: linear)")
    parser.option("--missing", "HOW", "skip (default) or zero")
    parser.option("--over", "UNIT", "with trials, what one sample is: queries (default), trials or observations")
    parser.option("--reduce", "HOW", "how a query's trials become its score: mean (default), max, min or pass@K")
    parser.option("--average", "LABEL", "the mean of the label's group means, in place of the mean of all queries")
    parser.option("--resamples", "N", "draws for bootstrap and permutation (default: 10000)", type=int)
    _selection(parser)


def _diff(parser: Parser) -> None:
    parser.option("a", "A", "the baseline: NAME, NAME:ROW, a path, or @ and the start of its SHA-256")
    parser.option("b", "B", "the run to compare with it")
    parser.option("more", "ROW|RUN", "a row of both runs, or more runs to compare with A (Holm-corrected)", nargs="*")
    parser.option("--row", "R", "the row of each run (default: core, or the only one)")
    _statistics(parser)
    parser.option("--by", "LABEL", "compare within each of the label's groups (Holm-corrected)")
    parser.option(
        "--of", "KEY", "what the interval is of: diff (default), drop, relative, relativeDrop, ratio or speedup"
    )
    parser.option("--within", "X", "call an inconclusive difference equivalent if it lies inside ±X", type=float)
    parser.option("--top", "N", "also list the N queries that gained most and lost most", type=int)
    parser.repeated(
        "--ids-from", "FILE", "show them under their own ids, from a file that a run was made of", "ids_from"
    )
    parser.option("--key-file", "FILE", "with --ids-from, the secret of keyed ids (default: $CLAIMCHECK_KEY)")
    parser.option(
        "--format", None, "markdown prints a table to paste into a post", choices=["text", "markdown"], dest="layout"
    )


def _table(parser: Parser) -> None:
    parser.option("systems", "RUN", "NAME, NAME:ROW, or a pattern in quotes, such as 'bm25*' (default: all)", nargs="*")
    parser.option("--against", "RUN", "also give each system's paired change from this baseline")
    parser.option("--by", "LABEL", "rank within each of the label's groups")
    parser.option("--digits", "N", "decimals (default: 3, and fewer for large figures)", type=int)
    parser.option(
        "--format", None, "svg is a forest plot", choices=["text", "markdown", "latex", "csv", "svg"], dest="layout"
    )
    parser.option("--into", "POST", "put the table into this Markdown or LaTeX post and claim it, or renew it there")
    parser.option("--name", "NAME", "tells it from another table of the same metrics in that post")
    parser.option("--claims", "FILE", "the claims file for --into (default: ./claims.json)")
    parser.option("--root", "DIR", "also allow a post inside this folder")
    parser.option("--row", "R", "the row of each run (default: core, or else all)")
    _statistics(parser)


def _show(parser: Parser) -> None:
    parser.option("run", "RUN", "NAME or NAME:ROW; without one, list the runs", nargs="?")
    _statistics(parser)


def _power(parser: Parser) -> None:
    parser.option("a", "A", "the baseline run, or the only run")
    parser.option("b", "B", "the run that is compared with it", nargs="?")
    parser.option("--metric", "M", "the metric")
    parser.option("--detect", "X", "a difference, such as 0.02 or 2pp: how many queries would detect it?")
    parser.option("--width", "W", "an interval's full width: how many queries would give it?")
    parser.option("--power", "P", "the chance of detecting the difference (default: 0.8)", type=float)
    parser.option("--row", "R", "the row of each run")
    _selection(parser)


def _saving(parser: Parser, needs_name: bool = True) -> None:
    parser.option("--name", "NAME", "the run to write or add to", required=needs_name)
    parser.pairs("--set", "KEY=VALUE", "a condition, such as corpus=notes@4f2a9c1", "conditions")
    parser.repeated("--lower", "METRIC", "lower is better for this metric", "lower")
    parser.repeated("--higher", "METRIC", "higher is better for this metric", "higher")
    parser.repeated(
        "--unit", "METRIC=UNIT", "a metric's unit, such as latency=ms, or score=% for 0 to 100", "units", nargs="+"
    )
    parser.option("--note", "TEXT", "what sets the row apart")
    parser.switch("--force", "replace scores that the run has already")
    parser.option("--key-file", "FILE", "a secret that makes ids unguessable (default: $CLAIMCHECK_KEY, if set)")
    parser.option("--id-length", "N", "hex characters in a query id (default: 12)", type=int)
    _runs(parser, "the folder to save in (default: runs)")


def _reading(parser: Parser) -> None:
    parser.option("--row", "R", "the row of the run that the scores belong to (default: core)")
    parser.repeated("--id", "COL", "the column of query ids; repeat it to join several", "ids")
    parser.switch("--id-by-position", "there are no ids: number the lines")
    parser.repeated("--metric", "COL", "a column of scores (default: every column of numbers)", "metrics")
    parser.repeated("--label", "COL", "keep this column, as text, to group queries by", "labels")
    parser.option("--cluster", "COL", "keep this column as a label, with its values hashed")
    parser.option("--split", "COL", "a run for each value of this column, named NAME-VALUE")
    parser.option(
        "--matrix", "METRIC", "each column is a system's scores on this metric: a run for each, named NAME-COL"
    )
    parser.option("--trial", "COL", "the column that numbers the repeats of each query")
    parser.switch("--trial-by-position", "no column does: number an id's repeats in the file's order")
    parser.repeated("--rename", ("COL", "NAME"), "give a column another name", "rename", nargs=2)
    parser.pairs("--map", "WORD=SCORE", "read a word as a score, such as resolved=1; WORD= is no score", "words")
    parser.option("--path", "PATH", "where JSON records are, such as systems[].trials[].questions[]")
    parser.option("--decimal", "MARK", "the decimal mark, . or , where a file leaves it in doubt")
    parser.option("--denominator", "WHICH", "for SWE-bench: submitted (default) or all")
    parser.option("--from", "FORMAT", f"skip the guess: {', '.join(FORMATS)}; or import it as a summary", dest="format")


def _import(parser: Parser) -> None:
    parser.option(
        "data",
        "FILE",
        "result files, gzipped or not; - is standard input. With none, save the tracked runs afresh",
        nargs="*",
    )
    parser.switch("--track", "also name the files in the claims file, so that verify FAILs when they change")
    parser.option("--claims", "FILE", "the claims file that tracks them (default: ./claims.json)")
    _reading(parser)
    parser.option("--match", ("PREDICTED", "GOLD"), "score accuracy: 1 where these two columns agree", nargs=2)
    parser.option("--rank", "COL", "score mrr and hit@k from the rank of the first hit; blank or under 1 is not found")
    _saving(parser, needs_name=False)


def _query(parser: Parser) -> None:
    parser.option("sql", "SQL", "one SELECT; with none, or only a table's name, describe the tables", nargs="?")
    parser.repeated("--file", "PATH", "use these files or globs as the table 'file', with no claims file", "file")
    parser.option("--from", "FORMAT", "read --file as csv, tsv, json, jsonl, parquet or text", dest="format")
    parser.option("--claims", "WHERE", "a folder, a claims file, a zip or a URL (default: ./claims.json)")
    _local_project(parser)


def _audit(parser: Parser) -> None:
    parser.option("post", "POST", "a post (Markdown, HTML, LaTeX or text), or a folder, zip or link to search")
    parser.option("data", "FILE", "result files, or folders to search; a lone post is held against itself", nargs="*")
    parser.switch("-v --verbose", "also show what each number was held against, and the files read")
    parser.option("-o --output", "FILE", "also write the marked-up posts as a page, such as audit.html")
    _reading(parser)
    parser.option("--name", "NAME", "what the post calls the system of a single file (default: the file's name)")
    parser.repeated("--lower", "METRIC", "lower is better for this metric", "lower")
    parser.repeated("--higher", "METRIC", "higher is better for this metric", "higher")
    parser.repeated("--unit", "METRIC=UNIT", "a metric's unit, such as latency=ms", "units", nargs="+")


def _measures(parser: Parser) -> None:
    # Only the names are needed, and the module that declares them loads no numpy.
    from claimcheck.retrieval.measures import DEFAULT_MEASURES, SPELLINGS

    parser.repeated("--metric", "M", f"{', '.join(SPELLINGS)} (default: {', '.join(DEFAULT_MEASURES)})", "metrics")
    parser.option("--min-grade", "N", "the lowest grade that is relevant (default: 1)", type=float)
    parser.option("--docs", "FILE", "the documents that exist: an id a line, or JSON Lines with fields")
    parser.pairs("--flag", "KEY=VALUE", "the documents that count for contamination@k", "flags")
    _saving(parser)


def _score(parser: Parser) -> None:
    parser.option("judgments", "JUDGMENTS", "TREC, MS MARCO or BEIR judgments")
    parser.option("ranking", "RANKING", "a TREC, MS MARCO or BEIR ranking")
    parser.option("--row", "R", "the row to write (default: core)")
    _measures(parser)


def _bench(parser: Parser) -> None:
    named = ("NAME", "COMMAND")
    parser.option("fixture", "FIXTURE", "YAML or JSON: a list of {id, task, relevant}")
    parser.repeated(
        "--row",
        named,
        "a search command, in quotes; the query replaces {query}, or goes to its input",
        "rows",
        nargs="+",
        required=True,
    )
    parser.repeated(
        "--persistent",
        "ROW",
        "this row's command, or every row's, stays alive and exchanges JSON lines",
        "persistent",
        nargs="?",
        const=True,
    )
    parser.option("--judgments", "FILE", "judgments, where FIXTURE holds only queries")
    parser.repeated("--label", "FIELD", "keep this field of the tasks as a label", "labels")
    parser.option(
        "--timeout", "SECONDS", "for each query (default: 30); ten times that to start a persistent row", type=float
    )
    parser.option("--corpus", "DIR", "the folder whose git commit is recorded (default: that of --docs or FIXTURE)")
    parser.repeated("--time", named, "time a command, such as indexing, before the queries", "timed", nargs=2)
    parser.repeated("--before", named, "run this, untimed, before each repeat of --time NAME", "before", nargs=2)
    parser.repeated(
        "--size",
        ("NAME", "PATH"),
        "record a path's size, and the bytes that each timed command rewrote",
        "sizes",
        nargs=2,
    )
    parser.option("--repeats", "N", "of each timed command (default: 3)", type=int)
    _measures(parser)


def _made(parser: Parser, what: str, queries: str) -> None:
    parser.option("-o --output", what, "where to write", required=True)
    parser.option("-n --queries", "N", f"how many queries (default: {queries})", type=int)
    parser.option("--seed", "S", "the same seed gives the same bytes (default: 0)", type=int)
    parser.switch("--force", "replace files that exist")


def _synth(parser: Parser) -> None:
    parser.option("--documents", "N", "from 100 to 100000 (default: 1000)", type=int)
    _made(parser, "DIR", "200, or a quarter of the documents if fewer")


def _sample(parser: Parser) -> None:
    parser.option("docs", "DOCS", "JSON Lines with id and title")
    _made(parser, "FILE", "100")


def _draft(parser: Parser) -> None:
    parser.option("post", "POST", "the post: Markdown, HTML, LaTeX or text (with --update, default: all)", nargs="?")
    parser.switch("--write", "add the proposed claims to the claims file, making it if there is none")
    parser.switch("--update", "also follow edits of the post and renamed runs, and show the change as a diff")
    parser.switch("-i --interactive", "write the claims, and ask about each number that is left")
    parser.option("--only", "ID", "write just these claims or candidates", nargs="+", action="extend")
    parser.option("--reason", "TEXT", "why the numbers whose own ids --only gives are not covered")
    parser.pairs("--name", "WORDS=NAME", "your words for a run or a metric, saved with the claims", "names")
    parser.option("--claims", "FILE", "the claims file (default: ./claims.json)")
    _local_project(parser)


def _pin(parser: Parser) -> None:
    parser.option("where", "WHERE", "a folder or a claims file (default: ./claims.json)", nargs="?")
    _local_project(parser)


def _fix(parser: Parser) -> None:
    _pin(parser)
    parser.switch("--write", "make the edits")
    parser.repeated("--accept", "ID", "confirm that this claim names the run and metric that the post means", "accept")


def _doctor(parser: Parser) -> None:
    _project(parser)
    parser.switch("-v --verbose", "also show the checks that passed or were skipped")


def _report(parser: Parser) -> None:
    _project(parser)
    parser.option("-o --output", "FILE", "audit.html, audit.md or plot.svg", required=True)
    parser.switch("--strict", "as for verify")


class Command(NamedTuple):
    job: str
    example: str
    declare: Callable[[Parser], None]


COMMANDS = {
    "verify": Command("check every claim, and every number in the posts", "verify --strict", _verify),
    "diff": Command("compare two runs, query by query; always B - A", "diff bm25 hybrid --metric ndcg@10", _diff),
    "query": Command(
        "describe the tables that claims can query, or print a query's rows",
        'query "select model, avg(correct) from file group by model" --file scores.csv',
        _query,
    ),
    "table": Command(
        "rank runs, and put the table into a post with its claims",
        "table 'bm25*' hybrid --metric ndcg@10 --into post.md",
        _table,
    ),
    "show": Command("list the runs, or show one run's conditions and means", "show bm25", _show),
    "import": Command("save result files as a run", "import scores.csv --name study --split system", _import),
    "score": Command("score a ranking against judgments, as a run", "score qrels.txt bm25.trec --name bm25", _score),
    "bench": Command(
        "run search commands over a fixture, as a run",
        "bench fixture.yaml --name search --row core './search {query}'",
        _bench,
    ),
    "fixture synth": Command(
        "write a synthetic corpus with ground truth", "fixture synth -o corpus --documents 2000", _synth
    ),
    "fixture sample": Command(
        "draw queries from documents' titles", "fixture sample docs.jsonl -o fixture.json -n 200", _sample
    ),
    "draft": Command("propose claims for a post's numbers", "draft post.md --write", _draft),
    "skill": Command("print the instructions by which a coding agent writes the claims", "skill", lambda parser: None),
    "audit": Command(
        "check a post or a repository against result files, with no claims file", "audit README.md results/", _audit
    ),
    "fix": Command("bring the numbers in posts and claims up to date with the runs", "fix --write", _fix),
    "pin": Command("record the SHA-256 of every run that a claim uses", "pin", _pin),
    "doctor": Command("report what would disappoint a careful reader", "doctor", _doctor),
    "power": Command("say how many queries a question needs", "power bm25 hybrid --metric mrr --detect 0.02", _power),
    "report": Command("write the audit as one HTML page, as Markdown or as a plot", "report -o audit.html", _report),
}
_GROUPS = {
    "everyday commands": ("verify", "diff", "import", "fix", "report"),
    "to write claims": ("query", "draft", "skill", "table", "pin"),
    "to look closer": ("audit", "show", "doctor", "power"),
    "to make runs of a search system": ("score", "bench", "fixture synth", "fixture sample"),
}
_EXIT_CODES = """exit codes:
  0  all that was asked holds
  1  something is shown to be wrong
  2  nothing is shown to be wrong, but something could not be checked"""


def _overview(prefix: str = "") -> str:
    parts = [
        "usage: claimcheck [COMMAND] [--help] [--json] ...\n       claimcheck --version",
        "Recompute a post's benchmark numbers from its scores. With no command, verify.",
    ]
    for title, names in _GROUPS.items():
        commands = [
            f"  {name:<15} {COMMANDS[name].job}\n{'':<18}  claimcheck {COMMANDS[name].example}"
            for name in names
            if name.startswith(prefix)
        ]
        if commands:
            parts.append("\n".join([f"{title}:", *commands]))
    return "\n\n".join([*parts, _EXIT_CODES])


def parse(words: Sequence[str]) -> tuple[str, dict[str, Any]] | str:
    """The command and its options, or else the text that was asked for."""
    if words and words[0] in ("-h", "--help", "help", "--version"):
        return (
            f"claimcheck {__version__}"
            if words[0] == "--version"
            else parse([*words[1:], "--help"])
            if words[1:]
            else _overview()
        )
    if words and words[0] == "fixture" and {"-h", "--help"} & set(words[1:2]):
        return _overview("fixture")
    size = 0 if not words or words[0].startswith("-") else 2 if words[0] == "fixture" else 1
    name = " ".join(words[:size]) or "verify"
    if name not in COMMANDS:
        is_place = any(mark in name for mark in "./\\")
        raise ClaimcheckError(
            f"'{name}' is no command; "
            + (f"did you mean 'claimcheck verify {name}'?" if is_place else suggest(name, COMMANDS))
        )
    command = COMMANDS[name]
    description = textwrap.fill(command.job[0].upper() + command.job[1:] + ".")
    parser = Parser(
        prog=f"claimcheck {name}",
        description=description,
        epilog=f"example:\n  claimcheck {command.example}",
        add_help=False,
    )
    command.declare(parser)
    parser.switch("--json", "print the result as JSON")
    parser.switch("-h --help", "show this help")
    if {"-h", "--help"} & set(words[size:]):
        return parser.format_help().rstrip()
    options, unknown = parser.parse_known_intermixed_args(words[size:])
    if unknown:
        flags = [flag for action in parser._actions for flag in action.option_strings]
        remedy = suggest(unknown[0], flags) if unknown[0].startswith("-") else f"see '{parser.prog} --help'"
        remedy += "; a flag of the benched command goes in quotes with it" if name == "bench" else ""
        raise ClaimcheckError(f"'{unknown[0]}' is not understood by {name}; {remedy}")
    return name, {key: value for key, value in vars(options).items() if value is not argparse.SUPPRESS}
