"""One post's proposals, checked as `verify` will check them, and the numbers that are left, with candidates."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from attrs import evolve

from claimcheck.claims.claim import ClaimsFile
from claimcheck.claims.editing import Editable
from claimcheck.claims.parsing import claims_from
from claimcheck.claims.project import Project
from claimcheck.claims.quoting import Assertion, named, prose_entry
from claimcheck.claims.results import FAIL, OK, Check, Choice, Draft, Proposal, Requote, Unplaced
from claimcheck.claims.tabling import cells_of, table_entries, uncovered_place
from claimcheck.claims.verification import Examination, examine
from claimcheck.errors import ClaimcheckError, listing
from claimcheck.guess.draft.assertions import Drafted, entries_of, parts_of
from claimcheck.guess.draft.fitting import Fitter, names_taught
from claimcheck.guess.draft.following import Follower
from claimcheck.guess.facts.names import words_of
from claimcheck.guess.facts.records import records_of_run
from claimcheck.guess.match.binder import BoundPost, Caution, bind
from claimcheck.guess.match.lookup import FactIndex
from claimcheck.guess.match.vocabulary import NOISE, says
from claimcheck.importers.roles import cuts_in
from claimcheck.io.jsontext import extend_member
from claimcheck.posts.post import Number

# Candidates shown for a number, and the numbers of a post that get them before others are settled.
_MOST_CHOICES, _MOST_ASKED = 5, 100
_NO_PLACE = "no run has it, or no quote or label tells its place from another"


def _digest(*parts: object) -> str:
    """An id that a later command can give again, and that goes stale with the text that it stands for."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:6]


def _id_of(number: Number) -> str:
    return f"L{number.line}-{_digest(number.file, number.line, number.column, number.block.text)}"


