"""Seeded inputs for speed.py. Each function fills the working folder."""

import json
from pathlib import Path

import numpy as np

import claimcheck

METRICS = [f"{name}@{k}" for name in ("recall", "ndcg") for k in (1, 3, 5, 10, 20)]


def write_csv(name, header, columns):
    lines = (",".join(map(str, row)) for row in zip(*columns, strict=True))
    Path(name).write_text("\n".join([header, *lines, ""]), "utf-8")


def two_large_runs(queries=1_000_000):
    random, ids = np.random.default_rng(0), [f"q{at}" for at in range(queries)]
    a, b = (random.random(queries).round(4).tolist() for _ in "ab")
    for name, scores in (("a", a), ("b", b)):
        write_csv(f"{name}.csv", "id,mrr", [ids, scores])
        claimcheck.import_results(f"{name}.csv", name)
        Path("dumped").mkdir(exist_ok=True)
        Path(f"dumped/{name}.json").write_text(json.dumps(json.loads(Path(f"runs/{name}.json").read_bytes())), "utf-8")
    write_csv("long.csv", "id,model,mrr", [ids * 2, ["a"] * queries + ["b"] * queries, a + b])


def many_claims(folder, runs, queries=10_000):
    """A hundred claims for each run: ten comparisons with other runs, of ten numbers each."""
    random, claims = np.random.default_rng(1), []
    scores = random.random((runs, queries)).round(3)
    for at, column in enumerate(scores):
        claimcheck.record(
            f"r{at}", {query: {"mrr": score} for query, score in enumerate(column.tolist())}, runs=f"{folder}/runs"
        )
        for other in range(100):
            a = (at + 1 + other % (runs - 1)) % runs
            published = {"diff": f"{(column - scores[a]).mean():.4f}"}
            claims.append(
                {"id": f"c{at}-{other}", "a": f"r{a}", "b": f"r{at}", "metric": "mrr", "published": published}
            )
    Path(folder, "claims.json").write_text(json.dumps({"format": 1, "claims": claims}), "utf-8")


def ranking(queries=7000, depth=1000):
    random = np.random.default_rng(2)
    with Path("ranking.txt").open("w") as results, Path("judgments.txt").open("w") as judgments:
        for query in range(queries):
            docs, scores = random.choice(8_000_000, depth, replace=False), np.sort(random.random(depth) * 30)[::-1]
            pairs = enumerate(zip(docs.tolist(), scores.tolist(), strict=True), 1)
            results.writelines(f"{query} Q0 {doc} {rank} {score:.6f} bm25\n" for rank, (doc, score) in pairs)
            judgments.writelines(
                f"{query} 0 {doc} {1 + at % 3}\n" for at, doc in enumerate(random.choice(docs[:100], 5, replace=False))
            )


def post_to_draft():
    """50 runs of 10 metrics; 200 numbers in prose, and 300 in a table half of whose labels name nothing."""
    random, means = np.random.default_rng(3), []
    for at in range(50):
        scores = random.random((200, 10)) * random.uniform(0.4, 1, 10)
        claimcheck.record(
            f"system{at}", {query: dict(zip(METRICS, row, strict=True)) for query, row in enumerate(scores.tolist())}
        )
        means.append(scores.mean(axis=0))
    lines = [f"| | {' | '.join(METRICS)} |", "|---" * 11 + "|"]
    lines += [
        f"| {'system' if at % 2 else 'Variante '}{at} | {' | '.join(f'{one:.3f}' for one in means[at])} |"
        for at in range(30)
    ]
    for at in range(50):
        a, b = means[at - 1][at % 10], means[at][at % 10]
        lines += [
            "",
            f"Against system{(at - 1) % 50}, system{at} moves {METRICS[at % 10]} from {a:.3f} to {b:.3f} "
            f"({b - a:+.3f}, n=200).",
        ]
    Path("post.md").write_text("\n".join(lines), "utf-8")


def folder_to_audit(folder, files):
    """A CSV of five metrics and a label for each system, and a post with a table of twenty of them."""
    random, rows = np.random.default_rng(5), []
    Path(folder, "results").mkdir(parents=True)
    for at in range(files):
        scores = (random.random((2000, 5)) * random.uniform(0.4, 1, 5)).round(4)
        lines = (f"q{query},topic{query % 7},{','.join(map(str, row))}" for query, row in enumerate(scores.tolist()))
        Path(folder, f"results/system{at}.csv").write_text("\n".join([f"id,topic,{','.join(METRICS[:5])}", *lines]))
        rows.append(f"| system{at} | {' | '.join(f'{one:.3f}' for one in scores.mean(axis=0))} |")
    header = [f"| | {' | '.join(METRICS[:5])} |", "|---" * 6 + "|"]
    Path(folder, "post.md").write_text("\n".join(header + rows[:20]), "utf-8")


def long_post(folder, numbers):
    """About 200 bytes and one claim for each number."""
    claimcheck.record("r", {1: {"mrr": 0.5}, 2: {"mrr": 1}}, runs=f"{folder}/runs")
    names = ["".join(chr(97 + int(digit)) for digit in f"{at:04}") for at in range(numbers)]
    filler = (
        "Some *plain* words, with a [link](https://example.org), stand between the results of this long post "
        "and fill it up. "
    ) * 2
    Path(folder, "post.md").write_text(
        "".join(f"{filler[:170]}. Trial {name} gave 0.75.\n\n" for name in names), "utf-8"
    )
    claim = {"post": "post.md", "run": "r", "metric": "mrr", "published": {"value": "0.75"}}
    claims = [claim | {"id": name, "quote": f"Trial {name} gave {{value}}"} for name in names]
    Path(folder, "claims.json").write_text(json.dumps({"format": 1, "strict": True, "claims": claims}), "utf-8")


def runs_to_resample(queries=7000):
    random = np.random.default_rng(4)
    for name in "ab":
        claimcheck.record(name, {query: {"mrr": score} for query, score in enumerate(random.random(queries).tolist())})


def table_to_query(folder, size):
    """A post with ten models on ten tasks, its claim, and the CSV that it follows from."""
    rng, cells = np.random.default_rng(0), np.arange(size) % 100
    scores, times = rng.random(size).round(4), rng.integers(10, 5000, size)
    lines = (f"q{at},m{at % 10},t{at // 10 % 10},{scores[at]},{times[at]}\n" for at in range(size))
    means = (np.bincount(cells, scores) / np.bincount(cells)).reshape(10, 10)
    tasks = [f"t{at}" for at in range(10)]
    rows = "".join(f"| m{at} | {' | '.join(f'{one:.3f}' for one in means[:, at])} |\n" for at in range(10))
    claim = {"table": {"columns": tasks}, "query": "select avg(score) from items where model = $row and task = $column"}
    claims = {"format": 1, "strict": True, "posts": ["post.md"], "data": {"items": "items.csv"}, "claims": [claim]}
    Path(folder).mkdir()
    Path(folder, "items.csv").write_text("id,model,task,score,ms\n" + "".join(lines))
    Path(folder, "post.md").write_text(f"| model | {' | '.join(tasks)} |\n{'|---' * 11}|\n{rows}")
    Path(folder, "claims.json").write_text(json.dumps(claims))
