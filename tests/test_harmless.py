"""Over random reruns and edits, `fix` overwrites no true number, and `draft --update` makes nothing false pass."""

import random

import pytest
from helpers import read, write, write_claims, write_run

import claimcheck

SYSTEMS, METRICS = ("alder", "birch", "cedar"), ("mrr", "recall")
WORDINGS = ("{system} has a mean {metric} of {number}", "The {metric} of {system} is {number}")
VERDICTS = {"better": "is significantly better than", "worse": "is significantly worse than"}


def rerun(rng):
    """Means that are exact at three digits, and far enough apart for every lead to be significant."""
    values = iter(rng.sample(range(201, 800, 50), len(SYSTEMS) * len(METRICS)))
    means = {(system, metric): next(values) / 1000 for system in SYSTEMS for metric in METRICS}
    for at, system in enumerate(SYSTEMS):
        noise = [0.01 * (-1) ** (item >> at) for item in range(40)]
        write_run(system, {metric: [means[system, metric] + one for one in noise] for metric in METRICS})
    return means


def sentence(wording, system, metric, number):
    return wording.format(system=system.title(), metric=metric, number=number)


def claim(system, metric, number, quote):
    return {"post": "post.md", "run": system, "metric": metric, "quote": quote, "published": {"value": number}}


@pytest.mark.parametrize("seed", range(20))
def test_fix_overwrites_no_true_number_for_a_wrong_guess(seed):
    rng = random.Random(seed)
    means = rerun(rng)
    meant, guessed = rng.sample(sorted(means), 2)
    wording, number = rng.choice(WORDINGS), f"{means[meant]:.{rng.choice((2, 3))}f}"
    post = sentence(wording, *meant, number) + "."
    write("post.md", post)
    write_claims(claim(*guessed, number, sentence(wording, *meant, "{value}")) | {"confirmed": False})
    assert (claimcheck.fix(write=True).exit_code, read("post.md")) == (1, post)


@pytest.mark.parametrize("seed", range(30))
def test_no_false_number_passes_after_an_update(seed):
    rng = random.Random(seed)
    means = rerun(rng)
    old = rng.choice(sorted(means))
    number = f"{means[old]:.3f}"
    write_claims(claim(*old, number, sentence(WORDINGS[0], *old, "{value}")), strict=True)
    new = rng.choice([old, old, (rng.choice(SYSTEMS), old[1]), (old[0], rng.choice([*METRICS, "precision"]))])
    means = rerun(rng) if rng.random() < 0.3 else means
    number = rng.choice([number, number, f"{rng.choice(list(means.values())):.3f}"])
    write("post.md", sentence(WORDINGS[1], *new, number) + ".")
    for _ in range(2):
        claimcheck.draft(update=True, write=True)
    assert means.get(new) == float(number) or claimcheck.verify().exit_code != 0


@pytest.mark.parametrize("seed", range(20))
def test_no_false_verdict_passes_after_an_update(seed):
    rng = random.Random(seed)
    means, (a, b) = rerun(rng), rng.sample(SYSTEMS, 2)

    def verdict(first, second):
        return "better" if means[second, "mrr"] > means[first, "mrr"] else "worse"

    quote = f"{b.title()} {VERDICTS[verdict(a, b)]} {a.title()} on mrr"
    write_claims({"post": "post.md", "a": a, "b": b, "metric": "mrr", "quote": quote, "verdict": verdict(a, b)})
    means = rerun(rng) if rng.random() < 0.5 else means
    (a, b), said = rng.sample([a, b], 2), rng.choice(sorted(VERDICTS))
    write("post.md", f"On mrr, {b.title()} {VERDICTS[said]} {a.title()}.")
    for _ in range(2):
        claimcheck.draft(update=True, write=True)
    assert said == verdict(a, b) or claimcheck.verify().exit_code != 0
