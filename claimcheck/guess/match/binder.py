"""A post and its facts to a verdict for each number."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice

from attrs import evolve, frozen

from claimcheck import limits
from claimcheck.claims.claim import ClaimsFile
from claimcheck.claims.explaining import last_digit_slip
from claimcheck.claims.project import Project
from claimcheck.core.check import FAIL, OK
from claimcheck.errors import ClaimcheckError, count, shorten
from claimcheck.guess.facts.aggregates import MOST_AXES
from claimcheck.guess.facts.facts import Facts
from claimcheck.guess.facts.records import Records, is_repeat
from claimcheck.guess.facts.saved import records_of_run
from claimcheck.guess.facts.words import KNOWN_METRICS, words_of
from claimcheck.guess.match.decision import DOUBTFUL, Verdict, disputed
from claimcheck.guess.match.derived import derive
from claimcheck.guess.match.features import SCOPES
from claimcheck.guess.match.grids import SlotTable, tables_of
from claimcheck.guess.match.labels import labelled_cells
from claimcheck.guess.match.lookup import PostCells
from claimcheck.guess.match.odds import FactIndex, Odds
from claimcheck.guess.match.prose import Prose, Statement, statements_of
from claimcheck.guess.match.sentences import Sentence, sentences_of
from claimcheck.guess.match.slots import Slot
from claimcheck.guess.match.solver import solve
from claimcheck.guess.match.vocabulary import Vocabulary
from claimcheck.importers.roles import CUTS
from claimcheck.posts.loading import OpenPost
from claimcheck.posts.post import Number, Post

_TOO_LARGE = "its table is too large to be guessed in full"
_OF_ANOTHER_RUN = "it differs from its figure, but its post may be about another run"
# What a post's marks stand for: an interval in brackets, a spread, and a range.
_MARKS = {r"\d\W{0,3}[(\[]\W?[\d.]+\W{1,4}\d|\n\[": ["ci"], r"\+/-": ["spread"], r"\.\d+%?[–-]\d+\.": ["min", "max"]}


@frozen(eq=False, slots=False)
class BoundPost:
    post: Post
    index: FactIndex
    tables: list[SlotTable]
    sentences: list[Sentence]
    verdicts: dict[Slot, Verdict]
    statements: list[Statement]

    @cached_property
    def by_number(self) -> dict[Number, Verdict]:
        return {slot.number: verdict for slot, verdict in self.verdicts.items()}

    def omissions(self) -> Iterator[str]:
        """What was not read, or not tried."""
        for one in self.post.omissions:
            file = self.post.file_at(one.offset)
            yield f"{file.name}:{file.line_at(one.offset)}: '{shorten(one.text)}' is not checked, since {one.reason}"
        if old := sum(one.reason == _OF_ANOTHER_RUN for one in self.verdicts.values()):
            yield (
                f"{self.post.name}: {count(old, 'number')} that the files do not give may be of another run; "
                "audit this post by name to see them FAIL"
            )
        for table in self.tables:
            for slot in list(table.slots.values())[limits.GUESSED_NUMBERS :][:1]:
                yield (
                    f"{slot.number.file}:{slot.number.line}: only the first {limits.GUESSED_NUMBERS:,} numbers of a "
                    "table are guessed, so those from here on are doubtful; a table's claim checks any number of them"
                )


def text_of(opened: OpenPost) -> str:
    return "\n".join(block.text for block in opened.post.blocks)


def cuts_in(text: str) -> list[int]:
    """The values of k for which hit@k is worth computing from a rank."""
    said = {int(one) for one in re.findall(r"(?i)(?:@\s?|top[- ])([1-9]\d{0,3})\b", text)}
    return sorted({*CUTS, *sorted(said)[:12]})


def index_for(
    posts: Sequence[OpenPost], records: Sequence[Records], aliases: Mapping[str, str] | None = None
) -> FactIndex:
    """Only summaries that the posts could be printing are computed, and groups that they speak of come first."""
    spoken = {word for opened in posts for block in opened.post.blocks for word in words_of(block.text)}
    text = "\n".join(map(text_of, posts))
    spoken |= {word for pattern, words in _MARKS.items() if re.search(pattern, text) for word in words}
    return FactIndex(Facts(records, frozenset(spoken)), aliases or {})


def bind(
    opened: OpenPost,
    index: FactIndex,
    progress: Callable[[int, int], None] = lambda done, total: None,
    reads_tables: bool = True,
    may_be_old: bool = False,
) -> BoundPost:
    """A post that `may_be_old`, such as a log that was found among many results, is accused only of slips."""
    tables = tables_of(opened.post, opened.grids)
    vocabulary = Vocabulary(index, opened.post)
    verdicts = {slot: Verdict(slot, DOUBTFUL, reason=_TOO_LARGE) for one in tables for slot in one.slots.values()}
    heads = [evolve(one, slots=dict(islice(one.slots.items(), limits.GUESSED_NUMBERS))) for one in tables]
    heads = heads if reads_tables else []
    for done, table in enumerate(heads):
        progress(done, len(heads))
        verdicts |= solve(index, table)
        derive(index, table, verdicts)
    for table in heads:
        verdicts |= labelled_cells(vocabulary, table, verdicts)
    verdicts |= doubted(index, heads, verdicts)
    vocabulary.learn(label for slot in verdicts for label in slot.labels[:2])
    sentences = list(sentences_of(opened.post, {slot.number for slot in verdicts}))
    cells = PostCells(tables, verdicts)
    for table in heads[1:]:
        verdicts |= _repeats(table, cells, verdicts)
    readings = Prose(vocabulary, cells, verdicts).bind(sentences)
    verdicts |= doubted(index, (), {slot: one for slot, one in verdicts.items() if not slot.in_table})
    verdicts |= _of_another_run(verdicts) if may_be_old else {}
    while found := _on_disputed_numbers(verdicts):
        verdicts |= found
    statements = [one for reading in readings for one in statements_of(reading, cells)]
    return BoundPost(opened.post, index, tables, sentences, verdicts, statements)


def bind_to_runs(project: Project, name: str, reads_tables: bool = True) -> BoundPost:
    """One of a project's posts against its runs."""
    catalog = project.catalog
    if not (runs := catalog.readable()) and not project.claims.data:
        for run in catalog.names():
            catalog.run(run)
        raise ClaimcheckError(f"no runs in {catalog.place}; make one with 'claimcheck import', or use --runs")
    opened = project.opened(name)
    cuts = cuts_in(text_of(opened))
    records = [one for run in runs for one in records_of_run(run, cuts)]
    # A lone run's main system goes by its row's name too.
    rows = {run.default_row: run.name for run in runs if len(runs) == 1 and run.default_row}
    return bind(opened, index_for([opened], records, rows | _aliases_of(project.claims)), reads_tables=reads_tables)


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


