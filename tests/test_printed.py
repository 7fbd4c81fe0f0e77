import csv
import random
from decimal import Decimal

import pytest
from helpers import write, write_claims, write_run

import claimcheck
from claimcheck.core.grammar import find_numbers, parse_number, respell
from claimcheck.core.markup import as_seen
from claimcheck.posts.loading import parse_post


def numbers_in(text, name="post.md", decimal="."):
    return [one.printed for one in parse_post(text.encode(), name, decimal).every_number() if not one.aside]


def status(value, published, key="value", unit=None, **fields):
    write_run("r", {"m": [value] * 2}, metrics={"m": {"unit": unit} if unit else {}})
    write_claims({"run": "r", "metric": "m", "published": {key: published}}, **fields)
    return claimcheck.verify().checks[0].status


def test_every_listed_spelling(shared):
    with (shared.parent / "spellings.tsv").open(encoding="utf-8") as lines:
        rows = list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))
    for row in rows:
        found = numbers_in(f"It gave {row['printed']} there.")
        if row["value"]:
            number = parse_number(row["printed"])
            scale = 0.01 if number.unit in ("%", "points") else 1
            assert (number.value * scale, number.unit) == (pytest.approx(float(row["value"])), row["unit"] or None), row
            assert not row["last_digit"] or number.step * scale == pytest.approx(float(row["last_digit"]), abs=0), row
            assert number.bound == (row["note"].removeprefix("bound: ") if row["note"].startswith("bound") else None), (
                row
            )
            assert [(one.value, one.step) for one in found] == (
                [] if number.is_word else [(number.value, number.step)]
            ), row
        else:
            assert len(found) == {"set": 0, "one": 1, "two": 2, "three": 3}[row["note"].split()[0]], row


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("[-19.6pp, -12.7pp]", [-19.6, -12.7]),
        ("0.67-1.00 and 93–94%", [0.67, 1, 93, 94]),
        ("recall@5 200 times", [200]),
        ("GPT-4o and Llama 3.1 8B get 0.5", [0.5]),
        ("in 2024 we had 2,024 users", [2024]),
        ("`0.75` but not `x = 3`", [0.75]),
        ("0.75<sup>2</sup> or 0.5[^1]", [0.75, 0.5]),
        ("~~0.70~~ 0.75", [0.75]),
        ("$5 and $10", [5, 10]),
        ("Claude 92.4, Rust 3.2 s, Redis 40 MB, but Claude 3.5 and Python 3.11", [92.4, 3.2, 40]),
        ("built in 2000 seconds in 2021, at QPS 1950", [2000, 1950]),
        ("a CI of [9, 17], as in [9, 17]", [9, 17]),
        ("near-100% of `62.5 s` or `0.78 ± 0.02`", [100, 62.5, 0.78, 0.02]),
        ("## 3.5 Times Faster\n\n## 4.2 Results", [3.5]),
        ("↓0.13, ▲ 2 and Hybrid--0.75", [-0.13, 2, 0.75]),
        ("!!! note\n\n    It is 0.78.", [0.78]),
        ('import 4000 documents from "Wikipedia" today', [4000]),
        ('0.75<a href="#footnote-1">1</a> <span>0.5</span><span>200</span>', [0.75, 0.5, 200]),
        ("it rose -\n0.5 of it", [0.5]),
    ],
)
def test_what_counts_as_a_number(text, values):
    assert [one.value for one in numbers_in(text)] == values


