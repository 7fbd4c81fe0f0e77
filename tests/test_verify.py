import hashlib
import json
from pathlib import Path

import numpy as np
import pytest
from helpers import PAIR, edit, files_here, read, read_json, write, write_claims, write_run
from scipy import stats

import claimcheck


@pytest.fixture
def pair():
    """a has mean 0.4 and b 0.6; the differences are 0.5, 0.5, 0, −0.2 and 0.2."""
    labels = {"type": ["x", "x", "y", "y", "z"]}
    write_run("a", [0, 0.5, 0.5, 0.6, 0.4], labels=labels)
    write_run("b", [0.5, 1, 0.5, 0.4, 0.6], labels=labels)


def checked(*claims, **fields):
    write_claims(*claims, **fields)
    return claimcheck.verify()


def only(claim, **fields):
    (check,) = checked(claim, **fields).checks
    return check


BY_HAND = {"a": "0.400", "b": "60.0%", "n": "5", "share": "100%", "sd": "0.3082", "diff": "+20 points", "drop": "−0.20"}
BY_HAND |= {"relative": "50.0%", "relativeDrop": "-50%", "ratio": "1.50×", "speedup": "0.667x", "se": "0.1378"}
BY_HAND |= {"margin": "27.0pp", "low": "-0.070", "high": "0.470", "p": "0.147", "level": "95%"}
BY_HAND |= {"wins": "3", "losses": "1", "ties": "1"}


@pytest.mark.parametrize("key", BY_HAND)
def test_every_key_of_two_runs(pair, key):
    assert only(PAIR | {"published": {key: BY_HAND[key]}}).status == "ok"
    assert only(PAIR | {"published": {key: "7" + BY_HAND[key].lstrip("+-−")}}).status == "fail"


@pytest.mark.parametrize(
    ("fields", "published"),
    [
        ({}, {"value": "0.6", "sum": "3", "n": "5", "sd": "0.2345", "se": "0.1049", "low": "0.3944", "high": "0.8056"}),
        ({"summary": "median"}, {"value": "0.500"}),
        ({"summary": "min"}, {"value": "0.400"}),
        ({"summary": "max"}, {"value": "1.000"}),
        ({"summary": "sum"}, {"value": "3.00"}),
        ({"summary": "p95"}, {"value": "0.920"}),
        ({"summary": "p95", "percentile": "lower"}, {"value": "0.600"}),
        ({"where": {"type": "x"}}, {"value": "0.750", "n": "2", "share": "40%"}),
        ({"where": {"type": ["y", "z"]}}, {"value": "0.500", "n": "3"}),
        ({"complement": True}, {"value": "40.0%"}),
        ({"metric": "Recall_5"}, {"value": "0.600"}),
        ({"level": 0.9}, {"level": "90%", "margin": "0.1725"}),
    ],
)
def test_one_run(pair, fields, published):
    assert [one.status for one in checked({"run": "b", "published": published} | fields).checks] == ["ok"] * len(
        published
    )


def test_what_is_set_is_printed_beside_the_result(pair, cli):
    write_claims({"run": "b", "where": {"type": "x"}, "method": "t", "published": {"value": "0.75"}})
    assert "0.75  (0.7500, n=2, type=x, method=t)" in cli().out


def test_a_total_is_exact(pair):
    assert only({"run": "a", "where": {"type": "y"}, "published": {"sum": "1"}}).status == "fail"


@pytest.mark.parametrize(
    ("key", "text"), [("diff", "20%"), ("relative", "50 points"), ("diff", "0.2×"), ("ratio", "1.5pp")]
)
def test_a_unit_that_says_something_else_fails(pair, key, text):
    assert only(PAIR | {"published": {key: text}}).status == "fail"


def test_percent_may_be_declared_to_mean_points(pair):
    check = only(PAIR | {"published": {"diff": "20%"}, "percentMeansPoints": True})
    assert (check.status, check.settings) == ("ok", ("percentMeansPoints",))


