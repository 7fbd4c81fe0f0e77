"""Binding a post's prose, sentence by sentence: its numbers, then its comparisons and verdicts."""

import re
from functools import cached_property

from attrs import evolve

from claimcheck.drafting import wording
from claimcheck.drafting.bindings import CHANGES, Confirmer
from claimcheck.drafting.context import is_of_another_release, speaks_of_other_data
from claimcheck.drafting.directions import claimed_verdict, direction_of
from claimcheck.drafting.implications import broken_orders, with_multiple
from claimcheck.drafting.names import METRIC, SYSTEM
from claimcheck.drafting.shapes import CHANGE, Sentence, Statement, sentence_of, statements_of
from claimcheck.drafting.statements import MOST_READINGS, Reader, Said, Span, StatementBinder
from claimcheck.drafting.vocabulary import Vocabulary
from claimcheck.posts.model import Block, Post
from claimcheck.runs.model import System

_LONGEST_SENTENCE = 60  # numbers or names; more is a list or a dump, in which no word belongs to a number
_CLAUSE_START = r"[;,:(—]|\b(?:but|while|whereas|though|although|and)\b"
_AFTER_ADJECTIVE = (
    rf"\s*(?:$|[^\w\s]|(?:at|under|by|with|and|but|on|for|in|either|here|too|though)\b|ⓜ|{wording.CHANGE_NOUN})"
)


