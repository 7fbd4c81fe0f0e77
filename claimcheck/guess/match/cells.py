"""A table's cells against the facts. Lines that fit teach what their labels mean, and names outrank values."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, product

from attrs import evolve

from claimcheck.claims.results import FAIL, OK, RECOMPUTED
from claimcheck.guess.facts.facts import METRIC, OUTER, SUMMARY, Fact
from claimcheck.guess.facts.names import FILLER, SAID, Name, metrics_in, summaries_in, telling_words, words_in, words_of
from claimcheck.guess.facts.records import ITEM, ORIGINS
from claimcheck.guess.match.figures import Figure
from claimcheck.guess.match.grids import HEADING, Position, SlotTable
from claimcheck.guess.match.lookup import Lookup, Named, fitted_lines
from claimcheck.guess.match.slots import Slot
from claimcheck.guess.match.verdicts import NO_DATA, Verdict, doubtful, judged
from claimcheck.guess.match.vocabulary import Vocabulary
from claimcheck.posts.tables import NUMBERED

# A slot's labels are its row's and its column's, in this order.
ROW, COLUMN = SIDES = 0, 1
# A longer caption is prose, and may name what its table is not about.
_TITLE, _NEIGHBOURS, _FEW_ITEMS, _FEW_FITTING, _FAR = 80, 3, 10, 5, 2
_EXCLUSIVE = {"sd", "se", "ci"}, {"train", "val", "test"}, {"macro", "micro", "weighted"}, {"error", "accuracy"}


class TableMeaning:
    """`_known` has the cells that their values found, and that no label objects to. They teach the others."""

    def __init__(self, vocabulary: Vocabulary, table: SlotTable) -> None:
        self._index, self._names, self._slots = vocabulary.index, vocabulary.index.names, table.slots
        self._titles = [re.sub(NUMBERED, "", title) for title in table.titles if len(title) < _TITLE]
        self._lines: dict[object, list[Position]] = defaultdict(list)
        for at in self._slots:
            self._lines[at.row].append(at)
            self._lines[at.column, at.part].append(at)
        guesses = fitted_lines(self._index, [[self._slots[at] for at in line] for line in self._lines.values()])
        self._guesses = {at: guesses[slot] for at, slot in self._slots.items() if slot in guesses}
        self._guesses = {at: fact for at, fact in self._guesses.items() if not self._is_by_luck(at, fact)}
        self._named = {at: named for at, slot in self._slots.items() if (named := self._by_name(slot))}
        self._known = {at: fact for at, fact in self._guesses.items() if self._meant(at, fact) == [fact]}
        # Values show that a table is about the files; or else nearly all its labels and sizes. Code may print any run.
        near = {at for at, named in self._named.items() if named.figure.times_apart(self._slots[at]) < _FAR}
        share = len(near | self._guesses.keys()) / len(self._slots)
        is_named = share >= 0.7 and not vocabulary.is_elsewhere(table.titles)
        self._is_about_the_files = bool(table.grid) and (is_named or (share >= 0.4 and len(self._guesses) > 1))

    def verdicts(self) -> dict[Slot, Verdict]:
        """Twice, since the cells that the first round confirms teach more."""
        found = {at: self._verdict(at) for at in self._slots}
        self._known = {at: verdict.fact for at, verdict in found.items() if verdict.status == OK and verdict.fact}
        return {slot: found[at] if at in self._known else self._verdict(at) for at, slot in self._slots.items()}

    def _is_by_luck(self, at: Position, fact: Fact) -> bool:
        """Where many groups' figures fit, the one that is meant is named, or grouped like most others of a line."""
        slot, axes, is_usual = self._slots[at], [*fact.picked.values()], fact.sheet.is_stated
        for side, least in ((COLUMN, 0), (ROW, 2)):
            others = [[*one.picked.values()] for one in map(self._guesses.get, self._line(at, side)) if one]
            is_usual |= others.count(axes) >= max(least, len(others) / 2)
        is_unsaid = not is_usual and any(self._names.cover(*slot.labels)[name.number] < 0.7 for name in fact.picked)
        return is_unsaid and len(set(self._index.facts.values[self._index.fitting(slot)])) > _FEW_FITTING

    def _by_name(self, slot: Slot) -> Named | None:
        """The labels must say all of one figure, and nothing else."""
        labels = " ".join([*slot.labels, slot.mark])
        is_in_words = re.search(r"[^\W\d]", slot.labels[ROW] or labels)
        named = is_in_words and self._index.named(Lookup([labels, *self._titles], labels, unit=slot.printed.unit))
        # A label that is a number is a setting, and no part of a file's name.
        own = words_in(named.figure.facts[0].names[len(ORIGINS) :] if named else ())
        has_settings = all(label in own for label in slot.labels if label.isdigit())
        return named if named and has_settings and slot.factors(named.figure.unit) else None

    def _verdict(self, at: Position) -> Verdict:
        slot, named = self._slots[at], self._named.get(at)
        if named and (verdict := judged(slot, *named)).status == OK:
            return verdict
        crossed = self._crossed(at)
        if guess := crossed if crossed and Figure.of(crossed).fits(slot) else self._guesses.get(at):
            if objection := self._objection(at, guess, crossed):
                return objection
            is_wider = named and named.figure.facts[0].subgroups and not guess.subgroups and not guess.sheet.is_stated
            if is_wider or not self._is_taught(at, guess):
                reason = "a figure matches, but its words may mean another part of the data"
                return doubtful(slot, [Figure.of(guess), named and named.figure], reason, is_disputed=True)
            if guess is crossed or all(self._is_tied(at, guess, side) for side in SIDES):
                return Verdict(slot, OK, Figure.of(guess))
        if named:
            # Its labels object neither to the figure that fits, if there is one, nor to this one.
            is_sure = named.is_sure and not (guess and slot.is_telling)
            return judged(slot, named.figures, is_sure and self._may_accuse(at, named.figure.facts[0]))
        if (fact := self._moved(at) or crossed) and self._meant(at, fact) == [fact]:
            return judged(slot, [own := Figure.of(fact)], self._may_accuse(at, fact) and own.times_apart(slot) < _FAR)
        texts = [" ".join(slot.labels), *self._titles]
        return self._index.suspected(slot, texts, "its labels name no one figure") or Verdict(slot, NO_DATA)

    def _line(self, at: Position, side: int) -> list[Position]:
        return [other for other in self._lines[(at.column, at.part) if side == COLUMN else at.row] if other != at]

    def _neighbours(self, at: Position, side: int) -> list[Position]:
        """The known cells of a cell's row or column, the nearest first."""
        known = (other for other in self._line(at, side) if other in self._known)
        return sorted(known, key=lambda other: abs(other.row - at.row) + abs(other.column - at.column))

    def _is_said(self, label: str, fact: Fact) -> bool:
        return any(self._names.cover(label)[name.number] > SAID for name in fact.names)

    def _is_tied(self, at: Position, fact: Fact, side: int) -> bool:
        """Whether a row or column is about a fact: by its other cells, or by a label that names no other figure."""
        slot = self._slots[at]
        # Few digits do not outweigh a name of its sheet that the fact lacks.
        left = () if slot.is_telling else self._names.unexplained(slot.labels[side], fact.words)
        if any(sheet is fact.sheet and own != SUMMARY for word in left for sheet, own in self._names.named(word)):
            return False
        others = [self._known.get(place) or self._guesses.get(place) for place in self._line(at, side)]
        is_shown = any(other and (other.sheet is fact.sheet or at not in self._named) for other in others)
        return not others or is_shown or (at not in self._named and self._is_said(slot.labels[side], fact))

    def _is_taught(self, at: Position, fact: Fact) -> bool:
        """A rare name must be said near the cell, or recur in its line; a subgroup, under a label that may mean it."""
        slot, cover = self._slots[at], self._names.cover(*(text for text, _ in self._slots[at].scope))
        unsaid = {name for name in fact.rare_names if cover[name.number] <= SAID}
        for side in SIDES if unsaid else ():
            others = list(map(self._guesses.get, self._line(at, side)))
            is_open = not slot.labels[side] or self._names.unexplained(slot.labels[side], fact.words) - {"all"}
            shared = {name for other in others if other for name in other.names} if others else {*fact.subgroups}
            unsaid -= shared if is_open else shared.difference(fact.subgroups)
        return not unsaid

    def _is_held(self, at: Position, side: int) -> bool:
        return len(self._neighbours(at, side)) >= max(2, 0.4 * len(self._line(at, side)))

    def _may_accuse(self, at: Position, fact: Fact, is_swapped: bool = False) -> bool:
        """Each label must be the fact's name, or its line must fit. In a swap it may say two idle words more."""
        slot, is_named = self._slots[at], at in self._named and self._named[at].figure.fact is fact
        held = [self._is_held(at, side) for side in SIDES]
        for label in (label for label, is_held in zip(slot.labels, held, strict=True) if not is_held):
            left = self._names.unexplained(label, fact.words)
            is_idle = is_swapped and len(left) <= 2 and left <= set(filter(str.isalpha, self._names.unknown(label)))
            if (left and not is_idle) or (telling_words(label) - {"all"} and not self._is_said(label, fact)):
                return False
        # Values alone accuse no number of few digits, and none by a few records, of which authors often drop one.
        is_of_few = not fact.records.is_saved and (fact.n or _FEW_ITEMS) < _FEW_ITEMS
        is_plain = is_named or (slot.is_telling and not is_of_few and not telling_words(slot.mark))
        is_in_line = is_named or ((is_swapped or any(held)) and (self._crossed(at) or fact) is fact)
        # A row that one kind of file confirms is not held against another, which confirms nothing here.
        homes = (*self._guesses.values(), *map(self._known.__getitem__, self._neighbours(at, ROW)))
        is_at_home = any(own.records is fact.records for own in homes)
        is_in_line &= is_at_home or self._guesses.keys().isdisjoint(self._line(at, ROW))
        return is_plain and is_in_line and self._is_about_the_files and not slot.cues & {"ci", "low", "high"}

    def _crossed(self, at: Position) -> Fact | None:
        """The fact that completes rectangles of known cells: it is to the one beside it what the next row's are."""
        votes: Counter[Fact] = Counter()
        for beside, above in product(*(self._neighbours(at, side)[:_NEIGHBOURS] for side in SIDES)):
            if corner := self._known.get(beside._replace(row=above.row)):
                votes.update(self._completed(self._known[beside], self._known[above], corner))
        return next((fact for fact, times in votes.most_common(1) if 3 * times >= 2 * votes.total()), None)

    def _completed(self, beside: Fact, above: Fact, corner: Fact) -> list[Fact]:
        beside, above = (beside, above) if beside.sheet is corner.sheet else (above, beside)
        changes = {at: name for at, name in enumerate(beside.names) if name is not corner.names[at]}
        is_clear = changes and all(above.names[at] is corner.names[at] for at in changes)
        return [fact for fact in self._index.facts.like(above, changes)[:1] if fact is not beside] if is_clear else []

    def _moved(self, at: Position) -> Fact | None:
        """A neighbour's fact under this cell's own label, where all of that label is a name."""
        for side, across in ((ROW, COLUMN), (COLUMN, ROW)) if not telling_words(self._slots[at].mark) else ():
            label = self._slots[at].labels[across]
            for other in self._neighbours(at, side)[:1]:
                theirs = self._names.matched(self._slots[other].labels[across]).keys() - self._names.matched(label)
                for fact in self._relabelled(self._known[other], [label])[:1]:
                    left = self._names.unexplained(label, fact.words) | (theirs & fact.words)
                    if fact is not self._known[other] and not left - {"mean"}:
                        return fact
        return None

    def _rivals_in(self, label: str, fact: Fact, labels: Sequence[str]) -> Iterator[tuple[int, Name]]:
        """The names that one of a cell's labels says in place of the fact's."""
        left = self._names.matched(" ".join(sorted(self._names.unexplained(label, fact.words))))
        by_score = {at for at, axis in enumerate(fact.sheet.axes) if axis.name in fact.records.scores}
        for at, own in enumerate(fact.names[:SUMMARY]):
            said = [] if at in by_score else self._index.said_in(label, fact.sheet, at)
            for rival in said[:1] if own not in said else ():
                # A rival has words that the fact lacks, or is all of the label, as "BM25" is not "BM25 reranked".
                is_shorter = set() < telling_words(label) == rival.words - FILLER < own.words - FILLER
                is_most = at < OUTER or len(self._names.unexplained(label, fact.words | rival.words)) < 2
                is_other = is_most and (is_shorter or any(word[1:] for word in rival.words & left.keys()))
                is_exact = set(words_of(label)) == rival.words and not rival.words <= fact.words
                if is_exact or (is_other and self._names.cover(*labels)[own.number] < 0.9):
                    yield at, rival

    def _relabelled(self, fact: Fact, labels: Sequence[str]) -> list[Fact]:
        """A fact with the names that these labels say in place of its own, by each convention."""
        changes = dict[int, Name | None](pair for label in labels for pair in self._rivals_in(label, fact, labels))
        summaries = summaries_in(words_of(" ".join(labels).partition("±")[0])) - {"max"}
        is_other = len(summaries) == 1 and not summaries & fact.words and fact.asked.summary in ("mean", "median")
        # A figure that does not exist speaks against this one only as another system's or group's.
        for own in (changes, {at: name for at, name in changes.items() if at < OUTER and fact.names[at].value}):
            own = own | {SUMMARY: None} if is_other else own
            found = self._index.facts.like(fact, own) if own else [fact]
            if found := [other for other in found if not is_other or summaries & other.words]:
                return found
        return []

    def _meant(self, at: Position, fact: Fact) -> list[Fact]:
        """What a cell's labels and its table's title make of a fact: itself, another, or one that is not there."""
        labels = self._slots[at].labels
        meant, cover = self._relabelled(fact, labels), self._names.cover(*labels)
        # A number in a label, a title or a cell before the results may be a setting, and the fact's must be among them.
        near = " ".join(text for text, weight in self._slots[at].scope if weight >= HEADING and len(text) < _TITLE)
        settings = set(re.findall(r"(?<![\w.])\d+(?:\.\d+)?\b", near))
        unsaid = (axis for axis, name in fact.group.items() if name.value not in settings and cover[name.number] < 0.9)
        if any(axis.name not in (ITEM, fact.asked.metric) and settings.intersection(axis.values) for axis in unsaid):
            return []
        for title in (title for title in self._titles if meant == [fact]):
            # A title speaks only of the groups that no label tells apart.
            for titled in self._relabelled(fact, [*labels, title])[:1]:
                changed = [name for name in fact.names if name not in titled.names]
                is_free = all(name.value and name.dimension[1] < OUTER and not cover[name.number] for name in changed)
                is_clear = self._names.unexplained(title, titled.words) <= {"n"}
                meant = [titled] * is_clear if is_free and changed else meant
        # Where no label says the metric, the title does.
        said = " ".join([*labels, *self._titles[: 0 if cover[fact.names[METRIC].number] else 1]])
        return [other for other in meant if not _clashes(said, other, self._titles[:1])]

    def _objection(self, at: Position, fact: Fact, crossed: Fact | None) -> Verdict | None:
        """What speaks against a fact that fits: the cell's words, its neighbours, or the items behind a summary."""
        slot, own, named = self._slots[at], Figure.of(fact), self._named.get(at)
        if (meant := self._meant(at, fact)) != [fact]:
            return self._overruled(at, fact, meant)
        twins = (other for side in SIDES for other in self._line(at, side) if self._guesses.get(other) is fact)
        is_copy = any(self._slots[other].labels != slot.labels for other in twins)
        if crossed is not fact and (is_copy or (crossed and any(self._is_held(at, side) for side in SIDES))):
            reason = "a figure matches, but its row and its column suggest another"
            return doubtful(slot, [own, Figure.of(crossed) if crossed else None], reason, is_disputed=True)
        if named and named.figure.basis == RECOMPUTED != fact.basis and named.figure.times_apart(slot) < 1.12:
            # Items outrank a summary where they give all the other cells of a line.
            for line in ([(self._named.get(one), self._slots[one]) for one in self._line(at, side)] for side in SIDES):
                fitting = [own.figure for own, cell in line if own and own.figure.fits(cell)]
                if sum(figure.basis == RECOMPUTED for figure in fitting) == len(line) >= 3:
                    return Verdict(slot, FAIL, named.figure, (), "a summary has it, but its own items do not", own)
        return None

    def _overruled(self, at: Position, fact: Fact, meant: Sequence[Fact]) -> Verdict:
        """A cell that one fact fits, although its words mean another, or one that is not there."""
        ways = ((one, way) for one in meant for way in (one, *self._index.facts.like(one, {SUMMARY: None})))
        figures = [Figure.of(way) for one, way in ways if way.asked.summary == one.asked.summary]
        slot, own = self._slots[at], Figure.of(fact)
        is_swapped = any(guess in meant and other not in self._known for other, guess in self._guesses.items())
        is_sure = bool(meant) and self._may_accuse(at, meant[0], is_swapped)
        is_sure = is_sure and (is_swapped or self._outranks(slot, meant[0], fact))
        if meant and (verdict := judged(slot, figures, is_sure)).is_settled:
            reason = "its label and another's may be swapped" * is_swapped
            return evolve(verdict, reason=reason, rival=own) if verdict.status == FAIL else verdict
        return doubtful(slot, [own, *figures[:1]], "a figure matches, but its words name another", is_disputed=True)

    def _outranks(self, slot: Slot, meant: Fact, fitting: Fact) -> bool:
        """A label must be all of another system's name, or have a word that the metric which fits is lacking."""
        changed, lacking = words_in(meant.picked.keys() - fitting.names), slot.cues & (meant.words - fitting.words)
        is_exact = all(meant.words.issuperset(own) for own in map(words_of, slot.labels) if changed.intersection(own))
        is_apart = (changed and meant.files != fitting.files) or Figure.of(meant).times_apart(slot) > _FAR
        return is_exact and bool(changed or lacking) and not (is_apart and self._index.has_many_experiments)


