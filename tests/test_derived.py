"""Averages, reduced trials, ranks, formulas and the cited tests: each passes a true number and FAILs a false one."""

import json
import math
import re
from itertools import combinations, product

import numpy as np
import pytest
from helpers import PAIR, read, write, write_claims, write_run
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint

import claimcheck
from claimcheck.claims.parsing import parse_claims
from claimcheck.core.formulas import as_term, evaluate, parse_formula
from claimcheck.core.grammar import parse_number

TASKS = ["x"] * 4 + ["y"] * 2
A, B = [1, 1, 1, 0, 0.5, 0], [1, 1, 0.5, 1, 1, 0.25]


def checks(*claims, **fields):
    write_claims(*claims, **fields)
    return claimcheck.verify().checks


def statuses(claim, key, *numbers):
    return [one.status for one in checks(*(claim | {"published": {key: number}} for number in numbers))]


def computed(claim, *keys):
    return [one.computed for one in checks(claim | {"published": dict.fromkeys(keys, "0.5")})]


def problem(claim):
    (check,) = checks({"published": {"value": "0.5"}} | claim)
    assert check.status == "error"
    return check.detail


@pytest.fixture
def tasks():
    write_run("a", A, labels={"task": TASKS})
    write_run("b", B, labels={"task": TASKS})


def test_an_average_is_the_mean_of_the_groups_means(tasks):
    # (0.75 + 0.25) / 2, where the pooled mean is 3.5 / 6. For b, (0.875 + 0.625) / 2.
    assert statuses({"run": "a", "average": "task"}, "value", "0.500", "0.583") == ["ok", "fail"]
    assert statuses(PAIR | {"average": "task"}, "diff", "+25.0 points", "+20.8 points") == ["ok", "fail"]
    (wrong,) = checks({"run": "a", "published": {"value": "0.500"}})
    assert '0.500 is the figure with "average": "task"' in wrong.hints


@pytest.mark.parametrize("sides", [{"run": "a"}, PAIR])
def test_an_average_of_two_groups_has_welchs_interval(tasks, sides):
    scores = np.array(A) if "run" in sides else np.subtract(B, A)
    welch = stats.ttest_ind(scores[:4], -scores[4:], equal_var=False)
    expected = [*np.divide(welch.confidence_interval(), 2), welch.pvalue]
    assert computed(sides | {"average": "task", "method": "t"}, "low", "high", "p") == pytest.approx(expected)


def test_an_average_is_resampled_and_flipped_within_its_groups(tasks):
    d = np.subtract(B, A)
    spread = math.sqrt(d[:4].var() / 4 + d[4:].var() / 2) / 2
    assert computed(PAIR | {"average": "task", "method": "bootstrap"}, "se") == pytest.approx([spread], rel=0.03)
    flipped = [abs((d * signs)[:4].mean() + (d * signs)[4:].mean()) for signs in product((1, -1), repeat=6)]
    exact = np.mean(np.array(flipped) >= flipped[0] - 1e-12)
    assert computed(PAIR | {"average": "task", "method": "permutation"}, "p") == pytest.approx([exact])
    among_groups = computed({"run": "a", "average": "task", "cluster": "task"}, "value", "sd", "n")
    assert among_groups == pytest.approx([0.5, np.std([0.75, 0.25], ddof=1), 2])


def test_no_group_leaves_an_average():
    write_run("a", [1, 0, 1, 0, None, None], labels={"task": TASKS, "some": ["x"] * 3 + [None] * 3})
    claim = {"run": "a", "average": "task"}
    assert "the group task=y has no score" in problem(claim | {"missing": "skip"})
    assert computed(claim | {"missing": "zero"}, "value") == [0.25]
    assert "3 queries have no 'some' to average over" in problem(claim | {"average": "some", "missing": "zero"})


TRIES = [[1, 0, 0, 0], [0, 0, 0, 0], [1, 1, 0, 1], [1, 1, 1, 1], [0, 1, 1, 0]]