class Drafter:
    def __init__(self, file: Editable, name: str, is_updated: bool, asks: bool) -> None:
        self._file, self._project, self._name, self._is_updated = file, file.project, name, is_updated
        self._opened, self._existing = file.project.opened(name), file.examined(name)
        numbers, account = self._opened.post.every_number(), self._existing.account
        self._lost = [claim.id for claim, located in self._existing.located.items() if located.absences]
        is_settled = not self._lost and not any(map(account.is_open, numbers))
        self._bound = bind_to_runs(file.project, name, reads_tables=not is_settled)
        # A guess would take the numbers of a claim that was not followed, and the next update would take it for gone.
        self._waits, self._parts = is_updated and bool(self._lost), parts_of(self._bound)
        self._followed = [one for one in Follower(self._bound, self._parts, self._existing).sentences() if one.place]
        self._reworded = {number for followed in self._followed for number in followed.keys}
        self._ids, self._cells = {claim.id for claim in file.project.claims.claims}, cells_of(self._opened)
        # Assertions that `verify` would judge otherwise than the binder does, with why.
        self._refused: dict[Assertion, str] = {}
        while True:
            drafted = list(entries_of(self._bound, self._parts, self._is_new))
            examination = self._examined(drafted)
            if not (surprises := dict(_surprises(drafted, examination, asks))):
                break
            self._refused |= surprises
        self._proposed, accounts = list(self._proposals(drafted, examination)), [account, examination.account]
        self._open = [one for one in numbers if one not in self._reworded and all(own.is_open(one) for own in accounts)]
        self._fitter = Fitter(self._bound, accounts)

    def _is_new(self, assertion: Assertion) -> bool:
        """Whether no entry of the claims file has its numbers or its words yet."""
        if self._waits or assertion in self._refused or not self._reworded.isdisjoint(assertion.numbers):
            return False
        if assertion.numbers:
            return all(map(self._existing.account.is_free, assertion.numbers))
        start, end = (0, len(assertion.block.text)) if assertion.cell else assertion.sentence
        spans = [(followed.block, followed.start, followed.end) for followed in self._followed]
        for claim, located in self._existing.located.items():
            if claim.verdict or claim.is_statement or assertion.keys.intersection(claim.keys):
                spans += [(match.block, match.start, match.end) for *_, match in located.matches]
        return not any(block is assertion.block and first < end and start < last for block, first, last in spans)

    def _examined(self, drafted: Sequence[Drafted]) -> Examination:
        claims, taken = self._project.claims, set[str]()
        entries = [named(entry, assertions[0], self._name, taken) for entry, assertions in drafted]
        own = claims_from({"format": 1, "claims": entries}, claims.name).claims
        return examine(self._project.with_claims(evolve(claims, claims=own, pins={}, not_covered=(), listed_posts=())))

    def _proposals(self, drafted: Sequence[Drafted], examination: Examination) -> Iterator[Proposal]:
        """A claim or a table's row that FAILs is marked, since the mistake may be the guess."""
        checks: dict[int, list[Check]] = defaultdict(list)
        for claim, check in ((finding.claim, finding.check) for finding in examination.findings if finding.claim):
            checks[claim.index].append(check)
            if check.status == FAIL and claim.cell and check.statistic not in ("bold", "verdict"):
                drafted[claim.index][0]["table"]["rows"][claim.cell.row]["confirmed"] = False
        for at, (entry, assertions) in enumerate(drafted):
            entry, is_table = named(entry, assertions[0], self._name, self._ids), "table" in entry
            evidence = tuple(dict.fromkeys(line for assertion in assertions for line in assertion.evidence))
            entry |= {"confirmed": False} if not is_table and any(check.status == FAIL for check in checks[at]) else {}
            entry |= {"note": "; ".join(evidence)} if evidence and is_table else {}
            yield Proposal(entry, evidence, tuple(evolve(check, claim=entry["id"]) for check in checks[at]))

    def all(self) -> tuple[Editable, Draft]:
        unplaced = [self._unplaced(number, at < _MOST_ASKED) for at, number in enumerate(self._open)]
        return self._result(self._file, self._proposed, unplaced)

    def chosen(self, ids: Sequence[str], reason: str | None) -> tuple[Editable, Draft]:
        known = {_id_of(number): number for number in self._open}
        wanted = [number for name, number in known.items() if any(given.startswith(name) for given in ids)]
        offered = {choice.id: (number, own) for number in wanted for choice, own in self._candidates(number, ids)}
        proposals = [proposal for proposal in self._proposed if proposal.claim["id"] in ids]
        for name in (name for name in ids if name not in {*known, *offered, *(own.claim["id"] for own in proposals)}):
            remedy = "take the ids from a new 'claimcheck draft'"
            raise ClaimcheckError(f"{self._name}: nothing open has the id '{name}'; {remedy}")
        excused = [known[name] for name in dict.fromkeys(ids) if name in known]
        drafted = [own for _, own in offered.values()]
        settled = [*excused, *(number for number, _ in offered.values())]
        for number in (number for number in settled if settled.count(number) > 1):
            raise ClaimcheckError(f"{number.file}:{number.line}: {number.printed.text} is chosen twice; keep one id")
        if bool(excused) != bool(reason):
            raise ClaimcheckError("a number's own id goes with --reason; give both or neither")
        file = self._file.naming(dict(pair for _, own in drafted for pair in names_taught(self._bound, own[0])))
        for number in excused:
            if not (place := uncovered_place(self._opened, number)):
                problem = f"no words tell this {number.printed.text} from another; reword its sentence"
                raise ClaimcheckError(f"{number.file}:{number.line}: {problem}")
            entry = {"post": self._name, **place, "reason": reason}
            file = file.revised(extend_member(file.text, "notCovered", [entry]))
        proposals += self._proposals(drafted, self._examined(drafted))
        return self._result(file, proposals, [self._unplaced(one, False) for one in self._open if one not in settled])

    def _result(self, file: Editable, proposals: list[Proposal], unplaced: list[Unplaced]) -> tuple[Editable, Draft]:
        if proposals:
            file = file.revised(extend_member(file.text, "claims", [proposal.claim for proposal in proposals]))
        elif self._name not in file.project.claims.posts:
            file = file.revised(extend_member(file.text, "posts", [self._name]))
        post, existing = self._opened.post, self._existing
        moved = ((one.claim, post.place_of(one.block, one.start), one.place) for one in self._followed)
        requotes = (Requote(own.id, *at, own.quote or "", new["quote"], new.get("section")) for own, at, new in moved)
        known = sum(not number.aside and not existing.account.is_open(number) for number in post.every_number())
        remaining = tuple(check for check in existing.result.checks if check.status != OK and self._is_updated)
        listed = tuple(proposals), tuple(unplaced), tuple(requotes)
        return file, Draft(file.project.claims.name, self._name, *listed, known, (*self._notes(),), remaining=remaining)

    def _unplaced(self, number: Number, with_choices: bool) -> Unplaced:
        verdict, block = self._bound.by_number.get(number), number.block
        reasons = [number.printed.problem, "it may belong to a claim that was kept" * self._waits]
        reasons += [why for assertion, why in self._refused.items() if number in assertion.numbers]
        if verdict:
            reasons += [_NO_PLACE if verdict.is_settled else verdict.reason]
        found = list(islice(self._candidates(number), _MOST_CHOICES * with_choices))
        cell = self._cells[block][1] if block in self._cells else None
        start, end = number.sentence
        return Unplaced(
            number.file,
            number.line,
            number.printed.text,
            next(filter(None, reasons), "no run and metric are named near it"),
            tuple({"id": choice.id, "post": self._name} | entry for choice, (entry, _) in found),
            number.column,
            "doubtful" if verdict and (verdict.figure or verdict.candidates) else "no data",
            _id_of(number),
            " ".join(block.text[start:end].split()),
            {"row": " / ".join(cell.row.texts), "column": " / ".join(cell.column.texts)} if cell else None,
            tuple(choice for choice, _ in found),
            len(" ".join(f"{block.text[start : number.printed.start]}.".split())) - 1,
            " / ".join(heading.text for heading in block.headings) or None,
        )

    def _candidates(self, number: Number, ids: Sequence[str] | None = None) -> Iterator[tuple[Choice, Drafted]]:
        grid, cell = self._cells.get(number.block, (None, None))
        for option in self._fitter.options(number):
            own = evolve(option.assertion, cell=cell)
            name = f"{_id_of(number)}-{_digest(sorted(own.subject.items()), own.published)[:4]}"
            if ids is None or name in ids:
                entries = (entry for entry, _ in table_entries(self._opened, grid, [own])) if grid else None
                if not (entry := next(entries, None) if entries else prose_entry(self._opened, own)):
                    return
                yield Choice(name, option.about, option.value, option.fits), ({"id": name} | entry, [own])

    def _notes(self) -> Iterator[str]:
        catalog, followed = self._project.catalog, {one.claim.id for one in self._followed}
        for name in sorted(set(catalog.names()) - {run.name for run in catalog.readable()}):
            yield f"the run '{name}' cannot be read, and was passed over"
        if (orphans := [name for name in dict.fromkeys(self._lost) if name not in followed]) and not self._is_updated:
            yield f"no longer in the post: {listing(orphans)}; 'claimcheck draft --update' follows or drops each"
        if self._waits:
            yield f"nothing new is drafted in {self._name} until its kept claims are corrected or deleted"
        yield from self._bound.omissions()
        for (file, line), what in self._unclaimed_verdicts():
            yield f"{file}:{line}: no claim was made for {what}; add a verdict if it is about the runs"

    def _unclaimed_verdicts(self) -> Iterator[tuple[tuple[str, int], str]]:
        made = (own for _, said in self._parts for own in said if own not in self._refused)
        claimed = {own.block for own in made if own.verdict}
        for located in (located for claim, located in self._existing.located.items() if claim.verdict):
            claimed |= {match.block for *_, match in located.matches} | {cell.block for *_, cell in located.cells}
        for grid in self._opened.grids:
            cells = (cell for row in grid.rows for cell in grid.across(row) if re.search(r"[^\W\d]", cell.block.text))
            asked = (cell.block for cell in cells if says(NOISE, " ".join([cell.block.text, *cell.column.texts])))
            for block in [block for block in asked if block not in claimed][:1]:
                yield self._opened.post.place_of(block), f"a verdict here, such as '{block.text}'"
        for sentence in self._bound.sentences:
            if sentence.block not in claimed and says(NOISE, sentence.words):
                yield self._opened.post.place_of(sentence.block, sentence.start), "what this says of significance"


