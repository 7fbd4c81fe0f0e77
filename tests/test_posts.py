import json
import random
import re

import pytest
from helpers import POST, edit, post_claims, read, read_json, write, write_claims, write_run
from markdown_it import MarkdownIt

import claimcheck
from claimcheck.posts.loading import parse_post

BM25, HYBRID = "| bm25 | 0.620 | 0.544 |\n", "| hybrid | **0.750** | **0.560** |\n"
ERRORS = [
    ("to 0.75", "to 0.78"),
    ("0.544", "0.554"),
    ("from 0.62 to 0.75", "from 0.75 to 0.62"),
    (BM25 + HYBRID, "| bm25 | **0.750** | **0.560** |\n| hybrid | 0.620 | 0.544 |\n"),
    ("+13", "−13"),
    ("61 of", "161 of"),
    ("a 21% relative", "a 13% relative"),
    ("+13 points", "+13%"),
    ("not significant", "significant"),
    ("95%", "99%"),
    (BM25 + HYBRID, BM25.replace("bm25", "hybrid") + HYBRID.replace("hybrid", "bm25")),
    ("lifts", "lowers"),
    ("\nsignificant;", "\nnot significant;"),
    ("0.620 | 0.544", "**0.620** | 0.544"),
    ("(+13 points", "(over +13 points"),
]
NEW_NUMBERS = [("MRR moves", "It is 40% faster.\n\nMRR moves"), ("200 queries.", "200 queries. It is 40% faster.")]
HARMLESS = [
    ("0.62 to", "0.620 to"),
    ("from 0.62 to 0.75", "from 62% to 75%"),
    ("recall@5 from 0.62 to 0.75 (+13 points, 95% CI", "recall@5\nfrom 0.62 to\n0.75 (+13\npoints, 95% CI"),
    ("to 0.75", "to **0.75**"),
    (BM25 + HYBRID, HYBRID + BM25),
    ("Hybrid lifts", "We were glad to see it. _Hybrid_ lifts"),
    ("Hybrid lifts", "[Hybrid](https://example.org/42) lifts"),
    ("+0.016", "+1.6 points"),
    ("\n", "\r\n"),
]


def as_page(markdown):
    body = MarkdownIt().enable("table").render(markdown)
    return (
        "<!doctype html><html><head><title>Top 7</title><style>p{margin:4px}</style></head><body><nav>Page 3 of 9</nav>"
        f"<article>{body}</article><script>var hits = 99;</script><footer>12 comments</footer></body></html>"
    )


@pytest.fixture(params=["post.md", "post.html"])
def verify_text(request, two_runs, cli):
    def run(text):
        write(request.param, text if request.param.endswith("md") else as_page(text))
        write_claims(*post_claims(request.param))
        return cli("verify", "--strict")

    return run


def test_the_true_post_passes(verify_text):
    done = verify_text(POST)
    assert (done.code, done.out.splitlines()[-1]) == (0, "16 ok, 0 FAIL, 0 not covered, 0 unlisted")


@pytest.mark.parametrize(("old", "new"), ERRORS)
def test_an_error_in_the_post_fails(verify_text, old, new):
    assert old in POST
    done = verify_text(POST.replace(old, new))
    assert (done.code, bool(re.search(r"(?m)^FAIL +post\.\w+:\d+", done.out))) == (1, True)


@pytest.mark.parametrize(("old", "new"), NEW_NUMBERS)
def test_a_new_number_is_unlisted(verify_text, cli, old, new):
    done = verify_text(POST.replace(old, new))
    assert (done.code, bool(re.search(r"unlisted +post\.\w+:\d+ +40%", done.out)), cli().code) == (2, True, 0)


@pytest.mark.parametrize("pinned_again", [False, True])
def test_one_changed_score_fails(verify_text, cli, pinned_again):
    verify_text(POST)
    cli("pin")
    edit("runs/hybrid.json", "[1, ", "[0, ")
    if pinned_again:
        cli("pin")
    done = cli()
    assert (done.code, "the post says 0.750, the runs give 0.745" in done.out) == (1, True)