def write_tries(name, tries):
    records = [{"id": q, "trial": t, "pass": one} for q, row in enumerate(tries) for t, one in enumerate(row)]
    claimcheck.import_results(records, name, trial="trial")


@pytest.mark.parametrize(
    ("how", "k", "pick"), [("max", 4, max), ("min", 4, min), ("pass@2", 2, max), ("pass@3", 3, max)]
)
def test_reduce_against_every_choice_of_tries(how, k, pick):
    write_tries("a", TRIES)
    write_tries("b", [[1, 1, 1, 1]] * 5)
    scores = [np.mean([pick(chosen) for chosen in combinations(row, k)]) for row in TRIES]
    claim, mean = {"metric": "pass", "reduce": how}, np.mean(scores)
    assert statuses(claim | {"run": "a"}, "value", f"{mean:.3f}", "0.500") == ["ok", "fail"]
    assert computed(claim | PAIR, "diff", "se") == pytest.approx([1 - mean, stats.sem(scores)])
    assert claimcheck.show("a", reduce=how).rows["core"]["pass"].value == pytest.approx(mean)
    assert claimcheck.diff("a", "b", reduce=how).metrics["pass"].diff == pytest.approx(1 - mean)


def test_pass_at_k_needs_k_trials_of_each_query():
    write_tries("a", [[1, 0, 0], [1, None, None]])
    claim = {"run": "a", "metric": "pass", "reduce": "pass@2"}
    assert "only 1 of 2 queries have enough trials of pass@2" in problem(claim)
    assert computed(claim | {"missing": "zero"}, "value") == pytest.approx([2 / 3])
    assert "pass@5 needs 5 trials of a query, and 'pass' in 'a' has 3" in problem(claim | {"reduce": "pass@5"})


@pytest.fixture
def field():
    for name, hits, cost in (("x", 3, 2), ("y", 3, 1), ("z", 1, 3), ("w", 4, 9)):
        write_run(name, {"recall@5": [1] * hits + [0] * (4 - hits), "cost": [cost] * 4})


def test_equal_values_share_a_rank_and_the_direction_counts(field):
    among = {"among": list("xyzw")}
    assert [computed(among | {"run": run}, "rank")[0] for run in "wxyz"] == [1, 2, 2, 4]
    assert statuses(among | {"run": "y", "metric": "cost"}, "rank", "1", "first", "4th") == ["ok", "ok", "fail"]
    assert "'among' names no run but 'x'" in problem({"run": "x", "among": ["x"], "published": {"rank": 1}})
    fixed = {"formula": "it", "terms": {"it": {"run": "z"}}, "better": "higher", "published": {"rank": 1}}
    assert "the formula is the same for every run" in problem(among | fixed | {"run": "x"})
    assert "a rank needs one 'run', and 'among'" in problem({"run": "x", "published": {"rank": 1}})


def test_a_superlative_fails_when_a_rerun_changes_the_order(field):
    write("post.md", "Of the three, x is the best.\n")
    claim = {"post": "post.md", "quote": "the best", "run": "x", "among": ["x", "z"], "published": {"rank": "1"}}
    assert [(one.status, one.line) for one in checks(claim)] == [("ok", 1)]
    write("post.md", "Of the three, x is not the best.\n")
    assert checks(claim)[0].detail == 'the post says "not" just before the quote'
    write("post.md", "Of the three, x is the best.\n")
    write_run("z", [1, 1, 1, 1])
    assert checks(claim)[0].detail == "claims.json says 1, the runs give 2"
    assert (claimcheck.fix().edits, claimcheck.fix().exit_code) == ((), 1)
    assert sorted(one.run for one in claimcheck.pin().pins) == ["x", "z"]


