"""What `fix` may change in a post, and what it must leave to the author."""

import difflib
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product

from attrs import evolve

from claimcheck.claims.checking import Finding
from claimcheck.claims.claim import Claim, Published
from claimcheck.claims.computing import basis_of, printed_term
from claimcheck.claims.editing import Editable
from claimcheck.claims.explaining import Cause
from claimcheck.claims.project import Project
from claimcheck.claims.results import CONSISTENT, STATEMENT
from claimcheck.claims.verification import Examination
from claimcheck.core.check import FAIL, OK, Judgement
from claimcheck.core.formulas import RANK
from claimcheck.core.grammar import Printed, respell
from claimcheck.core.markup import LEVELLED
from claimcheck.core.meaning import bound_in_words
from claimcheck.core.rounding import Kind, Quantity, matches
from claimcheck.core.units import TIMES, conversion
from claimcheck.io.jsontext import Edit, apply_edits, value_spans
from claimcheck.posts.loading import OpenPost
from claimcheck.posts.post import Block, File, Number

# New digits for checked numbers, as edits that leave every other byte of a post or a claims file.


def respelled(file: Editable, findings: Iterable[Finding]) -> tuple[dict[str, str], dict[str, int]]:
    """The new text of each post, and under "" of the claims file, with how many numbers changed in each."""
    edits: dict[str, list[Edit]] = defaultdict(list)
    changed: dict[str, set[object]] = defaultdict(set)
    sources, spans = {"": file.text}, value_spans(file.text)
    for finding in findings:
        claim, quantity = finding.claim, finding.quantity
        if not claim or not quantity:
            continue
        for sighting, judgement in finding.sightings:
            number, place = sighting.number, (sighting.number.line, sighting.number.column)
            if judgement and (new := _changed_digits(judgement, quantity)) and place not in changed[number.file]:
                typed = _file_of(file.project, number)
                sources[number.file] = typed.source
                sign = number.printed.sign if new[0] == judgement.number.sign else new[0]
                edits[number.file] += _post_edits(number, typed, sign, new[1])
                changed[number.file].add(place)
        if finding.published and (new := _changed_digits(finding.published, quantity)):
            entry = claim.published[str(finding.check.statistic)]
            edits[""].append((*spans[entry.path], _published_text(entry, finding.published.number, *new)))
            changed[""].add(entry.path)
    texts = {name: apply_edits(sources[name], edits[name]) for name in sorted(edits, key=lambda name: not name)}
    return texts, {name: len(changed[name]) for name in texts}


def _new_digits(judgement: Judgement, quantity: Quantity) -> tuple[str, str]:
    number = judgement.number
    if judgement.status != FAIL or judgement.factor is None or number.bound:
        return number.sign, number.digits + number.exponent
    return respell(number, quantity.value * judgement.factor)


def _changed_digits(judgement: Judgement, quantity: Quantity) -> tuple[str, str] | None:
    new, number = _new_digits(judgement, quantity), judgement.number
    return new if new != (number.sign, number.digits + number.exponent) else None


def _is_typed_out(number: Number, project: Project, changes_sign: bool, digits: str) -> bool:
    """Whether what has to change stands in the source as it is read, and is not a word, an icon or a command."""
    printed, block, file = number.printed, number.block, _file_of(project, number)
    if block.text[printed.digits_at : printed.digits_end] != printed.digits + printed.exponent:
        return False
    places = (block.offsets[at] - file.start for at in (printed.sign_at, printed.digits_end - 1))
    if not all(0 <= at < len(file.source) for at in places):  # a macro from another file gives only part of it
        return False
    if printed.exponent:
        power = block.offsets[printed.digits_end - 1] - file.start
        is_bare = file.source[power - 1] == "^" and not printed.exponent.isascii()  # TeX raises one character
        if is_bare and len(digits) > len(printed.digits + printed.exponent):
            return False
    if not changes_sign or not printed.sign:
        return True
    at = block.offsets[printed.sign_at] - file.start
    is_alone = file.source[at - 1 : at + 2 : 2] == "$$"  # where no sign at all would leave $$
    return file.source[at] in (printed.sign.strip(), "&") and not is_alone


def _file_of(project: Project, number: Number) -> File:
    """Two papers may include one file, at different offsets."""
    posts = (one.post for one in project.posts.values() if isinstance(one, OpenPost))
    return next(post for post in posts if number.block in post.numbers).file_at(number.offset)


