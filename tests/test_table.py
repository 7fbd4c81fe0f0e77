"""`table`: its figures against SciPy and statsmodels, and its claims against `verify`."""

import csv
import io
import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import edit, files_here, read, read_json, write, write_claims, write_run
from markdown_it import MarkdownIt
from scipy import stats
from statsmodels.stats.multitest import multipletests

import claimcheck

PAPER = "\\documentclass{article}\n\\begin{document}\nText.\n\\bibliography{refs}\n\\end{document}\n"
POSTS = {"post.md": "# Results\n\nText.", "post.mdx": "# Results\n", "paper.tex": PAPER}
NAMES = [
    "a_b & c%",
    "$x$ #1 {y}",
    "=SUM(A1)",
    "[x](y) `z`",
    "alpha 0.5",
    "256",
    "1--2 ~^",
    "www.x.org @me",
    "模型",
    "net_s",
]


def strict():
    result = claimcheck.verify(strict=True)
    assert result, result
    assert [one for one in result.warnings if "bold" in one] == []
    return result


def failed():
    return {one.statistic for one in claimcheck.verify().checks if one.status == "fail"}


def column(result, key):
    return [one[key] for one in result.records()]


@pytest.fixture
def field():
    """Five systems on 30 queries."""
    dice = np.random.default_rng(1)
    base = dice.uniform(0.2, 0.6, 30)
    means = {"s1": 0, "s2": 0.2, "s3": 0.19, "s4": 0.1, "s5": 0.16}
    scores = {name: base + mean + dice.normal(0, 0.05, 30) for name, mean in means.items()}
    for name, one in scores.items():
        write_run(name, one.tolist(), labels={"type": ["long", "short"] * 15})
    return scores


def test_figures_and_corrected_tests(field):
    result = claimcheck.table("s?", against="s4", method="t")
    order = sorted(field, key=lambda name: -field[name].mean())
    assert (column(result, "system"), column(result, "rank")) == (order, [1, 2, 3, 4, 5])
    ends = [stats.ttest_1samp(field[name], 0).confidence_interval() for name in order]
    assert column(result, "low") + column(result, "high") == pytest.approx([one[at] for at in (0, 1) for one in ends])
    for reference, p, word, low in ((order[0], "p_best", "vs_best", "gap_low"), ("s4", "p", "verdict", "diff_low")):
        tests = [stats.ttest_rel(field[name], field[reference]) for name in order if name != reference]
        differs, corrected, *_ = multipletests([one.pvalue for one in tests], method="holm")
        others = [one for one in result.records() if one["system"] != reference]
        assert [one[p] for one in others] == pytest.approx(corrected)
        assert [one[word] != "inconclusive" for one in others] == list(differs)
        assert [one[low] for one in others] == pytest.approx([one.confidence_interval().low for one in tests])
    assert {"best", "inconclusive", "worse"} == set(column(result, "vs_best"))


def test_groups_are_corrected_together(field):
    records = claimcheck.table("s2", "s3", "s5", by="type", method="t").records()
    raw = []
    for group, part in (("long", slice(0, None, 2)), ("short", slice(1, None, 2))):
        best, *others = (one["system"] for one in records if one["group"] == group)
        raw += [stats.ttest_rel(field[name][part], field[best][part]).pvalue for name in others]
    assert [one["p_best"] for one in records if one["rank"] > 1] == pytest.approx(multipletests(raw, method="holm")[1])


def test_the_text(cli, three):
    done = cli("table", "--metric", "latency")
    assert re.search(r"hybrid +1 +40 +5.0 \[4.7, 5.3\] +best\ndense +2 +40 +10.0 \[9.7, 10.3\] +worse\n", done.out)
    assert "latency: hybrid is best; all that were tested differ from it (Holm, 2 comparisons)" in done.out
    assert "latency: dense is best" in cli("table", "bm25", "dense", "--metric", "latency").out
    assert "not told apart from it: bm25" in cli("table", "bm25", "dense", "--metric", "MRR").out
    assert "| **0.75000** [" in cli("table", "--digits", "5", "--format", "markdown").out
    assert cli("table", "--json").json["standings"][0]["vsBest"] == "best"