@pytest.mark.parametrize(("old", "new"), HARMLESS)
def test_a_harmless_edit_passes(verify_text, old, new):
    assert old in POST
    assert verify_text(POST.replace(old, new)).code == 0


def test_no_digit_of_the_example_can_change(example):
    source, dice = read(example), random.Random(0)
    assert claimcheck.verify().counts.ok >= 20
    tried = 0
    for number in parse_post(source.encode(), "post.md").every_number():
        printed = number.printed
        for at in range(printed.digits_at, printed.digits_end) if not number.aside and printed.text != "1,400" else ():
            offset = number.block.offsets[at]
            if source[offset].isdigit():
                digit = dice.choice([one for one in "0123456789" if one != source[offset]])
                write(example, source[:offset] + digit + source[offset + 1 :])
                result, tried = claimcheck.verify(), tried + 1
                # Only an exact half has two true spellings.
                still_true = (
                    [
                        one
                        for one in result.checks
                        if one.line == number.line and abs(one.computed * 1e3 % 1 - 0.5) < 1e-9
                    ]
                    if result
                    else []
                )
                assert result.exit_code == 1 or still_true, (printed.text, digit)
    assert tried > 140


def check(post, claim=None, name="post.md", **fields):
    write_run("r", [0.5, 1], conditions={})
    write(name, post)
    write_claims(
        {"post": name, "run": "r", "quote": "recall is {value}", "published": {"value": "0.75"}} | (claim or {}),
        **fields,
    )
    return claimcheck.verify()


@pytest.mark.parametrize(
    ("name", "post", "line"),
    [
        ("p.md", "---\ntitle: Notes\ndate: 2026-01-02\nweight: 30\n---\n\nOur recall is 0.85.\n", 7),
        ("p.md", "---\ndescription: recall is 0.85\n---\n", 2),
        ("p.md", "Text.[^1]\n\n[^1]: Its recall is\n    0.85.\n", 4),
        ("p.md", "> - so *recall*\n>   is <b>0.85</b>\n", 2),
        ("p.mdx", 'import X from "./x2"\n\n<Note width={300}>\n  Our recall is 0.85\n</Note>\n', 4),
        ("p.md", "```\nx = 1\n```\n<!-- 7 -->\n<div>\nrecall&nbsp;is&#32;0.85\n</div>\n", 6),
        ("p.html", "<p>Our<br>recall\n<em>is</em>\n0.<span>85</span></p>", 3),
        ("p.txt", "Notes\n=====\n\n1. Our recall\n   is 0.85\n", 5),
        ("p.md", "\ufeffa\r\n\r\nrecall is $0.85$\r\n", 3),
    ],
)
def test_a_wrong_number_is_found_at_its_line(name, post, line):
    result = check(post, name=name)
    assert [(one.status, one.post, one.line) for one in result.checks] == [("fail", name, line)]
    assert (result.checks[0].detail, result.unlisted) == ("the post says 0.85, the runs give 0.75", ())
    (number,) = [one for one in parse_post(post.encode(), name).every_number() if not one.aside]
    assert post[number.offset : number.offset + 2] == "0."


@pytest.mark.parametrize(
    ("post", "quote", "published", "expected"),
    [
        ("recall is over 75%", "recall is over {value}", "75%", "fail"),
        ("recall is over 70%", "recall is over {value}", "75%", "ok"),
        ("recall is 0.75 — 21% more", "recall is {value}", "0.75", "ok"),
        ("recall is 0.75 ± 3.1%", "recall is {value}", "75.0%", "ok"),
        ("recall is 0.75 Seconds", "recall is {value}", "0.75", "error"),
        ("recall is \\(0.75\\)", "recall is {value}", "0.75", "ok"),
    ],
)
def test_the_words_beside_a_number(post, quote, published, expected):
    assert check(post, {"quote": quote, "published": {"value": published}}).checks[0].status == expected


