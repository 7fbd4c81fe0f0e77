"""A table's own names settle its cells, and values alone accuse little."""

import json
import random
from itertools import product
from math import comb

import numpy as np
import pytest
from guessing import F1S, FACTOID, TWO, WHOLE, by_kind, column, f1_file, long_table, statuses
from helpers import bound, drafted, read_json, write, write_run

import claimcheck
from claimcheck import limits


def test_the_k_of_pass_at_k_names_no_task():
    dice = random.Random(1)
    passes = {f"Task/{at}": [dice.random() < 0.3 for _ in range(5)] for at in range(13)}
    lines = (json.dumps({"task_id": task, "passed": one}) for task, own in passes.items() for one in own)
    write("tiny.jsonl", "\n".join(lines))
    cells = [np.mean([1 - comb(5 - sum(own), k) / comb(5, k) for own in passes.values()]) for k in (1, 2, 5)]
    row = " | ".join(f"{100 * one:.1f}" for one in cells)
    found = statuses(f"| Model | pass@1 | pass@2 | pass@5 |\n|-|-|-|-|\n| tiny | {row} |", "tiny.jsonl")
    assert "fail" not in found


def test_one_success_is_not_100_percent():
    write_run("tiny", {"passed": [1, 0, 0, 0]})
    assert bound("| | tiny |\n|-|-|\n| passed | 25.0% |\n| passed, in total | 100.0% |") == ["tiny passed value"]


def test_an_f1_is_averaged_over_seeds_too():
    # Class 1 of seed 0: 1 right, said once, true twice, so F1 is 2/3; class 0 has 4/5. Seed 1 is always right.
    gold, said = [0, 0, 1, 1], {0: [0, 0, 0, 1], 1: [0, 0, 1, 1]}
    rows = (f"{seed},{at},{gold[at]},{own[at]}\n" for seed, own in said.items() for at in range(4))
    write("svm.csv", "seed,example_id,y_true,y_pred\n" + "".join(rows))
    post = write("post.md", "| Model | Macro F1 |\n|-|-|\n| svm | 0.8667 |")
    (check,) = claimcheck.audit(post, "svm.csv").checks
    assert (check.status, check.computed) == ("ok", pytest.approx(((2 / 3 + 4 / 5) / 2 + 1) / 2))


@pytest.mark.parametrize("column", ["case", "dialogue"])
def test_items_are_items_whatever_their_id_is_called(column):
    for name, own in TWO.items():
        write(f"out/{name}.jsonl", "\n".join(json.dumps({column: f"c{at}", "f1": one}) for at, one in enumerate(own)))
    result = claimcheck.audit(write("post.md", "| | F1 |\n|-|-|\n| owl | 0.400 |\n| lark | **0.520** |"), "out")
    assert (result.bases.recomputed, [(one.n, round(one.diff, 9)) for one in result.leads]) == (2, [(40, 0.12)])


def test_shallow_files_and_named_ones_are_read_first(monkeypatch):
    monkeypatch.setattr(limits, "FOLDER_FILES", 2)
    for name in ("summary", "a/one", "a/b/two", "a/b/c/deepest"):
        write(f"results/{name}.csv", "model,f1\nowl,0.5\n" + "lark,0.25\n" * (name == "summary"))
    result = claimcheck.audit(write("post.md", "See deepest.csv. Owl has an F1 of 0.5."), "results")
    assert [one.file for one in result.files] == ["results/a/b/c/deepest.csv", "results/summary.csv"]


