"""The check itself, the words for a failure, and each place's own result."""

import random
from decimal import Decimal

import pytest
from helpers import PAIR, read, write, write_claims, write_run

import claimcheck
from claimcheck.claims.explaining import Cause, explain
from claimcheck.claims.project import open_project
from claimcheck.claims.verification import examine
from claimcheck.core.check import Fault, check
from claimcheck.core.grammar import parse_number
from claimcheck.core.rounding import Kind, Quantity

MS = {"latency": {"unit": "ms"}}


@pytest.mark.parametrize(
    ("text", "quantity", "status", "fault"),
    [
        ("62%", Quantity(0.6249, Kind.SCORE), "ok", None),
        ("62%", Quantity(0.6251, Kind.SCORE), "fail", Fault.WRONG_VALUE),
        ("1.2 s", Quantity(1234, Kind.SCORE, "ms"), "ok", None),
        ("1.2 s", Quantity(1.2, Kind.SCORE), "error", Fault.NO_UNIT_KNOWN),
        ("1.2 s", Quantity(1.2, Kind.SCORE, "MB"), "fail", Fault.WRONG_UNIT),
        ("1.2 s", Quantity(1.2, Kind.RATIO), "fail", Fault.WRONG_UNIT),
        ("200%", Quantity(2, Kind.COUNT), "fail", Fault.WRONG_UNIT),
        ("13%", Quantity(0.13, Kind.DIFFERENCE), "fail", Fault.PERCENT_FOR_POINTS),
        ("0.63", Quantity(0.62, Kind.SCORE, slack=0.005), "ok", None),
        ("63%", Quantity(0.62, Kind.SCORE, slack=0.004), "fail", Fault.WRONG_VALUE),
        ("> 0.62", Quantity(0.62, Kind.SCORE, slack=0.005), "error", Fault.TOO_CLOSE),
        ("> 0.63", Quantity(0.62, Kind.SCORE, slack=0.005), "fail", Fault.WRONG_VALUE),
    ],
)
def test_a_number_against_a_figure(text, quantity, status, fault):
    judgement = check(parse_number(text), quantity)
    assert (judgement.status, judgement.fault) == (status, fault)


@pytest.mark.parametrize(
    ("text", "value", "kind", "unit", "shown"),
    [
        ("7.0 s", 7.048, Kind.SCORE, "ms", "7.05 ms"),
        ("3 min", 2500, Kind.SCORE, "ms", "2.50 s"),
        ("1.2 ms", 1.2, Kind.SCORE, "s", "1.20 s"),
        ("60 GB", 59.6e6, Kind.SCORE, "B", "59.6 MB"),
        ("1.5 GiB", 3 * 2**20, Kind.SCORE, "B", "3.00 MiB"),
        ("-4 s", -4.4, Kind.DIFFERENCE, "ms", "-4.40 ms"),
        ("12x", 0.0834, Kind.RATIO, None, "0.083x"),
        ("3x", 1.4, Kind.RATIO, None, "1.4x"),
        ("5%", 0.0031, Kind.SCORE, None, "0.31%"),
        ("0.03", 0.00042, Kind.SHARE, None, "0.00042"),
        ("0.03", 4.2e-19, Kind.SHARE, None, "4.20e-19"),
        ("2M", 1234, Kind.COUNT, None, "1,234"),
        ("3", 2, Kind.COUNT, None, "2"),
        ("0.5", 0, Kind.SCORE, None, "0.0"),
        ("0.77", 0.7512, Kind.SCORE, None, "0.75"),
    ],
)
def test_a_fail_shows_the_true_value_in_a_fitting_unit(text, value, kind, unit, shown):
    quantity = Quantity(value, kind, unit)
    assert explain(check(parse_number(text), quantity), quantity) == f"the post says {text}, the runs give {shown}"


def test_the_value_that_a_fail_shows_passes_and_is_never_zero():
    dice = random.Random(3)
    for _ in range(1500):
        kind, unit, printed = dice.choice(
            [(Kind.SCORE, "ms", " s"), (Kind.SCORE, "B", " MB"), (Kind.RATIO, None, "x"), (Kind.SHARE, None, "%")]
        )
        quantity = Quantity(10 ** dice.uniform(-14, 9), kind, unit)
        number = parse_number(f"{Decimal(dice.randint(1, 999)).scaleb(-dice.randint(0, 3))}{printed}")
        if (judgement := check(number, quantity)).status == "fail":
            shown = parse_number(explain(judgement, quantity).rpartition("give ")[2])
            assert (shown.value != 0, check(shown, quantity).status) == (True, "ok"), (number.text, shown.text)


@pytest.mark.parametrize(
    ("scores", "text", "cause", "hint"),
    [
        ([7, 7.1], "7.05 s", Cause.UNIT, "7.05 s has a unit slip: its digits are right in ms, not s"),
        ([2000, 2800], "2.4 ms", Cause.UNIT, "2.4 ms has a unit slip: its digits are right in s, not ms"),
        ([12.4, 12.5 - 0.002], "12.5 ms", Cause.ROUNDING, "12.5 ms is 12.449 rounded twice, by way of 12.45 ms"),
        ([2.4, 2.52], "3 ms", Cause.ROUNDING, "3 ms is 2.46 rounded twice, by way of 2.5 ms"),
    ],
)
def test_a_unit_slip_and_rounding_twice_are_named(scores, text, cause, hint):
    write_run("a", {"latency": scores}, metrics=MS)
    write_claims({"run": "a", "metric": "latency", "published": {"value": text}})
    (finding,) = examine(open_project(".", {})).findings
    assert (finding.hints[0].cause, finding.check.hints[0][: len(hint)]) == (cause, hint)


