"""What is not understood is never a pass, and never a FAIL: the words that put a number of a sentence in doubt."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from claimcheck.core.check import FAIL, OK
from claimcheck.guess.facts.axes import MOST_AXES
from claimcheck.guess.facts.summaries import COUNT
from claimcheck.guess.facts.words import KNOWN_METRICS, telling_words, words_of
from claimcheck.guess.match.decision import DOUBTFUL, Verdict
from claimcheck.guess.match.features import SCOPES, THRESHOLDS
from claimcheck.guess.match.figures import Figure
from claimcheck.guess.match.names import Names
from claimcheck.guess.match.odds import Library
from claimcheck.guess.match.sentences import Sentence
from claimcheck.guess.match.slots import Slot
from claimcheck.guess.match.vetoes import vetoed
from claimcheck.guess.match.wording import each, says
from claimcheck.posts.model import Post

_NAME = r"[A-Za-z]*[A-Z][\w.@-]*\w"


def doubted(library: Library, verdict: Verdict, sentence: Sentence, known: Collection[str]) -> Verdict:
    """`known` are the words that the whole post is about, and that need no explaining."""
    if verdict.status not in (OK, FAIL) or not (figure := verdict.figure):
        return verdict
    reason = _negation(verdict, sentence) or _unknown_name(library, verdict, sentence, known)
    reason = reason or _qualifier(library, verdict, sentence, known) or _unnamed(library, verdict, sentence, known)
    if verdict.status == FAIL and not verdict.reason:
        reason = reason or _other_name(library, verdict, sentence, known) or _loosely_named(library, verdict, sentence)
    if (
        verdict.status == OK
        and verdict.slot.luck >= 0.5
        and figure.source
        and not _is_named(library, figure, verdict.slot)
    ):
        reason = reason or "so many figures fit it that only a name could settle which is meant"
    if reason:
        return Verdict(verdict.slot, DOUBTFUL, candidates=(figure,), reason=reason)
    beside = f"{sentence.beside(verdict.slot, 5)[0]} {sentence.beside(verdict.slot, 3)[1]}"
    return vetoed(library, verdict, min(beside, verdict.slot.labels[0], key=len))


def _negation(verdict: Verdict, sentence: Sentence) -> str | None:
    before = re.split(r"(?i)[;:—(]|\b(?:but|yet|so)\b", sentence.before(verdict.slot))[-1]
    if word := says("negation", before):
        return f"'{word[0]}' may deny it"
    if verdict.status == FAIL and (word := says("unreal", sentence.words)):
        return f"'{word[0]}' may put it in another experiment"
    if verdict.status == FAIL and (word := re.search(r"\b(?:when|where|unless)\b", sentence.words)):
        return f"'{word[0]}' may narrow it down"
    return None


def _unexplained(library: Library, figure: Figure, text: str) -> set[str]:
    """Those words of a text that the figure's coordinates, or the labels of the cells that print it, do not have."""
    coordinates = [at for fact in figure.facts for at in library.facts.coordinates_of(fact).tolist()]
    labels = (telling_words(words) for slot in figure.sources if slot.in_table for words, _ in slot.scope)
    return library.names.unexplained(text, coordinates).difference(*labels)


def names_of_places(text: str, only: str = "") -> list[str]:
    """The names after "on", "in" or "with", which may be those of data sets."""
    markers = (one for one in each("place", text) if one[0].lower() == (only or one[0].lower()))
    found = (re.compile(rf"\s(?:the\s)?({_NAME}(?:\s{_NAME})*)").match(text, one.end()) for one in markers)
    return [one[1] for one in found if one]


def _unknown_name(library: Library, verdict: Verdict, sentence: Sentence, known: Collection[str]) -> str | None:
    assert verdict.figure
    opening = re.match(r"(?i)\W*(?:on|in|for|with|without|under)\s[^,]*,", sentence.words)
    own = f"{opening[0] if opening else ''} {verdict.slot.labels[0]}"
    for name in names_of_places(own):
        unknown = {word for word in _unexplained(library, verdict.figure, name) if word not in known and len(word) > 1}
        if unknown and not library.names.matched(name).keys() >= telling_words(name):
            return f"nothing in the files is called '{name}'"
    return None


