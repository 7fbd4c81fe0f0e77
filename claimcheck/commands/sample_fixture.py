"""`fixture sample`: a smaller corpus that keeps the judged documents of its queries."""

import hashlib
from collections import defaultdict
from pathlib import Path

from claimcheck.errors import ClaimcheckError
from claimcheck.io.files import PathLike
from claimcheck.retrieval.fixtures import MadeFixture, as_listed, write_fixture
from claimcheck.retrieval.judgments import read_records


def sample_fixture(
    docs: PathLike, output: PathLike, *, queries: int = 100, seed: int = 0, force: bool = False
) -> MadeFixture:
    """Write a fixture whose queries are documents' titles. Only `id` and `title` are read, in any order.

    Example:
        claimcheck.sample_fixture("docs.jsonl", "fixture.json", queries=200)
    """
    by_title: dict[str, set[str]] = defaultdict(set)
    total = 0
    for doc, record in read_records(docs):
        total += 1
        if isinstance(title := record.get("title"), str) and title.strip():
            by_title[" ".join(title.split())].add(doc)
    if not 1 <= queries <= len(by_title):
        remedy = (
            f"give from 1 to {len(by_title):,} with --queries" if by_title else "give JSON Lines with 'id' and 'title'"
        )
        raise ClaimcheckError(f"{docs}: has {len(by_title):,} distinct titles for {queries:,} queries; {remedy}")
    drawn = sorted(
        by_title,
        key=lambda title: hashlib.sha256(f"{seed} {min(by_title[title])} {title!a}".encode(errors="replace")).digest(),
    )[:queries]
    tasks = [
        {"id": f"title-{min(by_title[title])}", "task": title, "relevant": sorted(by_title[title])} for title in drawn
    ]
    notes = ("a title is an easy query for its own document: use this to catch regressions, not to rank methods",)
    return MadeFixture(write_fixture({Path(output): as_listed(tasks)}, force), total, queries, notes)