def test_a_table_with_a_formula_column_and_ranks(field, cli):
    text = "| Rank | run | recall | per hit | thrift |\n|-|-|-|-|-|\n"
    text += "| 1 | w | 1.00 | 9.00 | 2 |\n| 2 | x | 0.75 | **2.67** | 1 |\n"
    terms = {"usd": {"metric": "cost", "statistic": "sum"}, "hits": {"statistic": "sum"}}
    per_hit, ranked = {"formula": "usd / hits", "terms": terms, "better": "lower"}, {"statistic": "rank"}
    columns = {"Rank": ranked, "recall": {}, "per hit": per_hit, "thrift": per_hit | ranked}
    cells = {"w": ["1", "1.00", "9.00", "2"], "x": ["2", "0.75", "2.67", "1"]}
    claim = {
        "post": "post.md",
        "metric": "recall@5",
        "among": ["w", "x", "z"],
        "table": {"rows": {run: {"run": run} for run in cells}, "columns": columns, "bold": "best"},
        "published": {run: dict(zip(columns, row, strict=True)) for run, row in cells.items()},
    }
    write("post.md", text)
    assert [one.status for one in checks(claim)] == ["ok"] * 8
    assert (cli("report", "-o", "page.html").code, "usd / hits" in read("page.html")) == (0, True)
    assert "Traceback" not in cli("doctor").all
    write("post.md", text.replace("9.00", "**9.10**").replace("| 2 | x", "| 3 | x"))
    assert [one.detail for one in checks(claim) if one.status != "ok"] == [
        "the post says 9.10, the formula gives 9.00",
        "the post says 3, the runs give 2",
        "9.10 is bold, but the best is x with 2.67",
    ]


def test_a_formula_over_runs(field):
    terms = {"low": {"run": "z"}, "ours": {}, "top": {"run": "w"}}
    gap = {"run": "x", "formula": "(ours - low) / (top - low)", "terms": terms}
    assert statuses(gap, "value", "67%", "0.667", "72%") == ["ok", "ok", "fail"]
    assert statuses(gap | {"formula": "100 * (ours - low) / (top - low)"}, "value", "67%", "66.7") == ["ok", "ok"]
    assert statuses(gap | {"formula": "ours / low"}, "value", "3.0×", "3.1×") == ["ok", "fail"]
    assert statuses(gap | {"formula": "ours - low"}, "value", "50 points", "50%") == ["ok", "fail"]
    against = {"run": "x", "formula": "won / 4", "terms": {"won": {"a": "z", "statistic": "wins"}}}
    assert computed(against, "value") == [0.5]


def of_printed(formula, **numbers):
    return {"formula": formula, "terms": {name: {"printed": text} for name, text in numbers.items()}}


def test_printed_terms_carry_their_rounding(cli):
    # From 0.745 / 0.625 = 1.192 to 0.755 / 0.615 = 1.228.
    ratio = of_printed("b / a", a="0.62", b="0.75")
    assert statuses(ratio, "value", "1.18", "1.19", "1.23", "1.24", "> 1.22") == ["fail", "ok", "ok", "fail", "error"]
    # From 1 / 0.25 to 1 / 0.15: lopsided.
    assert statuses(of_printed("1 / a", a="0.2"), "value", "3.8", "4.1", "6.6", "6.8") == ["fail", "ok", "ok", "fail"]
    assert cli("verify").out.endswith("; of the ok, 0 recomputed, 0 recorded, 2 only consistent\n")
    assert json.loads(cli("verify", "--json").out)["counts"]["consistent"] == 2
    write("post.md", "From 0.64 to 0.75, or 1.21 times.")
    (check,) = checks(ratio | {"post": "post.md", "quote": "or {value}", "published": {"value": "1.21"}})
    assert check.warnings == ("the term 'a' is 0.62, which the post does not print; correct the term",)


@pytest.mark.parametrize(
    ("formula", "numbers", "value", "unit"),
    [
        ("a + b", ("1.5 s", "250 ms"), 1.75, "s"),
        ("a / b", ("1.5 s", "250 ms"), 6, None),
        ("mean(a, b)", ("62%", "0.70"), 66, "%"),
        ("a * b", ("62%", "200"), 124, None),
        ("100 - max(a, b)", ("62%", "50%"), 38, "%"),
        ("(a * b) ** 0.5", ("4.0", "9.0"), 6, None),
        ("abs(min(a, -b))", ("4.0", "9.0"), 9, None),
    ],
)
def test_units_carry_through(formula, numbers, value, unit):
    found = evaluate(parse_formula(formula), {k: as_term(parse_number(v)) for k, v in zip("ab", numbers, strict=True)})
    assert (found.value, found.unit) == (pytest.approx(value), unit)