def test_a_level_is_checked_and_not_set(pair):
    assert only(PAIR | {"published": {"level": "99%"}}).status == "fail"


def test_missing_scores_need_a_decision(cli):
    write_run("r", [1] * 234 + [None] * 266)
    write_claims({"run": "r", "published": {"value": "100%"}})
    done = cli()
    assert (done.code, "only 234 of 500 queries have a score" in done.out) == (2, True)
    write_claims({"run": "r", "missing": "skip", "published": {"value": "100%", "share": "46.8%"}})
    assert (cli().code, "234 of 500" in cli().out) == (0, True)
    assert checked({"run": "r", "missing": "zero", "published": {"value": "46.8%", "n": "500"}}).ok


def test_a_query_that_one_run_lacks_is_missing():
    write_run("a", [0, 0, 1])
    write_run("b", [1, 1])
    assert "1 lack one in 'b'" in only(PAIR | {"published": {"diff": "1"}}).detail


def test_zero_is_refused_where_lower_is_better():
    write_run("r", {"latency": [5, None]})
    assert (
        "would reward"
        in only({"run": "r", "metric": "latency", "missing": "zero", "published": {"value": "2.5"}}).detail
    )


@pytest.fixture
def rising():
    for name, shift in (("a", 0), ("b", 0.2)):
        column = [shift + at % 3 / 10 * (1 + shift) for at in range(40)]
        scores = dict.fromkeys(("recall@5", "noise@10", "hallucinated"), column)
        write_run(name, rows={"core": scores, "tuned": scores})


@pytest.mark.parametrize(
    ("fields", "computed"),
    [
        ({}, "better"),
        ({"a": "b", "b": "a"}, "worse"),
        ({"metric": "noise@10"}, "worse"),
        ({"complement": True}, "better"),
        ({"metric": "hallucinated", "better": "lower"}, "worse"),
        ({"b": "a"}, "inconclusive"),
    ],
)
def test_verdicts(rising, fields, computed):
    for verdict in ("better", "worse", "inconclusive"):
        check = only(PAIR | fields | {"verdict": verdict})
        assert (check.status, check.computed) == ("ok" if verdict == computed else "fail", computed)


def test_equivalence_needs_the_interval_inside_the_margin(pair):
    # The 90% interval is 0.2 ± 1.645 · 0.1378, which ends at 0.4267.
    assert [only(PAIR | {"verdict": "equivalent", "within": within}).status for within in (0.42, 0.43)] == [
        "fail",
        "ok",
    ]


@pytest.mark.parametrize("claimed", [{"verdict": "better"}, {"published": {"wins": "40"}}])
def test_a_direction_is_never_guessed(rising, claimed):
    check = only(PAIR | {"metric": "hallucinated"} | claimed)
    assert (check.status, "not known whether higher or lower" in check.detail) == ("error", True)
    assert claimcheck.diff("a", "b").metrics["hallucinated"].verdict == "higher"


@pytest.mark.parametrize(
    "claimed", [{"verdict": "better"}, {"published": {"p": "< .05"}}, {"published": {"low": "> 0"}}]
)
def test_only_core_decides(rising, claimed):
    for runs in (PAIR | {"row": "tuned"}, {"a": "a", "b": "b:tuned"}):
        check = only(runs | claimed)
        assert (check.status, "only core decides" in check.detail) == ("fail", True)
        assert only(runs | claimed, decidingRows=["core", "tuned"]).status == "ok"
    assert only(PAIR | {"row": "tuned", "published": {"diff": "0.22"}}).status == "ok"


