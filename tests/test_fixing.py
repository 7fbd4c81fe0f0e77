import shutil
import subprocess

import pytest
from helpers import PAIR, POST, ROOT, edit, files_here, post_claims, read, read_json, write, write_claims, write_run

import claimcheck


def test_fix_shows_a_patch_and_write_applies_it(two_runs, cli):
    write("post.md", "\ufeff" + POST.replace("\n", "\r\n") + "\r\n\tThe end")
    write_claims(*post_claims())
    cli("pin")
    edit("runs/hybrid.json", "[1, ", "[0, ")
    before, shown = files_here(), cli("fix")
    assert (shown.code, files_here(), "+| hybrid | **0.745** | **0.560** |\r\n" in shown.out) == (1, before, True)
    done = cli("fix", "--write")
    assert (done.code, "run 'claimcheck pin'" in done.err) == (0, True)
    expected = before["post.md"].decode()
    for old, new in (("0.750", "0.745"), ("9.1 to 16.9", "8.7 to 16.3"), ("21%", "20%"), ("61 of", "60 of")):
        expected = expected.replace(old, new)
    assert read("post.md") == expected
    assert [check.statistic for check in claimcheck.verify().checks if check.status != "ok"] == ["pin"]
    written = files_here()
    subprocess.run(["git", "apply", "--reverse", "-"], input=shown.out.encode(), check=True)
    assert files_here() == before != written


def fixed(post, quote, published, b, name="post.md", encoding="utf-8", **fields):
    write_run("a", {"recall@5": [0.4, 0.6] * 20, "t": [1000] * 40}, metrics={"t": {"unit": "ms"}})
    write_run(
        "b", {"recall@5": [b - 0.2, b + 0.2] * 20, "t": [b] * 40 if b > 1 else [1] * 40}, metrics={"t": {"unit": "ms"}}
    )
    write(name, post.encode(encoding))
    write_claims(PAIR | {"post": name, "quote": quote, "published": published} | fields)
    return claimcheck.fix(write=True), files_here()[name].decode(encoding)


@pytest.mark.parametrize(
    ("old", "key", "published", "b", "new", "options"),
    [
        ("62%", "b", "0.62", 0.7, "70%", {}),
        (".62", "b", "0.620", 0.7, ".70", {}),
        ("0,62", "b", "62 %", 0.7, "0,70", {}),
        ("**+9.5**&nbsp;points", "diff", "+9.5pp", 0.7, "**+20.0**&nbsp;points", {}),
        ("$0.6\\mathbf{2}$", "b", "0.62", 0.63, "$0.6\\mathbf{3}$", {}),
        ("&minus;0.10", "diff", "−0.10", 0.25, "&minus;0.25", {"name": "post.html"}),
        ("0.62 (café)", "b", "0.62", 0.7, "0.70 (café)", {"encoding": "cp1252"}),
        ("0.62", "b", "0.62", 0.7, "0.70", {"encoding": "utf-16"}),
        ("about 1.2 s", "b", "1,200 ms", 12_345, "about 12.3 s", {"metric": "t"}),
    ],
)
def test_only_the_digits_change_in_their_own_spelling(old, key, published, b, new, options):
    result, text = fixed(f"It is {old}.", f"It is {{{key}}}", {key: published}, b, **options)
    assert (text, result.exit_code, claimcheck.verify().ok) == (f"It is {new}.", 0, True)


def test_a_sign_is_left_to_the_author():
    result, text = fixed("It moves by −0.20.", "moves by {diff}", {"diff": "+0.20"}, 0.7)
    assert (text, "-0.20 would become 0.2" in result.needs_author[0].reason.replace("−", "-")) == (
        "It moves by −0.20.",
        True,
    )


def test_a_json_number_stays_a_number():
    fixed("It is 0.62.", "It is {b}", {"b": 0.62}, 0.7)
    assert ('"b": 0.70\n' in read("claims.json"), read_json("claims.json")["claims"][0]["published"]) == (
        True,
        {"b": 0.7},
    )