def test_a_fraction_under_a_percent_sign_is_a_unit_slip(cli):
    write_run("a", [0.6, 0.64])
    write_claims({"run": "a", "published": {"value": "0.62%"}})
    assert "0.62% has a unit slip: its digits are the fraction" in cli("verify").out


def test_places_that_are_not_checked_have_a_status_too(cli):
    write_run("a", [0.6, 0.64])
    write("post.md", "Its recall@5 is 0.62, on 12 cores and 3 disks.")
    claim = {"run": "a", "post": "post.md", "quote": "is {value}", "published": {"value": "0.62"}}
    write_claims(claim, notCovered=[{"post": "post.md", "quote": "12 cores", "reason": "hardware"}])
    found = cli("verify", "--json").json
    places = [*found["unlisted"], *found["notCovered"][0]["places"], *found["setAside"]]
    assert [one["status"] for one in places] == ["unlisted", "notCovered", "setAside"]


def test_a_near_miss_is_not_called_rounded_twice():
    write_run("a", {"latency": [12.4, 12.48]}, metrics=MS)
    write_claims({"run": "a", "metric": "latency", "published": {"value": "12.5 ms"}})
    assert claimcheck.verify().checks[0].hints == ()


def test_each_place_has_its_own_status_message_and_column(cli):
    write_run("a", {"latency": [126, 128]}, metrics=MS)
    write("post.md", "\ufeffIt takes 127 ms.\r\n\r\n- é: it takes **137** ms, and it takes 12 MB.\r\n")
    write_claims(
        {
            "run": "a",
            "metric": "latency",
            "post": "post.md",
            "quote": "it takes {value}",
            "published": {"value": "127 ms"},
        }
    )
    (found,) = cli("verify", "--json").json["checks"]
    assert (found["status"], found["line"], found["column"]) == ("fail", 3, 17)
    assert [(one["line"], one["column"], one["status"], one["note"], one["detail"]) for one in found["places"]] == [
        (1, 10, "ok", "ok", ""),
        (3, 17, "fail", "fail", "the post says 137 ms, the runs give 127 ms"),
        (3, 40, "fail", "fail", "the post says 12 MB, but this is a score in ms, which cannot be given in MB"),
    ]
    assert "also at post.md:3: the post says 12 MB, but" in cli("verify").out
    assert cli("verify", "--format", "github").out.count("::error file=post.md,line=3") == 2
    cli("report", "-o", "page.html")
    panels = read("page.html").split('<aside class="detail ')[1:]
    assert [(one.partition('"')[0], "137" in one) for one in panels] == [("ok", False), ("fail", True), ("fail", False)]


@pytest.mark.parametrize(
    ("sentence", "quote", "remark"),
    [
        ("It takes 127 jiffies.", "It takes {value}", '"127 jiffies" is taken to be in ms'),
        ("It takes 137 jiffies.", "It takes {value}", '"137 jiffies" is taken to be in ms'),
        ("It takes 127 on average.", "It takes {value} on average", None),
        ("It takes 127. Then", "It takes {value}", None),
        ("It takes 127 ms now.", "It takes {value}", None),
    ],
)
def test_an_assumed_unit_is_said_if_a_word_outside_the_quote_follows(cli, sentence, quote, remark):
    write_run("a", {"latency": [126, 128]}, metrics=MS)
    write("post.md", sentence)
    write_claims({"run": "a", "metric": "latency", "post": "post.md", "quote": quote, "published": {"value": "127 ms"}})
    out = cli("verify").out
    assert remark in out if remark else "taken to be" not in out


def with_trials(name, trials):
    claimcheck.record(name, {f"q{at}": {"recall@5": one} for at, one in enumerate(trials)})


@pytest.mark.parametrize(
    ("missing", "value", "warns"), [(None, 5 / 6, True), ("skip", 5 / 6, False), ("zero", 4 / 9 + 1 / 9, False)]
)
def test_a_trial_with_no_score_is_counted_and_missing_applies(cli, missing, value, warns):
    with_trials("a", [[1, None, None], [1, 0, None], [1, 1, 1]])
    write_claims({"run": "a", "published": {"value": f"{value:.3f}"}} | ({"missing": missing} if missing else {}))
    done = cli("verify")
    assert (done.code, "6 of 9 trials have a score" in done.out) == (0, True)
    assert ('say "missing"' in done.err) == warns
    shown = claimcheck.show("a", missing=missing or "skip")
    assert shown.rows["core"]["recall@5"].value == pytest.approx(value)
    assert "a, recall@5: 6 of 9 trials have a score" in shown.notes


def test_missing_trials_in_a_comparison(cli):
    with_trials("a", [[1, 0], [0, 0], [1, 1]])
    with_trials("b", [[1, None], [1, None], [1, 1]])
    found = claimcheck.diff("a", "b", missing="zero").metrics["recall@5"]
    assert (found.diff, found.warnings[-1]) == (pytest.approx(1 / 6), "10 of 12 trials have a score")
    write_claims(PAIR | {"published": {"b": "0.667"}})
    assert "0.667 is what results when missing trials are counted as zero" in cli("verify").out


def test_only_the_selected_queries_trials_are_counted(cli):
    scores = {"x": {"recall@5": [1, None]}, "y": {"recall@5": [1, 0]}}
    claimcheck.record("a", scores, labels={"x": {"t": "x"}, "y": {"t": "y"}})
    write_claims({"run": "a", "where": {"t": "y"}, "published": {"value": "0.5"}})
    done = cli("verify")
    assert (done.code, "trials" in done.all) == (0, False)
