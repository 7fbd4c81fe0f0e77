import numpy as np
import pytest
from helpers import PAIR, write_claims, write_run
from scipy import stats

import claimcheck

RANDOM = np.random.default_rng(0)
A, B, TUNED, OTHER, MRR = (RANDOM.random(12) * top for top in (0.5, 1, 0.9, 0.7, 0.3))
LABELS = {"type": ["x"] * 6 + ["y"] * 6}


def hints(claim, key, text):
    write_claims(claim | {"published": {key: text}})
    (check,) = claimcheck.verify().checks
    assert check.status == "fail"
    return " | ".join(check.hints)


@pytest.fixture(autouse=True)
def runs():
    write_run("a", A.tolist(), labels=LABELS)
    write_run("b", rows={"core": {"recall@5": B.tolist(), "mrr": MRR.tolist()}, "tuned": TUNED.tolist()}, labels=LABELS)
    write_run("other", OTHER.tolist())


@pytest.mark.parametrize(
    ("claim", "key", "text", "hint"),
    [
        ({"run": "b"}, "value", f"{TUNED.mean():.3f}", "is what row tuned gives; only core decides"),
        ({"run": "b"}, "value", f"{OTHER.mean():.3f}", "is what run other gives"),
        ({"run": "b"}, "value", f"{MRR.mean():.3f}", "is what the metric mrr gives"),
        ({"run": "b"}, "value", f"{B[:6].mean():.3f}", "is what the group type=x gives"),
        (PAIR, "diff", f"{(A - B).mean():.3f}", "the runs may be swapped"),
        (PAIR, "a", f"{B.mean():.3f}", "the runs may be swapped"),
        (PAIR, "diff", f"{(B - A).mean():.1%}", "the difference in points, taken for percent"),
        (PAIR, "relative", f"{(B - A).mean():.1%}", "the difference in points, not the relative change"),
        (PAIR, "diff", f"{100 * (B.mean() / A.mean() - 1):.1f} points", "is the relative change in percent"),
        (PAIR, "high", f"{stats.ttest_rel(B, A).confidence_interval()[1]:.3f}", "the t interval, not 1.96·SE"),
        ({"run": "b"}, "margin", f"{stats.sem(B):.3f}", "is the standard error"),
        ({"run": "b"}, "se", f"{B.std(ddof=1):.3f}", "is the standard deviation"),
        (
            {"run": "b", "summary": "p95"},
            "value",
            f"{np.percentile(B, 95, method='nearest'):.3f}",
            '"percentile": "nearest"',
        ),
    ],
)
def test_each_cause_is_found_by_computing_it(claim, key, text, hint):
    assert hint in hints(claim, key, text)


def test_the_difference_of_rounded_means():
    write_run("a", [1, 1, 0])
    write_run("b", [1, 0, 0])
    assert "the difference of the rounded means, 0.67 and 0.33" in hints(PAIR, "diff", "−34pp")


def test_cut_off_instead_of_rounded():
    write_run("a", [1, 1, 0])
    assert "cut off instead of rounded" in hints({"run": "a"}, "value", "0.666")


def test_a_figure_that_needs_no_rounding_was_not_cut_off():
    write_run("a", [0.7522, 0.7522])
    assert "cut off" not in hints({"run": "a"}, "value", "0.7521")


def test_a_slip_shows_the_digits_that_were_cut_off():
    write_run("a", [3249.1087, 3249.1087])
    assert "3249.10 is 3249.1087 cut off instead of rounded" in hints({"run": "a"}, "value", "3249.10")


def test_missing_queries_counted_as_zero():
    write_run("a", [0.9, 0.8, None])
    assert "counted as zero" in hints({"run": "a", "missing": "skip"}, "value", "0.567")


def test_no_hint_that_luck_could_give():
    assert hints({"run": "b"}, "value", f"{MRR.mean():.1f}") == ""
    for at in range(40):
        write_run(f"r{at}", [0.1 + at / 100] * 12)
    assert hints({"run": "b"}, "value", "0.47") == ""