@pytest.mark.parametrize(
    ("value", "published", "expected"),
    [
        (0.0625, "0.062", "ok"),
        (0.0625, "0.063", "ok"),
        (0.0625, "0.064", "fail"),
        (0.06251, "0.062", "fail"),
        (0.754, "0.75", "ok"),
        (0.754, "0.750", "fail"),
        (0.7449, "0.75", "fail"),
        (0.62, "62%", "ok"),
        (0.62, "62", "fail"),
        (0.62, "1", "fail"),
        (0.004, "0%", "fail"),
        (0.004, "0", "fail"),
        (0.0004, "0.0%", "ok"),
        (0.996, "100%", "fail"),
        (1, "100%", "ok"),
        (0.6, "about 100%", "fail"),
        (0.62, "0.62×", "fail"),
        (27.1, "~30", "ok"),
        (26.9, "about 30", "fail"),
        (33.1, "about 30", "fail"),
        (27.1, "30", "fail"),
        (194, "~200", "ok"),
        (124.9, "~120", "ok"),
        (125.1, "~120", "fail"),
        (0.4849, "~48%", "ok"),
        (0.624, "62%", "ok"),
        (20_900, "~20K", "ok"),
        (0.46, "~48%", "fail"),
        (0.9, "over 90%", "fail"),
        (0.901, "over 90%", "ok"),
        (0.9, ">= 0.9", "ok"),
        (0.8999, "at least 0.9", "fail"),
        (0.1 + 0.2, "<= 0.3", "ok"),
        (0.1 + 0.2, "> 0.3", "fail"),
        (0.05, "< .05", "fail"),
        (0.5, "up to 67%", "fail"),
        (19_400, "19K", "ok"),
        (19_600, "19K", "fail"),
        (-0.0004, "+0.000", "ok"),
        (1.524e-20, "1.52e-20", "ok"),
        (1.6e-20, "1.52×10⁻²⁰", "fail"),
        (30, "thirty", "ok"),
        (0.5, "0.5 0.6", "error"),
        (12.4, "12,4", "error"),
        (0.5, "1e999", "error"),
    ],
)
def test_the_rounding_rule(value, published, expected):
    assert status(value, published) == expected


@pytest.mark.parametrize("published", ["0.22", "0.23"])
def test_a_half_is_not_missed_for_floating_point_noise(published):
    write_run("r", [0.1, 0.35])
    write_claims({"run": "r", "published": {"value": published}})
    assert claimcheck.verify().ok


def test_a_json_number_keeps_its_digits():
    write_run("r", [0.754])
    write("claims.json", '{"format":1,"claims":[{"id":"c","run":"r","metric":"recall@5","published":{"value":0.750}}]}')
    assert claimcheck.verify().checks[0].detail == "claims.json says 0.750, the runs give 0.754"


@pytest.mark.parametrize(
    ("value", "unit", "published", "expected"),
    [
        (1234, "ms", "1.2 s", "ok"),
        (0.0077, "s", "7.7 ms", "ok"),
        (7.7, "ms", "7.7 s", "fail"),
        (7.7, "ms", "7.7 MB", "fail"),
        (59.6e6, "B", "59.6 MB", "ok"),
        (59.6e6, "B", "59.6 MiB", "fail"),
        (62, "%", "62%", "ok"),
        (7.7, None, "7.7 ms", "error"),
        (0.8, "ms", "1", "ok"),
    ],
)
def test_units_convert(value, unit, published, expected):
    assert status(value, published, unit=unit) == expected


@pytest.mark.parametrize(
    ("value", "unit", "published", "detail"),
    [
        (0.004, None, "0%", "says 0%, the runs give 0.40%"),
        (0.8999, None, "at least 0.9", "the runs give 0.8999"),
        (1234, "ms", "1.5 s", "the runs give 1.2 s"),
        (12, "ms", "12×", "this is a score in ms, which cannot be given in ×"),
    ],
)
def test_a_failure_shows_the_digits_that_explain_it(value, unit, published, detail):
    status(value, published, unit=unit)
    assert detail in claimcheck.verify().checks[0].detail


@pytest.mark.parametrize(("scores", "unit"), [((60, 73), None), ((0.2, 0.33), None), ((0.2, 13.2), "%")])
def test_a_point_is_a_hundredth_only_of_scores_up_to_one(scores, unit):
    for name, score in zip("ab", scores, strict=True):
        write_run(name, [score], metrics={"recall@5": {"unit": unit} if unit else {}})
    write_claims({"a": "a", "b": "b", "published": {"diff": "13.0 points"}})
    assert claimcheck.verify().ok