def _surprises(drafted: Sequence[Drafted], examination: Examination, asks: bool) -> Iterator[tuple[Assertion, str]]:
    """A number that the binder holds true must not become a claim that FAILs: `fix` would then make it false."""
    for own in (own for _, assertions in drafted for own in assertions if own.numbers):
        found = [finding.check for number in own.numbers for finding in examination.account.checked.get(number, ())]
        wrong = [check for check in found if check.status != OK and check.statistic not in ("bold", "level")]
        if not found or any(check.status != FAIL or own.is_wrong is False or asks for check in wrong):
            yield own, f"as a claim it would not pass: {wrong[0].detail}" if wrong else "no claim can say it"


def bind_to_runs(project: Project, name: str, reads_tables: bool = True) -> BoundPost:
    """One of a project's posts against its runs."""
    catalog = project.catalog
    if not (runs := catalog.readable()) and not project.claims.data:
        for run in catalog.names():
            catalog.run(run)
        raise ClaimcheckError(f"no runs in {catalog.place}; make one with 'claimcheck import', or use --runs")
    opened = project.opened(name)
    records = [own for run in runs for own in records_of_run(run, cuts_in(opened.post.text))]
    # A lone run's main system goes by its row's name too.
    rows = {run.default_row: run.name for run in runs if len(runs) == 1 and run.default_row}
    index = FactIndex(opened.post.text, records, rows | _aliases_of(project.claims))
    return bind(opened, index, lambda done, total: None, reads_tables, Caution.NONE)


def _aliases_of(claims: ClaimsFile) -> dict[str, str]:
    """The author's own words for runs and metrics: those under `names`, and the labels of claimed tables."""
    meanings: dict[str, list[set[str]]] = defaultdict(list)
    for claim in claims.good:
        for label in (claim.cell.row, claim.cell.column) if claim.cell else ():
            groups = (value for _, values in claim.reading.where for value in values)
            meanings[label].append({*filter(None, (claim.run or claim.b, claim.metric, claim.measurement)), *groups})
    found = {label: " ".join(sorted(set.intersection(*own))) for label, own in meanings.items() if len(own) > 1}
    for name, fields in claims.names.items():
        values = (one for value in fields.values() for one in (value.values() if isinstance(value, dict) else [value]))
        found[name] = " ".join(map(str, values))
    return {name: meaning for name, meaning in found.items() if meaning and words_of(name)}
