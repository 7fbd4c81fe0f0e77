"""In a sentence, the words alone choose the figure."""

import json

import pytest
from guessing import TWO, answers, by_kind, f1_file, long_table, statuses
from helpers import bound, drafted, read_json, write, write_run

import claimcheck
from claimcheck import limits


@pytest.mark.parametrize("name", ["q{}", "{}"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Owl has an nDCG@10 of 0.400.", ["ok"]),
        ("Owl has an nDCG@10 of 0.520.", ["fail"]),
        ("Lark improves nDCG@10 over owl by 30%.", ["ok"]),
        ("Lark improves nDCG@10 over owl by 12%.", ["fail"]),
        ("Against owl, lark moves nDCG@10 from 0.400 to 0.520.", ["ok", "ok"]),
        ("Over owl, lark has an nDCG@10 of 0.520 vs 0.400.", ["ok", "ok"]),
        ("Against owl, lark moves nDCG@10 from 0.520 to 0.400.", ["fail", "fail"]),
        ("| | nDCG@10 |\n|-|-|\n| owl | 0.52 |\n| lark | 0.40 |", ["fail", "fail"]),
        ("| | nDCG@10 |\n|-|-|\n| owl | 0.43 |\n| lark | 0.52 |", ["fail", "ok"]),
    ],
)
def test_the_names_of_a_long_table_choose_the_figure(name, text, expected):
    assert statuses(text, long_table(TWO, name=name)) == expected


@pytest.mark.parametrize("value", ["0.43", "0.57", "0.41", "0.99"])
def test_a_value_has_no_say_in_what_a_sentence_is_about(three, value):
    assert bound(f"We find that dense retrieval has an MRR of {value}.") == [
        "dense mrr value" + " fail" * (value != "0.43")
    ]


@pytest.mark.parametrize(
    "text",
    [
        '"Dense has an MRR of {}", they said.',
        "> Dense has an MRR of {}.",
        "Last year dense had an MRR of {}.",
        "Dense had an MRR of {} before the fix.",
        "Their paper claims:\n\n- Dense has an MRR of {}.",
        "Dense has a recall@5 of 0.60. It takes {} MB.",
    ],
)
@pytest.mark.parametrize("value", ["0.43", "0.47"])
def test_a_sentence_that_is_not_understood_is_neither_confirmed_nor_accused(three, text, value):
    assert [one.text.split()[0] for one in drafted(text.format(value)).unplaced] == [value]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hybrid lifts MRR from BM25's 0.41 to 0.57.", ["a", "b", "diff"]),
        ("Hybrid (MRR 0.57) beats BM25 (MRR 0.41).", ["b", "a", "diff"]),
        ("On MRR, hybrid wins with 0.57, against 0.41 for BM25.", ["b", "a", "diff"]),
        ("Compared to BM25, hybrid improves MRR by 39%.", ["relative"]),
    ],
)
def test_each_side_of_a_comparison_gets_its_own_number(three, text, expected):
    assert bound(text) == [f"bm25>hybrid mrr {key}" for key in expected]


def test_a_loser_that_is_said_to_win(three):
    assert bound("On MRR, BM25 wins with 0.41, against 0.57 for hybrid.")[-1] == "hybrid>bm25 mrr diff fail"


def test_a_data_set_that_the_files_do_not_name_confirms_and_never_accuses():
    file = long_table(TWO)
    assert statuses("On Birds, owl has an nDCG@10 of 0.400.", file) == ["ok"]
    assert statuses("On Birds, owl has an nDCG@10 of 0.450.", file) == []
    assert statuses("On Birds, owl has an nDCG@10 of 0.400. On Trees, lark has an nDCG@10 of 0.520.", file) == []


def test_a_bound_of_zero_is_a_bound():
    assert "fail" not in statuses("Owl has an nDCG@10 >0 on each query.", long_table(TWO))


