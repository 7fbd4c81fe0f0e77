"""Small result files and tables that the guesser's tests share."""

import json

from helpers import write

import claimcheck


def long_table(scores, metric="ndcg@10", id_column="query_id", name="q{}"):
    rows = (f"{name.format(at)},{system},{one}\n" for system, own in scores.items() for at, one in enumerate(own))
    return write("scores.csv", f"{id_column},system,{metric}\n" + "".join(rows))


# The means are 0.40 and 0.52.
TWO = {"owl": [0.3, 0.5] * 20, "lark": [0.42, 0.62] * 20}


def statuses(text, *files):
    return [one.status for one in claimcheck.audit(write("post.md", text), list(files)).checks]


F1S = {"owl": 0.4127, "lark": 0.5238, "wren": 0.6719, "tern": 0.7342}


def f1_file(name="now.csv", scores=F1S):
    return write(name, "model,f1\n" + "".join(f"{name},{value}\n" for name, value in scores.items()))


def by_kind():
    """Owl has 0.30 on factoid queries and 0.50 on keyword ones, so 0.40; lark has 0.44, 0.60 and 0.52."""
    means = {"owl": (0.3, 0.5, 10), "lark": (0.44, 0.6, 50), "wren": (0.21, 0.35, 25)}
    rows = (
        f"q{at},{name},{('factoid', 'keyword')[at % 2]},{own[at % 2] + (-1) ** (at // 2) / 10:.2f},{own[2] + at % 4}\n"
        for name, own in means.items()
        for at in range(40)
    )
    return write("scores.csv", "query_id,system,kind,ndcg@10,latency_ms\n" + "".join(rows))


def column(header, *cells, scores=None):
    rows = zip(("owl", "lark", "wren"), scores or cells, cells, strict=True)
    if scores:
        return f"| | {header} |\n|-|-|-|\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return f"| | {header} |\n|-|-|\n" + "".join(f"| {name} | {cell} |\n" for name, _, cell in rows)


WHOLE, FACTOID = ("0.400", "0.520", "0.280"), ("0.300", "0.440", "0.210")


def answers():
    """Owl is right on 30 of 40, lark on 20. A right answer takes 1 s and a wrong one 3 s, so owl takes 1.5 s."""
    for name, right in (("owl", 30), ("lark", 20)):
        own = (
            {"correct": at < right, "latency_s": 1 if at < right else 3, "topic": "ab"[at % 2] * 4} for at in range(40)
        )
        write(f"out/{name}.jsonl", "\n".join(json.dumps({"id": f"q{at}"} | one) for at, one in enumerate(own)))
    return "out"