def _repeats(table: SlotTable, cells: PostCells, verdicts: Mapping[Slot, Verdict]) -> dict[Slot, Verdict]:
    """Cells that repeat an earlier table's."""
    found = (cells.repeated(slot) for slot in table.slots.values() if verdicts[slot].status not in (OK, FAIL))
    return {one.slot: one for one in found if one and one.status in (OK, FAIL)}


# The last word on every FAIL, of a cell or a sentence: what shows that its figure may not be the one meant.

# How many times its figure a number may be, where the files hold other experiments that it could be about.
_FAR = 1.25
_RATES = {"speedup", "ratio", "throughput", "rtf", "rtfx", "wer", "cer"}
Doubts = Iterator[tuple[Slot, str]]


def doubted(index: FactIndex, tables: Sequence[SlotTable], verdicts: Mapping[Slot, Verdict]) -> dict[Slot, Verdict]:
    """The FAILs against a fact that are taken back. A table's cells stand or fall together."""
    wrong = {
        slot: one.figure.fact
        for slot, one in verdicts.items()
        if one.status == FAIL and one.figure and one.figure.fact is not None and not one.figure.source
    }
    # Where names show which other figure a number is, as in a swap, that is evidence enough.
    plain = {slot: fact for slot, fact in wrong.items() if not verdicts[slot].rival}
    groups = [{slot: plain[slot] for slot in table.slots.values() if slot in plain} for table in tables]
    groups += [{slot: fact} for slot, fact in plain.items() if not slot.in_table]
    reasons = dict(_of_each(index, plain, verdicts))
    reasons |= (one for group in groups for one in _of_group(index, group, verdicts))
    reasons |= (one for table in tables for one in _of_table(index.facts, table, wrong, verdicts))
    return {slot: disputed(slot, [verdicts[slot].figure], reason) for slot, reason in reasons.items()}


def _on_disputed_numbers(verdicts: Mapping[Slot, Verdict]) -> dict[Slot, Verdict]:
    """A repeat of a number that may be wrong, or a sum on it, may be wrong too."""
    return {
        slot: disputed(slot, [figure], f"it follows from line {source.number.line}, which is in doubt")
        for slot, one in verdicts.items()
        if one.status == OK and (figure := one.figure)
        for source in figure.sources
        if verdicts[source].is_disputed
    }


def _of_another_run(verdicts: Mapping[Slot, Verdict]) -> dict[Slot, Verdict]:
    """A slip of the last digit shows that the number was taken from its figure. A larger gap may be an older run's."""
    return {
        slot: disputed(slot, [figure], _OF_ANOTHER_RUN)
        for slot, one in verdicts.items()
        if one.status == FAIL and (figure := one.figure) and figure.facts
        if not last_digit_slip(slot.printed, figure.value * (figure.factor_for(slot) or 1))
    }