@pytest.mark.parametrize("beside", ["(30%)", "(52%)", "(+30%)", "(30% relative)", "(1.3x)", "(0.52 vs 0.40)"])
def test_a_number_in_brackets_after_a_change_is_not_taken_for_a_score(beside):
    found = statuses(f"Lark improves nDCG@10 over owl by 12 points {beside}.", long_table(TWO))
    assert found[0] == "ok" and "fail" not in found


@pytest.mark.parametrize("beside", [", 30%", ": 30%", " (30%, p < 0.001)"])
def test_nor_is_one_after_a_comma_or_before_a_p_value(beside):
    found = statuses(f"Lark improves nDCG@10 over owl by 12 points{beside}.", long_table(TWO))
    assert found[0] == "ok" and "fail" not in found


def test_a_far_number_is_accused_only_where_the_files_hold_one_experiment():
    other = write("other.json", json.dumps({"epochs": 12, "loss": 0.05}))
    assert statuses("Tern has an F1 of 0.2113.", f1_file()) == ["fail"]
    assert statuses("Tern has an F1 of 0.2113.", f1_file(), other) == []


def test_a_rate_may_be_the_ratio_of_totals():
    # 10 errors in 110 words are 0.091, and the mean of the two rates is 0.275.
    scores = TWO | {"owl": [0.5, 0.05] * 20}
    assert statuses("Owl has a WER of 0.091.", long_table(scores, "wer")) == []
    assert statuses("Owl has an MRR of 0.091.", long_table(scores, "mrr")) == ["fail"]


def test_a_bound_in_a_sentence_is_not_accused():
    assert statuses("Owl has an nDCG@10 of 0.5 or more.", long_table(TWO)) == []


def test_changes_in_brackets_after_two_names_may_be_against_a_third():
    table = long_table(TWO | {"wren": [0.2, 0.4] * 20})
    assert statuses("In nDCG@10, wren (−25%) trails lark (+30%).", table) == []
    assert statuses("In nDCG@10, lark beats wren (+30%).", table) == ["fail"]


def test_a_sentence_of_very_many_numbers_is_doubtful(monkeypatch):
    text, table = "Owl has an nDCG@10 of 0.400 and lark has an nDCG@10 of 0.520.", long_table(TWO)
    assert statuses(text, table) == ["ok", "ok"]
    monkeypatch.setattr(limits, "SENTENCE_NUMBERS", 1)
    doubts = claimcheck.audit("post.md", table).doubts
    assert [one.reason for one in doubts] == ["its sentence has too many numbers to be guessed"] * 2


def test_a_sentence_about_one_row_does_not_repeat_another_rows_cell():
    table = "| | nDCG@10 |\n|-|-|\n| owl | 0.400 |\n| lark | 0.520 |\n\n"
    sentence = "Surprisingly, {} was the clear favourite, ending the week at 0.520."
    assert statuses(table + sentence.format("lark"), long_table(TWO)) == ["ok", "ok", "ok"]
    assert statuses(table + sentence.format("owl"), long_table(TWO)) == ["ok", "ok"]


def test_a_figure_is_not_divided_by_itself():
    assert "ok" not in statuses("Lark has 1.00× the nDCG@10 of owl.", long_table(TWO))


def test_an_absolute_gain_is_a_difference(three):
    assert bound("Hybrid improves MRR over BM25 by 0.16 absolute.") == ["bm25>hybrid mrr diff"]
    assert "bm25>hybrid mrr relative" not in bound("Hybrid improves MRR over BM25 by 39% absolute.")


