"""Each unlisted number with what a claim on it needs: its sentence and a quote, or its table's labels."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import count

from attrs import asdict

from claimcheck.claims.cells import short_label
from claimcheck.claims.quoting import find_quote
from claimcheck.claims.results import Place, Unlisted
from claimcheck.claims.tabling import cells_of
from claimcheck.claims.verification import Examination
from claimcheck.posts.model import Block, Number
from claimcheck.posts.opened import OpenPost

# Finding a quote takes many searches where a post repeats itself. A longer list is worked off in parts.
_MOST_QUOTES, _MOST_TRIES = 2000, 2_000_000
_SENTENCE_REACH = 300


def work_list(examination: Examination) -> tuple[Place, ...]:
    project, found = examination.project, dict[object, dict[str, object]]()
    for opened in (one for name in project.claims.posts if isinstance(one := project.post(name), OpenPost)):
        numbers = filter(examination.account.is_open, opened.post.every_number())
        found |= {(one.file, one.line, one.column): fields for one, fields in _described(opened, numbers)}
    return tuple(
        Unlisted(**asdict(one), **found.get((one.post, one.line, one.column), {}))  # type: ignore[arg-type]
        for one in examination.result.unlisted
    )


def _described(opened: OpenPost, numbers: Iterable[Number]) -> Iterator[tuple[Number, dict[str, object]]]:
    cells, most_tries, quoted = cells_of(opened), opened.finder.tries + _MOST_TRIES, count()
    sentences, label = cache(Block.sentences), cache(short_label)
    for number in numbers:
        block, printed = number.block, number.printed
        span = sentences(block)[bisect_right(sentences(block), (printed.start, len(block.text))) - 1]
        fields = _in_its_sentence(number, span)
        grid, cell = cells.get(block, (None, None))
        if grid and cell and cell.row.labels and cell.column.labels:
            fields["cell"] = {"row": label(grid, cell.row), "column": label(grid, cell.column)}
            fields["section"] = next((one.text for one in block.headings[-1:]), None)
        elif next(quoted) < _MOST_QUOTES and opened.finder.tries < most_tries:
            # "Over 200 queries" is no bound under this slot.
            keys = {number: "n" if re.match(r"(?i)over [\d,]+$", printed.text) else "value"}
            fields |= find_quote(opened, block, keys, (printed.start, printed.end), span, most_tries=most_tries) or {}
        yield number, fields


def _in_its_sentence(number: Number, span: tuple[int, int]) -> dict[str, object]:
    text, at = number.block.text, number.printed.start
    start, end = max(span[0], at - _SENTENCE_REACH), min(span[1], at + _SENTENCE_REACH)
    return {"sentence": " ".join(text[start:end].split()), "offset": len(" ".join(f"{text[start:at]}.".split())) - 1}