@pytest.mark.parametrize(
    ("post", "quote", "published", "fields", "reason"),
    [
        ("It lifts it by 0.10.", "lifts it by {diff}", {"diff": "0.10"}, {}, "its direction no longer holds"),
        ("It lifts 0.50 to 0.60.", "lifts {a} to {b}", {"a": "0.50", "b": "0.60"}, {}, "its direction no longer holds"),
        ("A real gain, to 0.60.", "A real gain, to {b}", {"b": "0.60"}, {"verdict": "better"}, "the runs give worse"),
        ("It is over 0.55.", "It is {b}", {"b": "over 0.55"}, {}, "the runs give 0.3"),
        ("It is sixty percent.", "It is {b}", {"b": "60%"}, {}, "the runs give 30"),
        ("It is 30.0.", "It is {b}", {"b": "30.0"}, {}, "it may be in another unit"),
        ("It is 0.30. It is 0.50.", "It is {b}", {"b": "0.30"}, {}, "may be about something else"),
        ("No change: 0.0.", "change: {diff}", {"diff": "0.0"}, {}, "its direction no longer holds"),
        ("It cuts 40%.", "cuts {relative}", {"relative": "-40%"}, {}, "its direction no longer holds"),
        ("It is 1.", "It is {b}", {"b": "1"}, {}, "it needs more digits"),
        ("Reworded: 0.60.", "It is {b}", {"b": "0.60"}, {}, "the quote is not in the post"),
    ],
)
def test_a_sentence_that_needs_its_author_is_left(cli, post, quote, published, fields, reason):
    result, text = fixed(post, quote, published, 0.3, **fields)
    assert (text, result.exit_code, result.edits, reason in result.needs_author[0].reason) == (post, 1, (), True)
    assert "claim 'c0' needs its author" in cli("fix").out


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        ("0.10↑", "0.20↑", "post.md"),
        ("0.10<sub>15</sub>", "0.20<sub>15</sub>", "post.md"),
        ("$1.0\\times10^{-2}$", "$2.0\\times10^{-1}$", "post.tex"),
        ("1.0×10<sup>-2</sup>", "2.0×10<sup>-1</sup>", "post.html"),
    ],
)
def test_marks_and_scripts_stay_as_they_are_typed(old, new, name):
    assert fixed(f"It is {old}.", "It is {diff}", {"diff": "0.20"}, 0.7, name)[1] == f"It is {new}."


@pytest.mark.parametrize("old", ["minus 0.20", "$-$0.20", "--0.20", "$10^{-3}$"])
def test_a_sign_or_power_that_is_not_typed_out_is_left_to_the_author(old):
    result, text = fixed(f"It is {old}.", "It is {diff}", {"diff": "0.20"}, 0.7, "post.tex")
    assert (text, "only you can change" in result.needs_author[0].reason) == (f"It is {old}.", True)


def test_the_quickstart_is_fixed_and_its_claim_confirmed(cli):
    shutil.copytree(ROOT / "examples/quickstart", ".", dirs_exist_ok=True)
    cli("import", "scores.csv", "--name", "search", "--split", "system")
    cli("draft", "post.md", "--write")
    assert '"confirmed": false' in read("claims.json")
    assert (cli("fix", "--write").code, "by 13.0%." in read("post.md")) == (0, True)
    assert ("confirmed" in read("claims.json"), claimcheck.verify().ok) == (False, True)


def three_runs():
    for name, mrr, ndcg in (("bm25", 0.526, 0.36), ("hybrid", 0.57, 0.407), ("dense", 0.541, 0.374)):
        write_run(name, {"mrr": [mrr - 0.2, mrr + 0.2] * 20, "ndcg@10": [ndcg + 0.1, ndcg - 0.1] * 20})


def guessed(post, quote, number, **fields):
    three_runs()
    write("post.md", post)
    claim = {"post": "post.md", "quote": quote, "run": "bm25", "metric": "mrr", "published": {"value": number}}
    write_claims({"confirmed": False} | claim | fields)


@pytest.mark.parametrize(
    ("post", "number", "reason"),
    [
        ("Hybrid, which builds on BM25, has an MRR of 0.570.", "0.570", "0.570 is what run hybrid gives"),
        ("Hybrid, which builds on BM25, has an MRR of 0.579.", "0.579", "may misread the post: the post says 0.579"),
        ("Our old BM25 baseline has an MRR of 0.531.", "0.531", "it has never passed"),
        ("BM25 has an MRR of 0.541.", "0.541", "0.541 is what run dense gives"),
        ("# BM25\n\nWe measured an MRR of 0.531.", "0.531", "it has never passed"),
        ("BM25 has an MRR of 0.531.", "0.531", "it has never passed"),
    ],
)
def test_a_guess_is_left_until_it_is_accepted(cli, post, number, reason):
    guessed(post, "MRR of {value}", number)
    before, refused = files_here(), cli("fix", "--write")
    assert (refused.code, files_here()) == (1, before)
    assert reason in refused.out
    assert "claimcheck fix --write --accept=c0" in refused.err
    (left,) = cli("fix", "--json").json["needsAuthor"]
    assert (left["status"], left["column"]) == ("fail", post.split("\n")[-1].index(number) + 1)
    assert (cli("fix", "--accept", "c0").code, files_here()) == (1, before)
    assert (cli("fix", "--accept", "c0", "--write").code, read("post.md")) == (0, post.replace(number, "0.526"))
    assert "confirmed" not in read_json("claims.json")["claims"][0]


@pytest.mark.parametrize(("number", "new"), [("0.526", "0.527"), ("0.52", "0.52")])
def test_a_guess_is_fixed_only_for_a_known_slip_of_three_digits(number, new):
    guessed(f"BM25 has an MRR of {number}.", "MRR of {value}", number)
    write_run("bm25", {"mrr": [0.5268] * 40})  # cut off, not rounded
    claimcheck.fix(write=True)
    assert read("post.md") == f"BM25 has an MRR of {new}."


def test_a_number_mended_by_hand_confirms_its_claim(cli):
    guessed("We measured 0.526.", "measured {value}", "0.526")
    assert (cli("fix").code, "confirmed claims in claims.json" in cli("fix", "--write").err) == (0, True)
    assert "confirmed" not in read("claims.json")