def test_a_term_that_is_used_twice_is_rounded_once():
    terms = {name: as_term(parse_number(text)) for name, text in zip("abc", ("0.50", "0.68", "0.75"), strict=True)}
    corners = [(b - a) / (c - a) for a, b, c in product((0.495, 0.505), (0.675, 0.685), (0.745, 0.755))]
    span = evaluate(parse_formula("(b - a) / (c - a)"), terms).span
    assert span == pytest.approx((min(corners), max(corners)), abs=1e-4)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("a / (a - 0.62)", "divides by 'a - 0.62', which is or may be 0"),
        ("a / zero", "divides by 'zero'"),
        ("a + zer", "names 'zer', which is no term; did you mean 'zero'?"),
        ("round(a)", "does not allow the call round()"),
        ("a.real", "does not allow that kind of expression"),
        ("a ^ 2", "does not allow that kind of expression"),
        ("a +", "cannot be read"),
        ("a # 2", "cannot be read"),
        ("a + " * 300 + "a", "longer than 1,000 characters"),
        ("a+" * 100 + "a", "more than 64 steps deep"),
        ("a * 9 ** 9 ** 9", "too large"),
        ("time + size", "adds or compares s and MB"),
    ],
    ids=lambda text: text[:20],
)
def test_a_formula_that_cannot_be_computed(formula, message):
    assert message in problem(of_printed(formula, a="0.62", zero="0.0", time="2 s", size="3 MB"))


@pytest.mark.parametrize("n", [9, 30, 200])
def test_wilcoxon_is_scipys(n):
    a, b = np.random.default_rng(n).random((2, n)) + np.array([[0], [0.1]])
    write_run("a", a), write_run("b", b)
    p = stats.wilcoxon(b, a).pvalue
    assert statuses(PAIR | {"method": "wilcoxon"}, "p", f"{p:.2e}", f"{p * 0.9:.2e}") == ["ok", "fail"]
    found = claimcheck.diff("a", "b", method="wilcoxon").metrics["recall@5"]
    assert (found.p, found.low, found.verdict) == (pytest.approx(p), None, "better" if p < 0.05 else "inconclusive")


def test_wilcoxon_with_ties_and_zeros():
    d = [1, 1, 2, 0, -2, 3, 3, 4]
    write_run("a", [0] * 8), write_run("b", d)
    ranks = np.array([1.5, 1.5, 3.5, 3.5, 5.5, 5.5, 7])
    exact = np.mean([abs(ranks @ signs) >= 21 for signs in product((1, -1), repeat=7)])
    assert computed(PAIR | {"method": "wilcoxon"}, "p") == pytest.approx([exact])


def test_wilcoxon_gives_no_verdict_against_its_own_ranks():
    write_run("a", [0.1] * 20), write_run("b", [0.1 - at / 1000 for at in range(1, 20)] + [1])
    found = claimcheck.diff("a", "b", method="wilcoxon").metrics["recall@5"]
    assert (found.p < 0.01, found.diff > 0, found.verdict) == (True, True, "inconclusive")


@pytest.mark.parametrize("hits", [0, 17, 20])
def test_wilson_is_that_of_statsmodels(hits, cli):
    write_run("a", [1] * hits + [0] * (20 - hits))
    low, high = proportion_confint(hits, 20, method="wilson")
    claim = {"run": "a", "method": "wilson"}
    assert statuses(claim, "low", f"{low:.3f}", f"{low + 0.002:.3f}") == ["ok", "fail"]
    assert cli("report", "-o", "page.html").code in (0, 1)
    assert claimcheck.show("a", method="wilson").rows["core"]["recall@5"].high == pytest.approx(high)
    assert "Wilson's interval is for one run" in cli("diff", "a", "a", "--method", "wilson").err
    write_run("a", [0.5, 1])
    assert "needs scores of 0 or 1" in problem(claim | {"published": {"low": "0.5"}})