@pytest.mark.parametrize("post", POSTS)
@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--against dense --by type",
        "--against bm25 --digits 0",
        "--metric mrr --against bm25 --method permutation --level 0.9 --resamples 2000",
        "--metric latency --summary p95 --against bm25",
        "--metric latency --summary median --method bootstrap --resamples 1000 --where type=lookup",
        "--metric recall@5 --average type --method t --against bm25",
    ],
)
def test_into_passes_at_once_and_again_changes_nothing(cli, three, post, flags):
    write(post, POSTS[post])
    done = cli("table", "--into", post, *flags.split())
    assert (done.code, "added the table" in done.out) == (0, True), done.all
    assert f"with {strict().counts.ok} checks" in done.out
    before = files_here()
    assert "renewed the table" in cli("table", "--into", post, *flags.split()).out
    assert files_here() == before


@pytest.mark.parametrize("post", POSTS)
def test_a_rerun_that_changes_only_the_order_fails_until_the_table_is_renewed(post):
    write_run("a", [0.2, 0.8002])
    write_run("b", [0.8, 0.2])
    claimcheck.table(into=write(post, POSTS[post]))
    write_run("b", [0.8, 0.2004])
    assert "rank" in failed()
    assert column(claimcheck.table(into=post), "system") == ["b", "a"]
    assert (strict().counts.fail, read(post).count("Systems by")) == (0, 1)


def test_a_new_best_on_a_later_metric_fails(three):
    claimcheck.table(metrics=["recall@5", "mrr"], into=write("post.md", ""))
    run = read_json("runs/bm25.json")
    run["rows"]["core"]["scores"]["mrr"] = [0.9, 1] * 20
    write("runs/bm25.json", json.dumps(run))
    assert {"bold", "verdict"} <= failed()


def test_an_edited_verdict_fails(three):
    claimcheck.table("bm25", "dense", metrics=["mrr"], into=write("post.md", ""))
    edit("post.md", "not told apart", "worse")
    assert failed() == {"verdict"}


def test_the_rest_of_both_files_stays(three):
    text = "\ufeffIt has 40 queries.\r\n\r\n```\r\n<!-- claimcheck table -->\r\n```\r\n\r\n{}\r\n\r\nThe end, café.\r\n"
    write("post.md", text.format("<!-- claimcheck table -->"))
    own = {"post": "post.md", "run": "bm25", "quote": "has {n} queries", "published": {"n": "40"}}
    claims = read(write_claims(own))
    for systems, digits in ((["bm25", "dense"], 2), (["*"], 4)):
        claimcheck.table(systems, metrics=["mrr"], into="post.md", digits=digits)
        assert re.sub(r"(?s)<!-- claimcheck table:.*end of claimcheck table -->", "{}", read("post.md")) == text
        assert "\n" not in read("post.md").replace("\r\n", "")
        assert read("claims.json").startswith(claims[: claims.rindex("]")].rstrip())
        assert len(read_json("claims.json")["claims"]) == 4 and strict()


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252", "utf-8-sig"])
def test_the_post_keeps_its_encoding(three, encoding):
    write("post.md", "Un résumé des systèmes, déjà testés.\n".encode(encoding))
    for _ in range(2):
        claimcheck.table(against="bm25", into="post.md")
    text = files_here()["post.md"].decode(encoding)
    assert text.startswith("Un résumé") and text.count("| System |") == 1 and "| – |" in text and strict()


def test_what_cannot_be_claimed_is_refused(cli):
    write_run("a", [0.1, 0.4], conditions={"judgments": "x"}, labels={"k": ["", ""]})
    write_run("b", [0.2, 0.9], conditions={"judgments": "y"})
    write_run("c (ms)", [0.3, 0.9])
    write("post.md", "")
    assert "scored against other judgments than a: b" in cli("table", "a", "b").err
    assert "their order cannot be claimed" in cli("table", "a", "b", "--into", "post.md").err
    assert "'c (ms)' reads as if its row were in ms" in cli("table", "a", "c*", "--into", "post.md").err
    assert read("post.md") == "" and cli("table", "a", "--by", "k", "--into", "post.md").code == 0