def test_only_a_claim_that_exists_is_accepted():
    guessed("We measured 0.5.", "measured {value}", "0.5")
    with pytest.raises(claimcheck.ClaimcheckError, match="there is no claim 'c1' to accept"):
        claimcheck.fix(accept="c1")


def test_each_row_of_a_table_is_confirmed_by_itself():
    three_runs()
    post = "| System | MRR | nDCG@10 |\n|-|-|-|\n| BM25 | 0.529 | 0.360 |\n"
    post += "| Hybrid | 0.570 | 0.407 |\n| Ours | 0.548 | 0.374 |"
    write("post.md", post)
    rows = {"BM25": "bm25", "Hybrid": "hybrid", "Ours": "dense"}
    table = {
        "rows": {label: {"run": run, "confirmed": False} for label, run in rows.items()},
        "columns": {"MRR": {"metric": "mrr"}, "nDCG@10": {"metric": "ndcg@10"}},
    }
    published = {"BM25": {"MRR": "0.529"}, "Hybrid": {"MRR": "0.570"}, "Ours": {"MRR": "0.548", "nDCG@10": "0.374"}}
    write_claims({"post": "post.md", "table": table, "published": published})
    left = claimcheck.fix(write=True).needs_author
    assert (read("post.md"), [one.line for one in left]) == (post, [3, 5])
    rows = read_json("claims.json")["claims"][0]["table"]["rows"]
    assert [label for label, row in rows.items() if "confirmed" in row] == ["BM25", "Ours"]


RANKED = {"post": "post.md", "run": "dense", "metric": "mrr", "among": ["bm25", "hybrid", "dense"]}


@pytest.mark.parametrize(
    ("post", "claims", "reason"),
    [
        (
            "| System | Rank |\n|-|-|\n| Dense | 1 |",
            [
                RANKED
                | {"table": {"rows": {"Dense": {}}, "columns": {"Rank": {"statistic": "rank"}}}}
                | {"published": {"Dense": {"Rank": "1"}}}
            ],
            "a rank is told by words and by the order of rows",
        ),
        (
            "Dense is the best, at 0.590.",
            [RANKED | {"quote": "the best, at {value}", "published": {"rank": "1", "value": "0.590"}}],
            "a rank is told by words",
        ),
        (
            "Dense is the best, at 0.590.",
            [
                RANKED | {"quote": "Dense is the best", "published": {"rank": "1"}},
                {"post": "post.md", "run": "dense", "metric": "mrr", "quote": "at {value}"}
                | {"published": {"value": "0.590"}},
            ],
            "what its sentence says in words no longer holds: see claim 'c0'",
        ),
        (
            "It solves 41 of 80, or 55%.",
            [
                {"post": "post.md", "quote": "or {value}", "formula": "x / y", "published": {"value": "55%"}}
                | {"terms": {"x": {"printed": "41"}, "y": {"printed": "80"}}}
            ],
            "no run says which of them is wrong",
        ),
        (
            "Dense has 0.590. Others report 0.500. The gap is 0.090.",
            [
                {"post": "post.md", "run": "dense", "metric": "mrr", "quote": "has {value}"}
                | {"published": {"value": "0.590"}},
                {"post": "post.md", "quote": "gap is {value}", "formula": "x - y", "published": {"value": "0.090"}}
                | {"terms": {"x": {"printed": "0.590"}, "y": {"printed": "0.500"}}},
            ],
            "claim 'c1' computes with 0.590 as it is printed",
        ),
    ],
)
def test_digits_that_words_or_other_numbers_rest_on_are_left(post, claims, reason):
    three_runs()
    write("post.md", post)
    write_claims(*claims)
    result = claimcheck.fix(write=True)
    assert (result.exit_code, result.edits, read("post.md")) == (1, (), post)
    assert reason in result.needs_author[-1].reason


def test_a_comparison_that_a_family_repeats_counts_once_with_a_warning():
    three_runs()
    claim = {"a": "bm25", "b": "hybrid", "metric": "mrr", "family": "f", "verdict": "better"}
    write_claims(claim, claim | {"b": "dense"})
    assert claimcheck.verify().warnings == ()
    write_claims(claim, claim | {"b": "dense"}, claim | {"level": 0.9})
    assert "has 3 claims, but Holm's correction is for 2" in claimcheck.verify().warnings[0]


@pytest.mark.parametrize(
    ("key", "old", "new", "value"),
    [
        ("relative", "20%", "40%", 0.7 / 0.5 - 1),
        ("ratio", "1.2×", "1.4×", 0.7 / 0.5),
        ("speedup", "0.83", "0.71", 5 / 7),
    ],
)
def test_a_quotient_is_fixed_and_reported_as_a_plain_float(key, old, new, value):
    _, post = fixed(f"It is {old} now.", f"It is {{{key}}} now", {key: old}, 0.7)
    (check,) = claimcheck.verify().checks
    assert (post, type(check.computed), check.computed) == (f"It is {new} now.", float, pytest.approx(value))
