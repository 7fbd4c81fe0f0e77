"""What `audit` and `draft` must not pass in silence."""

import json

import pytest
from helpers import drafted, edit, write

import claimcheck


@pytest.mark.parametrize(("unit", "ok"), [("ms", 4), ("ns", 3)])
def test_the_unit_that_a_record_states_binds(unit, ok):
    times = {"Parse": (812.45, "ns"), "Index": (45.32, "us"), "Scan": (263.91, "ns"), "Merge": (3.13, "ms")}
    records = [{"name": name, "real_time": time, "time_unit": own} for name, (time, own) in times.items()]
    write("bench.json", json.dumps({"benchmarks": records}))
    rows = "".join(f"| {name} | {time} {unit if own == 'ms' else own} |\n" for name, (time, own) in times.items())
    write("post.md", f"| Benchmark | Real time |\n|-|-|\n{rows}")
    assert claimcheck.audit("post.md", "bench.json").counts.ok == ok


def test_a_mean_that_leaves_items_out_is_named():
    scores = {"owl": [0.5, 0.6, 0.7, 0.8, 0.9, 0.742], "lark": [0.91, "", 0.84, "", "", ""]}
    rows = (f"q{at},{name},{one}\n" for name, own in scores.items() for at, one in enumerate(own))
    write("scores.csv", "id,model,accuracy\n" + "".join(rows))
    write("post.md", "| Model | Accuracy |\n|-|-|\n| Owl | 0.707 |\n| Lark | 0.875 |")
    notes = claimcheck.audit("post.md", "scores.csv").notes
    assert notes == ("post.md:4: 0.875 is of 2 of 6 items; the others have no score",)


def test_a_drafted_quote_notices_another_group(three):
    (number,) = drafted("It gets 0.72 on hard ones.").unplaced
    choice = next(one for one in number.choices if one.fits and "multi-hop" in one.about)
    claimcheck.draft("post.md", only=[choice.id])
    assert claimcheck.verify().exit_code == 0
    edit("post.md", "hard", "easy")
    assert "the quote is not in the post" in claimcheck.verify().checks[0].detail


def test_bold_is_claimed_where_only_the_label_has_a_direction(cli):
    write("s.json", json.dumps({"owl": {"accuracy_mean": 0.9796}, "lark": {"accuracy_mean": 0.9654}}))
    cli("import", "s.json", "--name", "d")
    drafted("| Model | Accuracy |\n|-|-|\n| Owl | **0.9796** |\n| Lark | 0.9654 |", write=True)
    assert claimcheck.verify().exit_code == 0
    write("post.md", "| Model | Accuracy |\n|-|-|\n| Owl | 0.9796 |\n| Lark | **0.9654** |")
    assert [one.statistic for one in claimcheck.verify().checks if one.status == "fail"] == ["bold"]


def test_whole_rows_in_bold_are_the_authors_own_and_not_the_best(cli):
    write("s.csv", "model,accuracy,f1\nowl,0.9796,0.811\nlark,0.9654,0.822\nwren,0.9912,0.833\n")
    cli("import", "s.csv", "--name", "d")
    rows = "| **Owl** | **0.9796** | **0.811** |\n| **Lark** | **0.9654** | **0.822** |\n| Wren | 0.9912 | 0.833 |"
    drafted(f"| Model | Accuracy | F1 |\n|-|-|-|\n{rows}", write=True)
    assert [one.status for one in claimcheck.verify().checks] == ["ok"] * 6


@pytest.mark.parametrize(("text", "left"), [("Images have 224x224 pixels.", []), ("It is 2x faster.", ["2x"])])
def test_dimensions_are_no_results(three, text, left):
    assert [one.text for one in drafted(text).unplaced] == left