def test_a_table_moved_to_an_included_file_is_renewed_there(three):
    claimcheck.table("bm25", "dense", into=write("paper.tex", PAPER))
    block = re.search(r"(?s)% claimcheck table.*% end of claimcheck table", read("paper.tex"))[0]
    assert read("paper.tex").endswith(f"{block}\n\n\\bibliography{{refs}}\n\\end{{document}}\n")
    write("parts/board.tex", block + "\n")
    edit("paper.tex", block, "\\input{parts/board}")
    assert claimcheck.table(into="paper.tex").written.post == "parts/board.tex"
    assert "hybrid" in read("parts/board.tex") and "hybrid" not in read("paper.tex") and strict()


def test_several_tables_in_one_post(cli, field):
    write("post.md", "")
    assert cli("table", "s1", "s2", "--into", "post.md").code == 0
    assert (
        "is of other runs (s1, s2); add this one beside it with --name"
        in cli("table", "s3", "s4", "--into", "post.md").err
    )
    for flags in (["--name", "all of 5"], ["--by", "type"], ["--where", "type=long", "--level", "0.99"]):
        assert cli("table", "--into", "post.md", *flags).code == 0
    assert read("post.md").count("Systems by") == 4 and strict()


def test_a_table_typed_by_hand_keeps_passing(example):
    claimcheck.table(into=example, against="bm25")
    assert strict()


@pytest.mark.parametrize("post", POSTS)
def test_names_stay_text_and_are_claimed(post):
    for at, name in enumerate(NAMES):
        scores = {"recall@5": [0.1, 0.2 + at / 20, 0.5, 0.3], "a|b <i> 50% *x*": [1, 2, 3, at]}
        write_run(name, scores, labels={"k_1": ["<b>|x", "<b>|x", "10%", "10%"]})
    claimcheck.table(against=NAMES[1], by="k_1", into=write(post, POSTS[post]))
    assert strict().counts.not_covered == 0
    if post == "paper.tex":
        assert "& ``a\\_b \\& c\\%'' &" in read(post)
        assert len({len(re.findall(r"(?<!\\)&", line)) for line in read(post).splitlines() if "\\\\" in line}) == 1
        return
    tokens = [part for one in MarkdownIt("commonmark").enable("table").parse(read(post)) for part in one.children or ()]
    assert {one.content for one in tokens if one.type not in ("text", "code_inline")} <= {"", "<!---->"}
    assert "link_open" not in {one.type for one in tokens}
    shown = "".join(one.content for one in tokens if one.type != "html_inline")
    assert [name for name in [*NAMES, "<b>|x", "a|b <i> 50% *x*"] if name not in shown] == []


def test_names_stay_text_in_csv_and_svg(cli):
    for at, name in enumerate(NAMES):
        write_run(name, {"<g>": [-1, at, 3]}, metrics={"<g>": {"better": "higher"}})
    rows = list(csv.DictReader(io.StringIO(cli("table", "--format", "csv").out)))
    assert [one["system"] for one in rows] == [name.replace("=", "'=") for name in NAMES[::-1]]
    assert (float(rows[-1]["value"]), float(rows[-1]["gap"])) == pytest.approx((2 / 3, -3))
    plot = ElementTree.fromstring(cli("table", "--format", "svg", "--against", "256").out)
    titles = [one.text for one in plot if one.get("font-weight")]
    assert [one.partition(": <g> ")[0] for one in titles] == NAMES[::-1]
    assert titles[0].endswith("3.6667, against 256") and len(plot.findall("{*}circle")) == len(NAMES)


