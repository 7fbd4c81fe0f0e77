"""New digits for checked numbers, as edits that leave every other byte of a post or a claims file."""

import difflib
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from claimcheck.claims.checking import Finding
from claimcheck.claims.editing import Editable
from claimcheck.claims.model import Published
from claimcheck.claims.project import Project
from claimcheck.core.check import FAIL, Judgement
from claimcheck.core.grammar import Printed
from claimcheck.core.markup import LEVELLED
from claimcheck.core.rounding import Quantity, respell
from claimcheck.io.jsonedit import Edit, apply_edits, value_spans
from claimcheck.posts.model import File, Number
from claimcheck.posts.opened import OpenPost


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
            if judgement and (new := changed_digits(judgement, quantity)) and place not in changed[number.file]:
                typed = _file_of(file.project, number)
                sources[number.file] = typed.source
                sign = number.printed.sign if new[0] == judgement.number.sign else new[0]
                edits[number.file] += _post_edits(number, typed, sign, new[1])
                changed[number.file].add(place)
        if finding.published and (new := changed_digits(finding.published, quantity)):
            entry = claim.published[str(finding.check.statistic)]
            edits[""].append((*spans[entry.path], _published_text(entry, finding.published.number, *new)))
            changed[""].add(entry.path)
    texts = {name: apply_edits(sources[name], edits[name]) for name in sorted(edits, key=lambda name: not name)}
    return texts, {name: len(changed[name]) for name in texts}


def new_digits(judgement: Judgement, quantity: Quantity) -> tuple[str, str]:
    number = judgement.number
    if judgement.status != FAIL or judgement.factor is None or number.bound:
        return number.sign, number.digits + number.exponent
    return respell(number, quantity.value * judgement.factor)


def changed_digits(judgement: Judgement, quantity: Quantity) -> tuple[str, str] | None:
    new, number = new_digits(judgement, quantity), judgement.number
    return new if new != (number.sign, number.digits + number.exponent) else None


def is_typed_out(number: Number, project: Project, changes_sign: bool, digits: str) -> bool:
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