def test_a_family_is_corrected_together():
    d = np.array([0.3, -0.1] * 8)
    write_run("a", dict.fromkeys(("recall@5", "mrr"), [0.5] * 16))
    write_run("b", dict.fromkeys(("recall@5", "mrr"), (0.505 + d).tolist()))
    p = 2 * stats.norm.sf(0.105 / stats.sem(d))
    assert p < 0.05 < 2 * p
    claims = [PAIR | {"metric": metric, "verdict": "better"} for metric in ("recall@5", "mrr")]
    assert checked(*claims).ok
    result = checked(*(one | {"family": "f", "published": {"p": f"{2 * p:.4f}"}} for one in claims))
    assert [one.status for one in result.checks] == ["ok", "fail"] * 2
    assert checked(claims[0] | {"family": "f"}, claims[0] | {"family": "f"}).ok


def test_another_tools_bootstrap_matches_approximately():
    values = np.random.default_rng(0).random(100)
    write_run("r", values.tolist())
    low, high = stats.bootstrap((values,), np.mean, method="percentile", random_state=7).confidence_interval
    claim = {"run": "r", "method": "bootstrap"}
    result = checked(claim | {"published": {"low": f"{low:.5f}", "high": f"{high:.5f}", "value": "0.548"}})
    assert [(one.status, one.basis) for one in result.checks] == [("ok", "approximate")] * 2 + [("ok", "recomputed")]
    assert only(claim | {"published": {"low": f"{low - 0.006:.5f}"}}).status == "fail"


def test_measurements_are_recorded_and_not_recomputed():
    write_run("r", [1], measurements={"index.size": {"value": 40_200_000, "unit": "B"}})
    check = only({"run": "r", "measurement": "index.size", "published": {"value": "40 MB"}})
    assert (check.status, check.basis) == ("ok", "recorded")


def test_other_judgments_do_not_pair(cli):
    write_run("a", [0, 1], conditions={"judgments": "1"})
    write_run("b", [1, 1], conditions={"judgments": "2"})
    claim = PAIR | {"published": {"diff": "0.5"}}
    assert "different judgments" in only(claim).detail
    assert only(claim | {"sameJudgments": False}).status == "ok"
    assert "different judgments" in cli("diff", "a", "b").err


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ({"run": "bb"}, "no run 'bb' in runs; did you mean 'b'?"),
        ({"run": "b:cor"}, "no row 'cor'; did you mean 'core'?"),
        ({"run": "b", "metric": "recal@5"}, "did you mean 'recall@5'?"),
        ({"run": "b", "sumary": "median"}, "unknown field 'sumary'; did you mean 'summary'?"),
        ({"run": "b", "published": {"valeu": "1"}}, "did you mean 'value'?"),
        ({"run": "b", "published": {"diff": "1"}}, "'diff' needs two runs"),
        (PAIR, "'value' needs one run"),
        ({"run": "b", "a": "a"}, "either 'run', or both"),
        ({"run": "b", "published": {}}, "nothing to check"),
        ({"run": "b", "where": {"type": "q"}}, "no query has type=q"),
        ({"run": "b", "where": {"typ": "x"}}, "did you mean 'type'?"),
        ({"run": None}, "found null; write text"),
        ({"run": "b", "complement": "false"}, "write true or false"),
        ({"run": "b", "resamples": 3000.9}, "write a whole number"),
        ({"run": "b", "summary": "p95", "published": {"low": "1"}}, 'only with "method": "bootstrap"'),
        ({"run": "b", "where": {"type": "z"}, "published": {"se": "0"}}, "one score gives no interval"),
        ({"run": "b", "over": "trials"}, "has no trials"),
        (PAIR | {"method": "mcnemar", "published": {"p": "1"}}, "needs scores of 0 or 1"),
        (PAIR | {"method": "permutation", "published": {"low": "1"}}, "gives only p"),
        (PAIR | {"verdict": "equivalent"}, "needs a margin"),
    ],
)
def test_a_bad_claim_is_an_error_and_stops_no_other(pair, cli, claim, message):
    write_claims({"published": {"value": "0.6"}} | claim, {"run": "a", "published": {"value": "0.4"}})
    done = cli()
    assert (done.code, message in done.out, "claims.json" in done.out, "1 ok, 0 FAIL" in done.out) == (
        2,
        True,
        True,
        True,
    )


