"""One post's proposals, checked as `verify` will check them, and the numbers that are left, with candidates."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from attrs import evolve

from claimcheck.claims.editing import Editable
from claimcheck.claims.parsing import claims_from
from claimcheck.claims.quoting import Assertion, Entry, prose_entry
from claimcheck.claims.results import FAIL, OK, Check
from claimcheck.claims.tabling import cells_of, table_entries, uncovered_place
from claimcheck.claims.verification import Examination, examine
from claimcheck.errors import ClaimcheckError, listing
from claimcheck.guess.draft.fitting import Fitter, names_taught
from claimcheck.guess.draft.following import Follower
from claimcheck.guess.draft.proposals import (
    Choice,
    Draft,
    Drafted,
    Proposal,
    Requote,
    Unplaced,
    entries_of,
    named,
    parts_of,
    unclaimed_verdicts,
)
from claimcheck.guess.match.binder import bind_to_runs
from claimcheck.guess.match.vocabulary import says
from claimcheck.io.jsontext import extend_member
from claimcheck.posts.post import Number

_ADD_ONE = "add a verdict if it is about the runs"
# Candidates shown for a number, and the numbers of a post that get them before others are settled.
_MOST_CHOICES, _MOST_ASKED = 5, 100


def _digest(*parts: object) -> str:
    """An id that a later command can give again, and that goes stale with the text that it stands for."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:6]


def _id_of(number: Number) -> str:
    return f"L{number.line}-{_digest(number.file, number.line, number.column, number.block.text)}"