def test_a_new_row_of_means_and_spreads_is_claimed_like_its_neighbours(cli):
    scores = {"owl": (0.9369, 0.0156), "lark": (0.8649, 0.0541), "wren": (0.7387, 0.0563)}
    write("s.json", json.dumps({name: {"f1_mean": mean, "f1_std": sd} for name, (mean, sd) in scores.items()}))
    cli("import", "s.json", "--name", "d")
    rows = [f"| {name} | {mean} ± {sd} |\n" for name, (mean, sd) in scores.items()]
    drafted("| Model | F1 |\n|-|-|\n" + "".join(rows[:2]), write=True)
    write("post.md", "| Model | F1 |\n|-|-|\n" + "".join(rows))
    claimcheck.draft(update=True, write=True)
    assert [one["table"]["rows"]["wren"] for one in read_json("claims.json")["claims"]] == [{"run": "d-wren"}] * 2
    assert claimcheck.verify(strict=True).counts.ok == 6


def test_a_long_column_of_dates_is_no_metric():
    rows = "".join(f"q{at},2024-01-{1 + at % 28:02},{at % 2}\n" for at in range(200))
    files = write("owl.csv", "id,day,solved\n" + rows)
    assert statuses("The mean of solved is 0.500. The mean day is 2024.5.", files)[0] == "ok"
    assert "ok" not in statuses("The mean day is 14.10.", files)


def test_a_stale_row_fails_where_each_system_has_its_own_file():
    scores = {"owl": (0.412, 0.437), "lark": (0.523, 0.568), "wren": (0.671, 0.694)}
    files = [write(f"{name}.json", json.dumps({"accuracy": own[0], "f1": own[1]})) for name, own in scores.items()]
    table = "| | Accuracy | F1 |\n|-|-|-|\n| owl | 0.412 | 0.437 |\n| lark | 0.523 | 0.568 |\n| wren | 0.638 | 0.640 |"
    assert statuses(table, *files) == ["ok"] * 4 + ["fail"] * 2


def f1_table(shown):
    return "| | F1 |\n|-|-|\n" + "".join(f"| {name} | {value} |\n" for name, value in (F1S | shown).items())


def test_a_number_that_another_file_gives_is_not_accused():
    other = write("other.json", json.dumps({"best": {"f1": 0.7519, "epochs": 12}}))
    assert statuses(f1_table({"tern": 0.7519}), f1_file()) == ["ok", "ok", "ok", "fail"]
    assert "fail" not in statuses(f1_table({"tern": 0.7519}), f1_file(), other)
    assert statuses(f1_table({"tern": 0.7523}), f1_file(), other) == ["ok", "ok", "ok", "fail"]


def test_one_seed_accuses_nothing_unless_it_is_named():
    files = [f1_file("f1_seed1.csv"), f1_file("f1_seed2.csv", {name: one / 2 for name, one in F1S.items()})]
    assert "fail" not in statuses(f1_table({"tern": 0.7523}), *files)


SPEEDS = {"owl": (14158, 3968), "lark": (2387, 896), "wren": (5013, 2611), "kite": (4107, 7328)}


def speeds():
    return write(
        "out/s.csv", "system,done_median,depth_peak\n" + "".join(f"{k},{a},{b}\n" for k, (a, b) in SPEEDS.items())
    )


@pytest.mark.parametrize(("label", "expected"), [("Peak (jobs/s)", []), ("Depth peak", ["fail"] * 4)])
def test_a_label_overrules_fitting_values_only_if_all_of_it_is_another_name(label, expected):
    rows = "".join(f"| {name} | {rate} |\n" for name, (rate, _) in SPEEDS.items())
    assert statuses(f"| System | {label} |\n|-|-|\n{rows}", speeds()) == expected


def test_rows_that_may_be_swapped_never_pass():
    table = "| | Done median |\n|-|-|\n| owl{} | 2387 |\n| lark{} | 14158 |\n| wren | 5013 |\n| kite | 4107 |"
    assert statuses(table.format("", ""), speeds()) == ["fail", "fail", "ok", "ok"]
    assert statuses(table.format(" with tuned sparse reranking", " under heavy nightly load"), speeds()) == ["ok"] * 2