def _clashes(text: str, fact: Fact, titles: Sequence[str]) -> bool:
    """Whether a text says one summary, metric, split or cut-off and the fact is of another, or denies its name."""
    said = words_of(re.sub(r"(?<=\w) ?\(\w+ [^)±]*\)", "", text))
    own, cuts = words_in(fact.names[OUTER:]), set(re.findall(r"@\s?(\d+)", text))
    near, named = {*said, *words_of(" ".join(titles))}, words_in(fact.names[len(ORIGINS) :])
    kinds = [(kind.intersection(said) or kind & near, kind & named) for kind in _EXCLUSIVE]
    kinds.append((summaries_in(said) - _EXCLUSIVE[0], summaries_in(own) - _EXCLUSIVE[0]))
    lacking = words_in(name for name in fact.names if "no" in name.words)
    denials = product(["with"], lacking) if lacking else product(["no"], words_in(fact.picked))
    return bool(
        any(len(ours) == 1 and theirs and not ours & fact.words for ours, theirs in kinds)
        or (metrics_in(said) and metrics_in(own) and not metrics_in(said) & metrics_in(fact.words))
        or (cuts and metrics_in(own) and any(map(str.isdigit, own)) and not cuts & fact.words)
        or not {*pairwise(said)}.isdisjoint(denials)
    )
