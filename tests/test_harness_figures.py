"""A harness's own figure is reproduced or refused, and no line that it counts is lost."""

import json
import random
import statistics

import pytest
from helpers import PAIR, by_hash, read_json, scores_of, write, write_claims

import claimcheck

TIME = "2026-03-04T05-06-07.8"


def statuses(run, metric, *values, **fields):
    write_claims(*({"run": run, "metric": metric, "published": {"value": one}} | fields for one in values))
    return [check.status for check in claimcheck.verify().checks]


def means(path, name="r", **options):
    return {one.metric: one.mean for one in claimcheck.import_results(path, name, **options).runs[0].metrics}


def trec(scores, mean, more=""):
    return "".join(f"map\t{query}\t{one:.4f}\n" for query, one in scores.items()) + f"{more}map\tall\t{mean:.4f}\n"


def test_a_tools_own_mean_passes_and_two_steps_away_does_not():
    dice = random.Random(1)
    for at in range(60):
        size, bias = dice.choice([2, 3, 10, 50]), dice.choice([None, 4.9e-5, -4.9e-5])
        true = [dice.random() if bias is None else dice.randint(1, 9999) / 1e4 + bias for _ in range(size)]
        mean = statistics.fmean(true)
        claimcheck.import_results(write("f", trec(dict(enumerate(true)), mean)), f"r{at}")
        assert statuses(f"r{at}", "map", f"{mean:.4f}", f"{mean + 3e-4:.4f}") == ["ok", "fail"]


def test_rounding_is_carried_through_differences_and_said(cli):
    # The true scores are 0.10004 and 0.30114, then 0.20006 and 0.50206: the difference is 0.15047.
    claimcheck.import_results(write("a.csv", "id,map\n1,0.1000\n2,0.3011\n"), "a")
    claimcheck.import_results(write("b.csv", "id,map\n1,0.2001\n2,0.5021\n"), "b")
    assert read_json("runs/a.json")["rows"]["core"]["rounded"] == {"map": {"decimals": 4}}
    write_claims(*(PAIR | {"metric": "map", "published": {"diff": one}} for one in ("0.15047", "0.1508")))
    assert [one.status for one in claimcheck.verify().checks] == ["ok", "fail"]
    assert "within the rounding of the scores" in cli("verify").out


def test_many_rounded_scores_leave_little_room_and_exact_ones_none():
    rows = "".join(f"{at},{(2000 + at) / 1e4:.4f}\n" for at in range(401))
    claimcheck.import_results(write("f", f"id,map\n{rows}"), "r")
    assert statuses("r", "map", "0.2200", "0.2201", "0.2199") == ["ok", "fail", "fail"]
    claimcheck.import_results(write("f", "id,map\n1,0.25\n2,0.5\n"), "r", force=True)
    assert "rounded" not in read_json("runs/r.json")["rows"]["core"]
    assert statuses("r", "map", "0.3750", "0.3751") == ["ok", "fail"]


def test_a_closing_mean_shows_that_two_decimals_were_rounded():
    # 0.104, 0.204 and 0.314 have the mean 0.2073.
    claimcheck.import_results(write("f", "id,f1\na,0.10\nb,0.20\nc,0.31\nMean,0.21\n"), "r")
    assert statuses("r", "f1", "0.21", "0.22") == ["ok", "fail"]


def test_queries_that_trec_eval_counts_but_does_not_list_score_zero(cli):
    counted = "num_q\tall\t4\n"
    assert means(write("a", trec({1: 0.9, 2: 0.3}, 0.3, counted)), "a") == {"map": pytest.approx(0.3)}
    assert statuses("a", "map", "0.30", "0.60") == ["ok", "fail"]
    claimcheck.import_results(write("b", trec({1: 0.5, 2: 0.3}, 0.2, counted)), "b")
    assert claimcheck.diff("a", "b").metrics["map"].diff == pytest.approx(-0.1)
    claimcheck.import_results(write("c", trec({1: 0.5, 3: 0.3}, 0.2, counted)), "c")
    assert "those cannot be paired" in cli("diff", "a", "c", "--missing", "zero").err