class ProseBinder(StatementBinder):
    def __init__(self, post: Post, vocabulary: Vocabulary, confirmer: Confirmer) -> None:
        super().__init__(post, vocabulary, confirmer)
        # Where a word such as "significant" stands that no claim was made for.
        self.loose_verdicts: list[tuple[Block, Span]] = []

    def bind(self, skipped: set[Block]) -> None:
        previous: Block | None = None
        context, mentions = self._context, self._vocabulary.mentions
        for block in self._post.blocks:
            if block.aside or block.tag == "pre" or block in skipped:
                continue
            if previous is None or block.headings != previous.headings:
                # The nearest heading that names anything.
                context.heading_text = next((one.text for one in block.headings[::-1] if mentions(one.text)), "")
                context.heading = mentions(context.heading_text)
            # Each item of a list goes on from the sentence that introduces the list.
            if previous and previous.text.endswith(":") and block.tag == "li":
                context.introduced = list(context.paragraph)
            else:
                context.introduced = context.introduced if block.tag == "li" else []
                context.new_paragraph()
            for start, end in block.sentences():
                self._bind_sentence(sentence_of(self._post, block, start, end, self._vocabulary))
            previous = block

    def _bind_sentence(self, sentence: Sentence) -> None:
        if max(len(sentence.numbers), len(sentence.mentions)) > _LONGEST_SENTENCE:
            return
        statements = statements_of(sentence)
        reader, first = Reader(sentence, statements, self._context, self._vocabulary), len(self.said)
        text = sentence.block.text[sentence.start : sentence.end]
        asserts = not text.rstrip().endswith("?") and sentence.block.tag != "th"
        verdicts = list(wording.VERDICT.finditer(text.lower())) if asserts else []
        is_elsewhere = bool(statements or verdicts) and (
            speaks_of_other_data(sentence.outline(sentence.start, sentence.end), text, self._vocabulary)
            or is_of_another_release(sentence.block.headings, self._vocabulary)
        )
        is_lost = False
        for statement in statements:
            count = len(self.said)
            if set(statement.names) <= {"n", "level"}:
                self._bind_setting(sentence, statement, reader, is_elsewhere)
                continue
            # An interval or a p that follows an estimate which was not bound is about that estimate.
            is_stray = is_lost and not statement.has_estimate
            self._bind_statement(sentence, statement, reader, statement.is_plain and not (is_elsewhere or is_stray))
            is_lost = len(self.said) == count
        self.said[first:] = [with_multiple(one, self._confirmer) for one in self.said[first:]]
        if not is_elsewhere and len(self.said) > first:
            self.said += broken_orders(sentence, self.said[first:], self._named_in_post, self._confirmer)
        for word in verdicts[:_LONGEST_SENTENCE]:
            span = sentence.start + word.start(), sentence.start + word.end()
            if self._is_a_verdict(sentence, span, bool(word["no"])) and (
                is_elsewhere or reader.is_no_mean or not self._bind_verdict(sentence, span, bool(word["no"]), first)
            ):
                self.loose_verdicts.append((sentence.block, span))
        context = self._context
        context.earlier = [*context.earlier[-MOST_READINGS:], *sentence.mentions]
        context.paragraph = [*context.paragraph[-MOST_READINGS:], *sentence.mentions]
        if named := reader.subject():
            context.subject = named.options[0] if named.sure else None
        # After "Reranking BM25 with X raises …", "it" is the variant.
        if (
            len(self.said) > first
            and context.pair
            and self._vocabulary.base_of(context.pair[1]) == context.subject == context.pair[0]
        ):
            context.subject = context.pair[1]
        if len(self.said) == first and any(context.metric not in one.options for one in sentence.named(METRIC)):
            context.metric = None

    @cached_property
    def _named_in_post(self) -> list[System]:
        """A superlative is about the runs that a reader is told of, or else about all."""
        mentions = (
            one for block in self._post.blocks if not block.aside for one in self._vocabulary.mentions(block.text)
        )
        named = list(
            dict.fromkeys(one.options[0] for one in mentions if one.kind == SYSTEM and one.sure and one.options)
        )
        return named if len(named) > 1 else self._vocabulary.main_systems

    def _is_a_verdict(self, sentence: Sentence, word: Span, is_denial: bool) -> bool:
        """Whether "significant" is said of a comparison, as it is not in "a significant amount of memory"."""
        before, after = sentence.outline(word[0] - 30, word[0]), sentence.outline(word[1], sentence.end)
        if sentence.block.text[slice(*word)].lower().endswith("ly"):
            return bool(
                wording.DIRECTION.match(after.lstrip()) or wording.DIRECTION.fullmatch("".join(before.split()[-1:]))
            )
        return is_denial or bool(re.match(_AFTER_ADJECTIVE, after))

    def _bind_verdict(self, sentence: Sentence, word: Span, is_denial: bool, first: int) -> bool:
        text = sentence.block.text
        start = sentence.start + max(
            (one.end() for one in re.finditer(_CLAUSE_START, text[sentence.start : word[0]])), default=0
        )
        end = word[1] + len(
            re.split(r"[,;:(!—]|\.(?!\d)|\s(?:but|while|whereas|and)\b", text[word[1] : sentence.end])[0].rstrip()
        )
        is_negated = bool(re.search(wording.NEGATION, sentence.outline(start, word[0])))
        if is_negated and is_denial:
            return False
        # In "significantly worse" and "a significant drop", the next word gives the direction.
        following = re.compile(r"\s\w+(?: by\b)?").match(text, word[1])
        has_way = following and wording.DIRECTION.match(following[0].strip().lower())
        statement = Statement(position=following.end() if following and has_way else word[0])
        way = direction_of(sentence, statement)[0]
        at = self._comparison_meant(sentence, (start, end), word, first)
        if at is not None:
            said = [self.said[at]]
            roles = [(CHANGE if read.key in CHANGES else read.key, read.number) for read in said[0].binding.reads]
            way = way or direction_of(sentence, Statement(roles))[0]
        else:
            said = self._comparisons_named(sentence, statement, (start, end))
        level = re.search(r"at the (\d\d?(?:\.\d+)?) ?% level|at (?:α|alpha) ?= ?(0?\.\d+)", text[start : sentence.end])
        share = level and (float(level[1]) / 100 if level[1] else float(level[2]))
        bound = []
        for one in said:
            binding = (
                one.binding.reading_with(level=max(share, round(1 - share, 9)))
                if share and share < 1 and not one.binding.keys & {"low", "margin"}
                else one.binding
            )
            figures = self._confirmer.figures(binding)
            verdict = "inconclusive" if is_denial or is_negated else claimed_verdict(figures, way)
            if verdict is None or figures.sample.better is None or figures.get("p") is None:
                return False
            binding = evolve(binding, verdict=verdict, contradicted=binding.contradicted if binding.reads else None)
            evidence = (*one.evidence, f"{text[slice(*word)]!r} gives the verdict")
            span = min(start, one.span[0]), max(end, one.span[1])
            (binding,) = self._confirmer.refined([binding], text.lower(), "")
            bound.append(evolve(one, binding=binding, span=span, evidence=evidence))
        if at is not None:
            self.said[at] = bound[0]
        for one in bound if at is None else ():
            self._keep(one)
        return bool(bound)

    def _comparison_meant(self, sentence: Sentence, clause: Span, word: Span, first: int) -> int | None:
        """Of the sentence's comparisons, the one in the verdict's clause; or, if that names nothing, the one before."""
        starts = {
            at: one.binding.reads[0].number.printed.start
            for at, one in enumerate(self.said[first:], first)
            if len(one.binding.systems) == 2 and one.binding.reads and not one.binding.verdict
        }
        inside = [at for at, start in starts.items() if clause[0] <= start < clause[1]]
        earlier = [at for at, start in starts.items() if start < word[0]][-1:]
        later = [at for at, start in starts.items() if start > word[0]][:1]
        names_its_own = re.search("ⓜ|ⓢ", sentence.outline(*clause))
        return next(iter(inside or (later if names_its_own else earlier or later)), None)

    def _comparisons_named(self, sentence: Sentence, statement: Statement, clause: Span) -> list[Said]:
        readings, choices, _ = self._readings(statement, Reader(sentence, [statement], self._context, self._vocabulary))
        is_about_them = re.search(
            rf"{wording.CHANGE_NOUN}|ⓢ|ⓜ|^\W*(?:it|this|that)\b", sentence.outline(sentence.start, sentence.end)
        )
        if not is_about_them or not all(choice.sure and not choice.is_foreign for choice in choices):
            return []
        if not any(choice.is_each for choice in choices):
            readings = readings[:1]
        readings = [one for one in readings if one.metric not in choices[1].rivals]
        spans = [clause, *((one.start, one.end) for choice in choices for one in choice.mentions)]
        return [Said(one, sentence, (min(spans)[0], max(end for _, end in spans)), ()) for one in readings]
