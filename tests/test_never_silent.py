"""A formula keeps its kind, and what checks nothing says so. Expected values are hand arithmetic or SciPy's."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
from helpers import edit, files_here, read, read_json, write, write_claims, write_run
from scipy.stats import wilcoxon

import claimcheck
from claimcheck.errors import ClaimcheckError


@pytest.fixture(autouse=True)
def runs():
    """Old has means of 0.4 and 0.5, and finds 4 of 20. New has 0.6 and 0.8, and finds 7 of 20."""
    write_run("old", {"mrr": [0.3, 0.5], "recall@5": [0.4, 0.6], "found": [1, 3], "total": [10, 10]})
    write_run("new", {"mrr": [0.5, 0.7], "recall@5": [0.7, 0.9], "found": [3, 4], "total": [10, 10]})


def of(run, metric, **rest):
    return {"run": run, "metric": metric, **rest}


TERMS = {"a": of("old", "mrr"), "b": of("new", "mrr"), "c": of("old", "recall@5"), "d": of("new", "recall@5")}
TERMS |= {"f": of("new", "found", statistic="sum"), "g": of("old", "found", statistic="sum")}
TERMS |= {"t": of("new", "total", statistic="sum"), "gain": {"a": "old", "b": "new", "metric": "mrr"}}
TERMS |= {"x": {"printed": "75.0%"}, "y": {"printed": "62.0%"}}


@pytest.mark.parametrize(
    ("formula", "true", "false"),
    [
        ("mean(b, d) - mean(a, c)", "25 points", "25%"),
        ("mean(gain, d - c)", "25 points", "25%"),
        ("((b - a) + (d - c)) / 2", "25 points", "25%"),
        ("100 * (b - a)", "20 points", "20%"),
        ("100 * b - 100 * a", "20 points", "20%"),
        ("abs(a - b)", "20 points", "20%"),
        ("f / t - g / t", "15 points", "15%"),
        ("f / 20 - g / 20", "15 points", "15%"),
        ("x - y", "13 points", "13%"),
        ("41 / 80 - 29 / 80", "15 points", "15%"),
        ("b / a - 1", "50%", "50 points"),
        ("100 * (b / a - 1)", "50%", "50 points"),
        ("(b - a) / a", "50%", "50 points"),
        ("gain / a", "50%", "50 points"),
        ("1 - a / b", "33%", "33 points"),
        ("f / g - 1", "75%", "75 points"),
        ("b / a", "1.5×", "150% better"),
        ("1 - b", "40%", "0.4%"),
        ("100 - x", "25%", "75%"),
        ("f / t", "35%", "0.35%"),
    ],
)
def test_a_formula_keeps_its_kind(formula, true, false):
    terms = {
        name: one
        for name, one in TERMS.items()
        if name in formula.replace("(", " ").replace(")", " ").replace(",", " ").split()
    }
    claim = {"post": "post.md", "quote": "It is {value}", "formula": formula} | ({"terms": terms} if terms else {})
    write("claims.json", json.dumps({"format": 1, "claims": [claim]}))
    statuses = [write("post.md", f"It is {text}.") and claimcheck.verify().checks[0].status for text in (true, false)]
    assert statuses == ["ok", "error" if "better" in false else "fail"]


@pytest.mark.parametrize(
    ("metric", "scores", "key", "printed"),
    [
        ("wall_ratio", [0.84, 0.86], "value", "0.85×"),
        ("retries", [2, 3], "value", "2.5 times"),
        ("won", [1, 1], "sum", "2 times"),
        ("peak_mib", [48, 49], "value", "48.5 MiB"),
        ("latency_us", [1200, 1400], "value", "1.3 ms"),
    ],
)
def test_true_numbers_in_plain_words(metric, scores, key, printed):
    write_run("r", {metric: scores})
    write_claims(of("r", metric, published={key: printed}))
    assert claimcheck.verify().ok


@pytest.mark.parametrize(("said", "status"), [("second", "ok"), ("2nd", "ok"), ("First", "fail"), ("1st", "fail")])
def test_a_rank_in_words(said, status):
    write("post.md", f"Old comes {said} of the two.\n\n| System | Place |\n|-|-|\n| Old | {said} |")
    claim = of("old", "mrr", post="post.md", among=["old", "new"])
    table = {"rows": ["Old"], "columns": {"Place": {"statistic": "rank"}}}
    write_claims(claim | {"quote": "Old comes {rank} of the two"}, claim | {"table": table})
    before, result = files_here(), claimcheck.verify(strict=True)
    assert [(one.status, one.published, one.computed) for one in result.checks] == [(status, said, 2)] * 2
    assert (result.unlisted, claimcheck.fix(write=True).edits, files_here()) == ((), (), before)


def test_a_rank_among_runs_of_other_queries_gets_a_warning():
    write_run("other", {"mrr": [0.1, 0.2]}, ids=["x", "private-0"])
    write_claims(of("new", "mrr", among=["new", "other"], published={"rank": "1"}))
    assert claimcheck.verify().checks[0].warnings == ("it is ranked against other, which has 1 of its 2 queries",)


def bold_table(columns):
    write("post.md", "| | Old | New |\n|-|-|-|\n| Score | **0.40** | 0.60 |")
    write_claims({"post": "post.md", "table": {"rows": ["Score"], "columns": columns, "bold": "best"}})
    return claimcheck.verify()


def test_bold_is_checked_where_each_column_names_its_run_and_metric():
    result = bold_table({"Old": of("old", "mrr"), "New": of("new", "mrr")})
    assert result.checks[-1].detail == "0.40 is bold, but the best is new with 0.60"


def test_bold_with_no_rival_gets_a_warning():
    (warning,) = bold_table({"Old": of("old", "mrr"), "New": of("new", "mrr", summary="median")}).warnings
    assert warning.startswith("post.md: bold is not checked for 0.40, since no other cell ranks the same figure")


@pytest.mark.parametrize(
    "option",
    [
        {"method": "t"},
        {"level": 0.9},
        {"resamples": 2000},
        {"percentile": "lower"},
        {"sameJudgments": False},
        {"percentMeansPoints": True},
        {"statistic": "sd"},
    ],
)
def test_an_option_that_changes_nothing_gets_a_warning(option):
    write_claims(of("old", "mrr", published={"value": "0.4"}, **option))
    result = claimcheck.verify()
    assert (result.ok, len(result.warnings)) == (True, 1)
    assert result.warnings[0].startswith(f"claims.json: claim 'c0': '{min(option)}' changes nothing, since it needs")


def test_in_a_table_an_option_is_idle_only_if_no_cell_uses_it():
    write("post.md", "| | Mean | SE | n |\n|-|-|-|-|\n| Old | 0.4 | 0.1 | |")
    table = {"rows": ["Old"], "columns": {"Mean": {}, "SE": {"statistic": "se"}, "n": {"statistic": "n"}}}
    claim = of("old", "mrr", post="post.md", method="t", terms={"x": {}}, table=table)
    write_claims(claim | {"published": {"Old": {"Mean": "0.4", "SE": "0.1"}}})
    assert [one.split(": ")[2].split(";")[0] for one in claimcheck.verify().warnings] == [
        "'terms.x' changes nothing, since no formula names it",
        "nothing is checked of 'n'",
    ]


SAID = {"post": "post.md", "a": "old", "b": "new", "quote": "It is not significant", "verdict": "inconclusive"}


@pytest.mark.parametrize(
    ("claims", "excused", "lines"),
    [([], [], [1, 3]), ([SAID], [], [3]), ([SAID], [{"quote": "significantly simpler", "reason": "no test"}], [])],
)
def test_significance_that_no_claim_checks_gets_a_warning(claims, excused, lines):
    write("post.md", "It is not significant. We print few significant digits.\n\nThe code is significantly simpler.")
    write_claims(*claims, posts=["post.md"], notCovered=excused)
    warnings = claimcheck.verify().warnings
    assert [one.partition(" ")[0] for one in warnings] == [f"post.md:{line}:" for line in lines]
    assert all("speaks of significance, and no claim checks that" in one for one in warnings)


def test_every_error_has_its_file_line_and_claim(cli):
    write("post.md", "\nIt takes 3 ms.")
    claims = [
        of("gone", "mrr", id="lost", published={"value": "0.4"}),
        of("old", "mrr", id="typo", methd="t", published={"value": "0.4"}),
        of("old", "mrr", id="timed", post="post.md", quote="It takes {value}"),
    ]
    write("claims.json", '{"format": 1, "claims": [\n' + ",\n".join(map(json.dumps, claims)) + "]}")
    assert [line.split()[1:4] for line in cli("verify").out.splitlines()[:3]] == [
        ["claims.json:2:", "claim", "'lost':"],
        ["claims.json:3:", "claim", "'typo':"],
        ["post.md:2:", "claim", "'timed':"],
    ]
    assert "::error file=claims.json,line=2," in cli("verify", "--format", "github").out


@pytest.mark.parametrize("size", [5, 13, 14, 30, 50, 51, 200])
@pytest.mark.parametrize("has_ties", [False, True])
def test_wilcoxon_is_scipys_since_1_15(size, has_ties):
    dice = random.Random(size)
    d = [dice.randint(-3, 5) / 8 if has_ties else dice.gauss(0.1, 0.3) for _ in range(size)]
    write_run("a", [0] * size)
    write_run("b", d)
    write_claims({"a": "a", "b": "b", "method": "wilcoxon", "published": {"p": "< 2"}})
    assert claimcheck.verify().checks[0].computed == pytest.approx(wilcoxon(d).pvalue, rel=1e-9)


@pytest.mark.parametrize("rank", [0, 5, 25, 35, 50, 95, 100])
def test_the_closest_observation_is_numpys_since_2_0_1(rank):
    write_run("a", scores := [at / 10 for at in range(10)])
    write_claims({"run": "a", "summary": f"p{rank}", "percentile": "closest_observation", "published": {"value": "<2"}})
    assert claimcheck.verify().checks[0].computed == np.percentile(scores, rank, method="closest_observation")


@pytest.mark.parametrize(("old", "new"), [("| best ", "| worse "), ("| baseline ", "| better ")])
def test_every_word_of_a_written_table_is_claimed(old, new):
    claimcheck.table(metrics=["mrr"], against="old", into=write("post.md", "# Results\n"))
    assert (claimcheck.verify(strict=True).ok, claimcheck.verify().warnings) == (True, ())
    edit("post.md", old, new)
    (wrong,) = (one for one in claimcheck.verify().checks if one.status != "ok")
    assert wrong.detail == f'the cell holds "{new.strip("| ")}", not "{old.strip("| ")}"'


def test_one_table_never_replaces_another():
    post = write("post.md", "# Results\n")
    for name in ("len<10", "len>10", "len<10", "main"):
        claimcheck.table(metrics=["mrr"], name=name, into=post)
    assert (read(post).count("end of claimcheck table"), claimcheck.verify(strict=True).ok) == (3, True)
    with pytest.raises(ClaimcheckError, match="'main / recall' and that of the table 'main' differ only after ' / '"):
        claimcheck.table(metrics=["mrr"], name="main / recall", into=post)


def test_a_table_whose_comment_lost_a_character_of_its_name_is_renewed():
    claimcheck.table(metrics=["mrr"], name="len<10", into=write("post.md", "# Results\n"))
    edit("post.md", "len%3C10", "len_10")
    assert claimcheck.table(metrics=["mrr"], name="len<10", into="post.md").written.renewed


def test_no_time_is_printed_as_zero():
    for name, seconds in (("quick", 0.0167), ("slow", 15.89)):
        write_run(name, {"fit_s": [seconds] * 2})
    assert "| 0.017 " in claimcheck.table("quick", "slow").markdown()


def test_a_post_under_two_names_is_one_post():
    write("docs/index.md", "Old has 0.45.\n\nNew has 0.65, on 7 days.")
    Path("README.md").symlink_to("docs/index.md")
    write_claims(
        of("old", "mrr", post="README.md", quote="Old has {value}"),
        of("new", "mrr", post="docs/index.md", quote="New has {value}"),
    )
    assert (claimcheck.fix(write=True).exit_code, read("README.md")) == (0, "Old has 0.40.\n\nNew has 0.60, on 7 days.")
    assert ([one.text for one in claimcheck.verify().unlisted], Path("README.md").is_symlink()) == (["7 days"], True)


def test_a_notebook_is_refused_with_the_command_that_converts_it(cli):
    done = cli("audit", write("post.ipynb", '{"cells": [], "nbformat": 4}'))
    assert (done.code, "'jupyter nbconvert --to markdown post.ipynb'" in done.err) == (2, True)


def test_a_summary_names_all_that_it_leaves_out(cli):
    rows = ["base,71.2 ± 2.1%,0.712", "ours,**74.5** ± 1.0%,0.745*", "big,70.0 ± 1.0%,OOM", "Average,71.9 ± 1.0%,0.7"]
    done = cli("import", write("summary.csv", "\n".join(["model,acc,f1", *rows])), "--name", "s")
    found = {name: one["value"] for name, one in read_json("runs/s-ours.json")["measurements"].items()}
    assert found == pytest.approx({"acc": 0.745, "acc ±": 0.01, "f1": 0.745})
    assert "summary.csv:5: left out 'Average', which is a total and no system" in done.err
    assert "summary.csv:4: left out 1 cell with no plain number: 'OOM' (big f1)" in done.err


def test_trec_eval_without_num_q_counts_its_queries_by_its_means(cli):
    # Three listed queries, and a fourth that was not answered: 1.2 / 4 and 1.8 / 4.
    lines = [f"{name}\tq{at}\t{one:.4f}\n" for name, one in (("map", 0.4), ("P_5", 0.6)) for at in range(3)]
    done = cli("import", write("a.txt", "".join(lines) + "map\tall\t0.3000\nP_5\tall\t0.4500\n"), "--name", "a")
    assert "holds 3 of the 4 queries that it counts, going by its means" in done.err
    assert sorted(read_json("runs/a.json")["rows"]["core"]["scores"]["map"]) == [0, 0.4, 0.4, 0.4]


@pytest.mark.parametrize(("options", "queries"), [({}, 4), ({"runtimeOptions": {"repeat": 2}}, 2)])
def test_promptfoo_tests_without_variables_are_told_apart_by_their_order(cli, options, queries):
    same = {"promptIdx": 0, "prompt": {"label": "p"}, "provider": {"id": "echo"}, "testCase": {}}
    results = [same | {"testIdx": at, "success": at < 3, "score": float(at < 3)} for at in range(4)]
    write("r.json", json.dumps({"results": {"version": 3, "stats": {}, "results": results}} | options))
    assert "told apart by their order" in cli("import", "r.json", "--name", "a").err
    write_claims(of("a", "success", published={"value": "75%", "n": queries}))
    assert claimcheck.verify().ok


@pytest.mark.parametrize(("reducer", "expected"), [("min", [1, 0, 0]), ("majority", [1, 1, None])])
def test_inspects_min_and_majority(reducer, expected):
    grades = {1: "CCC", 2: "CCI", 3: "CPI"}
    samples = [
        {"id": sample, "epoch": epoch, "scores": {"graded": {"value": grade}}}
        for sample, own in grades.items()
        for epoch, grade in enumerate(own, 1)
    ]
    about = {"task": "t", "model": "m", "config": {"epochs": 3, "epochs_reducer": [reducer]}}
    write("log.json", json.dumps({"version": 2, "status": "success", "eval": about, "samples": samples}))
    claimcheck.import_results("log.json", "a")
    scores = read_json("runs/a.json")["rows"]["core"]["scores"]["graded"]
    assert sorted(scores, key=str) == sorted([one if one is None else float(one) for one in expected], key=str)
