"""Rows and columns that follow from others: changes, ratios and totals."""

import pytest
from guessing import TWO, WHOLE, by_kind, column, long_table, statuses
from helpers import write

import claimcheck


def test_a_ratio_may_be_either_way_round():
    rows = [(1.22, 0.18, "6.78x"), (20.74, 8.34, "2.49x"), (17.81, 11.98, "1.49x"), (0.3, 2.08, "6.91x")]
    table = "| Query | Owl | Lark | Ratio |\n|-|-|-|-|\n"
    assert statuses(table + "".join(f"| q | {a} | {b} | {ratio} |\n" for a, b, ratio in rows)) == ["ok"] * 3


def test_a_quotient_of_coarse_cells_is_not_confirmed_outside_its_range():
    # 0.7 / 0.2 is at least 0.65 / 0.25 = 2.6.
    times = {"parse": (121.3, 40.2), "load": (253.7, 51.1), "save": (331.9, 30.6), "scan": (482.4, 64.3)}
    write("times.csv", "task,old_ms,new_ms\n" + "".join(f"{task},{a},{b}\n" for task, (a, b) in times.items()))
    rows = "".join(f"| {task} | {a} | {b} | {a / b:.1f}x |\n" for task, (a, b) in times.items())
    post = f"| Task | Old (ms) | New (ms) | Speedup |\n|-|-|-|-|\n{rows}| ping | 0.7 | 0.2 | {{}} |\n"
    for printed, expected in (("2x", []), ("3x", ["ok"])):
        checks = claimcheck.audit(write("post.md", post.format(printed)), ["times.csv"]).checks
        assert [one.status for one in checks if one.published == printed] == expected


def test_a_change_that_rounds_to_zero_is_in_the_unit_of_its_scores():
    table = long_table({"owl": [0.3, 0.5] * 20, "lark": [0.3, 0.5004] * 20})
    assert statuses("Lark moves nDCG@10 over owl by +0.000.", table) == ["ok"]


@pytest.mark.parametrize(("label", "expected"), [("Gamma", []), ("Mean", ["ok"] * 4 + ["fail"])])
def test_only_a_line_that_is_labelled_as_derived_is_held_against_the_others(label, expected):
    rows = f"| Alpha | 1210 | 3342 | 5126 | 7714 | 2580 |\n| Beta | 1434 | 3518 | 5872 | 7102 | 2622 |\n| {label} |"
    assert statuses(f"| | a | b | c | d | e |\n|-|-|-|-|-|-|\n{rows} 1322 | 3430 | 5499 | 7408 | 2623 |") == expected


def test_a_lone_total_that_is_not_the_sum_fails():
    assert statuses("| Step | Files |\n|-|-|\n| load | 112 |\n| fit | 321 |\n| save | 65 |\n| Total | 505 |") == [
        "fail"
    ]


def test_a_line_that_is_not_labelled_as_derived_confirms_nothing():
    table = "| | nDCG@10 |\n|-|-|\n| owl | 0.400 |\n| lark | 0.520 |\n| {} | 0.920 |"
    assert statuses(table.format("heron"), long_table(TWO)) == ["ok", "ok"]


def test_a_formula_that_gives_a_whole_column_outranks_one_that_misses_a_cell():
    rows = [("a", 93.33, 100), ("b", 86.67, 100), ("c", 66.67, 100), ("d", 73.33, 100), ("e", 80, 86.67)]
    write("scores.csv", "dataset,size,owl,lark\n" + "".join(f"{n},{ord(n)},{a},{b}\n" for n, a, b in rows))
    table = "| Dataset | Size | owl | lark | Difference |\n|-|-|-|-|-|\n"
    table += "".join(f"| {n} | {ord(n)} | {a:.2f}% | {b:.2f}% | {a - b:.2f}% |\n" for n, a, b in rows)
    assert statuses(table, "scores.csv") == ["ok"] * 20


@pytest.mark.parametrize(
    ("header", "scores", "true", "false"),
    [
        ("nDCG@10 | Δ vs owl", WHOLE, ("", "+0.120", "−0.120"), ("", "−0.120", "+0.120")),
        ("nDCG@10 | Δ vs wren", WHOLE, ("+0.120", "+0.240", ""), ("−0.120", "", "−0.240")),
        ("nDCG@10 | Gain (points)", WHOLE, ("", "+12.0", "−12.0"), ("", "+30.0", "−30.0")),
        ("nDCG@10 | Relative gain", WHOLE, ("", "+30.0%", "−30.0%"), ("", "+12.0%", "−12.0%")),
        ("Latency (ms) | Speedup vs lark", ("11.5", "51.5", "26.5"), ("4.48x", "", "1.94x"), ("0.223x", "", "0.515x")),
    ],
)
def test_a_column_of_changes_is_what_its_label_says(header, scores, true, false):
    found = (statuses(column(header, *cells, scores=scores), by_kind()).count("ok") for cells in (true, false))
    assert tuple(found) == (5, 3)