def test_a_failure_outranks_an_error(pair):
    assert (
        checked({"run": "nope", "published": {"value": "1"}}, {"run": "a", "published": {"value": "0.5"}}).exit_code
        == 1
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": 1, "claims": []}', "has no claims, so there is nothing to check"),
        ('{"format": 2, "claims": []}', "upgrade claimcheck"),
        ('{"format": 1, "format": 1, "claims": []}', "claims.json:1:15: the key 'format' appears twice"),
        ('{"format": 1, "claims": [],\n}', "remove the comma"),
        ('{"format": 1, "claims": [], "strikt": true}', "did you mean 'strict'?"),
        ("", "the file is empty"),
        ("[" * 100_000, "nested more than 64"),
    ],
)
def test_an_unreadable_claims_file(cli, text, message):
    write("claims.json", text)
    done = cli()
    assert (done.code, message in done.err) == (2, True), done.err


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.25", "NaN", "NaN is not a number"),
        ("0.25", "Infinity", "Infinity is not a number"),
        ("0.25", '"0.5"', 'rows.core.scores.recall@5[1]: found "0.5"'),
        ("0.25", "true", "rows.core.scores.recall@5[1]: found true"),
        ("0.25", "1e999", "at most 1e+100"),
        ("0.25", "0.25, 1", "has 3 values for 2 queries"),
        ('"format": 1', '"format": 1, "format": 1', "appears twice"),
        ('"format": 1', '"format": 9', "format 9 comes from a later claimcheck"),
        ("d4735e3a265e", "6b86b273ff34", "queries[1]: the id 6b86b273ff34 appears twice"),
        ("d4735e3a265e", "what is lift", "not 12 lower-case hex"),
    ],
)
def test_a_bad_run_is_refused_with_the_place(cli, old, new, message):
    edit(write_run("r", [0.5, 0.25], ids=["1", "2"]), old, new)
    done = cli("show", "r")
    assert (done.code, message in done.err, "runs/r.json" in done.err) == (2, True, True), done.err


@pytest.mark.parametrize(("stored", "code"), [(0.33334, 0), (0.3333, 0), (0.3334, 1)])
def test_stored_means_are_checked_and_never_used(cli, stored, code):
    run = read_json(write_run("r", [1, 0, 0]))
    run["rows"]["core"]["means"] = {"recall@5": stored}
    write("runs/r.json", json.dumps(run))
    write_claims({"run": "r", "published": {"value": "0.333333"}})
    done = cli()
    assert (done.code, "1 ok" in done.out, "stores the mean 0.3334" in done.out) == (code, True, bool(code))


def test_pins(pair, cli):
    write_claims({"run": "a", "published": {"value": "0.4"}})
    write("runs/a.json", json.dumps(read_json("runs/a.json"), indent=1))
    before, sha256 = read("claims.json"), hashlib.sha256(read("runs/a.json").encode()).hexdigest()
    assert cli("pin").code == 0
    assert read_json("claims.json")["runs"] == {"a": sha256}
    assert read("claims.json").startswith(before[:-2])
    assert cli("show", f"@{sha256[:6]}", "--json").json["sha256"] == sha256
    write("runs/a.json", "\ufeff" + read("runs/a.json").replace("\n", "\r\n"))
    assert cli().code == 0
    edit("runs/a.json", "0.6", "0.61")
    done = cli()
    assert (done.code, "runs/a.json has changed since it was pinned" in done.out) == (1, True)