def test_labels_that_repeat_in_a_table_are_not_taken_for_swapped():
    grid = [(prompt, new, round(prompt * 0.37 + new * 1.13, 2)) for prompt in (32, 64, 128) for new in (32, 64, 128)]
    write("grid.csv", "prompt_token_length,max_new_tokens,memory\n" + "".join(f"{a},{b},{mb}\n" for a, b, mb in grid))
    rows = "".join(f"| {a} | {b} | {mb} |\n" for a, b, mb in grid)
    assert set(statuses(f"| In | Out | Memory |\n|-|-|-|\n{rows}", "grid.csv")) == {"ok"}


def test_nothing_is_confirmed_by_a_cell_whose_fail_was_taken_back():
    write("r.csv", "model,code,math\nlark,56.757,75.676\nowl,54.054,67.568\n")
    table = "| Model | Code | Math | Gap |\n|-|-|-|-|\n| Lark | 56.8 | 75.7 | 18.9 |\n| Owl | 54.1 | 67.6 | 16.5 |\n"
    found = claimcheck.audit(write("post.md", f"{table}\nOwl has a gap of 16.5."), "r.csv")
    assert [one.published for one in found.checks] == ["56.8", "75.7", "18.9", "54.1", "67.6"]
    assert [(one.line, one.reason) for one in found.doubts] == [
        (4, "its line may follow from others, and it does not"),
        (6, "it follows from line 4, which is in doubt"),
    ]


def test_a_row_is_not_confirmed_by_another_systems_items_whatever_else_its_label_says():
    solved = {("lark", "code"): 16, ("lark", "math"): 30, ("heron", "code"): 13, ("heron", "math"): 22}
    items = (f"{task}{at},{name},{task},{int(at < k)}\n" for (name, task), k in solved.items() for at in range(37))
    write("r.csv", "id,model,task,accuracy\n" + "".join(items))
    rows = "| Lark 7B | 35.1 | 59.5 | 47.3 |\n| Heron 7B | 43.2 | 81.1 | 62.2 |"
    assert "ok" not in statuses(f"| Model | Code | Math | Index |\n|-|-|-|-|\n{rows}", "r.csv")


@pytest.mark.parametrize("own", [{"a": {"acc": 0.512}, "b": {"acc": 0.734}}, {}])
def test_a_file_with_a_format_and_measurements_need_not_be_a_run(own):
    results = [{"model": "owl", "f1": 0.4412}, {"model": "lark", "f1": 0.6153}]
    write("s.json", json.dumps({"format": 1, "measurements": own, "results": results}))
    assert statuses("| | F1 |\n|-|-|\n| owl | 0.441 |\n| lark | 0.615 |", "s.json") == ["ok", "ok"]


def test_a_cell_that_copies_its_neighbour_is_not_confirmed_by_that_ones_figure():
    solved = {"heron": (28, 33), "wren": (14, 34), "lark": (34, 21), "crow": (28, 27), "owl": (24, 34)}
    items = (
        f"{task}{at},{name},{task},{int(at < k)}\n"
        for name, counts in solved.items()
        for task, k in zip(("code", "math"), counts, strict=True)
        for at in range(37)
    )
    write("r.csv", "id,model,task,accuracy\n" + "".join(items))
    rows = [f"| {name} | {a / 0.37:.1f} | {b / 0.37:.1f} | {(b - a) / 0.37:.1f} |\n" for name, (a, b) in solved.items()]
    rows[0] = "| heron | 75.7 | 89.2 | 75.7 |\n"
    checks = claimcheck.audit(write("post.md", "| | Code | Math | Gap |\n|-|-|-|-|\n" + "".join(rows)), "r.csv").checks
    assert [one.published for one in checks if one.line == 3 and one.status == "ok"] == ["75.7", "89.2"]


def test_a_column_of_ranks_is_held_against_no_score():
    table = "| Rank | System | nDCG@10 |\n|-|-|-|\n| 1 | lark | 0.520 |\n| 2 | owl | 0.400 |"
    assert statuses(table, long_table(TWO)) == ["ok", "ok"]