def _of_each(index: FactIndex, wrong: Mapping[Slot, int], verdicts: Mapping[Slot, Verdict]) -> Doubts:
    values: dict[int, set[float]] = defaultdict(set)
    for slot, fact in wrong.items():
        values[fact].add(slot.printed.value)
    confirmed = {one.figure.fact for one in verdicts.values() if one.status == OK and one.figure}
    for slot, fact in wrong.items():
        is_taken = slot.in_table and fact in confirmed and _unexplained(index, " ".join(slot.labels), fact)
        if len(values[fact]) > 1 or is_taken:
            yield slot, "its figure may be another number's"
        elif slot.in_table and _names_another_metric(index, slot, fact):
            yield slot, "its label names another metric"
        elif reason := _is_seldom_meant(index, slot, fact):
            yield slot, reason


def _of_group(index: FactIndex, wrong: Mapping[Slot, int], verdicts: Mapping[Slot, Verdict]) -> Doubts:
    matched = [slot for slot, fact in wrong.items() if _has_a_match(index, slot, fact)]
    for slot in wrong if 3 * len(matched) > len(wrong) else matched:
        yield slot, "its words may mean another figure, which matches"
    far = [slot for slot in wrong if (figure := verdicts[slot].figure) and figure.times_apart(slot) > _FAR]
    for slot in far if index.has_many_experiments and len(wrong) - len(far) < 3 else ():
        yield slot, "it is far from the figure, and the files hold other experiments"


def _of_table(facts: Facts, table: SlotTable, wrong: Mapping[Slot, int], verdicts: Mapping[Slot, Verdict]) -> Doubts:
    """A cell must be of a piece with the others of its table."""
    known = {slot: one for slot in table.slots.values() if (one := verdicts[slot].figure)}
    sources = Counter(own for one in known.values() for own in {id(facts.sheet(fact).records) for fact in one.facts})
    for line in (one.values() for is_row in (False, True) for one in table.lines(is_row).values()):
        beside = [fact for slot in line if slot in known and (fact := known[slot].fact) is not None]
        for slot in wrong.keys() & line:
            if len(line) > 2 and 2 * len(known.keys() & line) < len(line):
                yield slot, "most of its row or its column was not found in the files"
            elif sources[id(facts.sheet(wrong[slot]).records)] == 1 < max(sources.values()):
                yield slot, "no other cell of its table is from that file"
            elif not slot.cues & {"all", "sum", "mean"} and any(_pools(facts, wrong[slot], one) for one in beside):
                yield slot, "its figure takes together the groups that the cells beside it tell apart"


def _pools(facts: Facts, fact: int, other: int) -> bool:
    own, theirs = facts.group_coordinates[facts.group[[fact, other]]]
    return facts.sheet(fact) is facts.sheet(other) and bool(((own == 0) & (theirs > 0)).any())


def _unexplained(index: FactIndex, text: str, fact: int) -> set[str]:
    return index.names.unexplained(text, index.facts.coordinates_of(fact).tolist())


def _has_a_match(index: FactIndex, slot: Slot, fact: int) -> bool:
    """Whether a fact gives the number that has the same names, or the same metric in another table of the files."""
    odds, said = Odds(index, slot), " ".join(text for text, weight in slot.scope if weight >= SCOPES.heading)
    facts, left = index.facts, _unexplained(index, said, fact)
    # The more digits fit, the less likely a fact may be before its fit is luck.
    least = odds.of(fact) - max(1.5, math.log(0.1 / odds.luck))
    metric = words_of(facts.coordinates[facts.coordinates_of(fact)[-2]].value)
    for other in odds.fitting[:5].tolist():
        is_elsewhere = facts.sheet(other).records is not facts.sheet(fact).records
        if odds.of(other) > least and _unexplained(index, said, other) <= left:
            return True
        if is_elsewhere and slot.luck < 0.005 and index.words_of(other).issuperset(metric):
            return True
    return False


def _names_another_metric(index: FactIndex, slot: Slot, fact: int) -> bool:
    said, own = (
        {KNOWN_METRICS[word] for word in words if word in KNOWN_METRICS}
        for words in (_unexplained(index, " ".join(slot.labels[:2]), fact), index.words_of(fact))
    )
    return bool(said) and not said & own


def _is_seldom_meant(index: FactIndex, slot: Slot, fact: int) -> str | None:
    facts, sheet = index.facts, index.facts.sheet(fact)
    groups = [at for at in facts.coordinates_of(fact)[:MOST_AXES].tolist() if at]
    asked, cover = facts.measures[facts.measure[fact]].asked, index.names.weigh(slot.scope)[1]
    if not sheet.is_stated and any(facts.coordinates[at].axis in sheet.records.scores for at in groups):
        return "its figure is of items that are picked by their scores"
    if any(is_repeat(facts.coordinates[at].axis) and facts.has_rivals[at] and cover[at] < 0.9 for at in groups):
        return "its figure is of one seed, which no word names"
    if asked.summary == "mean" and not sheet.records.is_saved and _RATES.intersection(words_of(asked.metric)):
        return "a rate may be the ratio of two totals, and not the mean of the items' own"
    return None