@pytest.mark.parametrize(("signs", "confirmed"), [("+−", 5), ("−+", 3)])
def test_a_signed_change_starts_from_another_row(signs, confirmed):
    table = column("nDCG@10", "0.400", f"0.520 ({signs[0]}0.120)", f"0.280 ({signs[1]}0.120)")
    assert statuses(table, by_kind()).count("ok") == confirmed


def test_a_system_that_is_called_an_average_is_not_held_against_the_rows_above():
    rows = "| owl | 1604 | 0.2215 | 0.1954 | 0.2874 |\n| lark | 1604 | 0.2215 | 0.1954 | 0.2722 |\n"
    rows += "| average_ensemble | 1604 | 0.2215 | 0.1954 | 0.2834 |"
    assert "fail" not in statuses(f"| | days | return | risk | forecast |\n|-|-|-|-|-|\n{rows}")


@pytest.mark.parametrize(("gap", "last"), [("8.88pp", []), ("+8.88pp", ["fail"]), ("−8.88pp", ["ok"])])
def test_a_table_may_print_a_gap_without_its_sign(gap, last):
    rows = "| long | 17.12% | 23.62% | 6.50pp |\n| mixed | 11.44% | 19.52% | 8.08pp |\n"
    rows += f"| short | 40.51% | 31.63% | {gap} |"
    assert statuses(f"| | owl | lark | Gap |\n|-|-|-|-|\n{rows}") == ["ok", "ok", *last]


SPEEDUPS = "| | Latency | Speedup |\n|-|-|-|\n| owl | 1200 ms | 1.00x |\n| lark | 800 ms | {} |"
CHANGED = "| | Before | After | Change |\n|-|-|-|-|\n| a | 1200 | 800 | 1.50x faster |\n| b | 450 | 280 | 1.61x {} |"
IN_BRACKETS = "| | Latency |\n|-|-|\n| owl | 1200 ms |\n| lark | 800 ms ({}) |\n| wren | 2400 ms (+100%) |"


@pytest.mark.parametrize(
    ("text", "true", "false", "number"),
    [(SPEEDUPS, "1.50x", "0.67x", None), (CHANGED, "faster", "slower", "1.61x"), (IN_BRACKETS, "-33%", "+33%", None)],
)
def test_a_change_that_is_turned_round_is_not_confirmed(text, true, false, number):
    scores = write("times.csv", "system,latency_ms\nowl,1200\nlark,800\nwren,2400\n")

    def is_confirmed(said):
        checks = claimcheck.audit(write("post.md", text.format(said)), [scores]).checks
        return any(one.status == "ok" and one.published == (number or said) for one in checks)

    assert (is_confirmed(true), is_confirmed(false)) == (True, False)


def test_one_multiple_in_a_row_does_not_make_the_row_one_of_ratios():
    rows = "| owl | 4.7084 | 9.98 | 10.47x |\n| lark | 2.9938 | 15.69 | 6.66x |\n| wren | 0.4498 | 104.46 | 1.00x |"
    assert "fail" not in statuses(f"| Engine | ms/op | MB/s | rel |\n|-|-|-|-|\n{rows}", long_table(TWO))


@pytest.mark.parametrize(("word", "confirmed"), [("faster", True), ("slower", False)])
@pytest.mark.parametrize("sizes", [("1.79x", "1.18x"), ("79.3%", "18.0%"), ("-44.2%", "-15.3%")])
def test_a_column_that_says_the_wrong_way_throughout_is_not_confirmed(word, confirmed, sizes):
    # 1456.7 / 812.3 = 1.793 and 1456.7 / 1234.5 = 1.180; their inverses are 0.558 and 0.847.
    rows = f"| wren | 1456.7 ms | - |\n| owl | 812.3 ms | {sizes[0]} {word} |\n| lark | 1234.5 ms | {sizes[1]} {word} |"
    file = write("r.csv", "system,latency_ms\nowl,812.3\nlark,1234.5\nwren,1456.7\n")
    found = claimcheck.audit(write("post.md", f"| System | Latency | Change |\n|-|-|-|\n{rows}"), file)
    assert [size in {check.published for check in found.checks if check.status == "ok"} for size in sizes] == [
        confirmed
    ] * 2
