import math
import statistics

import numpy as np
import pytest
import statsmodels.api as sm
from helpers import write_run
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import NormalIndPower
from statsmodels.stats.weightstats import ttost_paired

import claimcheck
from claimcheck.core import estimates


def exact(value):
    return pytest.approx(value, rel=1e-12, abs=1e-14)


def compare(a, b, labels=None, **options):
    fields = {"labels": labels} if labels else {}
    write_run("a", np.asarray(a, float).tolist(), **fields)
    write_run("b", np.asarray(b, float).tolist(), **fields)
    return claimcheck.diff("a", "b", **options).metrics["recall@5"]


def random_pair(seed, n=None):
    random = np.random.default_rng(seed)
    a = random.random(n or int(random.integers(3, 300)))
    return a, np.clip(a + random.normal(0.02, 0.2, len(a)), 0, 1)


def test_pairs_by_id_and_not_by_position():
    write_run("a", [0.1, 0.4, 0.6], ids=["q1", "q2", "q3"])
    write_run("b", [0.9, 0.6, 0.2], ids=["q3", "q2", "q1"])
    found = claimcheck.diff("a", "b").metrics["recall@5"]
    assert (found.diff, found.se, found.low, found.high) == pytest.approx((0.2, 0.057735, 0.086839, 0.313161), abs=1e-6)


def test_equal_runs_are_inconclusive():
    found = compare([1, 0.5, 0], [1, 0.5, 0])
    assert (found.diff, found.low, found.high, found.p, found.verdict) == (0, 0, 0, 1, "inconclusive")


def test_floating_point_noise_is_a_tie():
    found = compare([0.3] * 3, [0.30000000000000004] * 3)
    assert (found.ties, found.diff, found.verdict) == (3, 0, "inconclusive")


@pytest.mark.parametrize(("n", "p", "verdict"), [(20, 2**-19, "better"), (2, 0.5, "inconclusive")])
def test_without_spread_the_sign_test_decides(n, p, verdict):
    a = np.linspace(0.1, 0.7, n)
    found = compare(a, a + 0.25)
    assert (found.p, found.verdict, found.se) == (p, verdict, 0)


def test_the_deviation_divides_by_n_minus_one():
    found = compare([0] * 4, [1, 0, 0, 0])
    assert (found.se, found.low, found.high) == pytest.approx((0.25, -0.24, 0.74))


def test_one_pair_has_a_difference_and_nothing_else():
    found = compare([0.25], [0.75])
    assert (found.diff, found.se, found.low, found.p, found.verdict) == (0.5, None, None, None, None)


def test_repeats_are_averaged_before_the_standard_error():
    trials = np.random.default_rng(0).integers(0, 2, (10, 5))
    claimcheck.record("r", {at: {"acc": line.tolist()} for at, line in enumerate(trials)})
    found = claimcheck.show("r").rows["core"]["acc"]
    assert (found.n, found.se) == (10, exact(stats.sem(trials.mean(axis=1))))
    for over, values in (("trials", trials.mean(axis=0)), ("observations", trials.ravel())):
        found = claimcheck.show("r", over=over).rows["core"]["acc"]
        assert (found.n, found.se) == (len(values), exact(stats.sem(values)))


@pytest.mark.parametrize("seed", range(15))
def test_normal_and_t_agree_with_scipy_and_the_standard_library(seed):
    a, b = random_pair(seed)
    d = (b - a).tolist()
    mean, se = statistics.fmean(d), statistics.stdev(d) / math.sqrt(len(d))
    found = compare(a, b)
    assert (found.a, found.b, found.diff, found.se) == exact((statistics.fmean(a), statistics.fmean(b), mean, se))
    assert (found.low, found.high) == exact((mean - 1.96 * se, mean + 1.96 * se))
    assert found.p == exact(2 * stats.norm.sf(abs(mean / se)))
    assert (found.wins, found.losses, found.ties) == ((b > a).sum(), (b < a).sum(), (b == a).sum())
    assert compare(a, b, level=0.9).high == exact(mean + stats.norm.ppf(0.95) * se)
    expected, found = stats.ttest_rel(b, a), compare(a, b, method="t", level=0.99)
    assert (found.p, found.low, found.high) == exact((expected.pvalue, *expected.confidence_interval(0.99)))