def test_a_metric_of_a_run_with_trials_is_named_as_any_other(cli):
    rows = (f"q{at},{seed},{int(at >= 2)}\n" for at in range(20) for seed in (0, 1))
    cli("import", write("svm.csv", "id,seed,accuracy\n" + "".join(rows)), "--name", "svm", "--trial", "seed")
    assert statuses("SVM has an accuracy of 90.0%.", "runs/svm.json") == ["ok"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Owl has an nDCG@10 of 0.500 on keyword queries.", ["ok"]),
        ("Owl has an nDCG@10 of 0.400 on keyword queries.", ["fail"]),
        ("Lark gives a 30% nDCG@10 improvement over owl.", ["ok"]),
        ("Lark gives a 52% nDCG@10 improvement over owl.", ["fail"]),
        ("Lark is 0.120 ahead of owl in nDCG@10.", ["ok"]),
        ("Owl has a 0.120 nDCG@10 advantage over lark.", ["fail"]),
        ("Lark improves nDCG@10 over owl and wren by 30% and 86%, respectively.", []),
        ("Owl has an nDCG@10 of 0.400. Our method has an nDCG@10 of 0.520.", ["ok"]),
        ("Lark has an nDCG@10 of 0.520. The baseline gets 0.520.", ["ok"]),
        ("On keyword queries owl has an nDCG@10 of 0.500. Overall it has 0.500.", ["ok"]),
        ("Lark takes up to 53.0 ms per query.", []),
        ("Lark takes under 52 ms for all queries.", []),
        ("Owl vs lark: nDCG@10 0.400 → 0.520.", []),
        ("Lark's nDCG@10 was 0.470, and is now 0.520.", []),
    ],
)
def test_words_that_change_the_figure_are_heeded_or_the_number_is_left(text, expected):
    assert statuses(text, by_kind()) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Owl has an accuracy of 75.0% and a latency of 1.50 s.", ["ok", "ok"]),
        ("Owl has an accuracy of 57.0%.", ["fail"]),
        ("Owl reduces latency by 25% compared to lark.", ["ok"]),
        ("Owl improves accuracy from 50.0% to 75.0% over lark.", ["ok", "ok"]),
        ("Lark loses 25.0 points of accuracy against owl at 1.33x the latency.", ["ok", "ok"]),
        ("| | Error rate |\n|-|-|\n| owl | 75.0% |\n| lark | 50.0% |", []),
    ],
)
def test_answers_that_are_true_or_false(text, expected):
    assert statuses(text, answers()) == expected


def test_a_number_that_two_systems_share_is_claimed_for_neither():
    for name in ("owl", "lark"):
        write_run(name, {"f1": [0.738, 0.938] * 20})
    post = write("post.md", "| | F1 |\n|-|-|\n| owl | 0.838 |\n| lark | 0.838 |\n\nThe newcomer tops out near 0.838.")
    assert [(one.line, one.text) for one in claimcheck.draft(post).unplaced] == [(6, "0.838")]


def times():
    """Owl takes 20 ms and lark 16 ms: 20% less time, and 25% more speed."""
    return long_table({"owl": [19, 21] * 20, "lark": [15, 17] * 20}, metric="latency_ms")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Lark is 20% faster than owl.", "ok"),
        ("Lark is 25% faster than owl.", "ok"),
        ("Lark is 35% faster than owl.", "fail"),
        ("Lark is 25% slower than owl.", "fail"),
        ("Owl is 20% faster than lark.", "fail"),
        ("Owl is 20% slower than lark.", "fail"),
        ("Lark has 25% lower latency than owl.", "fail"),
    ],
)
def test_faster_is_said_of_a_time_or_of_a_speed(text, expected):
    assert statuses(text, times()) == [expected]


def test_the_quote_of_a_formula_has_the_names_of_its_terms(cli):
    cli("import", times(), "--name", "s", "--split", "system")
    drafted("Lark is 25% faster than owl.", write=True)
    assert (read_json("claims.json")["claims"][0]["quote"], cli().code) == ("Lark is {value} faster than owl", 0)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Lark is 25% faster than owl on throughput.", ["ok"]),
        ("Lark is 20% faster than owl on throughput.", ["fail"]),
        ("Owl is 20% faster than lark on throughput.", ["fail"]),
        ("Owl is 25% faster than lark on throughput.", ["fail"]),
    ],
)
def test_faster_is_more_of_a_rate(text, expected):
    assert statuses(text, write("rates.csv", "model,throughput\nowl,800\nlark,1000\nwren,500\n")) == expected