def test_a_trec_eval_file_that_is_cut_short_or_unexplained_passes_nothing(cli):
    claimcheck.import_results(write("f", trec({1: 0.9, 2: 0.3}, 0.5, "num_q\tall\t4\n")), "r")
    assert statuses("r", "map", "0.60") == ["error"]
    done = cli("import", write("f", trec({1: 0.9, 2: 0.3}, 0.35)), "--name", "s")
    assert (done.code, "give 0.6 where the file states 0.35" in done.err) == (2, True)


@pytest.mark.parametrize("name", ["SetP", "RBP(p=0.8,rel=2)", "Compat(p=0.9)", "infAP", "set_F_0.5", "Homemade"])
@pytest.mark.parametrize("line", ["{query}\t{name}\t{value}\n", "{name}   \t{query}\t{value}\n"])
def test_any_measure_of_trec_eval_and_ir_measures(name, line):
    rows = (("7", "0.7000"), ("9", "0.2000"), ("all", "0.4500"))
    text = "".join(line.format(query=query, name=name, value=value) for query, value in rows)
    assert means(write("f", text)) == {name: pytest.approx(0.45)}


def test_a_string_of_grades_is_no_score():
    assert means(write("f", "relstring_5\t1\t'01-'\nP_5\t1\t0.2000\n")) == {"P_5": 0.2}


def lm_eval(values, stated, aggregation="mean", counted=None, results="results", metric="acc"):
    lines = [{"doc_id": at, "filter": "none", "metrics": [metric], metric: one} for at, one in enumerate(values)]
    document = {
        "results": {"t": {f"{metric},none": stated}},
        "configs": {"t": {"metric_list": [{"metric": metric, "aggregation": aggregation}]}},
        "n-samples": {"t": {"effective": counted or len(values)}},
    }
    write(f"out/{results}_{TIME}.json", json.dumps(document))
    return write(f"out/samples_t_{TIME}.jsonl", "".join(json.dumps(line) + "\n" for line in lines))


def test_a_custom_aggregation_is_reproduced_or_refused(cli):
    assert means(lm_eval([1, 0, 0, 0], 0.25, "def f(x): ..."), "a") == {"acc": 0.25}
    assert means(lm_eval([-1, 1, 0.5, -1], 0.75, "def f(x): ...", metric="16384"), "b") == {"16384": 0.75}
    assert means(lm_eval([-1, 1, 1, 1], 0.5, "def f(x): ..."), "c") == {"acc": 0.5}
    for arguments, why in (
        (([1, 0, 0, 0], 0.31, "def f(x): ..."), "give 0.25 where results_"),
        (([1, 0], 0.5, "def f(x): ...", 4), "aggregated by the task's own function"),
    ):
        done = cli("import", lm_eval(*arguments), "--name", "d", "--metric", "acc")
        assert (done.code, why in done.err) == (2, True), done.err


@pytest.mark.parametrize("flags", [[], ["--split", "task"]])
def test_a_trimmed_file_needs_missing_whatever_its_results_file_is_called(cli, flags):
    lm_eval([1, 0], 0.8, counted=5, results="my_model")
    assert "holds 2 of the 5" in cli("import", "out/*", "--name", "r", *flags).err
    run = "r-t" if flags else "r"
    assert scores_of(run, "acc") == by_hash({"t/0": 1, "t/1": 0, "t/2": None, "t/3": None, "t/4": None})
    assert statuses(run, "acc", "0.50") + statuses(run, "acc", "0.50", missing="skip") == ["error", "ok"]