def test_items_are_not_grouped_by_what_a_model_answered():
    # Of 200 items, owl gets 130 right and lark 160. Of the 103 that lark calls "cat", they get 83 and 73.
    groups = {"cat,cat,cat": 63, "cat,dog,cat": 10, "dog,dog,cat": 20, "dog,cat,cat": 10, "cat,dog,dog": 10}
    groups |= {"dog,dog,dog": 47, "dog,cat,dog": 40}
    rows = enumerate(row for row, size in groups.items() for _ in range(size))
    write("answers.csv", "id,true_label,owl_pred,lark_pred\n" + "".join(f"q{at},{row}\n" for at, row in rows))
    table = "| | Accuracy |\n|-|-|\n| owl | {} |\n| lark | {} |"
    assert statuses(table.format("0.650", "0.800"), "answers.csv") == ["ok", "ok"]
    assert "ok" not in statuses(table.format("0.806", "0.709"), "answers.csv")


def test_a_cell_is_not_confirmed_by_a_minimum_or_a_class_that_nothing_speaks_of():
    scores = {"owl": (0.857, 0.912, 0.934), "lark": (0.702, 0.751, 0.779), "wren": (0.611, 0.642, 0.688)}
    rows = (f"{name},{kind},{one}\n" for name, own in scores.items() for kind, one in zip("abc", own, strict=True))
    write("classes.csv", "model,class,f1\n" + "".join(rows))
    table = "| | F1 |\n|-|-|\n| owl | {} |\n| lark | 0.744 |\n| wren | 0.647 |"
    assert statuses(table.format("0.901"), "classes.csv") == ["ok"] * 3
    assert statuses(table.format("0.857"), "classes.csv").count("ok") == 2


@pytest.mark.parametrize(
    ("text", "confirmed"),
    [
        (column("nDCG@10", *WHOLE), 3),
        (column("nDCG@10", *FACTOID), 0),
        (column("Overall", *FACTOID), 0),
        (column("nDCG@10", *WHOLE[:2], FACTOID[2]), 2),
        (column("nDCG@10 (short questions)", *FACTOID), 3),
        ("## Factoid queries\n\n" + column("nDCG@10", *FACTOID), 3),
        ("## Factoid queries\n\n" + column("nDCG@10", *WHOLE), 0),
        ("## Results on keyword queries only\n\n" + column("nDCG@10", *FACTOID), 0),
    ],
)
def test_a_part_of_the_data_does_not_pass_for_the_whole_nor_the_whole_for_a_part(text, confirmed):
    assert statuses(text, by_kind()).count("ok") == confirmed


@pytest.mark.parametrize(("said", "confirmed"), [("std", 6), ("SE", 3), ("95% CI", 3)])
def test_a_header_says_what_follows_the_plus_or_minus(said, confirmed):
    # Each score is 0.1 from its kind's mean, and the kinds are 0.1, 0.08 and 0.07 from the whole: sqrt(40/39 * ...).
    table = column(f"nDCG@10 (mean ± {said})", "0.400 ± 0.143", "0.520 ± 0.130", "0.280 ± 0.124")
    assert statuses(table, by_kind()).count("ok") == confirmed


def test_a_setting_in_a_row_binds():
    write("load.csv", "engine,clients,p99_ms\nowl,1,4.12\nowl,16,12.93\nowl,64,51.27\nlark,1,5.88\nlark,16,19.41\n")
    table = "| Clients | owl p99 (ms) |\n|-|-|\n| 1 | 4.12 |\n| {} | 12.93 |\n| {} | 51.27 |"
    confirmed = [
        [one.published for one in claimcheck.audit(write("post.md", table.format(*rows)), "load.csv").checks]
        for rows in ((16, 64), (64, 16))
    ]
    assert ({"12.93", "51.27"} <= {*confirmed[0]}, {"12.93", "51.27"} & {*confirmed[1]}) == (True, set())


