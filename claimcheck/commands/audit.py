"""`audit`: posts against whatever result files their author published, or against themselves."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from attrs import frozen

from claimcheck.claims.quoting import named
from claimcheck.claims.results import (
    CONSISTENT,
    FAIL,
    OK,
    RECOMPUTED,
    RECORDED,
    Check,
    Counts,
    Doubt,
    Lead,
    Problem,
    Proposal,
    TableSummary,
    Unplaced,
)
from claimcheck.commands._sources import gathered
from claimcheck.core.rows import Record, Result, as_list
from claimcheck.core.units import find_metric
from claimcheck.errors import ClaimcheckError, count, listing, suggest
from claimcheck.guess.draft.assertions import entries_of, parts_of
from claimcheck.guess.facts.finding import likeliest
from claimcheck.guess.facts.records import ITEM, Instructions, Records, records_of, records_of_run
from claimcheck.guess.match.binder import UNSUPPORTED, BoundPost, Caution, bind
from claimcheck.guess.match.findings import PostFindings
from claimcheck.guess.match.leads import leads_of, shown_ahead
from claimcheck.guess.match.lookup import FactIndex
from claimcheck.guess.match.verdicts import NO_DATA
from claimcheck.importers.formats import ReadOptions, check_options
from claimcheck.importers.roles import choices_of, cuts_in
from claimcheck.importers.source import FilesRead, Progress, Table, Understood, plain_name
from claimcheck.io.files import PathLike
from claimcheck.posts.post import Post

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from claimcheck.runs.run import Run

_MOST_GAPS = 5
# One run may leave a few files. With many, a repository holds other runs than those that its README and papers report.
_FEW_FILES, _MANY_FILES, _FEW_POSTS = 3, 8, 8


@frozen
class Bases:
    """The numbers that are ok, by what they were held against: items, a summary file, or only the post itself."""

    recomputed: int
    recorded: int
    consistent: int


@frozen(repr=False)
class Audit(Result):
    """Each binding is a guess. `unlisted` has every number that is not checked, the `doubts` among them."""

    ok: bool
    exit_code: int
    post: str
    files: tuple[Understood, ...]
    runs: tuple[str, ...]
    counts: Counts
    checks: tuple[Check, ...]
    bindings: tuple[Proposal, ...]
    unlisted: tuple[Unplaced, ...]
    notes: tuple[str, ...]
    posts: tuple[str, ...] = ()
    findings: tuple[Problem, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    leads: tuple[Lead, ...] = ()
    tables: tuple[TableSummary, ...] = ()
    bases: Bases = Bases(0, 0, 0)
    # Why files that were named, and files that were found in a folder, could not be read.
    errors: tuple[str, ...] = ()
    passed_over: tuple[str, ...] = ()
    # How many files were not read, or not in full; and why no lead was tested, if none was.
    unread_files: int = 0
    no_leads: str | None = None

    def records(self) -> list[Record]:
        """A row for each check."""
        return [one.record() for one in self.checks]

    def _gist(self) -> list[str]:
        return [
            self.post,
            f"{self.counts.ok:,} ok",
            f"{self.counts.fail:,} FAIL",
            f"{len(self.unlisted):,} not checked",
        ]


def audit(
    post: PathLike,
    data: Any = None,
    *,
    name: str | None = None,
    lower: Sequence[str] = (),
    higher: Sequence[str] = (),
    units: Mapping[str, str] | None = None,
    progress: Progress | None = None,
    **options: Unpack[ReadOptions],
) -> Audit:
    """Check a post against result files or folders, with no claims file; without any, against itself.

    Given a folder, a zip or a link in place of a post, it finds the posts and the result files there.

    Example:
        claimcheck.audit("README.md", "results").counts
    """
    return audit_with_posts(
        post, data, name=name, lower=lower, higher=higher, units=units, progress=progress, **options
    )[0]


def audit_with_posts(
    post: PathLike,
    data: Any,
    *,
    name: str | None = None,
    lower: Sequence[str] = (),
    higher: Sequence[str] = (),
    units: Mapping[str, str] | None = None,
    progress: Progress | None = None,
    **options: Unpack[ReadOptions],
) -> tuple[Audit, list[Post]]:
    check_options(options)
    files_read, advance = FilesRead(), progress or (lambda done, total: None)
    better = dict.fromkeys(as_list(lower), "lower") | dict.fromkeys(as_list(higher), "higher")
    with gathered(
        os.fspath(post), data, options, files_read, lambda done, total: advance(50 * done // total, 100)
    ) as found:
        posts, sources = found
        text = "\n".join(opened.post.text for opened in posts)
        instructions = Instructions(choices_of(options), name, units or {}, better, cuts_in(text))
        records = likeliest(_records(sources, instructions), text, files_read)
    index, reports = FactIndex(text, records, {}), list[PostFindings]()
    for at, opened in enumerate(posts):

        def step(done: int, total: int, at: int = at) -> None:
            advance(60 + int(40 * (at + done / total) / len(posts)), 100)

        are_bound = (_was_spared(one) or any(own.files for own in one.checks) for one in reports)
        is_first = not at or (len(posts) <= _FEW_POSTS and not any(are_bound))
        is_main = is_first or opened.post.name.endswith(".tex")
        caution = _caution(files_read, index, is_main)
        reports.append(PostFindings(bind(opened, index, step, reads_tables=True, caution=caution)))
    reports = _about_results(reports, files_read)
    return _audit_of(reports, files_read, data is not None or bool(files_read.read)), [
        one.bound.post for one in reports
    ]


def _caution(files_read: FilesRead, index: FactIndex, is_main: bool) -> Caution:
    are_many = len(files_read.read) > _MANY_FILES
    if are_many and not is_main:
        return Caution.OLD
    if files_read.has_searched and index.has_many_experiments and len(files_read.read) > _FEW_FILES:
        return Caution.LATER if not is_main else Caution.CROWDED if are_many else Caution.SEARCHED
    return Caution.NONE


def _was_spared(post: PostFindings) -> bool:
    """Whether it is a main post that a file would accuse, had the file been named."""
    spared = (one.candidates[0] for one in post.verdicts if one.reason == UNSUPPORTED)
    return post.bound.caution < Caution.LATER and any(figure.facts for figure in spared)


def _about_results(posts: Sequence[PostFindings], files_read: FilesRead) -> list[PostFindings]:
    """A manual or a survey has numbers too. Only the main post may count with no number that is about the files."""
    kept = [
        post
        for post in posts
        if any(post is posts[0] or not files_read.read or one.basis != CONSISTENT for one in post.checks if one.places)
        or _was_spared(post)
    ] or [posts[0]]
    if left := [post.bound.post.name for post in posts if post not in kept]:
        files_read.notes.append(
            f"left out, since no number there was bound to the files: {listing(left, 5)}; "
            "name a post to have it audited"
        )
    return kept


def _audit_of(posts: Sequence[PostFindings], files_read: FilesRead, has_files: bool) -> Audit:
    checks, taken = tuple(check for one in posts for check in one.checks), set[str]()
    unread = len(files_read.past_limits) + len(files_read.unreadable)
    unlisted = tuple(number for one in posts for number in _unlisted(one, unread))
    leads = tuple(lead for one in posts for lead in leads_of(one.bound))
    bases = Counter(one.basis for one in checks if one.status == OK)
    failed = sum(one.status == FAIL for one in checks)
    errors = tuple(problem for file, problem in files_read.unreadable if file.is_named)
    is_checked = bases[RECOMPUTED] + bases[RECORDED] + (0 if has_files else bases[CONSISTENT])
    exit_code = 1 if failed else 2 if errors or not is_checked else 0
    notes = [*files_read.notes, *(note for one in posts for note in (*one.bound.omissions(), *one.spared_bold()))]
    gaps = [gap for one in posts for gap in one.gaps()]
    notes += gaps[:_MOST_GAPS]
    notes += [f"{count(len(gaps) - _MOST_GAPS, 'more number')} left items out"] if len(gaps) > _MOST_GAPS else []
    return Audit(
        ok=not exit_code,
        exit_code=exit_code,
        post=posts[0].bound.post.name,
        files=tuple(files_read.read),
        runs=tuple(dict.fromkeys(run for one in checks for run in one.runs)),
        counts=Counts(
            sum(bases.values()), failed, 0, 0, len(unlisted), 0, bases[RECOMPUTED], bases[RECORDED], bases[CONSISTENT]
        ),
        checks=checks,
        bindings=tuple(binding for one in posts for binding in _bindings(one.bound, one.checks, taken)),
        leads=leads,
        no_leads=None if leads else _why_no_leads([one.bound for one in posts]),
        unread_files=unread,
        unlisted=unlisted,
        notes=tuple(dict.fromkeys(notes)),
        posts=tuple(one.bound.post.name for one in posts),
        # Two papers may include one table.
        findings=tuple(dict.fromkeys(finding for one in posts for finding in one.findings())),
        doubts=tuple(doubt for one in posts for doubt in one.doubts()),
        tables=tuple(table for one in posts for table in one.tables()),
        bases=Bases(bases[RECOMPUTED], bases[RECORDED], bases[CONSISTENT]),
        errors=errors,
        passed_over=tuple(problem for file, problem in files_read.unreadable if not file.is_named),
    )


def _unlisted(report: PostFindings, unread: int) -> Iterator[Unplaced]:
    no_data = f"nothing in the files{' that were read' * bool(unread)} is about it"
    for one in report.verdicts:
        number = one.slot.number
        if not one.is_settled and (number.block.tag != "pre" or one.status != NO_DATA):
            yield Unplaced(
                number.file, number.line, number.printed.text, one.reason or no_data, (), number.column, one.status
            )


def _bindings(bound: BoundPost, checks: Sequence[Check], taken: set[str]) -> Iterator[Proposal]:
    by_place = {(one.post, one.line, one.column): one for one in checks}
    for entry, assertions in entries_of(bound, parts_of(bound), lambda _: True):
        places = ((number.file, number.line, number.column) for one in assertions for number in one.numbers)
        evidence = tuple(line for one in assertions for line in one.evidence)
        own = tuple(by_place[place] for place in places if place in by_place)
        yield Proposal(named(entry, assertions[0], bound.post.name, taken), evidence, own)


def _records(sources: Iterator[Table | Run], instructions: Instructions) -> list[Records]:
    """The files' records. A flag must name a column of at least one of them."""
    records, columns, choices = list[Records](), dict[str, None](), instructions.choices
    for source in sources:
        columns |= dict.fromkeys(source.columns if isinstance(source, Table) else ())
        records += (
            records_of(source, instructions) if isinstance(source, Table) else records_of_run(source, instructions.cuts)
        )
    columns |= {name: None for one in records for name in (*one.scores, *one.labels) if name[:1] != "("}
    flags = {"--id": choices.ids, "--metric": choices.metrics, "--label": choices.labels, "--split": [choices.split]}
    flags |= {"--trial": [choices.trial], "--rename": list(choices.rename), "--unit": list(instructions.units)}
    known = {plain_name(part) for name in columns for part in (name, name.rpartition(".")[2])}
    for flag, names in (flags | {"--lower or --higher": list(instructions.better)}).items() if columns else ():
        for name in filter(None, names):
            if plain_name(name) not in known and not find_metric(name, columns):
                raise ClaimcheckError(f"no file has a column '{name}' for {flag}; {suggest(name, columns)}")
    return records


def _why_no_leads(posts: Sequence[BoundPost]) -> str:
    if not any(ITEM in sheet.records.labels for bound in posts for sheet in bound.index.facts.rows):
        return "the files have no scores for each item under an id, which a test of two systems needs"
    if not any(next(shown_ahead(bound), None) for bound in posts):
        return "no cell in bold, and no gain or comparison in words, was found in the files"
    return "the figures that the post compares are not means over the same items"
