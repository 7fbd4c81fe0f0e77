import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from helpers import PAIR, edit, read, write, write_claims, write_run

from claimcheck import limits
from claimcheck.checkup.diagnoses import CHECKS
from claimcheck.core.figures import STATISTICS
from claimcheck.render.checkups import PLAIN_WORDS
from claimcheck.render.evidence import FIGURES

EVIL = "</script><img src=x onerror=alert(1)>'\"[a](b) | &amp;"


@pytest.fixture
def hostile():
    write_run("a", rows={EVIL: {EVIL: [0, 1, 0]}}, conditions={EVIL: EVIL})
    write_run("b", {EVIL: [1, 1, 0]})
    write(
        "post.md", "# <img src=y onerror=alert(2)> &lt;b&gt;\n\n<script>alert(3)</script>\n\nIt is 0.33 in 7 `<i>` days"
    )
    claim = PAIR | {"id": EVIL, "metric": EVIL, "post": "post.md", "quote": "is {diff}", "published": {"diff": "0.33"}}
    write_claims(claim, notCovered=[{"post": "post.md", "quote": "in 7", "reason": EVIL}])


def test_users_text_stays_text_in_markdown_and_svg(cli, hostile):
    from markdown_it import MarkdownIt

    cli("report", "-o", "a.md")
    assert not re.search("<(img|a|/script)", MarkdownIt().enable("table").render(read("a.md")))
    cli("report", "-o", "a.svg")
    plot = ElementTree.fromstring(read("a.svg"))
    assert EVIL in "".join(plot.itertext()) and plot.find("*[@class='zero']") is not None


def test_the_same_bytes_from_any_folder(cli, example):
    edit("runs/bm25.json", '"Cranfield"', '"cranfield"')
    cli("report", "-o", "a.html")
    cli("report", Path.cwd(), "-o", "b.html")
    assert read("a.html") == read("b.html")


def test_no_local_folder_reaches_a_report(cli, example):
    Path("runs/dense.json").unlink()
    for words in ([shutil.make_archive("../bundle", "zip")], ["--runs", Path("runs").resolve()]):
        assert cli("report", *words, "-o", "a.md").code == 2
        assert "no run 'dense'" in read("a.md") and Path.cwd().parent.name not in read("a.md").replace("\\", "")


def test_scores_past_the_limit_are_left_out_and_named(cli, example, monkeypatch):
    monkeypatch.setattr(limits, "EMBEDDED_SCORES", 500)
    assert "some scores are not in the page" in cli("report", "-o", "a.html").err
    assert "too many scores to carry" in read("a.html")


@pytest.mark.parametrize(
    ("output", "message"), [("a.pdf", "use .html, .md or .svg"), ("posts/cranfield.md", "this is a post")]
)
def test_refusals(cli, example, output, message):
    assert message in cli("report", "-o", output).err


def test_the_summary_counts_the_bases_and_gives_one_entry_for_one_cause(cli, example):
    edit(example, "| Dense |", "| Embeddings |")
    assert cli("report", "-o", "a.md").code == 1
    assert "24 FAIL, 23 recomputed, 0 recorded, 0 only consistent, 24 unlisted, 1 not covered." in read("a.md")
    assert read("a.md").count("- FAIL") == 1


def test_each_of_doctors_findings_has_plain_words():
    assert PLAIN_WORDS.keys() == CHECKS.keys() - {"claims.hold"}


def test_each_statistic_has_words():
    assert STATISTICS.keys() <= FIGURES.keys()
