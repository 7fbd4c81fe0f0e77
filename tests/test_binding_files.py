"""`audit` on result files of many shapes. Each expected value is computed here, by hand or with numpy."""

import json
import random

import numpy as np
import pytest
from helpers import files_here, read, write

import claimcheck

SYSTEMS = ("alder", "birch", "cedar")
dice = random.Random(7)
SCORES = {name: [round(dice.random() * 0.5 + 0.15 * at, 3) for _ in range(60)] for at, name in enumerate(SYSTEMS)}
TIMES = {name: [round(dice.lognormvariate(4 + at / 2, 0.8), 1) for _ in range(60)] for at, name in enumerate(SYSTEMS)}


def table(header, rows):
    lines = [header, ["-"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def results(labels=SYSTEMS, time="Mean latency (ms)", shift=0):
    rows = [
        (label, f"{np.mean(SCORES[name]) + shift:.3f}", f"{np.mean(TIMES[name]):.1f}")
        for label, name in zip(labels, SYSTEMS, strict=True)
    ]
    return table(["System", "F1", time], rows)


def items(name):
    return [{"f1": f1, "latency_ms": time} for f1, time in zip(SCORES[name], TIMES[name], strict=True)]


def means(name):
    return {"f1": round(np.mean(SCORES[name]), 5), "mean_latency_ms": round(np.mean(TIMES[name]), 3)}


def as_csv(records, separator=","):
    return "".join(separator.join(map(str, line)) + "\n" for line in [records[0], *(one.values() for one in records)])


LONG = [{"id": at, "model": name, **one} for name in SYSTEMS for at, one in enumerate(items(name))]
SHAPES = {
    "one long table": ("recomputed", {"all.csv": as_csv(LONG)}),
    "a folder for each system": ("recomputed", {f"{one}/scores.tsv": as_csv(items(one), "\t") for one in SYSTEMS}),
    "lines": ("recomputed", {f"{one}.jsonl": "\n".join(map(json.dumps, items(one))) for one in SYSTEMS}),
    "systems as keys": ("recomputed", {"all.json": json.dumps({one: {"items": items(one)} for one in SYSTEMS})}),
    "a nested summary": ("recorded", {"summary.json": json.dumps({"runs": {one: means(one) for one in SYSTEMS}})}),
    "a summary's lines": ("recorded", {"summary.csv": as_csv([{"name": one, **means(one)} for one in SYSTEMS])}),
}


def audited(post, files=None, **options):
    for name, text in (files or {}).items():
        write(f"results/{name}", text)
    return claimcheck.audit(write("post.md", post), "results" if files else None, **options)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_table_is_confirmed_whatever_the_files_shape_and_a_wrong_cell_fails(shape):
    basis, files = SHAPES[shape]
    result = audited(results(), files)
    assert ([(one.status, one.basis) for one in result.checks], result.exit_code) == ([("ok", basis)] * 6, 0)
    right = np.mean(SCORES["birch"])
    result = audited(results().replace(f"{right:.3f}", f"{right + 0.02:.3f}"), files)
    (finding,) = result.findings
    assert (result.exit_code, result.counts.ok, finding.line) == (1, 5, 4)
    assert finding.summary == f"birch / F1: the post says {right + 0.02:.3f}, the files give {right:.3f}"


FILES = SHAPES["one long table"][1]


def test_values_teach_what_labels_mean_in_any_language_and_orientation():
    cells = [line.strip("| \n").split(" | ") for line in results(("赤楊", "樺", "杉"), "遅延").splitlines()]
    header, *rows = zip(cells[0], *cells[2:], strict=True)
    assert audited(table(header, rows), FILES).counts.ok == 6


def test_a_table_in_a_code_block():
    lines = results().replace("|", " ").splitlines()
    assert audited("\n".join(["```", lines[0], *lines[2:], "```"]), FILES).counts.ok == 6


def test_swapped_rows_are_one_finding():
    result = audited(results(("birch", "alder", "cedar")), FILES)
    (finding,) = result.findings
    assert (result.counts.fail, result.counts.ok, "may be swapped" in finding.cause) == (4, 2, True)


def test_means_under_a_header_that_says_median_fail():
    result = audited(results(time="P50 latency (ms)"), FILES)
    (finding,) = result.findings
    assert (result.counts.fail, "is the mean of latency_ms" in finding.cause) == (3, True)
    assert result.checks[1].computed == pytest.approx(np.median(TIMES["alder"]))


def test_a_stale_column_is_one_finding():
    (finding,) = audited(results(shift=0.031), FILES).findings
    assert (finding.summary, finding.cause) == (
        "3 cells of 'F1' differ from results/all.csv",
        "the table may be from another run than the files",
    )


def test_a_table_of_another_experiment_has_no_data():
    other = table(["Fruit", "Price", "Weight"], [("Fig", 0.412, 61.3), ("Plum", 0.377, 88.1), ("Lime", 0.52, 140.6)])
    result = audited(other, FILES)
    assert (result.checks, result.exit_code, len(result.unlisted)) == ((), 2, 6)


def test_summaries_agree_with_numpy():
    ways = {"Median": np.median, "p95": lambda one: np.percentile(one, 95), "Max": max, "Total": sum}
    ways["SD"] = lambda one: np.std(one, ddof=1)
    rows = [(name, *(f"{way(TIMES[name]):.1f}" for way in ways.values())) for name in SYSTEMS]
    result = audited("## Latency\n\n" + table(["System", *ways], rows), FILES)
    assert [one.computed for one in result.checks] == pytest.approx(
        [way(TIMES[name]) for name in SYSTEMS for way in ways.values()]
    )


def test_scores_that_a_prediction_and_a_rank_imply():
    # Of 70 items, 30 are spam. The first finds 23 of them with 6 false alarms, the second 27 with 11.
    gold, files = [1] * 30 + [0] * 40, {}
    for name, found, false in (("alder", 23, 6), ("birch", 27, 11)):
        said = [1] * found + [0] * (30 - found) + [1] * false + [0] * (40 - false)
        ranks = [1] * found + [2] * false + [""] * (70 - found - false)
        records = [{"label": a, "prediction": b, "rank": c} for a, b, c in zip(gold, said, ranks, strict=True)]
        files[f"{name}.csv"] = as_csv(records)
    rows = [
        (name, *(f"{one:.3f}" for one in figures))
        for name, *figures in (
            ("alder", 57 / 70, 23 / 29, 23 / 30, 26 / 70, 23 / 70),
            ("birch", 56 / 70, 27 / 38, 27 / 30, 32.5 / 70, 27 / 70),
        )
    ]
    result = audited(table(["", "Accuracy", "Precision", "Recall", "MRR", "Hit@1"], rows), files)
    assert (result.bases.recomputed, result.counts.fail) == (10, 0)


def test_a_ranking_is_scored_against_the_judgments_beside_it():
    ranks = {"alder": (1, 2, 3), "birch": (3, 3, 4), "cedar": (1, 1, 3)}
    files = {"qrels.txt": "".join(f"q{at} 0 right 1\n" for at in range(3))}
    for name, own in ranks.items():
        files[f"{name}.run"] = "".join(
            f"q{query} Q0 {'right' if at == rank else f'd{at}'} {at} {9 - at} {name}\n"
            for query, rank in enumerate(own)
            for at in range(1, 5)
        )
    result = audited(table(["", "MRR"], zip(ranks, ("0.611", "0.306", "0.778"), strict=True)), files)
    assert result.bases.recomputed == 3


def test_an_unreadable_file_stops_no_other(cli):
    write("post.md", results())
    write("results/broken.json", '{"f1": [0.1,')
    write("results/all.csv", FILES["all.csv"])
    write("results/package-lock.json", "{")
    write("results/node_modules/x/data.json", "{")
    before, done = files_here(), cli("audit", "post.md", "results")
    assert (done.code, done.err.count("not read:"), "broken.json" in done.err, files_here()) == (0, 1, True, before)
    done = cli("audit", "post.md", "results/all.csv", "results/broken.json")
    assert (done.code, "6 ok (6 recomputed" in done.out, "error: results/broken.json" in done.err) == (2, True, True)


def test_flags_win_over_the_guess_and_must_name_a_column(cli):
    write("post.md", results())
    write("all.csv", FILES["all.csv"].replace("latency_ms", "t"))
    done = cli("audit", "post.md", "all.csv", "--split", "model", "--id", "id", "--rename", "t", "latency_ms")
    assert (done.code, "6 ok" in done.out) == (0, True)
    done = cli("audit", "post.md", "all.csv", "--split", "modle")
    assert (done.code, "no file has a column 'modle' for --split" in done.err) == (2, True)


def test_a_summary_that_its_own_items_contradict():
    stated = {name: means(name) for name in SYSTEMS}
    extra = [{**one, "model": "douglas", "f1": one["f1"] / 2} for one in LONG[:60]]
    stated["douglas"] = {"f1": round(np.mean(SCORES["alder"]) / 2 + 0.006, 5)}
    post = table(["", "F1"], [(name, f"{one['f1']:.4f}") for name, one in stated.items()])
    (finding,) = audited(post, {"all.csv": as_csv(LONG + extra), "summary.json": json.dumps(stated)}).findings
    assert (finding.line, "a summary has it, but its own items do not" in finding.cause) == (6, True)


@pytest.mark.parametrize("form", ["Birch has an F1 of {birch}.", "| System | F1 | Latency (ms) |\n|-|-|-|\n{rows}"])
def test_a_summary_with_the_columns_of_its_items_is_not_pooled_with_them(form):
    scores = {name: [{"id": f"q{at}", **one} for at, one in enumerate(items(name))] for name in SYSTEMS}
    files = {f"{name}.csv": as_csv(own) for name, own in scores.items()}
    f1, time = ({name: np.mean(own[name]) for name in SYSTEMS} for own in (SCORES, TIMES))
    files["summary.csv"] = as_csv([{"system": name, "f1": f1[name], "latency_ms": time[name]} for name in SYSTEMS])
    rows = "".join(f"| {name} | {f1[name]:.3f} | {time[name]:.1f} |\n" for name in SYSTEMS)
    post, true, false = form.format(birch=f"{f1['birch']:.3f}", rows=rows), f1["birch"], f1["birch"] + 0.03
    (check,) = (one for one in audited(post, files).checks if one.published == f"{true:.3f}")
    assert (check.status, check.basis, check.n) == ("ok", "recomputed", 60)
    (finding,) = audited(post.replace(f"{true:.3f}", f"{false:.3f}"), files).findings
    assert f"the post says {false:.3f}, the files give {true:.3f}" in finding.summary


def test_prose_leans_on_the_tables_and_a_repeat_of_a_wrong_cell_is_wrong():
    low, high = (np.mean(SCORES[name]) for name in ("alder", "cedar"))
    post = (
        results() + f"\nCedar lifts F1 over alder from {low:.3f} to {high:.3f}, a {high / low - 1:.1%} relative gain."
    )
    assert audited(post, FILES).bases.recomputed == 9
    (finding,) = audited(post.replace(f"{high:.3f}", f"{high + 0.02:.3f}"), FILES).findings
    assert [one.line for one in finding.places] == [5, 7]


def test_a_comparison_in_words_that_the_files_contradict():
    low, high = (np.mean(SCORES[name]) for name in ("alder", "cedar"))
    result = audited(f"On F1, alder ({low:.3f}) beats cedar ({high:.3f}).", FILES)
    assert (result.exit_code, result.findings[0].summary) == (
        1,
        f"the post says 'beats', but {low:.6g} is not above {high:.6g}",
    )


ALONE = table(["System", "Accuracy", "Cost"], [("Alder", "61.4%", 120), ("Birch", "72.9%", 340), ("Total", "", 460)])


@pytest.mark.parametrize(
    ("post", "right", "wrong", "given"),
    [
        (ALONE + "\nBirch has an accuracy of {}.", "72.9%", "73.9%", "72.9%"),
        (ALONE.replace("460", "{}"), "460", "470", "460"),
        ("It solved 41 of 80 ({}).", "51.3%", "53.1%", "51.2"),
        ("Accuracy rose from 61.4% to 72.9% ({} points).", "+11.5", "+12.5", "+11.5 points"),
    ],
)
def test_a_post_against_itself(cli, post, right, wrong, given):
    done = cli("audit", write("post.md", post.format(right)))
    assert (done.code, "(0 recomputed, 0 recorded" in done.out, "agrees with itself" in done.err) == (0, True, True)
    done = cli("audit", write("post.md", post.format(wrong)))
    assert (done.code, f"its own numbers give {given}" in done.out) == (1, True)


def test_bold_is_checked_where_the_post_says_what_it_means():
    post = table(["", "Accuracy"], [("Alder", "**61.4%**"), ("Birch", "72.9%")])
    assert audited(post).findings == ()
    (finding,) = audited(post + "\nThe best is in bold.").findings
    assert finding.summary == "61.4% is in bold, for the best, but 61.4 is not above 72.9"


def test_a_consistent_number_is_no_pass_where_files_were_given():
    assert audited("It solved 41 of 80 (51.3%).", FILES).exit_code == 2


def test_a_real_study(shared, cli):
    folder = shared / "memory-ablation"
    assert cli("audit", folder / "README.md", folder / "per_query.csv").code == 0
    wrong = write("post.md", read(folder / "README.md").replace("68.7%", "78.7%"))
    done = cli("audit", wrong, folder / "per_query.csv")
    assert (done.code, "the post says 78.7%, the files give 68.7%" in done.out) == (1, True)


def test_of_too_many_shapes_of_table_those_with_the_posts_words_are_used(monkeypatch):
    monkeypatch.setattr("claimcheck.limits.TABLE_SHAPES", 1)
    result = audited(results(), FILES | {"a.csv": "colour,weight\nred,1\nblue,2\n"})
    assert (result.counts.ok, "so some in results/a.csv were not used" in result.notes[0]) == (6, True)


def test_a_system_whose_name_is_typed_in_two_ways_keeps_all_its_items():
    result = audited(results(), {"all.csv": FILES["all.csv"].replace("birch", "Birch", 9)})
    assert ([one.n for one in result.checks], result.exit_code) == ([60] * 6, 0)


def test_the_same_records_in_two_formats_count_once():
    result = audited(results(), FILES | {"all.json": json.dumps(LONG)})
    assert [(one.status, one.n) for one in result.checks] == [("ok", 60)] * 6