@pytest.mark.parametrize(
    ("post", "quote", "published", "code"),
    [
        ("13 points above 0.62", "{diff} above {a}", {"diff": "13pp", "a": "0.62"}, 0),
        ("moves ↓0.13", "moves {diff}", {"diff": "0.13"}, 1),
        ("moves ↑0.13", "moves {drop}", {"drop": "-0.13"}, 0),
        ("a 121% gain", "a {ratio} gain", {"ratio": "1.21x"}, 2),
        ("keeps 121% of it", "keeps {ratio} of", {"ratio": "1.21x"}, 0),
        ("With no tuning it is better", "it is better", {}, 0),
        ("We cannot say, and do not think that it is better", "it is better", {}, 1),
    ],
)
def test_the_words_beside_a_comparison(two_runs, post, quote, published, code):
    claim = {"a": "bm25", "b": "hybrid", "post": "post.md", "quote": quote, "published": published, "verdict": "better"}
    write("post.md", post)
    write_claims(claim)
    assert claimcheck.verify().exit_code == code


@pytest.mark.parametrize(
    ("header", "cell", "code"), [("Time (s/query)", "1.2", 0), ("Time (Seconds)", "1200", 1), ("Time_s", "1200", 1)]
)
def test_a_cell_copied_as_it_stands_is_in_its_headers_unit(table_of, header, cell, code):
    post = f"| | {header} |\n|-|-|\n| A | {cell} |\n| A* | 9 |\n| B | – |"
    assert table_of(post, {header: {"metric": "latency"}}, {"A": {header: cell}}).counts.fail == code


def test_every_occurrence_is_checked_unless_a_section_is_named():
    post = "# New\n\nrecall is 0.75\n\n# Old\n\nrecall is 0.70\n"
    assert check(post).checks[0].line == 7
    result = check(post, {"section": "New"})
    assert (result.ok, [one.text for one in result.unlisted]) == (True, ["0.70"])
    assert "no heading 'Nw'; did you mean 'New'?" in check(post, {"section": "Nw"}).checks[0].detail


def test_a_quote_that_is_gone_shows_the_nearest_sentence():
    (found,) = check("Hello there. The recall was 0.75 in the end.").checks
    assert (found.status, found.hints) == ("fail", ('the nearest sentence is "The recall was 0.75 in the end."',))


@pytest.mark.parametrize(
    "post", ["non-recall is 0.75", "overrecall is 0.75", "<!-- recall is 0.75 -->", "~~recall is 0.75~~"]
)
def test_a_quote_needs_whole_visible_words(post):
    assert check(post).exit_code == 1


def test_typography_does_not_matter_and_an_empty_slot_covers_nothing():
    result = check("It’s “fine” — 3 runs: recall is 0.75", {"quote": 'It\'s "fine" -- {} runs: recall is {value}'})
    assert (result.ok, [one.text for one in result.unlisted]) == (True, ["3"])


def test_a_headline_in_several_files():
    write("other.md", "recall is 76%")
    (found,) = check("recall is 0.75", {"post": ["post.md", "other.md"]}).checks
    assert (found.status, found.post) == ("fail", "other.md")


def test_a_post_that_is_a_url_is_unread_until_a_copy_is_given(cli):
    check("", {"post": "https://example.org/post"})
    assert (cli().code, cli("--strict").code, "1 post unread" in cli().out) == (0, 2, True)
    write("copy.html", "<p>recall is 0.85</p>")
    assert cli("verify", "--post", "copy.html").code == 1


def test_a_post_that_does_not_exist_is_an_error():
    result = check("", {"post": "gone.md"})
    assert (result.exit_code, "gone.md: no such file" in result.checks[-1].detail) == (2, True)


def test_the_account_of_every_number(cli):
    post = (
        "recall is 0.75 in 40 MB (Table 2).\n\n| x | size |\n|-|-|\n| a | 7 |\n\n# Costs\n\n$12 and 13 h\n\n# "
        "End\n\n99\n"
    )
    entries = [{"quote": "in 40 MB"}, {"column": "size"}, {"section": "Costs"}, {"quote": "no longer here"}]
    result = check(post, notCovered=[{"post": "post.md", "reason": "why"} | one for one in entries])
    assert (result.counts.not_covered, [one.text for one in result.unlisted]) == (4, ["99"])
    assert "notCovered[3]" in result.warnings[0]
    assert re.search(r"set aside +post.md:1 +2\)?\.? +\(reference\)", cli("verify", "-v").out)