@pytest.fixture
def family():
    # b wins 12 and loses 4, of 40: p = 0.033 by 1.96·SE. c is a.
    write_run("a", [0] * 12 + [1] * 28), write_run("c", [0] * 12 + [1] * 28)
    write_run("b", [1] * 12 + [0] * 4 + [1] * 24)
    return {"a": "a", "b": "c", "family": "f", "published": {"p": "1.00"}}


def test_a_bound_in_a_family_is_corrected(family):
    def outcome(bound, **fields):
        return checks(PAIR | fields | {"published": {"low": bound}}, family)[0]

    # 0.2 − 1.96·0.0961 = 0.012, and with z = 2.241 for two tests, −0.015.
    assert [outcome(bound).status for bound in ("> 0", "> -0.01")] == ["ok", "ok"]
    assert [outcome(bound, family="f").status for bound in ("> 0", "> -0.01", "> -0.02")] == ["fail", "fail", "ok"]
    assert "Holm's correction over the family 'f' gives p=0.07" in outcome("> 0", family="f").detail
    assert outcome("> 0", family="alone").status == "ok"


def test_bonferroni_and_the_chi_square_form_are_hints(family):
    exact = PAIR | {"method": "mcnemar"}
    for corrects, form in ((True, "with"), (False, "without")):
        p = mcnemar([[0, 12], [4, 0]], exact=False, correction=corrects).pvalue
        (check,) = checks(exact | {"published": {"p": f"{p:.4f}"}})
        assert f"chi-square form of McNemar's test, {form} continuity" in check.hints[0]
    doubled = f"{2 * stats.binomtest(4, 16).pvalue:.3f}"
    check, _ = checks(exact | {"published": {"p": doubled}}, family)
    assert (check.status, "is p times 2, Bonferroni's correction" in check.hints[0]) == ("fail", True)


def test_posts_names_and_confirmed(field):

    write("post.md", "It scores 0.75.")
    write("claims.json", '{"format": 1, "posts": ["./post.md"], "names": {"ours": {"run": "x"}}}')
    assert [one.text for one in claimcheck.verify().unlisted] == ["0.75"]
    assert (claimcheck.verify().exit_code, claimcheck.verify(strict=True).exit_code) == (0, 2)
    assert parse_claims(read("claims.json"), "c").names == {"ours": {"run": "x"}}
    table = {"rows": {"x": {"run": "x", "confirmed": False}, "y": {"run": "y"}}, "columns": {"c": {"metric": "cost"}}}
    write_claims({"table": table, "published": {"x": {"c": "2"}, "y": {"c": "1"}}})
    assert [one.confirmed for one in parse_claims(read("claims.json"), "c").good] == [False, True]


@pytest.mark.parametrize(("old", "bound", "status"), [(60, "> 60000", "fail"), (100, ">= 100000", "ok")])
def test_a_large_speedup_keeps_the_digits_of_its_small_side(old, bound, status):
    write_run("old", [old, old])
    write_run("new", [0.001, 0.001])
    write_claims({"a": "old", "b": "new", "published": {"speedup": bound}})
    assert [one.status for one in claimcheck.verify().checks] == [status]


def test_a_bound_that_cannot_be_told_is_reported_at_its_line_of_the_claims_file(cli):
    claimcheck.import_results(write("times.csv", "system,t\nold,0.9\nnew,0.1\n"), "s")
    write_claims({"id": "c", "a": "s-old", "b": "s-new", "measurement": "t", "published": {"speedup": ">= 10"}})
    assert re.search(r"^error  claims.json:\d+: claim 'c': the runs give 9.0, and their scores", cli("verify").out)
