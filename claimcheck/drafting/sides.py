"""Whose numbers a statement gives: one run, or a run and what it is compared with."""

import re
from itertools import permutations
from typing import NamedTuple

from claimcheck.drafting import wording
from claimcheck.drafting.context import Choice, Names, age, is_baseline, only_option
from claimcheck.drafting.names import GROUP, METRIC, SUMMARY, SYSTEM, Mention, name_parts
from claimcheck.drafting.shapes import Statement
from claimcheck.runs.model import System

_NEAR = 120  # characters within which two runs that are only mentioned are taken for the two that are compared
# The word before the sentence's verb, as "Gemini" in "Gemini reaches".
_SUBJECT = (
    rf"^[^#]*?([\w.-]+) (?:(?:now|also|only|still|just|is|was) )?{wording.RESULT_VERB} (?!of\b|is\b|was\b).*$|^(\w+) "
    r"(?:performance|ⓜ) (?:is|was) $"
)


class _Named(NamedTuple):
    a: Mention | None
    b: Mention | None
    is_ordered: bool
    is_sure: bool


class Sides(Names):
    def _is_marked(self, mention: Mention) -> bool:
        sentence = self.sentence
        before, after = (
            sentence.outline(mention.start - 40, mention.start),
            sentence.outline(mention.end, mention.end + 60),
        )
        again = re.search(r"(?:\band|,)\s*$", before) and re.match(r"\s*by\b", after)
        has_number = re.search(rf"{wording.VERSUS} # (?:for|with|by|in|on) (?:the )?$", before)
        return bool(
            re.search(wording.BASELINE_MARK, before)
            or has_number
            or re.match(r"\s*(?:(?:→|->)\s*ⓢ|baseline)", after)
            or again
        )

    def subject(self) -> Mention | None:
        """The run that a following "it" stands for."""
        return next((one for one in self.sentence.named(SYSTEM) if not self._is_marked(one)), None)

    def _is_anothers(self, statement: Statement) -> bool:
        """Whether a score is given to a name that is no run's, as in "13.0% for Whisper medium"."""
        text = self.sentence.block.text
        ends = (number.printed.end for role, number in statement.roles if role in ("value", "a", "b"))
        names = (re.compile(r"\s(?:for|by)\s(?=[A-Z])").match(text, end) for end in ends)
        return any(one and self.sentence.outline(one.end(), one.end() + 40)[:1].isalnum() for one in names)

    def _is_unmatched(self, statement: Statement) -> bool:
        """Whether a list of numbers goes "respectively" with names of which some are unknown."""
        is_listed = re.search(r"# ?(?:,|and) ?#.*respectively", self.sentence.outline(0, self.sentence.end))
        return bool(is_listed) and not any(self._zipped(statement, kind) for kind in (METRIC, GROUP, SUMMARY))

    def system(self, statement: Statement) -> Choice:
        sentence, context, vocabulary = self.sentence, self._context, self._vocabulary
        mentions = sentence.named(SYSTEM)
        before = [one for one in mentions if one.start < statement.start]
        owner = (
            before[-1]
            if before
            and re.fullmatch(
                r"(?:['’]s(?:\s*\()?|\s*[(:=]|,? at|,? which \w+)?(?:\s*(?:ⓤ|ⓜ|of))*\s*",
                sentence.outline(before[-1].end, statement.start),
            )
            else None
        )
        # In "A is slower than B, at 198 ms" the number may be either's.
        subject = self.subject()
        if (
            owner
            and subject
            and self._is_marked(owner)
            and sentence.outline(owner.end, statement.start).startswith(",")
        ):
            return Choice([(one,) for one in (*subject.options, *owner.options)], False, (subject, owner))
        named = (
            self._zipped(statement, SYSTEM)
            or self._attached(statement, SYSTEM)
            or (owner if not statement.is_paired else None)
        )
        if not named and (self._is_anothers(statement) or self._is_unmatched(statement)):
            return Choice([], False)
        named = named or self._nearest(statement, SYSTEM, [one for one in mentions if not self._is_marked(one)])
        if named and len(listed := self._listed_with(statement, named)) > 1:
            return Choice([one.options for one in listed], True, tuple(listed), is_each=True)
        if named:
            return Choice([(one,) for one in named.options], named.sure, (named,))
        is_foreign = self._unknown_word(statement, _SUBJECT)
        if known := context.subject or only_option(context.heading, SYSTEM):
            return Choice([(known,)], all(map(self._is_marked, mentions)), is_foreign=is_foreign)
        if len(vocabulary.main_systems) == 1:
            return Choice([(vocabulary.main_systems[0],)], not is_foreign)
        nearby = [
            system for one in (*mentions, *context.paragraph[::-1]) if one.kind == SYSTEM for system in one.options
        ]
        return Choice([(one,) for one in dict.fromkeys(nearby)], False, is_foreign=is_foreign)

    def _sides(self, statement: Statement) -> dict[str, Mention]:
        """The runs that stand right beside a and b, as in "from BM25's 0.62 to 0.75 with hybrid"."""
        sides = {}
        for role, number in statement.roles:
            start = number.printed.start
            owners = [one for one in self.sentence.named(SYSTEM) if one.end <= start][-1:]
            owned = [one for one in owners if re.fullmatch(r"['’]s\s*", self.sentence.outline(one.end, start))]
            if role in ("a", "b") and (
                found := next(iter(owned), None) or self._attached_at(number.printed.end, SYSTEM)
            ):
                sides[role] = found
        return sides

    def _baseline(self, statement: Statement) -> Mention | None:
        marked = [one for one in self.sentence.named(SYSTEM) if self._is_marked(one)]
        limit = min((one.start for one in self._statements if one.start > statement.start), default=self.sentence.end)
        after = [
            one
            for one in marked
            if statement.start < one.start < limit
            and not re.search(r"\b(?:and|but|while)\b", self.sentence.outline(statement.end, one.start))
        ]
        before = [one for one in marked if one.start < statement.start]
        return next(iter(after or before[::-1] or marked), None)

    def _named_pair(self, statement: Statement) -> _Named | None:
        """The names in the sentence for a and for b. None where it names more comparisons than one."""
        sentence, sides = self.sentence, self._sides(statement)
        a = sides.get("a") or self._baseline(statement)
        rest = [
            one
            for one in sentence.named(SYSTEM)
            if not (self._is_marked(one) or (a and one.options == a.options))
            and (one.start < statement.end or not self._owned_by_another(statement, one))
        ]
        listed = [run for run in self._runs(rest, r"\s*and\s*") if len(run) == 2 and not a]
        variants = [one for one in rest if any(map(self._vocabulary.base_of, one.options))]
        if listed and len(rest) == 3 and len(variants) == 1:  # "reranking improves both BM25 and dense"
            return None
        goes_on = self._context.subject and re.match(r"\W*(?:it|its|this|that)\b", sentence.outline(0, statement.start))
        candidates = [
            sides.get("b"),
            self._zipped(statement, SYSTEM),
            listed[0][0] if listed else None,
            # In "expansion lifts BM25's recall", the variant is the subject and its run is what it is compared with.
            variants[-1] if variants and len(rest) == 2 and not a else self._nearest(statement, SYSTEM, rest),
            rest[0] if rest and not goes_on else None,
        ]
        b = next(filter(None, candidates), None)
        others = [one for one in rest if b and one.options != b.options]
        is_ordered = bool(a or sides or variants or (b and not others))
        a = a or min(others, key=lambda one: abs(one.start - statement.start), default=None)
        if a and b and b.start < a.start and wording.DIRECTION.search(sentence.outline(b.end, a.start)):
            is_ordered = True
        if statement.is_versus and a and b and not is_ordered and max(a.start, b.start) < statement.start:
            # "A matches B (0.75 vs 0.74)": the numbers come in the order of the names.
            (b, a), is_ordered = sorted((a, b), key=lambda one: one.start), True
        is_near = len(others) == 1 and all(abs(one.start - statement.start) < _NEAR for one in (a, b) if one)
        return _Named(a, b, is_ordered, is_ordered or is_near)

    def pair(self, statement: Statement) -> tuple[Choice, bool]:
        """The runs (a, b), and whether the words also say which is which."""
        context, named = self._context, self._named_pair(statement)
        if named is None or self._is_anothers(statement) or any(not one.options for one in (named.a, named.b) if one):
            return Choice([], False), False
        a, b, used = named.a, named.b, tuple(filter(None, (named.a, named.b)))
        subject = context.subject or only_option(context.heading, SYSTEM)
        seconds = b.options if b else [subject] if subject and not (a and subject in a.options) else []
        if a and seconds:
            each = self._listed_with(statement, a) if len(seconds) == 1 and not statement.roles else []
            if len(each) > 1 and b not in each:
                return Choice([(one.options[0], seconds[0]) for one in each], True, (*used, *each), is_each=True), True
            pairs = [(first, second) for first in a.options for second in seconds if first != second]
            return Choice(pairs, len(pairs) == 1 and named.is_sure, used), named.is_ordered
        mentions = (*context.earlier, *self.sentence.mentions)
        spoken = list(dict.fromkeys(system for one in mentions if one.kind == SYSTEM for system in one.options))
        everyone = list(dict.fromkeys([*spoken, *self._vocabulary.main_systems]))
        if not (a or seconds):
            return self._unnamed_pair(spoken, everyone)
        known = (a.options if a else seconds)[0]
        partner, sure = self._partner(known, spoken, everyone, as_baseline=not a)
        return Choice([(known, one) if a else (one, known) for one in partner], sure, used), True

    def _unnamed_pair(self, spoken: list[System], everyone: list[System]) -> tuple[Choice, bool]:
        context = self._context
        if context.pair and (context.pair_is_near or len(everyone) == 2 or set(spoken) == set(context.pair)):
            return Choice([context.pair], True), True
        nearby = [
            one for one in spoken if any(one in named.options for named in (*context.paragraph, *context.heading))
        ]
        if two := next((these for these in (nearby, everyone) if len(these) == 2), None):
            first, second = sorted(two, key=age)
            return Choice([(first, second)], True), age(first) != age(second)
        return Choice(list(dict.fromkeys([*filter(None, [context.pair]), *permutations(spoken[:6], 2)])), False), True

    def _partner(
        self, known: System, spoken: list[System], everyone: list[System], as_baseline: bool
    ) -> tuple[list[System], bool]:
        context = self._context
        is_recent = context.pair_is_near and context.pair and known in context.pair
        if as_baseline and not is_recent and (base := self._vocabulary.base_of(known)):
            return [base], True
        whole = [one for one in self._vocabulary.systems if "full" in name_parts(one.name)]
        if as_baseline and known in self._vocabulary.ablations and len(whole) == 1:
            return whole, True
        recent = [one for one in context.pair or () if one != known] if context.pair and known in context.pair else []
        nearby = [
            system for one in context.paragraph if one.kind == SYSTEM for system in one.options if system != known
        ]
        others = [one for one in everyone if one != known]
        for these in (
            recent if context.pair_is_near else [],
            nearby,
            others,
            [one for one in others if is_baseline(one) and as_baseline],
            [one for one in spoken if one != known],
        ):
            if len(set(these)) == 1:
                return these[:1], True
        return list(dict.fromkeys([*recent, *nearby, *others])), False