def inspect_log(figures, **fields):
    grades = {"a": "CCI", "b": "CII", "c": "III", "d": "CCC"}
    samples = [
        {"id": name, "epoch": epoch, "scores": {"m": {"value": grade}}}
        for name, own in grades.items()
        for epoch, grade in enumerate(own, 1)
    ]
    scores = [
        {"name": "m", "reducer": one, "metrics": {"accuracy": {"value": value}}} for one, value in figures.items()
    ]
    log = {"status": "success", "eval": {}, "results": {"total_samples": 12, "scores": scores}, "samples": samples}
    return write("log.json", json.dumps(log | fields))


@pytest.mark.parametrize(
    ("reducer", "figure"),
    [
        ("max", 3 / 4),
        ("median", 2 / 4),
        ("mode", 2 / 4),
        ("at_least_3", 1 / 4),
        ("pass_at_2", 2 / 3),
        ("pass_k_2", 1 / 3),
    ],
)
def test_inspects_reducers_are_reproduced(reducer, figure):
    assert means(inspect_log({reducer: figure})) == {"m": pytest.approx(figure), "m,mean": 0.5}
    assert read_json("runs/r.json")["rows"]["core"]["trials"].keys() == {"m,mean"}


def test_several_reducers_and_those_that_cannot_be_reproduced():
    log = inspect_log({"max": 0.75, "mean": 0.5, "mine": 0.1, "at_least_1": 0.25})
    assert means(log) == {"m": 0.5, "m,max": 0.75}
    left_out = claimcheck.import_results(log, "s").files[0].left_out
    assert "by 'mine', which cannot be reproduced" in left_out["m,mine"]
    assert "give 0.75 where the log states 0.25" in left_out["m,at_least_1"]


def test_force_leaves_no_old_scores_of_a_refused_metric():
    claimcheck.import_results(inspect_log({"mean": 0.5}), "r")
    claimcheck.import_results(inspect_log({"mine": 0.1}), "r", force=True)
    assert statuses("r", "m", "0.5") == ["error"]


def test_samples_that_a_cancelled_log_never_ran_have_no_score():
    claimcheck.import_results(inspect_log({}, status="cancelled", eval={"dataset": {"sample_ids": list("abcde")}}), "r")
    assert scores_of("r", "m") == pytest.approx(by_hash({"a": 2 / 3, "b": 1 / 3, "c": 0, "d": 1, "e": None}))


def promptfoo(tests, **totals):
    results = [
        {
            "promptIdx": 0,
            "testIdx": at,
            "prompt": {},
            "provider": {"id": "p"},
            "vars": {"q": at},
            "success": True,
            "score": 1,
            "namedScores": {"Style": value},
            "gradingResult": {"componentResults": [{"assertion": {"metric": "Style"}}] * times}
            | ({"namedScoreWeights": {"Style": times}} if "namedScoreWeights" in totals else {}),
        }
        for at, (value, times) in enumerate(tests)
    ]
    prompts = [{"metrics": {key: {"Style": one} if "named" in key else one for key, one in totals.items()}}]
    return write("f.json", json.dumps({"results": {"version": 3, "stats": {}, "prompts": prompts, "results": results}}))


@pytest.mark.parametrize(
    ("tests", "totals", "style"),
    [
        ([(3, 3), (1, 3)], {"namedScores": 4, "namedScoresCount": 6}, 2 / 3),
        ([(3, 3), (1, 3)], {}, 2 / 3),
        ([(3, 3), (1, 3)], {"namedScores": 4, "namedScoresCount": 2}, 2),
        ([(1, 2), (0.5, 2)], {"namedScores": 3, "namedScoresCount": 4, "namedScoreWeights": 4}, 0.75),
        ([(3, 3), (0, 1)], {"namedScores": 3, "namedScoresCount": 4}, None),
        ([(1, 3), (0, 1)], {"namedScores": 3, "namedScoresCount": 4, "namedScoreWeights": 4}, None),
    ],
)
def test_a_named_score_is_promptfoos_own_or_refused(cli, tests, totals, style):
    assert means(promptfoo(tests, **totals)).get("Style") == pytest.approx(style)
    refusal = "Style (a mean over assertions, 0.75, and not one over tests, which is 0.5)"
    assert (refusal in cli("import", "f.json", "--name", "s").out) == (style is None)