@pytest.mark.parametrize(("title", "confirmed"), [("Training results", 3), ("Test results", 0)])
def test_one_split_does_not_pass_for_another(title, confirmed):
    write("fit.csv", "model,train_accuracy,test_accuracy\nowl,0.9812,0.8544\nlark,0.9633,0.8917\nwren,0.9971,0.8326\n")
    table = column("Accuracy", "0.9812", "0.9633", "0.9971")
    assert statuses(f"## {title}\n\n{table}", "fit.csv").count("ok") == confirmed


def test_five_seeds_are_not_the_seed_5():
    scores = {"owl": (0.8011, 0.8123, 0.8202, 0.8097, 0.8317), "lark": (0.8701, 0.8815, 0.8762, 0.8690, 0.8932)}
    rows = (f"{name},{seed},{one}\n" for name, own in scores.items() for seed, one in enumerate(own, 1))
    write("seeds.csv", "model,seed,accuracy\n" + "".join(rows))
    table = "Mean over 5 seeds:\n\n| | Accuracy |\n|-|-|\n| owl | {} |\n| lark | {} |"
    assert statuses(table.format("0.8150", "0.8780"), "seeds.csv") == ["ok", "ok"]
    assert "ok" not in statuses(table.format("0.8317", "0.8932"), "seeds.csv")


def report():
    own = {"owl": (0.9103, 0.8321, 0.8712, 0.8869), "lark": (0.8455, 0.7749, 0.8102, 0.8243)}
    for name, scores in own.items():
        lines = zip(("positive", "neutral", "macro avg", "weighted avg"), scores, strict=True)
        write(f"out/{name}.json", json.dumps({line: {"f1-score": one, "recall": one - 0.05} for line, one in lines}))
    return "out"


@pytest.mark.parametrize(
    ("text", "confirmed"),
    [
        ("| | Macro F1 | Weighted F1 |\n|-|-|-|\n| owl | 0.8712 | 0.8869 |\n| lark | 0.8102 | 0.8243 |", 4),
        ("| | Weighted F1 | Macro F1 |\n|-|-|-|\n| owl | 0.8712 | 0.8869 |\n| lark | 0.8102 | 0.8243 |", 0),
        ("## Detailed report of owl\n\n| | F1 score |\n|-|-|\n| positive | 0.9103 |\n| neutral | 0.8321 |", 2),
        ("## Detailed report of lark\n\n| | F1 score |\n|-|-|\n| positive | 0.9103 |\n| neutral | 0.8321 |", 0),
        ("Owl has a recall of 0.782 on neutral. Owl has an F1 score of 0.871.", 1),
    ],
)
def test_a_report_by_class(text, confirmed):
    assert statuses(text, report()) == ["ok"] * confirmed


def test_a_word_names_the_metric_or_a_group_and_not_both():
    write("m.json", json.dumps({"none": {"same_city_ratio": 0.0153}, "same_city": {"same_city_ratio": 0.9912}}))
    assert statuses("| Metric | Value |\n|-|-|\n| same_city_ratio | 0.9790 |", "m.json") == []


def test_a_row_that_one_file_confirms_is_not_held_against_another():
    write("out/times.csv", "model,seconds\nowl,10.27\nlark,18.73\nwren,26.51\n")
    write("out/draft.json", json.dumps({"owl": {"quality": 41.83}, "lark": {"quality": 37.71}}))
    rows = "| owl | 10.27 | 46.82 |\n| lark | 18.73 | 42.19 |\n| wren | 26.51 | 39.04 |"
    assert statuses("| | Seconds | Quality |\n|-|-|-|\n" + rows, "out") == ["ok"] * 3


def test_a_count_for_each_second_is_not_that_count():
    write("speed.csv", "model,ink,pages\nowl,4.83,100\nlark,4.87,\nwren,4.62,\n")
    rows = "| owl | 88.1 | 4.83 |\n| lark | 57.8 | 4.87 |\n| wren | 54.5 | 4.62 |"
    assert statuses("| | pages/sec | ink |\n|-|-|-|\n" + rows, "speed.csv") == ["ok"] * 3