@pytest.mark.parametrize("seed", range(5))
def test_clusters_agree_with_statsmodels(seed):
    a, b = random_pair(seed, 120)
    groups = np.random.default_rng(seed).integers(0, 9, 120)
    fit = sm.OLS(b - a, np.ones(120)).fit(cov_type="cluster", cov_kwds={"groups": groups}, use_t=True)
    found = compare(a, b, {"topic": list(map(str, groups))}, cluster="topic", method="t")
    assert (found.se, found.p, found.low, found.high) == pytest.approx(
        (fit.bse[0], fit.pvalues[0], *fit.conf_int()[0]), 1e-10
    )


@pytest.mark.parametrize("n", [4, 9, 14])
def test_the_permutation_test_is_exact_for_few_queries(n):
    a, b = random_pair(n, n)
    expected = stats.permutation_test((b - a,), np.mean, permutation_type="samples", n_resamples=np.inf)
    found = compare(a, b, method="permutation")
    assert (found.p, found.low) == (exact(expected.pvalue), None)


def test_the_sampled_permutation_test_is_near_scipy_and_never_zero():
    a, b = random_pair(3, 150)
    expected = stats.permutation_test((b - a,), np.mean, permutation_type="samples", random_state=0).pvalue
    assert compare(a, b, method="permutation").p == pytest.approx(expected, abs=0.025)
    assert compare(a / 2, a / 2 + 0.1 + b / 10, method="permutation").p == 1 / 10_001