def _post_edits(number: Number, file: File, sign: str, digits: str) -> Iterator[Edit]:
    """Character by character, since markup or an entity may stand inside a number."""
    printed, source = number.printed, file.source
    offsets = [offset - file.start for offset in number.block.offsets]
    # An exponent that markup raises is typed in plain digits.
    as_typed = LEVELLED if source[offsets[printed.digits_end - 1]].isascii() else {}

    def span(at: int) -> tuple[int, int]:
        entity = re.compile(r"&#?\w{1,32};").match(source, offsets[at])
        return offsets[at], entity.end() if entity else offsets[at] + 1

    if sign != printed.sign:
        start, end = span(printed.sign_at) if printed.sign else (offsets[printed.sign_at],) * 2
        yield start, end, "−" if sign == "-" and "−" in source and not file.name.endswith(".tex") else sign
    old = number.block.text[printed.digits_at : printed.digits_end]
    for tag, first, last, new_first, new_last in difflib.SequenceMatcher(
        None, old, digits, autojunk=False
    ).get_opcodes():
        new, at = digits[new_first:new_last].translate(as_typed), printed.digits_at + first
        if tag == "insert":
            place = span(at - 1)[1] if first else offsets[at]
            yield place, place, new
        elif tag != "equal":
            yield from ((*span(at + step), "" if step else new) for step in range(last - first))


def _published_text(entry: Published, typed: Printed, sign: str, digits: str) -> str:
    old = re.escape(typed.digits + typed.exponent).replace(r"\ ", r"\s")
    found = re.search(
        rf"({re.escape(typed.sign)})([^\d]{{0,2}}?){old}" if typed.sign else rf"()([$€£]?){old}", entry.text
    )
    text = (
        entry.text[: found.start()] + sign + found[2] + digits + entry.text[found.end() :] if found else sign + digits
    )
    return text if entry.is_json_number else json.dumps(text, ensure_ascii=False)


# Why new digits would not make a claim's sentence true, so that `fix` must leave it to its author.

# The findings of each claim that has a wrong number, verdict or rank.
Failing = Mapping[Claim, Sequence[Finding]]


def objections(failing: Failing, examination: Examination, unconfirmed: Mapping[Claim, str]) -> dict[Claim, str]:
    """The first reason to leave each claim. `unconfirmed` has the reasons that the caller found."""
    left = {
        claim: reason
        for claim, findings in failing.items()
        if (reason := next(_own_objections(claim, findings, examination), unconfirmed.get(claim)))
    }
    others = (_in_false_sentences, _in_turned_sentences, _printed_terms)
    for claim, reason in (one for objection in others for one in objection(failing, examination)):
        left.setdefault(claim, reason)
    _leave_disagreeing(left, examination)
    return left


def _judgements(finding: Finding) -> list[Judgement]:
    return [one for one in (*(judgement for _, judgement in finding.sightings), finding.published) if one]


def _sign(value: float) -> int:
    return (value > 0) - (value < 0)


def _own_objections(claim: Claim, findings: Sequence[Finding], examination: Examination) -> Iterator[str]:
    if (located := examination.located.get(claim)) and located.absences:
        yield located.absences[0].detail
    for finding in findings:
        check = finding.check
        if check.statistic in ("verdict", STATEMENT) and not finding.quantity and check.status != OK:
            yield check.detail
        elif check.statistic == RANK and check.status != OK:
            yield f"a rank is told by words and by the order of rows, which only you can change: {check.detail}"
        elif finding.quantity and _judgements(finding):
            reasons = _number_objections(claim, finding, finding.quantity, examination.project)
            yield from (f"{reason}: {check.detail}" for reason in reasons)
    yield from () if claim.cell else _reordered(findings)


def _number_objections(claim: Claim, finding: Finding, quantity: Quantity, project: Project) -> Iterator[str]:
    wrong = [one for one in _judgements(finding) if one.status == FAIL]
    if claim.query:
        yield from (one.text for one in finding.hints if one.cause is Cause.OTHER_READING)
    yield from filter(None, (_beyond_digits(one, quantity, str(finding.check.statistic)) for one in wrong))
    claimed = finding.published and finding.published.number
    if claimed and claimed.bound and any(one.number.digits == claimed.digits for one in wrong):
        yield "the number is a bound in the claim"
    yield from _place_objections(claim, finding, quantity, project)
    if not claim.cell and (said := _last_said(finding)).factor:
        stated = (one for one in wrong if one.factor and (one is said or not one.number.sign))
        yield from filter(None, (_turned(claim, finding, one) for one in stated))