class Drafter:
    def __init__(self, file: Editable, name: str, is_updated: bool, asks: bool) -> None:
        self._file, self._project, self._name, self._is_updated = file, file.project, name, is_updated
        self._opened = file.project.opened(name)
        self._existing, self._cells = file.examined(name), cells_of(self._opened)
        is_lost = any(one.absences for one in self._existing.located.values())
        is_open = any(map(self._existing.account.is_open, self._opened.post.every_number()))
        self._bound = bind_to_runs(file.project, name, reads_tables=is_lost or is_open)
        self._asks = asks
        # A guess would take the numbers of a claim that was not followed, and the next update would take it for gone.
        self._waits = is_updated and is_lost
        self._ids = {claim.id for claim in file.project.claims.claims}
        self._parts = parts_of(self._bound)
        self._followed = [
            one for one in Follower(self._opened, self._bound, self._parts, self._existing).sentences() if one.place
        ]
        self._reworded = {number for one in self._followed for number in one.keys}
        # Assertions that `verify` would judge otherwise than the binder does, with why.
        self._refused: dict[Assertion, str] = {}

    def _is_new(self, one: Assertion) -> bool:
        """Whether no entry of the claims file has its numbers or its words yet."""
        if self._waits or one in self._refused or any(number in self._reworded for number in one.numbers):
            return False
        account = self._existing.account
        if one.numbers:
            return all(
                account.is_open(number) or (number.printed.is_word and number not in account.checked)
                for number in one.numbers
            )
        matches = (
            match
            for claim, own in self._existing.located.items()
            if claim.verdict or claim.is_statement or one.keys.intersection(claim.keys)
            for *_, match in own.matches
        )
        start, end = (0, len(one.block.text)) if one.cell else one.sentence
        spans = [(own.block, own.start, own.end) for own in matches]
        spans += [(own.block, own.start, own.end) for own in self._followed]
        return not any(block is one.block and first < end and start < last for block, first, last in spans)

    def _examined(self, drafted: Sequence[Drafted]) -> tuple[Examination, dict[int, list[Check]]]:
        claims, taken = self._project.claims, set[str]()
        entries = [named(one.entry, one.assertions, self._name, taken) for one in drafted]
        own = claims_from({"format": 1, "claims": entries}, claims.name).claims
        examination = examine(
            self._project.with_claims(evolve(claims, claims=own, pins={}, not_covered=(), listed_posts=()))
        )
        checks: dict[int, list[Check]] = defaultdict(list)
        for finding in examination.findings:
            if finding.claim:
                checks[finding.claim.index].append(finding.check)
        return examination, checks

    def _refuse_surprises(self, drafted: Sequence[Drafted], examination: Examination) -> bool:
        """A number that the binder holds true must not become a claim that FAILs: `fix` would then make it false."""
        before = len(self._refused)
        for one in (one for own in drafted for one in own.assertions):
            found = [finding.check for number in one.numbers for finding in examination.account.checked.get(number, ())]
            wrong = [check for check in found if check.status != OK and check.statistic not in ("bold", "level")]
            if one.numbers and (
                not found or any(check.status != FAIL or one.is_wrong is False or self._asks for check in wrong)
            ):
                self._refused[one] = (
                    f"as a claim it would not pass: {wrong[0].detail}" if wrong else "no claim can say it"
                )
        return len(self._refused) > before

    def _settled(self) -> tuple[list[Proposal], Examination]:
        while True:
            drafted = entries_of(self._opened, self._bound, self._parts, self._is_new)
            examination, checks = self._examined(drafted)
            if not self._refuse_surprises(drafted, examination):
                return self._proposals(drafted, examination, checks), examination

    def _proposals(
        self, drafted: Sequence[Drafted], examination: Examination, checks: Mapping[int, list[Check]]
    ) -> list[Proposal]:
        proposals = []
        for at, one in enumerate(drafted):
            entry = _unconfirmed(named(one.entry, one.assertions, self._name, self._ids), one.assertions, examination)
            own = tuple(evolve(check, claim=entry["id"]) for check in checks[at])
            entry |= {"confirmed": False} if "table" not in entry and any(check.status == FAIL for check in own) else {}
            evidence = tuple(dict.fromkeys(line for part in one.assertions for line in part.evidence))
            entry |= {"note": "; ".join(evidence)} if evidence and "table" in entry else {}
            proposals.append(Proposal(entry, evidence, own))
        return proposals

    def _open(self, *examinations: Examination) -> list[Number]:
        accounts = [one.account for one in (self._existing, *examinations)]
        numbers = (one for one in self._opened.post.every_number() if one not in self._reworded)
        return [number for number in numbers if all(one.is_open(number) for one in accounts)]

    def all(self) -> tuple[Editable, Draft]:
        proposals, examination = self._settled()
        numbers = self._open(examination)
        fitter = Fitter(self._bound, [self._existing.account, examination.account])
        unplaced = [self._unplaced(one, fitter if at < _MOST_ASKED else None) for at, one in enumerate(numbers)]
        return self._result(self._file, proposals, unplaced)

    def chosen(self, ids: Sequence[str], reason: str | None) -> tuple[Editable, Draft]:
        proposals, examination = self._settled()
        fitter, numbers = Fitter(self._bound, [self._existing.account, examination.account]), self._open(examination)
        known = {_id_of(one): one for one in numbers}
        wanted = [number for name, number in known.items() if any(one.startswith(name) for one in ids)]
        offered = {own.id: (number, one) for number in wanted for own, one in self._candidates(number, fitter, ids)}
        proposals = [one for one in proposals if one.claim["id"] in ids]
        for name in (one for one in ids if one not in {*known, *offered, *(own.claim["id"] for own in proposals)}):
            raise ClaimcheckError(
                f"{self._name}: nothing open has the id '{name}'; take the ids from a new 'claimcheck draft'"
            )
        excused = [known[name] for name in dict.fromkeys(ids) if name in known]
        settled = [*excused, *(number for number, _ in offered.values())]
        for number in (one for one in settled if settled.count(one) > 1):
            raise ClaimcheckError(f"{number.file}:{number.line}: {number.printed.text} is chosen twice; keep one id")
        if bool(excused) != bool(reason):
            raise ClaimcheckError("a number's own id goes with --reason; give both or neither")
        drafted = [one for _, one in offered.values()]
        names = {
            words: meant for one in drafted for words, meant in names_taught(self._bound, one.assertions[0]).items()
        }
        file = self._file.naming(names)
        if reasons := [{"post": self._name, **self._place(one), "reason": reason} for one in excused]:
            file = file.revised(extend_member(file.text, "notCovered", reasons))
        proposals += self._proposals(drafted, *self._examined(drafted))
        return self._result(file, proposals, [self._unplaced(one, None) for one in numbers if one not in settled])

    def _place(self, number: Number) -> Entry:
        if place := uncovered_place(self._opened, number):
            return place
        raise ClaimcheckError(
            f"{number.file}:{number.line}: no words tell this {number.printed.text} from another; reword its sentence"
        )

    def _result(
        self, file: Editable, proposals: Sequence[Proposal], unplaced: Sequence[Unplaced]
    ) -> tuple[Editable, Draft]:
        if proposals:
            file = file.revised(extend_member(file.text, "claims", [one.claim for one in proposals]))
        elif self._name not in file.project.claims.posts:
            file = file.revised(extend_member(file.text, "posts", [self._name]))
        post, existing = self._opened.post, self._existing
        requotes = tuple(
            Requote(
                one.claim.id,
                *post.place_of(one.block, one.start),
                one.claim.quote or "",
                one.place["quote"],
                one.place.get("section"),
            )
            for one in self._followed
            if one.place
        )
        known = sum(not one.aside and not existing.account.is_open(one) for one in post.every_number())
        remaining = tuple(one for one in existing.result.checks if one.status != OK and self._is_updated)
        result = Draft(
            file.project.claims.name,
            self._name,
            tuple(proposals),
            tuple(unplaced),
            requotes,
            known,
            tuple(self._notes()),
        )
        return file, evolve(result, remaining=remaining)

    def _unplaced(self, number: Number, fitter: Fitter | None) -> Unplaced:
        verdict, block = self._bound.by_number.get(number), number.block
        reason = "no run and metric are named near it"
        if verdict and verdict.figure:
            reason = "no run has it, or no quote or label tells its place from another"
        refused = next((why for one, why in self._refused.items() if number in one.numbers), None)
        found = list(islice(self._candidates(number, fitter), _MOST_CHOICES)) if fitter else []
        refused = "it may belong to a claim that was kept" if self._waits else refused
        cell = self._cells[block][1] if block in self._cells else None
        start, end = next(span for span in block.sentences() if number.printed.start < span[1])
        return Unplaced(
            number.file,
            number.line,
            number.printed.text,
            number.printed.problem or refused or (verdict and verdict.reason) or reason,
            tuple({"id": own.id, "post": self._name} | one.entry for own, one in found),
            number.column,
            "doubtful" if verdict and (verdict.figure or verdict.candidates) else "no data",
            _id_of(number),
            " ".join(block.text[start:end].split()),
            {"row": " / ".join(cell.row.texts), "column": " / ".join(cell.column.texts)} if cell else None,
            tuple(own for own, _ in found),
            len(" ".join(f"{block.text[start : number.printed.start]}.".split())) - 1,
            " / ".join(one.text for one in block.headings) or None,
        )

    def _candidates(
        self, number: Number, fitter: Fitter, ids: Sequence[str] | None = None
    ) -> Iterator[tuple[Choice, Drafted]]:
        grid, cell = self._cells.get(number.block, (None, None))
        for option in fitter.options(number):
            one = evolve(option.assertion, cell=cell)
            name = f"{_id_of(number)}-{_digest(sorted(one.subject.items()), one.published)[:4]}"
            if ids is None or name in ids:
                entries = (own for own, _ in table_entries(self._opened, grid, [one])) if grid else None
                if not (entry := next(entries, None) if entries else prose_entry(self._opened, one)):
                    return
                yield Choice(name, option.about, option.value, option.fits), Drafted({"id": name} | entry, [one])

    def _notes(self) -> Iterator[str]:
        catalog, post = self._project.catalog, self._opened.post
        readable = {run.name for run in catalog.readable()}
        yield from (
            f"the run '{run}' cannot be read, and was passed over" for run in catalog.names() if run not in readable
        )
        gone = (claim.id for claim, one in self._existing.located.items() if one.absences)
        orphans = [name for name in dict.fromkeys(gone) if name not in {one.claim.id for one in self._followed}]
        if orphans and not self._is_updated:
            yield f"no longer in the post: {listing(orphans)}; 'claimcheck draft --update' follows or drops each"
        if self._waits:
            yield f"nothing new is drafted in {self._name} until its kept claims are corrected or deleted"
        yield from self._bound.omissions()
        claimed = {
            one.block for part in self._parts for one in part.assertions if one.verdict and one not in self._refused
        }
        claimed |= {
            match.block for claim, one in self._existing.located.items() if claim.verdict for *_, match in one.matches
        }
        claimed |= {
            cell.block for claim, one in self._existing.located.items() if claim.verdict for *_, cell in one.cells
        }
        for cell in (cell for grid in self._opened.grids for cell in unclaimed_verdicts(grid, claimed)):
            place = ":".join(map(str, post.place_of(cell)))
            yield f"{place}: no claim was made for a verdict here, such as '{cell.text}'; {_ADD_ONE}"
        for one in self._bound.sentences:
            if one.block not in claimed and (says("significant", one.words) or says("noise", one.words)):
                place = ":".join(map(str, post.place_of(one.block, one.start)))
                yield f"{place}: no claim was made for what this says of significance; {_ADD_ONE}"


def _unconfirmed(entry: Entry, assertions: Sequence[Assertion], examination: Examination) -> Entry:
    """A table's entry, with each row that has a FAIL marked."""
    for number in (number for one in assertions if one.cell for number in one.numbers):
        for finding in examination.account.checked.get(number, ()):
            cell = finding.claim.cell if finding.claim else None
            if (
                cell
                and finding.check.status == FAIL
                and finding.check.statistic != "bold"
                and cell.row in entry["table"]["rows"]
            ):
                entry["table"]["rows"][cell.row] = entry["table"]["rows"][cell.row] | {"confirmed": False}
    return entry
