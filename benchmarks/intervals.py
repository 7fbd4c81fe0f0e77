"""How often each method's interval covers the truth, and how often it finds a difference that is not there.

    python benchmarks/intervals.py adhoc8_ap.csv adhoc8_p10.csv

Each file has a row for each topic and a column for each system. A trial takes two systems at random, and draws n of
their topics with replacement, so that the truth is their difference over all topics. For false positives, each drawn
topic's two scores change places at the toss of a coin. McNemar's test gets the second file as 0/1: precision above 0.
So does Wilson's interval, for one system. An average is over two groups of topics, drawn three to one, and pass@3 is
from five tries, each of which passes with the topic's precision as its chance.
"""

import sys
from functools import partial

import numpy as np
from tabulate import tabulate

from claimcheck.core.estimates import pass_at
from claimcheck.core.figures import Figures
from claimcheck.core.samples import Reading
from claimcheck.core.verdicts import is_significant
from claimcheck.runs.sampling import Sample

TRIALS, RESAMPLES, SIZES, CLUSTER_SIZE = 4000, 1000, (8, 20, 50, 400), 5


def measure(scores, n, method, size=1, clustered=False):
    """With a `size`, each topic becomes a cluster of that many queries, which share its difference and add noise."""
    random, reading = np.random.default_rng(n), Reading(method=method, resamples=RESAMPLES)
    clusters = np.arange(n).repeat(size) if clustered else None
    covered = found = 0
    for _ in range(TRIALS):
        pair = scores[:, random.choice(scores.shape[1], 2, replace=False)]
        drawn, truth = pair[random.integers(len(pair), size=n)], (pair[:, 1] - pair[:, 0]).mean()
        swapped = np.where(random.random((n, 1)) < 0.5, drawn, drawn[:, ::-1])
        noise = random.normal(0, np.std(pair[:, 1] - pair[:, 0]), n * size) if size > 1 else 0
        real, null = (
            Figures(Sample("m", (one[:, 0].repeat(size), one[:, 1].repeat(size) + noise), clusters), reading)
            for one in (drawn, swapped)
        )
        if not real.gives_only_p:
            low, high = real.interval()
            covered += low - 1e-12 <= truth <= high + 1e-12
        found += is_significant(null)
    return f"{f'{covered / TRIALS:.1%}' if covered else '–'} / {found / TRIALS:.1%}"


def rates(draw, n, reading):
    """`draw` gives a sample's columns, its groups and the truth."""
    random, covered, found = np.random.default_rng(n), 0, 0
    for _ in range(TRIALS):
        drawn, groups, truth = draw(random, n)
        low, high = Figures(Sample("m", tuple(drawn.T), groups=groups), reading).interval()
        covered += low - 1e-12 <= truth <= high + 1e-12
        if drawn.shape[1] == 2:
            swapped = np.where(random.random((n, 1)) < 0.5, drawn, drawn[:, ::-1])
            found += is_significant(Figures(Sample("m", tuple(swapped.T), groups=groups), reading))
    return f"{covered / TRIALS:.1%} / {f'{found / TRIALS:.1%}' if found else '–'}"


def one_rate(scores, random, n):
    column = scores[:, random.integers(scores.shape[1])] > 0
    return random.choice(column, (n, 1)).astype(float), None, column.mean()


def two_groups(scores, random, n):
    pair, half = scores[:, random.choice(scores.shape[1], 2, replace=False)], len(scores) // 2
    groups = (np.arange(n) < n // 4).astype(np.intp)
    return pair[groups * half + random.integers(half, size=n)], groups, np.diff(pair[: 2 * half]).mean()


def three_of_five(scores, random, n):
    pair = scores[:, random.choice(scores.shape[1], 2, replace=False)]
    passes = random.binomial(5, pair[random.integers(len(pair), size=n)])
    drawn = np.column_stack([pass_at(np.full(n, 5), column, 3) for column in passes.T])
    return drawn, None, np.diff(1 - (1 - pair) ** 3).mean()


if __name__ == "__main__":
    graded, precision = (np.loadtxt(path, delimiter=",", skiprows=1) for path in sys.argv[1:3])
    methods = ("normal", "t", "bootstrap", "permutation")
    rows = [[method, *(measure(graded, n, method) for n in SIZES)] for method in methods]
    rows.append(["mcnemar", *(measure((precision > 0).astype(float), n, "mcnemar") for n in SIZES)])
    rows.append(["wilcoxon", *(measure(graded, n, "wilcoxon") for n in SIZES)])
    for what, draw, scores, ways in (
        ("one run of 0 or 1", one_rate, precision, ("normal", "wilson")),
        ("average", two_groups, graded, ("normal", "t", "bootstrap")),
        ("pass@3", three_of_five, precision, ("normal", "t")),
    ):
        for method in ways:
            reading = Reading(method=method, resamples=RESAMPLES)
            rows.append([f"{what}, {method}", *(rates(partial(draw, scores), n, reading) for n in SIZES)])
    print(tabulate(rows, ["Method", *(f"n = {n}" for n in SIZES)], "github"), end="\n\n")
    rows = [["normal, clusters ignored", *(measure(graded, n, "normal", CLUSTER_SIZE) for n in SIZES)]]
    rows += [[method, *(measure(graded, n, method, CLUSTER_SIZE, True) for n in SIZES)] for method in methods]
    print(tabulate(rows, ["Method", *(f"{n} clusters" for n in SIZES)], "github"))