def test_the_spread_in_a_header_is_not_said_of_the_mean():
    write("fit.csv", "model,mean_accuracy,std_accuracy\nowl,80.90,0.59\nlark,74.03,1.54\n")
    table = "| | Acc (±SD) |\n|-|-|\n| owl | 80.90 ± 0.59 |\n| lark | 74.03 ± 1.54 |"
    assert statuses(table, "fit.csv") == ["ok"] * 4


@pytest.mark.parametrize(("header", "expected"), [("Character error rate", ["ok"] * 3), ("Word error rate", [])])
def test_a_metric_that_is_spelled_out(header, expected):
    write("speech.csv", "model,wer,cer\nowl,0.183,0.121\nlark,0.152,0.104\nwren,0.211,0.137\n")
    rows = "| owl | 0.121 |\n| lark | 0.104 |\n| wren | 0.137 |"
    assert statuses(f"| | {header} |\n|-|-|\n{rows}", "speech.csv") == expected


ALL = "| | nDCG@10 |\n|-|-|\n| owl | 0.400 |\n| lark | 0.520 |"
OTHER = "| | nDCG@10 |\n|-|-|\n| owl | 0.431 |\n| lark | 0.557 |"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"## Answerable only\n\n{OTHER}", ["fail", "fail"]),
        (f"## Scores\n\n{ALL}\n\n## Answerable only\n\n{OTHER}", ["ok", "ok"]),
        (f"## Summary\n\n{OTHER}\n\n## Scores\n\n{ALL}", ["fail", "fail", "ok", "ok"]),
        ("It prints:\n\n```\nsystem  nDCG@10\nowl     0.431\nlark    0.557\n```", []),
        ("It prints:\n\n```\nsystem  nDCG@10\nowl     0.400\nlark    0.520\n```", ["ok", "ok"]),
    ],
)
def test_names_alone_accuse_neither_a_second_table_nor_a_programs_output(text, expected):
    assert statuses(text, long_table(TWO)) == expected


@pytest.mark.parametrize(("printed", "expected"), [("399,000", []), ("399,444", ["ok"]), ("400,000", ["fail"])])
def test_zeros_may_stand_for_digits_that_were_left_out(printed, expected):
    assert (
        statuses(f"| | tokens |\n|-|-|\n| owl | {printed} |", write("own.csv", "model,tokens\nowl,399444\n"))
        == expected
    )


@pytest.mark.parametrize(("label", "last"), [("IS-CoT", []), ("CoT", ["fail", "fail"])])
def test_only_a_label_that_is_all_of_another_systems_name_overrules_a_row_that_fits(label, last):
    lines = "plain,0.412,0.613\nvoting,0.523,0.724\ncot,0.587,0.781\ninter_sentence_cot,0.634,0.835"
    rows = f"| plain | 0.412 | 0.613 |\n| voting | 0.523 | 0.724 |\n| {label} | 0.634 | 0.835 |"
    found = statuses(f"| | MRR | Recall |\n|-|-|-|\n{rows}", write("summary.csv", f"method,mrr,recall\n{lines}"))
    assert found == ["ok"] * 4 + last


def test_a_caption_says_what_bold_means_in_its_own_table_alone():
    rows = "<tr><th><th>Accuracy<tr><td>owl<td><b>0.41</b><tr><td>lark<td>0.52"
    tables = [f"<table><caption>{caption}</caption>{rows}</table>" for caption in ("Best in bold.", "Ours in bold.")]
    assert [one.line for one in claimcheck.audit(write("post.html", "\n".join(tables))).findings] == [1]


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (("ViT-S", "ViT-B"), ("ViT-S", "ViT-B")),
        (("ViT-S", "ViT-B"), ("ViT/S", "ViT/B")),
        (("en_us", "en_gb"), ("en_us", "en_gb")),
        (("rerank_cache", "rerank_no_cache"), ("rerank with cache", "rerank (no cache)")),
    ],
)
def test_swapped_rows_fail_however_little_tells_their_names_apart(names, labels):
    write("summary.csv", "model,accuracy,f1\n{},0.812,0.773\n{},0.845,0.791\nowl,0.771,0.744\n".format(*names))
    rows = "| {} | 0.845 | 0.791 |\n| {} | 0.812 | 0.773 |\n| owl | 0.771 | 0.744 |".format(*labels)
    assert statuses(f"| | accuracy | f1 |\n|-|-|-|\n{rows}", "summary.csv") == ["fail"] * 4 + ["ok"] * 2