@pytest.fixture
def table_of():
    write_run("a", {"recall@5": [0.4, 0.6], "latency": [900, 1500]}, metrics={"latency": {"unit": "ms"}})
    write_run("b", {"recall@5": [0.7, 0.9], "latency": [2000, 3000]}, metrics={"latency": {"unit": "ms"}})

    def run(post, columns, published):
        write("post.md", post)
        table = {"rows": {"A": {"run": "a"}, "B": {"run": "b"}}, "columns": columns, "bold": "best"}
        write_claims({"post": "post.md", "table": table, "published": published}, strict=True)
        return claimcheck.verify()

    return run


def test_a_turned_table_takes_units_from_its_headers(table_of):
    post = "| | B | A |\n|-|-|-|\n| Recall (%) | **80.0** | 50.0 |\n| Time (s) | 2.5 | **1.2** |\n"
    columns = {"Recall": {"metric": "recall@5"}, "Time": {"metric": "latency"}}
    published = {"A": {"Recall": "0.5", "Time": "1200 ms"}, "B": {"Recall": "0.8", "Time": "2500 ms"}}
    assert table_of(post, columns, published).ok
    assert table_of(post.replace("(s)", "(ms)"), columns, published).counts.fail == 2
    (wrong,) = [
        one for one in table_of(post.replace("2.5", "**2.5**"), columns, published).checks if one.status != "ok"
    ]
    assert (wrong.statistic, wrong.detail) == ("bold", "2.5 is bold, but the best is a with 1.2")
    assert "lacks 'Time'" in table_of(post.replace("Time", "Speed"), columns, published).checks[0].detail


def bold_faults(rows, column, cells):
    write("post.md", "| | X |\n|-|-|\n" + "".join(f"| {label} | {cell} |\n" for label, cell in cells.items()))
    published = {label: {"X": cells[label].strip("*")} for label in rows}
    write_claims(
        {"post": "post.md", "table": {"rows": rows, "columns": {"X": column}, "bold": "best"}, "published": published}
    )
    result = claimcheck.verify()
    assert {check.status for check in result.checks if check.statistic != "bold"} == {"ok"}
    return [check.published for check in result.checks if check.statistic == "bold"], result.warnings


@pytest.mark.parametrize(
    ("statistic", "best", "other"),
    [("drop", "8 ms", "2 ms"), ("speedup", "5×", "1.25×"), ("relativeDrop", "80%", "20%"), ("diff", "−8 ms", "−2 ms")],
)
def test_bold_on_a_change_follows_the_metrics_direction(statistic, best, other):
    for name, unit, time in (("base", "ms", 10), ("fast", "s", 0.002), ("slow", "ms", 8)):
        write_run(name, {"latency": [time]}, metrics={"latency": {"unit": unit}})
    rows, column = (
        {"F": {"run": "fast"}, "S": {"run": "slow"}},
        {"a": "base", "metric": "latency", "statistic": statistic},
    )
    assert bold_faults(rows, column, {"F": f"**{best}**", "S": other}) == ([], ())
    assert bold_faults(rows, column, {"F": best, "S": f"**{other}**"})[0] == [other]


def test_bold_across_units_ties_and_unclaimed_cells():
    for name, unit, time in (("a", "ms", 1210), ("b", "s", 1.24), ("c", "s", 0.9)):
        write_run(name, {"latency": [time]}, metrics={"latency": {"unit": unit}})
    rows, column = {name.upper(): {"run": name} for name in "abc"}, {"metric": "latency"}
    assert bold_faults(rows, column, {"A": "1210 ms", "B": "**1.24 s**", "C": "**0.90 s**"})[0] == ["1.24 s"]
    del rows["C"]
    assert bold_faults(rows, column, {"A": "1210 ms", "B": "**1.2 s**"})[0] == []
    assert "and so not for 9 s" in bold_faults(rows, column, {"A": "**1210 ms**", "B": "1.24 s", "C": "**9 s**"})[1][0]