MIXED = "| System | Latency |\n|-|-|\n| owl | {} |\n| lark | {} |\n| wren | 1.46 s |\n\n"


@pytest.mark.parametrize("rows", ["owl,812.3\nlark,1234.5\nwren,1456.7", "finch,3\nrook,4"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (MIXED.format("**812.3 ms**", "1.23 s") + "The best is in bold.", []),
        (MIXED.format("812.3 ms", "**1.23 s**") + "The best is in bold.", ["is not below 0.8123"]),
        (MIXED.format("812.3 ms", "1.23 s") + "Owl has lower latency than lark.", []),
        (MIXED.format("812.3 ms", "1.23 s") + "Wren has lower latency than owl.", ["is not below"]),
        ("The wait falls from 1.2 s to 800 ms (1.5x).", []),
        ("The wait falls from 1.2 s to 800 ms (1.9x).", ["give 1.5x"]),
    ],
)
def test_times_in_two_units_are_compared_in_one(rows, text, expected):
    found = claimcheck.audit(write("post.md", text), [write("times.csv", f"system,latency_ms\n{rows}\n")]).findings
    assert len(found) == len(expected)
    assert all(words in one.summary for words, one in zip(expected, found, strict=True))


@pytest.mark.parametrize(("word", "expected"), [("highest", []), ("lowest", ["81.23 is not below 74.56"])])
def test_a_cell_in_percent_is_ranked_among_the_files_fractions(word, expected):
    text = "| System | Accuracy |\n|-|-|\n| Nightbird | 81.2 |\n| lark | 79.1 |\n| wren | 74.6 |\n\n"
    scores = write("scores.csv", "system,accuracy\nowl,0.8123\nlark,0.7911\nwren,0.7456\n")
    found = claimcheck.audit(write("post.md", f"{text}Nightbird has the {word} accuracy, 81.2."), [scores]).findings
    assert [one.summary.partition(", but ")[2] for one in found] == expected


@pytest.mark.parametrize(
    ("text", "alone", "beside"),
    [
        ("Owl has an nDCG@10 of 0.412.", ["fail"], ["fail"]),
        ("Lark improves nDCG@10 over owl by 27%.", ["fail"], ["fail"]),
        ("## Owl\n\nnDCG@10: 0.412", ["fail"], []),
        ("## Owl\n\nnDCG@10: 0.400", ["ok"], ["ok"]),
    ],
)
def test_among_several_experiments_a_sentence_accuses_only_by_its_own_names(text, alone, beside):
    scores, other = long_table(TWO), write("sizes.csv", "name,mb\na,1\nb,2\n")
    assert (statuses(text, scores), statuses(text, scores, other)) == (alone, beside)


REWARDS = "model,reward\nowl,-120.5\nlark,-80.2\n"
TIMES_TAKEN = "model,time_s\nowl,90\nlark,45\nwren,38\n"
BY_DATA_SET = "model,dataset,accuracy\nowl,news,0.812\nlark,news,0.856\nowl,law,0.643\nlark,law,0.611\n"