def test_the_json_contract_and_that_nothing_is_written(pair, cli):
    write_claims(PAIR | {"published": {"diff": "0.3"}}, notCovered=[{"quote": "40 MB", "reason": "no data"}])
    before, found = files_here(), cli("verify", "--json").json
    assert found["ok"] is False
    assert found["counts"] == {
        "ok": 0,
        "fail": 1,
        "error": 0,
        "notCovered": 1,
        "unlisted": 0,
        "unread": 0,
    } | dict.fromkeys(("recomputed", "queried", "recorded", "consistent"), 0)
    expected = {
        "claim": "c0",
        "statistic": "diff",
        "published": "0.3",
        "computed": pytest.approx(0.2),
        "status": "fail",
    }
    expected |= {"basis": "recomputed", "post": None, "line": None, "hints": []}
    assert {key: found["checks"][0][key] for key in expected} == expected
    assert files_here() == before
    assert not claimcheck.verify()


def test_wins_follow_the_direction_and_a_deviation_needs_only_two():
    write_run("a", {"latency": [5, 7]})
    write_run("b", {"latency": [4, 4]})
    assert checked(PAIR | {"metric": "latency", "published": {"wins": "2", "losses": "0", "sd": "1.414"}}).ok


@pytest.mark.parametrize(
    ("key", "method"), [("p", "permutation"), ("p", "bootstrap"), ("se", "bootstrap"), ("margin", "bootstrap")]
)
def test_a_resampled_figure_matches_within_its_monte_carlo_error_and_no_further(key, method):
    d = np.random.default_rng(5).normal(0, 0.1, 400)
    d += 1.5 * stats.sem(d) - d.mean()
    write_run("a", [0.5] * 400)
    write_run("b", (0.5 + d).tolist())
    claim = PAIR | {"method": method}
    ours = only(claim | {"published": {key: "0.5"}}).computed
    assert ours == pytest.approx(
        {"p": 2 * stats.norm.sf(1.5), "se": stats.sem(d), "margin": 1.96 * stats.sem(d)}[key], rel=0.08
    )
    # Three standard errors of the difference between two estimates from 10,000 draws, as a share of the figure.
    allowed = {"p": 0.108 if method == "permutation" else 0.159, "se": 0.03, "margin": 0.058}[key]
    shifts = (-1.3, -0.8, 0.8, 1.3)
    checks = checked(*(claim | {"published": {key: f"{ours * (1 + shift * allowed):.7f}"}} for shift in shifts)).checks
    assert [(one.status, one.basis) for one in checks] == [
        (status, "approximate") for status in ("fail", "ok", "ok", "fail")
    ]


def test_exact_figures_are_not_approximate(pair):
    assert {
        only(PAIR | {"method": method, "published": {"p": "0.5"}}).basis for method in ("permutation", "normal")
    } == {"recomputed"}


def test_an_interval_of_a_quotient_takes_the_quotients_units(pair):
    # The delta method by hand: b − 1.5·a is 0.5, 0.25, −0.25, −0.5, 0, whose SE is 0.1768, over a's mean of 0.4.
    claim = PAIR | {"of": "ratio"}
    assert checked(claim | {"published": {"se": "0.442×", "high": "2.37×", "a": "40%", "diff": "20pp"}}).ok
    assert [only(one | {"published": {"high": text}}).status for one, text in ((claim, "237pp"), (PAIR, "0.47×"))] == [
        "fail"
    ] * 2


def test_a_total_is_exact_as_a_summary_too(pair):
    claim = {"run": "a", "where": {"type": "y"}, "summary": "sum"}
    assert [only(claim | {"published": {"value": text}}).status for text in ("1.1", "1")] == ["ok", "fail"]
    assert only({"run": "a", "published": {"value": "40%"}}).status == "ok"