def test_bold_compares_times_and_not_their_digits():
    for name, unit, time in (("a", "ms", 900), ("b", "s", 1.24), ("c", "s", 0.91)):
        write_run(name, {"latency": [time]}, metrics={"latency": {"unit": unit}})
    rows, column = {name.upper(): {"run": name} for name in "abc"}, {"metric": "latency"}
    assert bold_faults(rows, column, {"A": "**900 ms**", "B": "1.24 s", "C": "0.91 s"})[0] == []
    assert bold_faults(rows, column, {"A": "900 ms", "B": "1.24 s", "C": "**910 ms**"})[0] == ["910 ms"]
    assert bold_faults(rows, column, {"A": "900 ms", "B": "1.24 s", "C": "**~900 ms**"})[0] == []


@pytest.mark.parametrize(("statistic", "best", "other"), [("wins", "2", "1"), ("losses", "0", "1")])
def test_bold_goes_to_the_most_wins_and_the_fewest_losses(statistic, best, other):
    for name, scores in (("base", [0.5, 0.5]), ("good", [1, 1]), ("mixed", [1, 0])):
        write_run(name, scores)
    rows = {"G": {"run": "good"}, "M": {"run": "mixed"}}
    column = {"a": "base", "metric": "recall@5", "statistic": statistic}
    assert bold_faults(rows, column, {"G": f"**{best}**", "M": other})[0] == []
    assert bold_faults(rows, column, {"G": best, "M": f"**{other}**"})[0] == [other]


@pytest.mark.parametrize(("words", "status"), [("within", "ok"), ("lower than", "fail")])
def test_within_includes_its_bound_and_lower_than_does_not(words, status):
    claim = {"quote": f"recall is {words} {{value}}", "published": {"value": "<= 0.75"}}
    assert [one.status for one in check(f"recall is {words} 0.75", claim).checks] == [status]


def test_a_bound_before_one_side_of_a_comparison_is_held(two_runs):
    write("post.md", "Recall goes from 0.62 to over 0.75.")
    quote, published = "from {a} to {b}", {"a": "0.62", "b": "0.75"}
    write_claims({"post": "post.md", "a": "bm25", "b": "hybrid", "quote": quote, "published": published})
    a, b = claimcheck.verify().checks
    assert (a.status, b.status, "the post says over 0.75" in b.detail) == ("ok", "fail", True)


def test_a_quote_that_is_gone_is_reported_before_a_number_that_is_wrong_only_in_the_claims():
    (gone,) = check("nothing of the kind", {"published": {"value": "0.70"}}).checks
    (seen,) = check("recall is 0.75", {"published": {"value": "0.70"}}).checks
    assert (gone.status, "quote" in gone.detail, "the runs give" in gone.detail) == ("fail", True, False)
    assert (seen.status, seen.detail) == ("fail", "claims.json says 0.70, the runs give 0.75")


@pytest.mark.parametrize(
    ("cell", "entry", "detail"),
    [("1.2", "1.20", None), ("1.5", "1.5", "the post says 1.5, the runs give 1.2"), ("1.2", "1300", "runs give 1200")],
)
def test_a_bare_entry_may_be_in_the_unit_of_the_header_or_of_the_run(cell, entry, detail):
    write_run("r", {"latency": [1200]}, metrics={"latency": {"unit": "ms"}})
    write("post.md", f"| | Time (s) |\n|-|-|\n| R | {cell} |\n")
    table = {"rows": {"R": {"run": "r"}}, "columns": {"Time (s)": {"metric": "latency"}}}
    write_claims({"post": "post.md", "table": table, "published": {"R": {"Time (s)": entry}}})
    (found,) = claimcheck.verify().checks
    assert found.status == ("fail" if detail else "ok") and (detail or "") in found.detail


def test_a_slot_with_nothing_to_hold_it_against_is_an_error():
    result = check("", {"post": "https://example.org/p", "quote": "recall is {value} of {n}"})
    assert [(one.status, "{n} is in the quote but not in 'published'" in one.detail) for one in result.checks] == [
        ("ok", False),
        ("error", True),
    ]