@pytest.mark.parametrize(
    ("text", "scores"),
    [
        ("Lark has higher reward than owl (-80.2 vs -120.5).", REWARDS),
        ("Lark has 33% higher reward than owl.", REWARDS),
        ("The return rose from -10.0 to 5.0 (+150%).", REWARDS),
        ("| | F1 |\n|-|-|\n| ash | 81.2% |\n| elm | 85.6% |\n\nElm has higher F1 than ash (85.6% vs 81.2%).", REWARDS),
        ("| | Time |\n|-|-|\n| owl | 1m 30s |\n| lark | 45s |\n| wren | 38s |", TIMES_TAKEN),
        ("| | Time |\n|-|-|\n| owl | 1 min 30 s |\n| lark | 45 s |\n| wren | 38 s |", TIMES_TAKEN),
        (
            "Best in bold.\n\n| | owl | lark |\n|-|-|-|\n| news | 81.2 | **85.6** |\n| law | **64.3** | 61.1 |",
            BY_DATA_SET,
        ),
        (
            "Best in bold.\n\n| | Latency |\n|-|-|\n| owl | 1.2 s |\n| lark | **800 ms** |",
            "system,latency,unit\nowl,1.2,s\nlark,800,ms\n",
        ),
    ],
)
def test_what_is_true_does_not_fail(text, scores):
    assert claimcheck.audit(write("post.md", text), [write("scores.csv", scores)]).findings == ()


def test_a_rise_among_negative_scores_does_not_pass_as_a_fall():
    assert statuses("Lark has 33% lower reward than owl.", write("scores.csv", REWARDS)) == []


def test_a_change_beside_its_own_pair_is_not_confirmed_by_an_earlier_one():
    text = "Hits rose from 74.3% to 85.6% (+11.3 pp), and wins from 69.1% to 78.3% (+11.3 pp)."
    assert statuses(text, long_table(TWO)) == ["ok", "fail"]


SPLITS = "| | Count |\n|-|-|\n| Seen | 7000 |\n| Unseen | 3000 |\n| Features | 30 |\n| Total | {} |"
GAINS = "| | Before | After | Improvement |\n|-|-|-|-|\n| Accuracy | 0.800 | 0.880 | +10.0% |\n"
GAINS += "| Recall | 0.750 | 0.810 | +8.0% |\n| {} | 0.400 | 0.300 | +25.0% |"


@pytest.mark.parametrize(
    ("text", "true", "false"),
    [
        ("## {}\n\n- Accuracy: 0.9356", "Training", "Results"),
        ("## {}\n\n- Accuracy: 0.9356", "Cross-validation", "Results"),
        ("**{}**\n\n- Accuracy: 0.9356", "Another lab", "Results"),
        ("RMSE improved from 412 to 309 ({}%).", "+25", "-35"),
        (GAINS, "RMSE", "F1"),
        ("It peaked at epoch {}/50 (92.4%).", "18", "45"),
        ("The score rose from 81.2 to 87.4 (+{}).", "6.2%", "5.2 points"),
        (SPLITS, "10000", "10100"),
    ],
)
def test_what_may_be_true_is_left_and_its_like_that_cannot_be_fails(text, true, false):
    scores = write("metrics.json", '{"accuracy": 0.8812, "f1": 0.8692}')
    assert ["fail" in statuses(text.format(one), scores) for one in (true, false)] == [False, True]


@pytest.mark.parametrize(
    ("cell", "text", "expected"),
    [
        ("0.524", "We were glad of 0.524 at last.", ["ok"]),
        ("0.524", "The download is 524 kB.", []),
        ("0.529", "We were glad of 0.529 at last.", []),
        # 0.529 / 0.413 is 1.281, but 0.529 is wrong.
        ("0.529", "We were glad to go from 0.413 to 0.529 (+28.1%).", ["ok"]),
        ("0.529", "We were glad of lark's 0.529 at last.", ["fail"]),
    ],
)
def test_digits_alone_repeat_neither_a_wrong_cell_nor_one_in_another_unit(cell, text, expected):
    table = f"| Model | F1 |\n|-|-|\n| owl | 0.413 |\n| lark | {cell} |\n| wren | 0.672 |\n| tern | 0.734 |\n\n"
    assert statuses(table + text, f1_file())[4:] == expected


def test_the_amount_after_a_slash_is_no_score():
    file = write("r.csv", "model,cost_usd,tokens\nowl,0.42,431\nlark,0.57,388\n")
    assert statuses("Owl cost: $0.42 / 1M tokens.", file) == ["ok"]