@pytest.mark.parametrize("post", POSTS)
def test_recorded_figures_have_no_intervals(cli, post):
    cli("import", write("s.csv", "model,wer,latency_ms\nsmall,0.152,120.5\nlarge,0.100,480.2\n"), "--name", "asr")
    done = cli("table", "--metric", "wer", "--metric", "latency_ms", "--against", "asr-small", "--digits", "4")
    assert re.search(r"asr-large +1 +0.100 +-0.052 +480.2 +\+359.7", done.out), done.out
    assert "CI" not in done.out and "no queries; leave out --by" in cli("table", "--by", "x").err
    claimcheck.table(against="asr-small", into=write(post, POSTS[post]))
    assert strict().counts.recorded == 8


def test_gaps_units_and_rows(cli):
    write_run(
        "a",
        rows={"core": {"t": [1, 2, None], "mrr": [1, 0, 1]}, "x": {"t": [1, 1, 1.5]}},
        metrics={"t": {"unit": "s", "better": "lower"}},
    )
    write_run("b", {"t": [300, 500, 400], "acc": [50, 60, 70]}, metrics={"t": {"unit": "ms"}, "acc": {"unit": "%"}})
    write_run("c", {"t": [9], "acc": [80]}, ids=["private-0"], metrics={"t": {"unit": "s"}, "acc": {"unit": "%"}})
    write("post.md", "")
    done = cli("table", "a:*", "b", "c", "--against", "b", "--into", "post.md")
    assert re.search(r"\nb +1 +3 +0.400 +best.*\na:x +2 +3 +1.167 +does not decide", done.out), done.all
    assert "a, t: 1 query with no score" in done.err and "no per-query scores for mrr" in done.err and strict()


def test_an_unknown_direction_gives_no_best(cli):
    write_run("a", {"x": [1, 2, 3]})
    write_run("b", {"x": [2, 4, 5]})
    done = cli("table", "--into", write("post.md", ""), "--against", "a")
    assert "Rank" not in done.out and "**" not in read("post.md") and "--higher or --lower" in done.err and strict()


def test_a_rank_that_rounding_leaves_open_is_not_covered(cli):
    for name, last in (("a", "0.3001"), ("b", "0.3002"), ("c", "0.9")):
        cli("import", write("s.csv", f"id,ap\n1,0.1234\n2,0.4321\n3,{last}\n"), "--name", name)
    assert "2 ranks not covered" in cli("table", "--into", write("post.md", "")).err
    assert strict().counts.not_covered == 2
    claimcheck.table("a", "c", into="post.md")
    assert strict().counts.not_covered == 0


def test_decimal_commas_and_a_long_paper():
    for at in range(45):
        write_run(f"r{at}", [0.1, 0.3 + at / 100, 0.2])
    write("claims.json", '{"format": 1, "decimal": ",", "claims": []}')
    result = claimcheck.table(into=write("paper.tex", PAPER), against="r20")
    assert "\\begin{longtable}" in read("paper.tex") and "0,200 [0,087; 0,313]" in read("paper.tex")
    assert "needs \\usepackage{longtable}" in result.notes[-1] and strict()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("zz*", "no run in runs fits 'zz*'; it has bm25, dense, hybrid"),
        ("--metric mmr", "none of these runs has the metric 'mmr'; did you mean 'mrr'?"),
        ("--against bm26", "did you mean 'bm25'?"),
        ("--by typo", "has no label 'typo'; did you mean 'type'?"),
        ("--digits -1", "give from 0 to 12"),
        ("--into gone.md", "gone.md: no such file"),
        ("--into page.html", "Markdown (.md, .mdx) or LaTeX (.tex)"),
        ("--into ../post.md", "lies outside the claims file's folder"),
        ("--into cut.md", "cut.md:1: this table has lost its last line; put '<!-- end of claimcheck table -->' back"),
        ("--into fence.md", "nothing was written"),
    ],
)
def test_bad_input_changes_nothing(cli, three, flags, message):
    write("cut.md", "<!-- claimcheck table: all metrics -->\n\nMy text.\n")
    write("fence.md", "```\nnever closed\n")
    before, done = files_here(), cli("table", *flags.split())
    assert (done.code, files_here()) == (2, before)
    assert message in done.err