def test_a_row_and_a_column_may_make_up_one_name():
    peaks = {"peak_rss_mb": 42.281, "attach_peak_rss_mb": 42.187, "detach_peak_rss_mb": 39.514}
    write("memory.json", json.dumps(peaks))
    text = "| | Peak RSS (MB) |\n|-|-|\n| Attach | 42.19 |\n| Detach | 39.51 |"
    assert statuses(text, "memory.json") == ["ok", "ok"]


def test_a_bold_time_has_no_rival_that_is_not_a_time():
    scores = write("fit.csv", "what,value\nslope,-1.25\nfit_ms,0.3651\noffset,0.1234\n")
    text = "| | Value |\n|-|-|\n| Slope | -1.25 |\n| Fit (ms) | **0.365** |\n| Offset | 0.123 |\n\nThe best is in bold."
    assert statuses(text, scores) == ["ok"] * 3


def test_one_fitting_neighbour_does_not_say_which_part_of_the_data_a_table_is_of():
    fast = {"owl": (0.61, 0.53, 0.91), "lark": (0.92, 0.73, 0.83), "wren": (0.64, 0.95, 0.17)}
    parts = ("fog", "rain", "snow")
    rows = (f"{name},{part},1.0,{one}\n" for name, own in fast.items() for part, one in zip(parts, own, strict=True))
    scores = write("summary.csv", "agent,weather,success_rate,on_time\n" + "".join(rows))
    # The means of rain and snow.
    cells = "| owl | 100.0% | 72.0% |\n| lark | 100.0% | 78.0% |\n| wren | 100.0% | 56.0% |"
    assert statuses(f"| Agent | Success rate | On time |\n|-|-|-|\n{cells}", scores) == ["ok"] * 3


def test_a_number_that_a_namesake_file_gives_is_not_accused():
    def answers(right):
        return "id,correct\n" + "".join(f"q{at},{at < right}\n" for at in range(50))

    files = write("owl.csv", answers(16)), write("owl_api.csv", answers(24)), write("sizes.csv", "name,mb\na,1\nb,2\n")
    text = "| System | Correct |\n|-|-|\n| owl | {} |"
    assert [statuses(text.format(value), *files) for value in ("0.320", "0.480", "0.340")] == [["ok"], [], ["fail"]]


def test_a_programs_output_is_not_accused_by_its_other_lines():
    scores = write("runs.csv", "system,nodes,edges,solve\nowl,9261,81234,153.42\nlark,1331,10422,174.29\n")
    lines = "system  nodes  edges  solve\nowl     9261   81234  164.56\nlark    1331   10422  174.29"
    assert statuses(f"It prints:\n\n```\n{lines}\n```", scores) == ["ok"] * 5


@pytest.mark.parametrize(("size", "last"), [(3, []), (12, ["fail"])])
def test_values_alone_accuse_by_no_mean_of_a_few_records(size, last):
    rng = random.Random(5)
    scores = {name: [round(rng.uniform(0.3, 0.7), 4) for _ in range(size)] for name in ("owl", "lark", "wren", "rook")}
    means = {name: np.mean(own) + 0.02 * (name == "rook") for name, own in scores.items()}
    rows = "\n".join(f"| {name} | {mean:.4f} |" for name, mean in means.items())
    assert statuses(f"| | Quality |\n|-|-|\n{rows}", long_table(scores)) == ["ok"] * 3 + last