def test_a_verdict_comes_with_its_evidence_warnings_and_hint(pair):
    assert only(PAIR | {"verdict": "equivalent", "within": 0.5}).detail == "90% interval [-0.02673, 0.4267]"
    assert only(PAIR | {"verdict": "inconclusive", "method": "permutation"}).detail == "+0.2, p=0.375"
    assert only(PAIR | {"verdict": "worse"}).hints == ()
    write_run("b", [0.5, 1, 1, 0.6, 0.4], labels={"type": ["x", "x", "y", "y", "z"]})
    assert "inconclusive under t" in only(PAIR | {"verdict": "better"}).warnings[0]
    assert "the runs may be swapped" in only(PAIR | {"verdict": "worse"}).hints[0]
    write_run("r", [1, 1, 1, 0])
    assert [
        bool(one.warnings) for one in checked({"run": "r", "published": {"value": "0.75", "high": "1.24"}}).checks
    ] == [False, True]


def test_a_corrected_resampled_p_keeps_its_tolerance():
    d = np.random.default_rng(5).normal(0, 0.1, 400)
    write_run("a", dict.fromkeys(("recall@5", "mrr"), [0.5] * 400))
    write_run("b", dict.fromkeys(("recall@5", "mrr"), (0.5 + d - d.mean() + 1.5 * stats.sem(d)).tolist()))
    claim = PAIR | {"method": "permutation", "family": "f"}
    result = checked(claim | {"published": {"p": "0.2672"}}, claim | {"metric": "mrr", "published": {"p": "0.1336"}})
    assert [one.status for one in result.checks] == ["ok", "fail"]


def test_each_run_is_read_once(pair, monkeypatch):
    opened, real = [], Path.open
    monkeypatch.setattr(
        Path, "open", lambda path, *more, **named: opened.append(path.name) or real(path, *more, **named)
    )
    assert checked(*(PAIR | {"where": {"type": kind}, "published": {"n": "9"}} for kind in "xyz")).counts.fail == 3
    assert (opened.count("a.json"), opened.count("b.json")) == (1, 1)


@pytest.mark.parametrize(
    ("level", "text", "code"), [(0.95, "0.9", 1), (0.975, "98%", 1), (0.975, "97.5%", 0), (1 - 0.05 / 3, "98.3%", 0)]
)
def test_a_level_is_not_rounded_unless_it_has_no_end(level, text, code):
    write_run("r", [0.5, 1])
    write_claims({"run": "r", "level": level, "published": {"level": text}})
    assert claimcheck.verify().exit_code == code


@pytest.mark.parametrize(("size", "bound", "code"), [(2, "> 0", 1), (2, ">= 0", 0), (20, "> 0", 0)])
def test_with_equal_differences_the_sign_test_decides_a_gate(cli, size, bound, code):
    write_run("a", [0.5] * size)
    write_run("b", [0.75] * size)
    write_claims({"a": "a", "b": "b", "published": {"low": bound}})
    done = cli()
    assert (done.code, "the sign test decides: p=0.5" in done.out) == (code, bool(code))


def test_a_published_number_may_carry_the_runs_own_unit():
    write_run("r", {"length": [100, 140]}, metrics={"length": {"unit": "tokens"}})
    for text, code in (("120 tokens", 0), ("121 tokens", 1), ("120 words", 2)):
        write_claims({"run": "r", "metric": "length", "published": {"value": text}})
        assert claimcheck.verify().exit_code == code


@pytest.mark.parametrize(
    ("scores", "claim", "code"),
    [
        ([0.5, 0.9, 0.8], {"summary": "sum", "published": {"value": "2"}}, 1),
        ([0.5, 0.9, 0.8], {"summary": "sum", "published": {"value": "2.2"}}, 0),
        ([1.5, 1.7], {"published": {"value": "1.6 points"}}, 0),
        ([1.5, 1.7], {"published": {"value": "160 points"}}, 1),
        ([1, 0, 0, 0], {"published": {"p": "0.317"}}, 0),  # the mean is one SE from 0
    ],
)
def test_totals_points_and_p_of_one_run(scores, claim, code):
    write_run("r", scores)
    write_claims({"run": "r"} | claim)
    assert claimcheck.verify().exit_code == code