def test_results_that_promptfoo_counts_but_does_not_list():
    claimcheck.import_results(promptfoo([(1, 1), (1, 1)], testPassCount=2, testFailCount=2), "r")
    assert statuses("r", "success", "100%") + statuses("r", "success", "50%", missing="zero") == ["error", "ok"]


def test_swe_bench_counts_only_the_instances_that_were_asked_for(cli):
    report = {
        "total_instances": 5,
        "submitted_instances": 8,
        "submitted_ids": list("abcdwxyz"),
        "resolved_ids": ["a"],
        "unresolved_ids": ["b"],
        "error_ids": ["c"],
        "empty_patch_ids": ["d"],
        "incomplete_ids": ["e"],
    }
    assert means(write("f", json.dumps(report))) == {"resolved": 1 / 4}
    assert means("f", "s", denominator="all") == {"resolved": 1 / 5}
    done = cli("import", write("f", json.dumps(report | {"error_ids": []})), "--name", "t")
    assert "not which of them were run" in done.err


@pytest.mark.parametrize(
    "closing",
    [
        "Mean SD",
        "Average Std.Dev. Min Max N",
        "SEM",
        "Mean Skewness SD Kurtosis",
        "**Mean** S.D. 95%CI",
        "count mean std min 25% max",
        "Median p95",
    ],
)
def test_closing_rows_are_no_queries(closing):
    rows = "".join(f"{label},0.5\n" for label in closing.split())
    result = claimcheck.import_results(write("f", f"id,acc\nq1,1\nq2,0\n{rows}"), "r")
    assert (scores_of("r", "acc"), "is a total" in result.notes[0]) == (by_hash({"q1": 1, "q2": 0}), True)


@pytest.mark.parametrize(
    "ids", [["de", "sd", "se"], ["p93", "p94", "p95"], ["sort", "min", "max"], ["hi", "sum of two"]]
)
def test_queries_that_are_named_like_statistics_stay(ids):
    claimcheck.import_results(write("f", "id,acc\n" + "".join(f"{one},1\n" for one in ids) + "Mean,1\nSD,0\n"), "r")
    assert scores_of("r", "acc") == by_hash(dict.fromkeys(ids, 1))


def test_totals_after_each_system_and_without_ids():
    blocks = "".join(f"1,{name},1\n2,{name},0\nMean,{name},0.5\nSD,{name},0.7\n" for name in "xy")
    saved = claimcheck.import_results(write("f", f"id,system,acc\n{blocks}"), "r", split="system").runs
    assert [one.queries for one in saved] == [2, 2]
    assert means(write("f", "text,acc\nwhy,1\nhow,0\nMean,0.5\nSD,0.7\n"), id_by_position=True) == {"acc": 0.5}


@pytest.mark.parametrize(
    "cells", [["12e3456", "12e3456"], ["1234567", "98e1234"], ["1234567", "a1b2c3d"], ["5E00012", ""]]
)
def test_hexadecimal_ids_are_text(cells):
    assert means(write("f", f"id,build,mrr,p\n1,{cells[0]},1,1e-05\n2,{cells[1]},0,3e-05\n")) == pytest.approx(
        {"mrr": 0.5, "p": 2e-5}
    )


def test_wildcards_that_the_shell_left_are_expanded(cli):
    write("out [1]/a1.csv", "id,acc\n1,1\n")
    write("out [1]/a2.csv", "id,acc\n2,0\n")
    assert means("out [1]/a?.csv") == means("*/*.csv", "s") == {"acc": 0.5}
    assert "b*.csv: no such file" in cli("import", "b*.csv", "--name", "t").err