def _qualifier(library: Library, verdict: Verdict, sentence: Sentence, known: Collection[str]) -> str | None:
    """Words that narrow a figure down, leave a part of it out, or make it another system's."""
    slot, figure = verdict.slot, verdict.figure
    assert figure
    words, own = sentence.before(slot), slot.labels[0]

    def unknown(text: str) -> set[str]:
        return {
            word
            for word in _unexplained(library, figure, text)
            if word not in known and not says("idiom", word) and not word.isdigit()
        }

    is_removal = any({"no", "without", "wo"} & library.words_of(fact) for fact in figure.facts) or figure.operation
    for word in each("excluding", words) if not is_removal and not figure.sources else ():
        left_out = " ".join(words[word.end() :].split()[:1])
        if telling_words(left_out) and not _unexplained(library, figure, left_out):
            return f"'{word[0]} {left_out.strip(',')}' leaves out what its figure is about"
    opening = re.match(r"(?i)\W*((?:on|in|for|under|when)\s[^,\d]{1,40}),", sentence.words)
    narrowing = re.search(
        r"(?i)\b(?:on|for)\s(?:the\s)?([^\W\d][\w-]*)\s(?:quer|question|document|task|example|sample)\w*", own
    )
    for found in filter(None, (opening, narrowing)):
        if unknown(found[1]) >= telling_words(found[1]) - {"n", "under", "when"} != set():
            return f"nothing in the files is '{found[1]}'"
    # "Gemini reaches", where the figure's own name stands in another sentence; and "Reranked BM25".
    subject = re.match(r"\W*([A-Z][\w-]{3,})\s(?:has|is|gets|[a-z]+(?:[^s]s|ed))\b", sentence.words)
    is_baseline = subject and not own.strip() and library.names.matched(subject[1])
    if subject and not is_baseline and unknown(subject[1]) and not _names_its_system(library, figure, sentence.words):
        return f"nothing in the files is called '{subject[1]}'"
    variant = re.match(r"\W*([A-Z][a-z]+ed)\s(\S+)", sentence.words)
    if variant and unknown(variant[1]) and _names_its_system(library, figure, variant[2]) and not figure.sources:
        return f"nothing in the files is '{variant[1]}'"
    return None


def _unnamed(library: Library, verdict: Verdict, sentence: Sentence, known: Collection[str]) -> str | None:
    """An unknown word that stands where the metric's name would, or a condition that a run would have recorded."""
    slot, figure, facts = verdict.slot, verdict.figure, library.facts
    if not figure or not figure.facts or figure.unit == COUNT:
        return None
    cover = library.names.weigh(((sentence.words, 1.0),))[1]
    found = []
    if not any(cover[facts.coordinates_of(fact)[MOST_AXES:-1]].any() for fact in figure.facts) and not figure.operation:
        found += re.findall(r"['’]s\s([a-z]+)\s(?:is|was|of)\W*$|\ban?\s([a-z]+)\sof\W*$", sentence.before(slot))
    if all(facts.sheet(fact).records.is_saved for fact in figure.facts):
        found += re.findall(r"\b(?:on|without|under)\s(?:the\s)?([a-z][a-z-]+)()", slot.labels[0])
    for words in map("".join, found):
        unknown = _unexplained(library, figure, words) - {"n"}
        if unknown.difference(known) and not says("idiom", words) and not library.names.matched(words):
            return f"nothing in the files is '{words}'"
    every = re.match(r"(?i)\W*(every|each|all|both)\s\w+\s\w", sentence.words)
    if every and not _names_its_system(library, figure, sentence.words):
        return f"it is said of {every[1].lower()}, and fits one"
    return None


def _names_its_system(library: Library, figure: Figure, text: str) -> bool:
    cover, facts = library.names.weigh(((text, 1.0),))[1], library.facts
    own = [
        at
        for fact in figure.facts
        for at in facts.coordinates_of(fact)[:MOST_AXES].tolist()
        if at and facts.has_rivals[at]
    ]
    return not own or bool(cover[own].max() > 0.3)


def _other_name(library: Library, verdict: Verdict, sentence: Sentence, known: Collection[str]) -> str | None:
    """Before a FAIL, each name around the number must be its figure's, or else what the whole post is about."""
    assert verdict.figure
    slot = verdict.slot
    names = [*names_of_places(sentence.before(slot)), *names_of_places(slot.labels[0])]
    names += re.findall(rf"(?<=[\w,] ){_NAME}|\b[A-Z]{{2}}\w*", slot.labels[0])
    if not verdict.figure.is_near(slot):
        names += re.findall(rf"(?<=[^\s.:] ){_NAME}", sentence.before(slot)) if not verdict.figure.operation else []
    end = sentence.clauses[slot][1]
    is_shared = any(slot.printed.start < one.printed.start < end for one in sentence.slots)
    if is_shared and not _names_its_system(library, verdict.figure, sentence.before(slot)):
        return "the name after it may be that of the next number"
    for name in names:
        if any(
            word not in known or library.names.matched(word) for word in _unexplained(library, verdict.figure, name)
        ):
            return f"'{name}' is not part of the figure that its other words suggest"
    if rival := other_system(library, verdict.figure, sentence.words if verdict.figure.operation else slot.labels[0]):
        return f"'{rival}' is named beside it too"
    others = other_metrics(library, verdict.figure, " ".join(sentence.beside(slot, 3)))
    return f"'{min(others)}' may name another figure" if others else None


