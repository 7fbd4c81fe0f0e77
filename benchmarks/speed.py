"""claimcheck against its peers, as whole processes that take turns. Name some of WORK to run only those.

Each time is the least of a few repeats, and memory is the peak resident size. It needs a POSIX system.
"""

import compileall
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tabulate import tabulate

HERE = Path(__file__).resolve().parent
BIN = Path(sys.executable).parent
IMPORTS = "import numpy, attrs, cattrs, jsonschema, tabulate"
LOAD = "import json; a, b = (json.load(open(f'runs/{name}.json')) for name in 'ab')"
PAIRED = f"""{LOAD}
import numpy as np; from scipy import stats
a, b = (dict(zip(run["queries"], run["rows"]["core"]["scores"]["mrr"])) for run in (a, b))
a, b = np.array([(score, b[query]) for query, score in a.items()]).T
"""
CSV_LOOP = """import csv, hashlib
rows = csv.reader(open("a.csv", newline="")); next(rows)
scores = {hashlib.sha256(query.encode()).hexdigest()[:12]: float(score) for query, score in rows}
"""
PYTREC_EVAL = """import pytrec_eval as p
judge = p.RelevanceEvaluator(p.parse_qrel(open("judgments.txt")), {"recall.1,5,10", "P.5", "recip_rank", "ndcg_cut.10"})
judge.evaluate(p.parse_run(open("ranking.txt")))
"""
PANDAS = """import pandas
print(pandas.read_csv("large/items.csv").groupby(["model", "task"]).score.mean().unstack().round(3))
"""
SCIPY = {
    "bootstrap": "stats.bootstrap((b - a,), np.mean, n_resamples=10_000, method='percentile')",
    "permutation": "stats.permutation_test((b - a,), np.mean, permutation_type='samples', n_resamples=10_000)",
}


def ours(words):
    return [BIN / "claimcheck", *words.split()]


def python(code):
    return [sys.executable, "-c", code]


def prepare(call):
    """In a process of its own: a child's peak memory starts from its parent's."""
    subprocess.run(python(f"import sys; sys.path.insert(0, {str(HERE)!r}); import inputs; inputs.{call}"), check=True)


def race(repeats, *commands):
    """For each command, its least time and its peak memory in MiB."""
    results = [(float("inf"), 0)] * len(commands)
    for _ in range(repeats):
        for at, command in enumerate(commands):
            shutil.rmtree("new", ignore_errors=True)  # where a command saves, so that each repeat starts alike
            start, child = (
                time.perf_counter(),
                subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL),
            )
            _, status, usage = os.wait4(child.pid, 0)
            if status:
                raise SystemExit(f"failed: {command}")
            results[at] = (
                min(results[at][0], time.perf_counter() - start),
                usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 1024),
            )
    return results


def row(work, own, peer, theirs, most, memory=None):
    met = own[0] <= most * theirs[0] and own[1] <= (memory or own[1])
    target = f"≤ {most:.2g}×" + (f", ≤ {memory} MiB" if memory else "")
    return [
        work,
        f"{own[0]:.2f} s, {own[1]:.0f} MiB",
        peer,
        f"{theirs[0]:.2f} s, {theirs[1]:.0f} MiB",
        f"{own[0] / theirs[0]:.2f}×",
        target,
        "yes" if met else "no",
    ]


def start():
    verify, imports, usage = race(15, [*ours("verify"), HERE.parent], python(IMPORTS), ours("--help"))
    yield row("`verify`, this project", verify, "importing five libraries", imports, 1.7)
    yield [
        "`--help`",
        f"{usage[0]:.2f} s, {usage[1]:.0f} MiB",
        "",
        "",
        "",
        "≤ 0.1 s",
        "yes" if usage[0] <= 0.1 else "no",
    ]


def million():
    prepare("two_large_runs()")
    own, dumped, floor, scipy = race(
        3,
        ours("diff a b"),
        ours("diff a b --runs dumped"),
        python(f"{IMPORTS}; {LOAD}"),
        python(f"{PAIRED}stats.ttest_rel(b, a).confidence_interval()"),
    )
    yield row("`diff`, 1,000,000 queries", own, "those imports and `json.load`", floor, 1.5, 400)
    yield row("", own, "SciPy from the same JSON", scipy, 1 / 3)
    flags = "compare long.csv --question-col id --model-col model --score-col mrr --json"
    yield row("", own, "errorbars", *race(1, [BIN / "errorbars", *flags.split()]), 0.1)
    yield row("the same, as `json.dump` writes the runs", dumped, "those imports and `json.load`", floor, 1.5, 400)
    own, loop = race(3, ours("import a.csv --name c --runs new"), python(CSV_LOOP))
    yield row("`import`, 1,000,000 rows", own, "a `csv` loop that hashes the ids", loop, 1.3)


def claims():
    prepare(
        "many_claims('large', 100); inputs.many_claims('small', 10); inputs.long_post('long', 5000); "
        "inputs.long_post('short', 500)"
    )
    large, small, long, short = race(2, *(ours(f"verify {folder}") for folder in ("large", "small", "long", "short")))
    yield row("`verify`, 10,000 claims on 100 runs of 10,000 queries", large, "a tenth of that", small, 12)
    yield row("`verify`, a 1 MB post with 5,000 claims", long, "a tenth of that", short, 12)


def queries():
    prepare("table_to_query('large', 1_000_000); inputs.table_to_query('small', 100_000)")
    large, small, peer = race(3, ours("verify large"), ours("verify small"), python(PANDAS))
    yield row("`verify`, 100 queried cells on a CSV of 1,000,000 rows", large, "pandas", peer, 8, 1024)
    yield row("", large, "a tenth of that", small, 12)


def score():
    prepare("ranking()")
    own, peer = race(2, ours("score judgments.txt ranking.txt --name r --runs new"), python(PYTREC_EVAL))
    yield row("`score`, 7,000 queries × 1,000 documents", own, "pytrec_eval", peer, 0.5, 300)


def draft():
    prepare("post_to_draft()")
    (own,) = race(2, ours("draft post.md"))
    yield [
        "`draft`, 50 runs × 10 metrics, 500 numbers",
        f"{own[0]:.2f} s, {own[1]:.0f} MiB",
        "",
        "",
        "",
        "seconds",
        "yes" if own[0] < 20 else "no",
    ]


def audit():
    prepare("folder_to_audit('small', 20); inputs.folder_to_audit('large', 200)")
    large, small = race(2, *(ours(f"audit {one}/post.md {one}") for one in ("large", "small")))
    yield row("`audit`, a folder of 200 files of 2,000 records", large, "a tenth of that", small, 12, 1024)


def resampling():
    prepare("runs_to_resample()")
    for method, call in SCIPY.items():
        own, peer = race(2, ours(f"diff a b --method {method}"), python(PAIRED + call))
        yield row(f"`diff --method {method}`, 7,000 queries", own, "SciPy", peer, 1, 150)


WORK = {work.__name__: work for work in (start, million, claims, queries, score, draft, audit, resampling)}

if __name__ == "__main__":
    # pip compiled the peers when it installed them. An editable install is compiled only if Python may write beside it.
    compileall.compile_dir(HERE.parent / "claimcheck", quiet=1)
    rows = []
    for name in sys.argv[1:] or WORK:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            rows += WORK[name]()
            os.chdir(HERE)
    print(tabulate(rows, ["Work", "claimcheck", "Against", "Its cost", "Ratio", "Target", "Met"], "github"))