def _place_objections(claim: Claim, finding: Finding, quantity: Quantity, project: Project) -> Iterator[str]:
    right = {one.post for one, judgement in finding.sightings if judgement and judgement.status == OK}
    for one, judgement in finding.sightings:
        if not judgement or judgement.status != FAIL:
            continue
        new = _changed_digits(judgement, quantity)
        if new and not _is_typed_out(one.number, project, new[0] != judgement.number.sign, new[1]):
            yield "its sign or power is written in a way that only you can change"
        if bound_in_words(one.setting):
            yield "the words before the number may make it a bound"
        if one.post in right and not claim.cell:
            yield "its quote fits both a right number and another, which may be about something else"
        if basis_of(claim) == CONSISTENT:
            yield "it is computed from printed numbers, and no run says which of them is wrong"


def _last_said(finding: Finding) -> Judgement:
    """`published` is what the author last saw to be true; a printed sign in the post may be a slip of the pen."""
    return finding.published or _judgements(finding)[0]


def _reordered(findings: Sequence[Finding]) -> Iterator[str]:
    old, new = dict[object, float](), dict[object, float]()
    for one in findings:
        if one.quantity and _judgements(one) and (said := _last_said(one)).factor:
            old[one.check.statistic], new[one.check.statistic] = said.number.value / said.factor, one.quantity.value
    for first, second in (("a", "b"), ("wins", "losses")):
        if {first, second} <= old.keys() and _sign(old[second] - old[first]) != _sign(new[second] - new[first]):
            yield f"its direction no longer holds: {first} and {second} are now {new[first]:.4g} and {new[second]:.4g}"


def _beyond_digits(judgement: Judgement, quantity: Quantity, key: str) -> str | None:
    number = judgement.number
    if number.bound or judgement.factor is None or number.is_word or key == "level":
        return "only digits are changed"
    value = quantity.value * judgement.factor
    # A bare number that is off by so much is more likely in another unit than out of date.
    if number.value and value and quantity.kind is Kind.SCORE and not 1 / 20 < abs(value / number.value) < 20:
        return "it may be in another unit"
    if (
        any(matches(number, quantity, judgement.factor * scale) for scale in (100, 0.01))
        and abs(number.value) > 9 * number.step
    ):
        return "it may be in another unit"
    rounded = evolve(number, value=round(value / number.step) * number.step)
    vanishes = value and not rounded.value and (key == "p" or quantity.kind is Kind.SCORE)
    if not number.exponent and (vanishes or not matches(rounded, quantity, judgement.factor)):
        return "it needs more digits"
    return None


def _turned(claim: Claim, finding: Finding, said: Judgement) -> str | None:
    assert finding.quantity and said.factor
    key, old, new = finding.check.statistic, said.number.value / said.factor, finding.quantity.value
    pivot = {Kind.DIFFERENCE: 0, Kind.RELATIVE: 0, Kind.RATIO: 1}.get(finding.quantity.kind)
    if (pivot is not None and _sign(old - pivot) != _sign(new - pivot)) or (
        (claim.formula or claim.query) and old * new < 0
    ):
        return "its direction no longer holds"
    alpha = 1 - claim.reading.level
    crosses = (
        (old < alpha) != (new < alpha)
        if key == "p"
        else key in ("low", "high") and claim.a and _sign(old) != _sign(new)
    )
    if crosses and not claim.verdict and _speaks_of_significance(finding):
        return "its significance has changed"
    return None


def _speaks_of_significance(finding: Finding) -> bool:
    return any(re.search(r"(?i)signifi|conclusive|noise|zero", one.number.block.text) for one, _ in finding.sightings)


def _to_change(failing: Failing) -> Iterator[tuple[Claim, Number]]:
    for claim, findings in failing.items():
        for sighting, judgement in (one for finding in findings for one in finding.sightings):
            if judgement and judgement.status == FAIL:
                yield claim, sighting.number


def _sentence(block: Block, at: int) -> tuple[Block, int]:
    return block, sum(start <= at for start, _ in block.sentences())


