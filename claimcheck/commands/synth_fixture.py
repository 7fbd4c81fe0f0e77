"""`fixture synth`: a made-up corpus with queries whose answers are known."""

import json
import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from pathlib import Path
from typing import TypeVar

from claimcheck.errors import ClaimcheckError
from claimcheck.io.files import PathLike
from claimcheck.retrieval.fixtures import SMALL_CORPUS, MadeFixture, as_listed, write_fixture

Item = TypeVar("Item")
# Each subject's everyday words, and the syllables that its invented technical terms start with.
_SUBJECTS = {
    "astronomy": (
        "orbit comet lens nebula eclipse crater spectrum meteor zenith parallax quasar tide",
        "ast cel lun sid",
    ),
    "cooking": ("simmer dough broth skillet glaze knead brine pastry whisk garnish sear batter", "bra gus pan sav"),
    "finance": ("ledger bond yield audit credit invoice equity hedge tariff dividend payroll lease", "deb fis mon ren"),
    "gardening": (
        "mulch prune seedling compost trellis bulb loam graft pollen hedgerow sprout weed",
        "flo hor rad ver",
    ),
    "sailing": ("keel mast rudder anchor tack harbour hull jib mooring ballast buoy helm", "mar nav por vel"),
    "software": (
        "cache thread compiler socket commit buffer schema kernel parser queue patch daemon",
        "bit cod log syn",
    ),
}
_COMMON = "the of and with for about under before after during notes guide report review common simple".split()  # noqa: SIM905
_MIDDLES, _TERM_ENDS, _SYNONYM_ENDS = ("a", "e", "i", "o", "u"), ("lix", "dor", "mek"), ("tan", "wup", "zog")


class _Dice:
    """Built on `random()` alone, the one method whose results Python promises never to change."""

    def __init__(self, seed: int) -> None:
        self._next = random.Random(seed).random

    def below(self, top: int) -> int:
        return int(self._next() * top)

    def pick(self, items: Sequence[Item]) -> Item:
        return items[self.below(len(items))]

    def shuffled(self, items: Iterable[Item]) -> list[Item]:
        return sorted(items, key=lambda _: self._next())


def _synonyms(subject: str) -> dict[str, str]:
    ends = list(zip(_TERM_ENDS, _SYNONYM_ENDS, strict=True))
    return {
        start + middle + term: other + middle + start
        for start in _SUBJECTS[subject][1].split()
        for middle in _MIDDLES
        for term, other in ends
    }


def synth_fixture(
    output: PathLike, *, documents: int = 1000, queries: int | None = None, seed: int = 0, force: bool = False
) -> MadeFixture:
    """Write `docs.jsonl`, `fixture.json` and `synonyms.json` into a folder: the same bytes for the same arguments.

    A topic is three terms of a subject, and only its own documents hold all three. A third of the queries use the
    terms' synonyms, which are in no document. Some topics have a deprecated document, which is noise.

    Example:
        claimcheck.synth_fixture("corpus", documents=2000, seed=1)
    """
    if not 100 <= documents <= 100_000:
        raise ClaimcheckError(f"{documents:,} documents is out of range; give from 100 to 100,000")
    queries = min(200, documents // 4) if queries is None else queries
    if not 1 <= queries <= documents // 4:
        raise ClaimcheckError(
            f"{queries:,} queries is out of range; give from 1 to {documents // 4:,}, a quarter of the documents"
        )
    dice, subjects = _Dice(seed), list(_SUBJECTS)
    synonyms = {subject: _synonyms(subject) for subject in subjects}
    terms = {subject: list(table) for subject, table in synonyms.items()}
    topics: dict[tuple[str, ...], str] = {}
    plan: list[tuple[tuple[str, ...], str]] = []
    while len(plan) < documents:
        subject = subjects[len(topics) % len(subjects)]
        topic = tuple(sorted({dice.pick(terms[subject]) for _ in range(3)}))
        if len(topic) == 3 and topic not in topics:
            topics[topic] = subject
            plan += [(topic, "current")] * (1 + dice.below(3)) + ([(topic, "deprecated")] if dice.below(4) == 0 else [])
    asked = list(topics)[:queries]
    reserved, docs = set(asked), []
    members: dict[tuple[tuple[str, ...], str], list[str]] = defaultdict(list)
    for number, (topic, status) in enumerate(dice.shuffled(plan[:documents]), 1):
        subject = topics[topic]
        mentioned = sorted({*topic, dice.pick(terms[subject]), dice.pick(terms[subject])})
        if reserved.intersection(combinations(mentioned, 3)) - {topic}:
            mentioned = list(topic)
        everyday = _SUBJECTS[subject][0].split()
        words = mentioned + [dice.pick(everyday if dice.below(3) else _COMMON) for _ in range(20 + dice.below(40))]
        title = " ".join([dice.pick(everyday), *dice.shuffled(topic)[:2]])
        docs.append(
            {
                "id": f"d{number:06}",
                "title": title,
                "text": " ".join(dice.shuffled(words)),
                "subject": subject,
                "status": status,
            }
        )
        members[topic, status].append(f"d{number:06}")
    tasks = []
    for index, topic in enumerate(asked):
        subject, paraphrased = topics[topic], index // len(subjects) % 3 == 2
        tasks.append(
            {
                "id": f"q{index + 1:05}",
                "task": " ".join(synonyms[subject][term] if paraphrased else term for term in dice.shuffled(topic)),
                "relevant": members[topic, "current"],
                "noise": members[topic, "deprecated"],
                "labels": {"type": "paraphrase" if paraphrased else "literal", "subject": subject},
            }
        )
    table = {other: term for subject in subjects for term, other in synonyms[subject].items()}
    texts = {
        "docs.jsonl": "".join(json.dumps(doc) + "\n" for doc in docs),
        "fixture.json": as_listed(tasks),
        "synonyms.json": json.dumps(table, indent=2) + "\n",
    }
    small = f"under about {SMALL_CORPUS} documents an index is hardly exercised: a scan does as well"
    return MadeFixture(
        write_fixture({Path(output) / name: text for name, text in texts.items()}, force),
        documents,
        queries,
        ((small,) if documents < SMALL_CORPUS else ()),
    )