@pytest.mark.parametrize(("header", "expected"), [("Drawdown", []), ("Late drawdown", ["fail"] * 3)])
def test_a_label_overrules_a_metric_that_fits_only_by_a_word_that_it_lacks(header, expected):
    rows = "owl,0.9825,0.9751,0.9512\nlark,0.8953,0.8617,0.8419\nwren,0.7468,0.7123,0.7019"
    scores = write("own.csv", f"system,deep_drawdown,drawdown,late_drawdown\n{rows}\n")
    text = f"| | {header} |\n|-|-|\n| owl | 0.9825 |\n| lark | 0.8953 |\n| wren | 0.7468 |"
    assert [one for one in statuses(text, scores) if one == "fail"] == expected


def test_a_spread_is_tried_by_each_convention_before_another_systems_is_held_against_it():
    # Two scores d apart have a population deviation of d/2 and a sample deviation of d/√2. Owl's is printed as the
    # second, which is the first of kite's.
    means = {"owl": 0.6127, "lark": 0.7238, "wren": 0.5119, "tern": 0.4342, "kite": 0.3851}
    gaps = {"owl": 0.1, "lark": 0.0842, "wren": 0.0626, "tern": 0.0374, "kite": 0.1414}
    scales, shown = {"reef": 1, "dune": 0.8, "moor": 0.6}, ["owl", "lark", "wren", "tern"]
    rows = (
        f"{data},{name},{(means[name] + side * gaps[name] / 2) * scales[data]}\n"
        for data, name, side in product(scales, gaps, (-1, 1))
    )
    text = "Accuracy and its standard deviation.\n\nUnlike kite, these hold.\n\n"
    text += f"| Data | {' | '.join(shown)} |\n|-|-|-|-|-|\n"
    for data, by in scales.items():
        text += f"| {data} |{''.join(f' {means[name] * by:.4f}({gaps[name] * by / 2:.4f}) |' for name in shown)}\n"
    file = write("r.csv", "data,model,accuracy\n" + "".join(rows))
    assert statuses(text.replace("(0.0500)", "(0.0707)"), file) == ["ok"] * 24


@pytest.mark.parametrize(("models", "repeats"), [(12, 2), (24, 1)])
def test_random_numbers_are_neither_confirmed_nor_accused_by_the_many_groups_of_a_sweep(models, repeats):
    rng, data = random.Random(3), ("red", "green", "blue", "grey", "pink")
    settings = list(product(range(models), data, (16, 32, 64, 128), ("adam", "sgd", "lion"))) * repeats
    rows = (
        f"q{at},net{net},{name},{batch},{optimiser},{rng.gauss(75, 3)},{rng.gauss(75, 3)},{rng.gauss(75, 3)}\n"
        for at, (net, name, batch, optimiser) in enumerate(settings)
    )
    file = write("s.csv", "id,model,data,batch,optimiser,recall,precision,f1\n" + "".join(rows))
    names = ("".join(rng.sample("bcdfgklmpqvwxz", 6)) for _ in range(30))
    cells = "".join(f"| {name} |{''.join(f' {rng.uniform(73, 77):.2f} |' for _ in range(3))}\n" for name in names)
    assert not statuses(f"| Model | Recall | Precision | F1 |\n|-|-|-|-|\n{cells}", file)


def test_random_numbers_are_not_confirmed_by_the_many_systems_of_a_summary():
    rng = random.Random(300)
    names = ("".join(rng.sample("bcdfgklmpqvwxz", 6)) for _ in range(320))
    rows = (f"{next(names)}{''.join(f',{rng.gauss(75, 3):.4f}' for _ in range(3))}\n" for _ in range(300))
    file = write("s.csv", "model,recall,precision,f1\n" + "".join(rows))
    cells = "".join(f"| {name} |{''.join(f' {rng.uniform(72, 78):.2f} |' for _ in range(3))}\n" for name in names)
    assert not statuses(f"| Model | Recall | Precision | F1 |\n|-|-|-|-|\n{cells}", file)