def _in_false_sentences(failing: Failing, examination: Examination) -> Iterator[tuple[Claim, str]]:
    """New digits beside a "best" or a "beats" that has become false would make the sentence look up to date."""
    false = {
        _sentence(match.block, match.start): claim
        for claim, findings in failing.items()
        for one in findings
        if one.check.status == FAIL and claim in examination.located
        if one.check.statistic in (RANK, "verdict", STATEMENT) or (one.published and one.published.number.bound)
        for _, _, match in examination.located[claim].matches
    }
    for claim, number in _to_change(failing) if false else ():
        if other := false.get(_sentence(number.block, number.printed.digits_at)):
            yield claim, f"what its sentence says in words no longer holds: see claim '{other.id}'"


def _in_turned_sentences(failing: Failing, examination: Examination) -> Iterator[tuple[Claim, str]]:
    """The words around numbers say how they stand to each other, whether or not a claim has those words."""
    changes: dict[tuple[Block, int], dict[Number, tuple[Claim, Judgement, Quantity]]] = defaultdict(dict)
    for claim, findings in failing.items():
        for finding in findings if not claim.cell else ():
            for sighting, judgement in finding.sightings:
                if finding.quantity and judgement and judgement.status == FAIL and judgement.factor:
                    number = sighting.number
                    changes[_sentence(number.block, number.printed.digits_at)][number] = (
                        claim,
                        judgement,
                        finding.quantity,
                    )
    posts = [one.post for one in examination.project.posts.values() if isinstance(one, OpenPost)]
    for sentence, changed in changes.items():
        block = sentence[0]
        numbers = next(post.numbers[block] for post in posts if block in post.numbers)
        beside = [one for one in numbers if not one.aside and _sentence(block, one.printed.digits_at) == sentence]
        if reason := next(_turns({number: own[1:] for number, own in changed.items()}, beside), None):
            yield from ((claim, reason) for claim, *_ in changed.values())


def _turns(changed: Mapping[Number, tuple[Judgement, Quantity]], beside: Sequence[Number]) -> Iterator[str]:
    values = {one: (one.printed.value,) * 2 for one in beside}
    for number, (judgement, quantity) in changed.items():
        old, step = judgement.number, judgement.number.step
        values[number] = old.value, round(quantity.value * (judgement.factor or 1) / step) * step
        is_ratio = quantity.kind is Kind.RATIO or (
            quantity.kind is Kind.RESULT and old.unit in (None, TIMES) and not quantity.unit
        )
        even = (judgement.factor or 1) if is_ratio else None
        if old.value * values[number][1] < 0 or (
            even and _sign(old.value - even) * _sign(values[number][1] - even) < 0
        ):
            yield f"its direction no longer holds: {old.text} would become {values[number][1]:.4g}"
    for first, second in product(changed, values):
        units = [one.printed.unit or one.printed.implied_unit for one in (second, first)]
        if first is not second and (factor := conversion(*units)):
            before, after = (_sign(round(values[first][at] - values[second][at] * factor, 12)) for at in (0, 1))
            if before != after:
                both = f"{first.printed.text} and {second.printed.text}"
                yield f"its direction no longer holds: {both} would change order"


def _printed_terms(failing: Failing, examination: Examination) -> Iterator[tuple[Claim, str]]:
    """A formula of printed terms would go on passing with the old digits, whatever it gives with the new."""
    users = {
        (post, abs(printed_term(examination.project, term).value)): claim
        for claim in dict.fromkeys(one.claim for one in examination.findings if one.claim and one.quantity)
        for term in claim.terms.values()
        if term.printed
        for post in claim.post
    }
    for claim, number in _to_change(failing):
        for post in claim.post:
            if (other := users.get((post, abs(number.printed.value)))) and other is not claim:
                remedy = "change the number, that term and the formula's result together"
                yield claim, f"claim '{other.id}' computes with {number.printed.text} as it is printed; {remedy}"


def _leave_disagreeing(left: dict[Claim, str], examination: Examination) -> None:
    """Two claims on one number must want the same digits, and neither may be one that is left alone."""
    # A macro's number, or that of a file that is included twice, is printed in several places and typed in one.
    typed: dict[tuple[str, int, int], list[Number]] = defaultdict(list)
    for number in examination.account.checked:
        typed[number.file, number.line, number.column].append(number)
    for numbers in typed.values():
        findings = [finding for one in numbers for finding in examination.account.checked[one]]
        wanted = {
            _new_digits(judgement, finding.quantity) if finding.claim not in left else None
            for finding in findings
            for sighting, judgement in finding.sightings
            if sighting.number in numbers and judgement and finding.quantity
        }
        for claim in filter(None, (one.claim for one in findings if len(wanted) > 1)):
            left.setdefault(claim, f"claims disagree on what {numbers[0].printed.text} should be")