def test_a_bare_number_takes_the_unit_of_the_range_that_it_starts():
    assert check("recall is 75 to 80%").ok


def test_a_cell_with_several_numbers(table_of):
    post = "| s | R |\n|-|-|\n| A | 0.50 ± 0.10 |\n| B | 0.80 ± 0.10 |\n"
    columns = {"R": {"metric": "recall@5", "quote": "{value} ± {se}"}}
    published = {"A": {"R": {"value": "0.5", "se": "0.1"}}, "B": {"R": {"value": "0.8", "se": "0.1"}}}
    assert table_of(post, columns, published).counts.ok == 4
    assert table_of(post.replace("0.80 ± 0.10", "0.80 ± 0.20"), columns, published).counts.fail == 1


def test_claims_written_for_a_real_study(shared):
    claimcheck.import_results(shared / "memory-ablation/per_query.csv", "m", split="arm", labels=["type"])
    text = read(shared / "memory-ablation/tables.md")
    write("tables.md", text)
    first = {"Recall@1": "hit@1", "Recall@5": "hit@5", "Recall@20": "hit@20", "MRR": "rr"}
    second = {
        "Terminal-fact success": "terminal_hit",
        "Answer-entity recall": "entity_recovered",
        "Chain coverage": "chain_coverage",
    }
    claims = []
    for part, group, columns in zip(text.split("###")[1:], ("known_item", "multi_hop"), (first, second), strict=False):
        rows = [line.strip("| ").split(" | ") for line in part.splitlines() if re.match(r"\| [a-z]", line)]
        table = {
            "rows": {row[0]: {"run": f"m-{row[0]}"} for row in rows},
            "columns": {label: {"metric": one} for label, one in columns.items()},
        }
        published = {row[0]: dict(zip(columns, row[1:], strict=True)) for row in rows}
        claims.append({"post": "tables.md", "where": {"type": group}, "table": table, "published": published})
    write_claims(*claims)
    assert [(one.status, len(one.places)) for one in claimcheck.verify().checks] == [("ok", 1)] * 21


@pytest.mark.parametrize(
    "piece", ["<a ", "<!--", "[", "**a ", "<b>", "`", "$1", "| 1 ", "1,", "1 to ", "&#", "<table><tr><td>"]
)
@pytest.mark.parametrize("name", ["p.md", "p.html"])
def test_unclosed_markup_still_gives_a_result(name, piece):
    assert check("recall is 0.85\n\n" + piece * 4000, name=name).checks[0].status == "fail"


def test_a_quote_of_many_slots_that_nearly_matches():
    (found,) = check("1.5 and " * 3000, {"quote": "{} and " * 200 + "{value} or"}).checks
    assert "the quote is not in the post" in found.detail


def test_the_projects_own_claims_hold_strictly():
    from helpers import ROOT

    assert read_json(ROOT / "claims.json")["strict"] is True
    assert claimcheck.verify(ROOT), json.dumps([one.text for one in claimcheck.verify(ROOT).unlisted])


@pytest.mark.parametrize(
    ("post", "quote", "published", "code"),
    [
        ("Recall exceeds 0.8.", "Recall exceeds {value}", "> 0.7", 1),
        ("Recall fails to exceed 0.6.", "exceed {value}", "0.75", 1),
        ("No run exceeds 0.75.", "exceeds {value}", "0.75", 0),
        ("Theirs is higher than 0.31, which is ours.", "{value}, which", "0.75", 1),
        ("Recall is 0.7 or more.", "Recall is {value} or more", "0.7 or more", 0),
        ("Recall is 0.8 or more.", "Recall is {value}", "0.8", 1),
        ("Recall is 0.6 or more.", "Recall is {value}", "0.75", 0),
        ("Recall exceeds 50%.", "Recall exceeds {value}", "> 50%", 0),
        ("Recall is no higher than 0.6.", "Recall is no higher than {value}", "0.75", 1),
        ("Recall stays within 0.8.", "Recall stays within {value}", "<= 0.8", 0),
        ("Their 0.91 exceeds 0.75, which is ours.", "exceeds {value}, which", "0.75", 0),
        ("Recall is $75.", "Recall is {value}", "75%", 1),
        ("Recall is 75‰.", "Recall is {value}", "75%", 2),
        ("Recall is 75½%.", "Recall is {value}", "75%", 2),
        ("Recall is ~1.", "Recall is {value}", "0.75", 1),
        ("Recall is ７５%.", "Recall is {value}", "0.75", 0),
        ("It went from 0.75 to 80.0%.", "from {value} to", "0.750", 0),
    ],
)
def test_bounds_in_words_and_forms_that_are_no_bare_number(post, quote, published, code):
    assert check(post, {"quote": quote, "published": {"value": published}}).exit_code == code