def other_system(library: Library, figure: Figure, text: str) -> str | None:
    """A rival of the figure's system or group that the text names, and that is no part of the figure."""
    facts, cover = library.facts, library.names.weigh(((text, 1.0),))[1]
    own = {at for fact in figure.facts for at in facts.coordinates_of(fact)[:MOST_AXES].tolist() if at}
    dimensions, unexplained = {facts.coordinates[at].dimension for at in own}, _unexplained(library, figure, text)
    named = (facts.coordinates[at] for at in np.flatnonzero(cover > 0.6).tolist() if at not in own)
    return next((one.value for one in named if one.dimension in dimensions and unexplained & Names.words(one)), None)


def other_metrics(library: Library, figure: Figure, text: str) -> set[str]:
    return {one for one in _unexplained(library, figure, text) if one in library.metric_words or one in KNOWN_METRICS}


def _is_named(library: Library, figure: Figure, slot: Slot) -> bool:
    if not figure.facts:
        said = {word for text, weight in slot.scope if weight >= SCOPES.later for word in words_of(text)}
        labels = (telling_words(label) for one in figure.sources if one.in_table for label in one.labels[:2])
        return all(2 * len(own & said) > len(own) for own in labels if own)
    cover = library.names.weigh(slot.scope)[1]
    return all(library.is_named(fact, cover, THRESHOLDS.doubtful) for fact in figure.facts)


def _loosely_named(library: Library, verdict: Verdict, sentence: Sentence) -> str | None:
    """A number far from its figure may be another thing altogether, unless its own words name all of the figure."""
    slot, figure, facts = verdict.slot, verdict.figure, library.facts
    assert figure
    printed, (before, after) = slot.printed, sentence.beside(slot, 1)
    is_sample_size = figure.unit == COUNT and "n" in words_of(f"{before} {after}") and not figure.sources
    is_sure = is_sample_size or (slot.luck < 0.005 and _is_named(library, figure, slot))
    is_bare_count = printed.is_whole and not printed.unit and not figure.operation
    if printed.bound or "fold" in printed.text or (is_bare_count and not (is_sure and figure.is_near(slot))):
        return "it may count or bound something else"
    is_beside = figure.operation and figure.sources and all(one in sentence.slots for one in figure.sources)
    if (
        not figure.operation
        and any(says(kind, slot.labels[0].rpartition(",")[2]) for kind in ("highest", "lowest"))
        and not figure.sources
    ):
        return "it may be an extreme, and no mean"
    is_telling = (slot.luck < 0.02 or not slot.labels[0]) and bool(figure.facts)
    if (figure.is_near(slot) and (is_telling or _is_named(library, figure, slot))) or is_beside:
        return None
    is_alone = len(sentence.slots) == 1 or figure.operation
    cover = library.names.weigh(((sentence.words if is_alone else slot.labels[0], 1.0),))[1]
    # Runs are saved for the post, so there is less else that a number could be about.
    is_saved = all(facts.sheet(fact).records.is_saved for fact in figure.facts)
    near = slot.labels[0] if is_saved else " ".join(sentence.beside(slot, 4))
    beside = cover if figure.operation else library.names.weigh(((near, 1.0),))[1]
    if figure.facts and all(
        library.is_named(fact, cover) and beside[facts.coordinates_of(fact)[-2]] > 0.6 for fact in figure.facts
    ):
        return None
    return "it differs from the figure that its words suggest, and they may mean another"


def subject_of(post: Post, library: Library, sentences: Sequence[Sentence]) -> set[str]:
    """The words of the post's title, and its one data set if the files name none: that is taken for theirs."""
    title = [block.text for block in post.blocks if block.tag == "h1"][:1]
    named = (name for one in sentences for name in names_of_places(one.words, only="on"))
    places = {name for name in named if not library.names.matched(name)}
    is_unnamed = not any(sheet.records.corpus for sheet in library.facts.sheets) and len(places) == 1
    corpora = [one for sheet in library.facts.sheets for one in sheet.records.corpus]
    return {word for text in (*title, *corpora, *(places if is_unnamed else ())) for word in words_of(text)}