def test_permutation_flips_whole_clusters():
    a, b = random_pair(1, 60)
    sums = (b - a).reshape(6, 10).sum(axis=1)
    expected = stats.permutation_test((sums,), np.mean, permutation_type="samples", n_resamples=np.inf).pvalue
    assert compare(a, b, {"g": [str(at // 10) for at in range(60)]}, cluster="g", method="permutation").p == exact(
        expected
    )


@pytest.mark.parametrize(("up", "down"), [(7, 1), (30, 45), (5, 5), (5400, 5100)])
def test_mcnemar_agrees_with_statsmodels(up, down):
    found = compare([0] * up + [1] * down + [1] * 9, [1] * up + [0] * down + [1] * 9, method="mcnemar")
    assert found.p == pytest.approx(mcnemar([[9, down], [up, 0]], exact=True).pvalue, rel=1e-9)


@pytest.mark.parametrize(
    ("options", "statistic"),
    [
        ({}, lambda a, b, axis: (b - a).mean(axis)),
        ({"summary": "median"}, lambda a, b, axis: np.median(b, axis) - np.median(a, axis)),
        ({"summary": "p75"}, lambda a, b, axis: np.percentile(b, 75, axis) - np.percentile(a, 75, axis)),
        ({"of": "ratio"}, lambda a, b, axis: b.mean(axis) / a.mean(axis)),
        ({"of": "relative"}, lambda a, b, axis: b.mean(axis) / a.mean(axis) - 1),
        ({"of": "drop"}, lambda a, b, axis: (a - b).mean(axis)),
    ],
)
def test_the_bootstrap_is_near_scipy(options, statistic):
    a, b = random_pair(5, 200)
    expected = stats.bootstrap((a, b), statistic, paired=True, method="percentile", random_state=0)
    found, (low, high) = compare(a, b, method="bootstrap", **options), expected.confidence_interval
    assert (found.low, found.high) == pytest.approx((low, high), abs=0.04 * (high - low))
    assert found.se == pytest.approx(expected.standard_error, rel=0.04)


@pytest.mark.parametrize("summary", ["mean", "median"])
def test_the_bootstrap_takes_whole_clusters(summary):
    values = np.random.default_rng(0).random(25)
    labels = {"g": [str(at) for at in range(25) for _ in range(7)]}
    found = compare(
        np.zeros(175), values.repeat(7), labels, method="bootstrap", cluster="g", summary=summary, resamples=3000
    )
    expected = stats.bootstrap((values,), getattr(np, summary), method="percentile", random_state=0)
    assert found.se == pytest.approx(expected.standard_error, rel=0.06)


def test_resampling_follows_the_raw_bits_that_numpy_keeps_stable():
    values = [0.1, 0.9, 0.4, 0.7, 0.2, 0.35]
    write_run("r", values, queries=[f"{at:012x}" for at in range(6)])
    halves = [half for word in np.random.PCG64(0).random_raw(3000).tolist() for half in (word % 2**32, word >> 32)]
    means = [statistics.fmean(values[half * 6 >> 32] for half in halves[at : at + 6]) for at in range(0, 6000, 6)]
    cuts = statistics.quantiles(means, n=40, method="inclusive")
    found = claimcheck.show("r", method="bootstrap", resamples=1000).rows["core"]["recall@5"]
    assert (found.low, found.high) == exact((cuts[0], cuts[-1]))


def test_a_ratio_has_the_delta_method_interval():
    a, b = random_pair(2, 80)
    gradient = np.array([-b.mean() / a.mean() ** 2, 1 / a.mean()])
    se = math.sqrt(gradient @ np.cov(a, b) @ gradient / 80)
    assert compare(a, b, of="ratio").low == exact(b.mean() / a.mean() - 1.96 * se)
    assert compare(a, b, of="relative").high == exact(b.mean() / a.mean() - 1 + 1.96 * se)


@pytest.mark.parametrize("within", [0.01, 0.02, 0.025, 0.03, 0.04, 0.05, 0.1])
def test_equivalence_is_two_one_sided_tests(within):
    a = np.random.default_rng(1).random(100)
    b = a + np.random.default_rng(2).normal(0, 0.15, 100)
    is_equivalent = ttost_paired(b, a, -within, within)[0] < 0.05
    assert compare(a, b, method="t", within=within).verdict == ("equivalent" if is_equivalent else "inconclusive")


def test_several_runs_or_groups_are_corrected_by_holm():
    a, _ = random_pair(0, 90)
    groups = {"g": list("xyz") * 30}
    write_run("a", a.tolist(), labels=groups)
    for at in range(4):
        write_run(f"b{at}", (a + np.random.default_rng(at).normal(0.03, 0.2, 90)).tolist(), labels=groups)
    for result in (claimcheck.diff("a", "b0", "b1", "b2", "b3"), claimcheck.diff("a", "b0", by="g")):
        found = [one.metrics["recall@5"] for one in (result, *result.others)]
        rejected, corrected, *_ = multipletests([one.p for one in found], method="holm")
        assert [one.corrected_p for one in found] == exact(corrected.tolist())
        assert [one.verdict == "better" for one in found] == rejected.tolist()


def test_published_p_values_of_trec_8(shared):
    claimcheck.import_results(
        shared / "trec-matrices/adhoc8_ap.csv", "ap", id_by_position=True, matrix="map", metrics=["run125", "run126"]
    )
    found = claimcheck.diff("ap-run125", "ap-run126", method="t").metrics["map"]
    assert (found.diff, found.se) == pytest.approx((0.053008, 0.015557), abs=1e-6)
    assert found.p == pytest.approx(0.0013193972, abs=1e-10)
    assert claimcheck.diff("ap-run125", "ap-run126", method="permutation").metrics["map"].p == pytest.approx(
        0.0012, abs=0.0008
    )


def test_an_interval_that_only_touches_zero_or_the_range_says_nothing():
    # Half of the resamples of two queries repeat one of them, so the interval runs from one difference to the other.
    for a, b in (([0.5, 0.5], [0.5, 1]), ([0.5, 0.5], [0.5, 0])):
        found = compare(a, b, method="bootstrap")
        assert (sorted(map(abs, (found.low, found.high))), found.verdict) == ([0, 0.5], "inconclusive")
        assert found.p == pytest.approx(0.5, abs=0.03)  # a quarter of the resamples are exactly 0
    write_run("r", [0, 1])
    assert not any("range" in note for note in claimcheck.show("r", method="bootstrap").notes)


def test_an_interval_of_one_run_may_not_go_below_zero():
    write_run("r", [0, 0, 0, 0, 1])  # 0.2 ± 1.96 × 0.2
    assert "the interval [-0.192, 0.592] leaves the metric's range" in claimcheck.show("r").notes[0]


def test_many_ties_do_not_silence_the_exact_test():
    changes = [0.5, 0.4, 0.5, 0.45, 0.6] + [0] * 2500
    assert "exact sign-flip test (p = 0.062)" in " ".join(compare([0] * len(changes), changes).warnings)


def test_warnings_beside_a_weak_verdict_and_an_impossible_interval():
    assert "inconclusive under t" in " ".join(compare([0] * 6, [0.5, 0.5, 0.5, 0, 0, 0]).warnings)
    assert "exact sign-flip test (p = 0.062)" in " ".join(compare([0] * 5, [0.5, 0.4, 0.5, 0.45, 0.6]).warnings)
    assert compare(np.zeros(50), np.linspace(0.1, 0.9, 50)).warnings == ()
    write_run("r", [1, 1, 1, 1, 0])
    assert "leaves the metric's range" in claimcheck.show("r").notes[0]


def test_power_agrees_with_statsmodels(cli):
    a, b = random_pair(4, 100)
    compare(a, b)
    sd = (b - a).std(ddof=1)
    found = cli("power", "a", "b", "--metric", "recall@5", "--detect", "2pp", "--width", "0.01", "--json").json
    assert found["queriesToDetect"] == pytest.approx(
        NormalIndPower().solve_power(0.02 / sd, None, 0.05, 0.8, ratio=0), abs=1
    )
    assert found["detectable"] == pytest.approx(
        sd * NormalIndPower().solve_power(None, 100, 0.05, 0.8, ratio=0), rel=1e-3
    )
    assert found["queriesForWidth"] == math.ceil((2 * 1.96 * sd / 0.01) ** 2)
    write_run("rate", [1, 0] * 50)
    assert "389 queries" in cli("power", "rate", "--width", "0.1").out  # 3.92² · (25/99) / 0.1² = 388.04
    assert "name two runs" in cli("power", "rate", "--detect", "0.1").err


def test_the_bootstraps_p_is_near_the_normal_one_and_never_zero():
    a, b = random_pair(3, 300)
    assert compare(a, b, method="bootstrap").p == pytest.approx(
        2 * stats.norm.sf(abs((b - a).mean()) / stats.sem(b - a)), abs=0.02
    )
    assert compare(a / 2, a / 2 + 0.1 + b / 10, method="bootstrap").p == 2 / 10_001


def test_medians_that_do_not_differ_are_inconclusive_and_those_that_do_are_not():
    a = np.tile([0.1, 0.5, 0.5, 0.5, 0.9], 20)
    assert compare(a, a[::-1], method="bootstrap", summary="median").verdict == "inconclusive"
    assert compare(a, a + 0.05, method="bootstrap", summary="median").p == 2 * 0.5**100


def test_a_speedup_has_the_interval_of_the_inverse_ratio():
    a, b = random_pair(2, 80)
    assert compare(a, b, of="speedup").low == exact(compare(b, a, of="ratio").low)


def test_equal_changes_of_any_number_have_an_exact_permutation_p():
    assert compare([0.5] * 30, [0.75] * 22 + [0.25] * 8, method="permutation").p == exact(
        stats.binomtest(22, 30).pvalue
    )


def test_noise_scales_with_the_scores():
    assert compare([1e-9] * 30, [1.001e-9] * 30).verdict == "better"
    assert compare([1e9] * 30, [1e9 + 1e-6] * 30).verdict == "inconclusive"


def test_the_warning_under_t_gives_ts_p_and_is_not_given_under_t():
    b = [0.5, 0.5, 0.5, 0, 0, 0]
    assert f"(p = {stats.ttest_1samp(b, 0).pvalue:.3f})" in " ".join(compare([0] * 6, b).warnings)
    assert "under t" not in " ".join(compare([0] * 6, b, method="t").warnings)


def test_only_a_bounded_metric_has_a_range_to_leave():
    write_run("r", {"reward": [0.01, 0.02, 0.9], "recall@5": [0.01, 0.02, 0.9]})
    assert [note.partition(":")[0] for note in claimcheck.show("r").notes] == ["r, recall@5"]


def test_no_p_is_over_one():
    assert (
        list(estimates.holm({"a": 0.6, "b": 0.7}).values())
        == multipletests([0.6, 0.7], method="holm")[1].tolist()
        == [1, 1]
    )
    assert estimates.sign_test(6000, 6000) == stats.binomtest(6000, 12000).pvalue == 1


def test_sampled_sign_flips_count_the_sums_that_tie():
    # In tenths the sum is 4, of twenty 1s and ten 2s: with so few values, many assignments reach it exactly.
    d = np.array([0.1] * 12 + [-0.1] * 8 + [0.2] * 5 + [-0.2] * 5)
    ones, twos = np.meshgrid(np.arange(21), np.arange(11))
    chances = stats.binom.pmf(ones, 20, 0.5) * stats.binom.pmf(twos, 10, 0.5)
    expected = chances[np.abs(2 * ones - 20 + 2 * (2 * twos - 10)) >= 4].sum()
    assert compare([0.5] * 30, 0.5 + d, method="permutation").p == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize(("size", "p", "verdict"), [(3, 0.25, "inconclusive"), (20, 2**-19, "better")])
def test_equal_differences_of_a_median_go_to_the_sign_test(size, p, verdict):
    found = compare(np.arange(size), np.arange(size) + 0.25, method="bootstrap", summary="median")
    assert (found.p, found.verdict) == (p, verdict)


def test_a_median_that_varies_is_no_case_for_the_sign_test():
    a = np.arange(21.0)
    found = compare(a, a + np.where(a % 3, 0.01, -5), method="bootstrap", summary="median")
    assert found.low < 0 and found.p != pytest.approx(stats.binomtest(14, 21).pvalue)