def test_a_total_of_times_is_rounded():
    assert status(10.2, "20", key="sum", unit="ms") == status(10.2, "20", key="sum") == "ok"


def test_a_decimal_comma():
    assert (status(1982, "1,982"), status(1.982, "1,982", decimal=","), status(1982, "1,982", decimal=",")) == (
        "ok",
        "ok",
        "fail",
    )
    assert 'put "decimal": ","' in numbers_in("It gave 12,4 there")[0].problem


def test_a_rounded_value_matches_and_its_neighbours_do_not():
    dice = random.Random(0)
    values = [dice.uniform(0.02, 0.98) for _ in range(150)]
    write_run("r", {f"m{at}": [value] for at, value in enumerate(values)})
    claims = []
    for at, value in enumerate(values):
        step = Decimal(10) ** -dice.randint(2, 8)
        claims += [
            {"run": "r", "metric": f"m{at}", "published": {"value": f"{Decimal(value).quantize(step) + off * step:f}"}}
            for off in (-1, 0, 1)
        ]
    write_claims(*claims)
    assert [check.status for check in claimcheck.verify().checks] == ["fail", "ok", "fail"] * 150


@pytest.mark.parametrize(
    ("old", "value", "new"),
    [
        ("0.750", 0.8, "0.800"),
        (".05", 0.123, ".12"),
        ("+1.0", 2.26, "+2.3"),
        ("−1.0", -2.26, "−2.3"),
        ("−1.0", 2.26, "2.3"),
        ("1,982", 12345.6, "12,346"),
        ("0,62", 0.7, "0,70"),
        ("1.52e-20", 3.141e-5, "3.14e-5"),
        ("1.3×10⁻²³", 9.99e-12, "1.0×10⁻¹¹"),
        ("19K", 23_400, "23"),
        ("↓0.13", 0.2, "↑0.20"),
        ("▲ 2", -3, "▼ 3"),
        ("↓0.13", -0.2, "↓0.20"),
        ("1.5e+03", 25_000, "2.5e+04"),
        ("1.5e−3", 0.00025, "2.5e−4"),
    ],
)
def test_respelling_keeps_precision_and_style(old, value, new):
    assert "".join(respell(parse_number(old), value)) == new


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *((power, 1e-5) for power in ("10⁻⁵", "10^-5", "10^{-5}", "$10^{-5}$", "10<sup>-5</sup>", "10**-5")),
        ("3 × 10^{−4}", 3e-4),
        ("$3\\cdot10^{4}$", 3e4),
        *((fall, -0.4) for fall in ("0.4↓", "0.4 (↓)", "⬇️0.4", "🔻 0.4", "↘0.4", "—0.4", "minus 0.4", "-0.4▼")),
        ("0.4🔺", 0.4),
        ("7.7\\,\\text{ms}", 7.7),
    ],
)
def test_powers_arrows_and_words_are_read(text, value):
    [number] = find_numbers(as_seen(text))
    assert (number.value, number.problem) == (value, None)


@pytest.mark.parametrize(
    "text",
    ["🔴0.4", "🔴 0.4", "0.4⤵", "âˆ’0.4", "--0.4", "≠0.4", "0.4−", "+0.4↓", "2¹⁰", "0.5⁻²", "0.5^2", "12qps", "3万"],
)
def test_a_mark_that_is_not_known_is_shown_in_an_error(text):
    assert find_numbers(f"by {text}")[0].problem.startswith(
        f"'{text.removesuffix('2') if '^' in text else text}' is in"
    )


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("0.75 minus 0.62, plus or minus 2", [0.75, 0.62, 2]),
        ("false negative 3", [3]),
        ("a gain—0.4 in all", [0.4]),
        ("0.4 ↓0.1", [0.4, -0.1]),
        ("0.4↓ 0.1↑", [-0.4, 0.1]),
        ("0.4✅ 🥇0.5 0.6² 3rd", [0.4, 0.5, 0.6, 3]),
    ],
)
def test_what_is_no_sign_and_whose_sign_it_is(text, values):
    assert [(one.value, one.problem) for one in find_numbers(text)] == [(value, None) for value in values]