def test_fix_leaves_a_number_that_its_claim_calls_a_bound(cli):
    check("Recall tops 50%.", {"quote": "Recall tops {value}", "published": {"value": "> 50%"}})
    done = cli("fix", "--write")
    assert (done.code, "the number is a bound in the claim" in done.out, read("post.md")) == (
        1,
        True,
        "Recall tops 50%.",
    )


def test_fix_leaves_a_number_whose_words_may_make_it_a_bound(cli):
    check("Recall exceeds 50%.", {"quote": "Recall exceeds {value}"})
    done = cli("fix", "--write")
    assert (done.code, "may make it a bound" in done.out, read("post.md")) == (1, True, "Recall exceeds 50%.")


def test_a_second_article_of_the_author_is_read():
    page = '<article><p>Our recall is 0.75.</p></article><article class="scorecard">recall is 0.99</article>'
    assert check(page, name="post.html").exit_code == 1


@pytest.mark.parametrize(
    "page",
    [
        '<main><article>{}</article><div id="comments"><article>For me recall is 0.31.</article></div></main>',
        '<main><article>{}</article></main><article class="gh-card">Old post: recall is 0.31.</article>',
        '<article class="post-card">{}</article>',
        '<div hidden id="S:0"><article>{}</article></div>',
        '<article>{}<svg><text>recall is 0.31</text></svg><img alt="recall is 0.31"></article>',
    ],
)
def test_only_the_authors_article_is_the_post(page):
    result = check(page.format("<p>Our recall is 0.75, as we had hoped.</p>"), name="post.html", strict=True)
    assert (result.exit_code, len(result.set_aside)) == (0, page.count("0.31"))


def test_the_text_of_an_image_is_set_aside():
    (place,) = check("The recall is ![was 0.31](a.png) 0.75.").set_aside
    assert (place.text, place.line) == ("0.31", 1)


@pytest.mark.parametrize("header", ["p95 / s", "Seconds (p95)", "p95 s"])
def test_more_ways_for_a_header_to_give_its_unit(header):
    write_run("r", {"latency": [250, 250]}, metrics={"latency": {"unit": "ms"}})
    table = {"rows": {"Ours": {"run": "r"}}, "columns": {header: {"metric": "latency"}}}
    write_claims({"post": "post.md", "table": table, "published": {"Ours": {header: "250 ms"}}})
    for cell, code in (("250", 1), ("0.25", 0)):
        write("post.md", f"| | {header} |\n|-|-|\n| Ours | {cell} |")
        assert claimcheck.verify().exit_code == code


def test_a_table_with_no_bold_to_check_says_so(two_runs):
    write_claims(post_claims()[-1])
    write("post.md", POST.replace("**", ""))
    assert "no cell of its table is seen as bold" in claimcheck.verify().warnings[0]
    write_claims(post_claims("post.txt")[-1])
    write("post.txt", "system  recall@5  MRR\nbm25    **0.620**  0.544\nhybrid  0.750  0.560\n")
    assert [one.statistic for one in claimcheck.verify().checks if one.status == "fail"] == ["bold"]


def test_a_section_is_named_without_its_icon():
    assert check("## 📊 Results\n\nrecall is 0.75", {"section": "Results"}).ok
