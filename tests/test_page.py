"""The audit page in Chromium, at the width of a desktop and of a phone."""

import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import PAIR, edit, read, read_json, scores_of, write, write_claims, write_run

from claimcheck.claims.results import Candidate, Lead
from claimcheck.posts.loading import parse_post
from claimcheck.render.pages import page_html
from claimcheck.render.view import DOUBTFUL, NO_DATA, Fact, Mark, MarkedProblem, Page


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not path:
        pytest.skip("no Chromium is on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(params=[(1280, 800), (360, 640)], ids=["desktop", "phone"])
def visit(browser, request):
    complaints, pages, (width, height) = [], [], request.param

    def open_page(fragment="", **settings):
        page = browser.new_page(viewport={"width": width, "height": height}, **settings)
        address = Path("a.html").resolve().as_uri()
        pages.append(page)
        page.set_default_timeout(10_000)
        page.on("request", lambda request: request.url.partition("#")[0] != address and complaints.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("dialog", complaints.append)
        page.goto(address + fragment)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        return page

    yield open_page
    for page in pages:
        page.close()
    assert complaints == []


def number(page, text, at=0):
    return page.locator("a.number", has_text=text).nth(at)


def panel(page, text, at=0):
    """The lines of a number's panel, by their labels."""
    number(page, text, at).click()
    own = page.locator(".detail:visible")
    lines = dict(zip(own.locator("dt").all_inner_texts(), own.locator("dd").all_inner_texts(), strict=True))
    lines[""] = own.inner_text()
    page.keyboard.press("Escape")
    return lines


def is_in_sight(locator):
    """Whether it is on the screen, with nothing over it."""
    return locator.evaluate(
        """(one) => {
            const { left, right, top, bottom } = one.getBoundingClientRect();
            const corners = [[left + 3, top + 3], [right - 3, bottom - 3]];
            return corners.every((corner) => one.contains(document.elementFromPoint(...corner)));
        }"""
    )


def ends(text):
    return [float(one) for one in re.search(r"(-?[\d.]+) to (-?[\d.]+)", text).groups()]


def interval(values):
    margin = 1.96 * np.std(values, ddof=1) / len(values) ** 0.5
    return np.array([np.mean(values) - margin, np.mean(values) + margin])


def test_a_panel_has_its_numbers_own_interval_or_says_why_not(cli, example, visit):
    cli("report", "-o", "a.html")
    page, scores = visit(), [scores_of(name, "ndcg@10") for name in ("bm25", "hybrid")]
    a, b = (np.array([one[query] for query in scores[0]]) for one in scores)
    ratio = b.mean() / a.mean()
    assert ends(panel(page, "0.360", 1)["Interval"]) == pytest.approx(interval(a), abs=1e-4)
    assert ends(panel(page, "0.407", 1)["Interval"]) == pytest.approx(interval(b), abs=1e-4)
    delta_method = ratio - 1 + interval((b - ratio * a) / a.mean())
    assert ends(panel(page, "13%")["Interval"]) == pytest.approx(100 * delta_method, abs=0.01)
    for text in ("225", "127"):
        assert panel(page, text)["Interval"] == "none: this is a count, and not an estimate"
    assert "a median has one only by bootstrap" in panel(page, "6.8 ms")["Interval"]
    change, end = panel(page, "+4.7 points"), panel(page, "6.3")
    assert change["Figure"] == "the difference in mean ndcg@10, hybrid minus bm25"
    assert ends(change["Interval"]) == pytest.approx(100 * interval(b - a), abs=0.01)
    assert "Interval" not in end and f"the interval of {change['Figure']}: 3.04 to 6.32" in end["Belongs to"]
    assert "+0.0468" in cli(*shlex.split(change["Command"])[1:]).out


def test_a_changed_score_changes_the_verdict(cli, example, visit):
    cli("report", "-o", "a.html")
    page = visit()
    assert page.inner_text("h1") == "Every checked number matches"
    assert re.fullmatch(r"✓ Your browser recomputed 2\d means .* agrees with claimcheck\.", page.inner_text("#browser"))
    write("a.html", re.sub(r'(id="scores">\[\[.*?\],\[)[^,]+', r"\g<1>0.123", read("a.html")))
    page = visit()
    assert (page.inner_text("h1"), page.title()[:12]) == ("Do not trust this page", "Do not trust")
    assert page.locator("a.number.disputed").all_inner_texts() == ["0.154!"]
    assert "not confirmed" in panel(page, "0.154")[""]
    page.click("#browser a")
    assert page.inner_text("tr:target").startswith("recall@5: substring\t✕ disagrees")
    assert is_in_sight(page.locator("tr:target td").first)


@pytest.mark.parametrize("start", ['id="scores">[[oops', 'id="scores">null<i ', 'id="gone">[['])
def test_unreadable_scores_change_the_verdict(cli, example, visit, start):
    cli("report", "-o", "a.html")
    edit("a.html", 'id="scores">[[', start)
    page = visit()
    assert (page.inner_text("h1"), "cannot read" in page.inner_text("#browser")) == ("Do not trust this page", True)
    assert "not confirmed" in panel(page, "+4.7 points")[""]
    page.click("#browser a")
    assert is_in_sight(page.locator("tr:target td").first)


@pytest.mark.parametrize("scripts", [True, False])
def test_a_link_outlasts_an_edit_and_shows_its_number(cli, example, visit, scripts):
    cli("report", "-o", "a.html")
    page = visit()
    links = {text: number(page, text).get_attribute("href") for text in ("13%", "6.83", "1,400")}
    assert (links["13%"], links["6.83"]) == (
        "#hybrid-bm25-ndcg-10--relative",
        "#table-results--hybrid--median-latency-ms--value",
    )
    edit(example, "We ran", "It took 12 days and 3 people. We ran")
    cli("report", "-o", "a.html")
    for text, link in links.items():
        page = visit(link, java_script_enabled=scripts)
        assert page.locator(".detail:visible .chosen").inner_text() == text
        assert is_in_sight(number(page, text))
        assert number(page, text).evaluate("(one) => getComputedStyle(one).backgroundColor") == "rgb(255, 232, 138)"
        page.click(".detail:visible .close")
        assert page.locator(".detail:visible").count() == 0


def test_claims_with_like_names_get_links_of_their_own(cli, visit):
    write_run("a", [0, 1])
    write("post.md", "It is 0.5. Again 0.5, and 7 or 7.")
    claim = {"post": "post.md", "run": "a", "published": {"value": "0.5"}}
    write_claims(claim | {"id": "x y", "quote": "is {value}"}, claim | {"id": "x-y", "quote": "Again {value}"})
    cli("report", "-o", "a.html")
    assert len(set(visit().locator("a.number").evaluate_all("(all) => all.map((one) => one.id)"))) == 4


def rerun_dense():
    run = read_json("runs/dense.json")
    row = run["rows"]["core"]
    row["scores"] = {name: [one and one / 2 for one in column] for name, column in row["scores"].items()}
    row.pop("means", None)
    write("runs/dense.json", json.dumps(run))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda post: edit(post, "| Dense |", "| Embeddings |"), ["A table is not in the post", "24 checks", "Dense"]),
        (lambda post: edit(post, "Hybrid lifts", "Hybrid raises"), ["A passage", "from 0.360 to 0.407 (+4.7 points"]),
        (lambda post: Path("runs/dense.json").unlink(), ["could not be made", "no run 'dense'"]),
        (lambda post: rerun_dense(), ["The run dense changed", "0.292 (Dense, Recall@5): the post says"]),
        (lambda post: edit(post, ".154 | 0.238 | 0.384", ".111 | 0.222 | 0.333"), ["row 'Substring' fails 3 checks"]),
        (
            lambda post: write(post, read(post).replace("0.360", "0.306")),
            ["0.306 (BM25, nDCG@10)", "0.306 (Hybrid lifts"],
        ),
    ],
    ids=["label", "sentence", "no run", "rerun", "row", "repeat"],
)
def test_one_cause_is_one_entry(cli, example, visit, change, words):
    change(example)
    cli("report", "-o", "a.html")
    page = visit()
    entries = page.locator("#wrong li").all_inner_texts()
    assert len(entries) == 1 and all(one in entries[0] for one in words), entries
    assert not re.search(r"\{\w+\}", page.text_content("main"))


def test_the_top_explains_its_words_and_leads_to_each_number(cli, example, visit):
    edit(example, "| 6.83 |", "| 8.63 |")
    edit(example, "We tuned", "It took 12 days. We tuned")
    assert cli("report", "-o", "a.html").code == 1
    page = visit(color_scheme="dark")
    assert page.inner_text("h1") == "1 check failed"
    for css, meaning, text in (
        ("fail", "does not agree", "8.63"),
        ("unlisted", "gives no reason", "12 days"),
        ("uncovered", "says why", "1,400"),
    ):
        assert meaning in page.inner_text(f".counts li.{css}")
        page.click(f".counts li.{css} .to")
        assert is_in_sight(page.locator(f"a.number.{css}", has_text=text))
        page.keyboard.press("Escape")
        page.click(f".counts li.{css} > a")
        assert is_in_sight(page.locator("#wrong h2, h3:target").last)


def test_a_table_shows_that_it_has_a_wrong_cell_without_scrolling(cli, example, visit):
    edit(example, "| 6.83 |", "| 8.63 |")
    cli("report", "-o", "a.html")
    page = visit()
    page.locator(".flag").evaluate("(one) => one.scrollIntoView({ block: 'center' })")
    assert page.inner_text(".flag") == "✕ FAIL in this table: 8.63 (Hybrid, Median latency (ms))"
    label = page.locator(".has-wrong td").first
    assert (label.inner_text(), is_in_sight(label), is_in_sight(page.locator(".flag"))) == ("Hybrid", True, True)
    page.click(".flag a")
    assert is_in_sight(number(page, "8.63"))


SHAPED = {
    "post.md": "It is ~~0.9~~ 0.5 *now*.\n\n~~All gone.~~\n\n> They say so.\n\n1. first\n   - inner\n2. second\n\n"
    "| a | b |\n|-|-|\n| x | ~~0.7~~ |\n",
    "post.html": "<p>It is <s>0.9</s> 0.5 <i>now</i>.<p><del>All gone.</del><blockquote><p>They say so.</blockquote>"
    "<ol><li>first<ul><li>inner</ul><li>second</ol><table><tr><th>a<th>b<tr><td>x<td><s>0.7</s></table>",
    "post.tex": "It is \\sout{0.9} 0.5 \\emph{now}.\n\n\\sout{All gone.}\n\n\\begin{quote}They say so.\\end{quote}"
    "\\begin{enumerate}\\item first\\begin{itemize}\\item inner\\end{itemize}\\item second\\end{enumerate}"
    "\\begin{tabular}{ll}a & b\\\\ x & \\sout{0.7}\\end{tabular}",
}


def report_on(cli, name, text):
    write_run("a", [0, 1])
    write(name, text)
    write_claims({"post": name, "run": "a", "quote": "It is {value}", "published": {"value": "0.5"}})
    assert cli("report", "-o", "a.html").code == 0


@pytest.mark.parametrize("name", SHAPED)
def test_the_post_keeps_its_shape(cli, visit, name):
    report_on(cli, name, SHAPED[name])
    page = visit()
    texts = {
        "del": ["0.9", "All gone.", "0.7"],
        "td del": ["0.7"],
        "em": ["now"],
        "blockquote": ["They say so."],
        "ol > li > p": ["first", "second"],
        "ol > li > ul > li": ["inner"],
    }
    assert {css: page.locator(f"article {css}").all_inner_texts() for css in texts} == texts
    assert page.inner_text("article p").replace(" ", "") == "Itis0.90.5✓now."


def test_numbering_listings_and_quotes_within_a_line_are_kept(cli, visit):
    report_on(cli, "post.md", "It is 0.5, <q>they say</q>.\n\n3. third\n\n```\nname   score\n  x    high\n```\n")
    page = visit()
    assert (page.inner_text("article p"), page.get_attribute("article ol", "start")) == ("It is 0.5✓, “they say”.", "3")
    assert page.inner_text("article pre") == "name   score\n  x    high"
    report_on(cli, "post.txt", "It is 0.5:\n4. outer\n   - inner\n5. last\n\nAfter.")
    page = visit()
    assert page.locator("article > ul > li").evaluate_all("(all) => all.map((one) => one.value)") == [4, 5]
    assert (page.inner_text("article li li"), page.inner_text("article > p:last-child")) == ("inner", "After.")


def test_a_paper_of_several_files_names_the_file_of_each_number(cli, visit):
    write("parts/results.tex", "\\section{Results}\n\nIt is $0.5$.")
    report_on(cli, "paper.tex", "\\title{A paper}\\begin{document}\n\\input{parts/results}\\input{lost}\\end{document}")
    page = visit()
    assert (page.title(), "parts/results.tex:3" in panel(page, "0.5")[""]) == ("Audit of A paper", True)
    assert "Unlisted: \\input{lost} at paper.tex:2" in page.inner_text("#not-checked")


def test_a_panel_covers_no_number_and_leaves_the_history_alone(cli, example, visit):
    cli("report", "-o", "a.html")
    page = visit()
    entries = page.evaluate("history.length")
    for text in ("225", "6.83", "13%", "0.423"):
        number(page, text).evaluate("(one) => one.scrollIntoView({ block: 'end' })")
        number(page, text).click()
        assert (page.locator(".detail:visible").count(), is_in_sight(number(page, text))) == (1, True)
        assert page.url.endswith(number(page, text).get_attribute("href"))
        page.click(".detail:visible .close")
    assert (page.evaluate("history.length"), page.locator(".detail:visible").count()) == (entries, 0)


def test_a_panel_keeps_the_keyboards_place(cli, example, visit):
    cli("report", "-o", "a.html")
    page = visit()
    number(page, "+4.7 points").focus()
    for keys, focused in (
        (["Enter", "Escape"], "+4.7 points✓"),
        (["Enter", "Tab"], "Close"),
        (["Enter"], "+4.7 points✓"),
        (["Enter", "Tab", "Tab"], "95%✓"),
        (["Escape", "Tab"], "3.0✓"),
    ):
        for key in keys:
            page.keyboard.press(key)
        assert (page.inner_text(":focus"), is_in_sight(page.locator(":focus"))) == (focused, True)


def test_doctors_findings_are_in_plain_words(cli, example, visit):
    cli("report", "-o", "a.html")
    shown = visit().inner_text("#doctor")
    assert "come from a variant of the main experiment" in shown
    assert not re.search(r"\w\.[a-z]|does not decide|reversed", shown)


def test_a_recorded_number_is_not_shown_as_recomputed(cli, visit):
    write_run("a", [0, 1], measurements={"size": {"value": 12, "unit": "MB"}})
    write("post.md", "It is 0.5, in 12 MB.")
    claim = {"post": "post.md", "run": "a"}
    write_claims(
        claim | {"quote": "is {value}", "published": {"value": "0.5"}},
        claim | {"measurement": "size", "quote": "in {value}", "published": {"value": "12 MB"}},
    )
    assert cli("report", "-o", "a.html").code == 0
    page = visit()
    assert page.inner_text("h1") == "Every checked number matches, but not all were recomputed"
    assert page.locator(".counts li.ok > :first-child").all_inner_texts() == [
        "1 ✓ recomputed",
        "1 = recorded",
        "0 ↔ only consistent",
    ]
    assert page.locator("a.number").all_inner_texts() == ["0.5✓", "12 MB="]
    assert "Recomputed" not in panel(page, "12 MB") and "recomputed 1 mean " in page.inner_text("#browser")


def test_a_page_needs_no_claims(visit):
    post = parse_post(b"Ours has 0.61, 0.62 and 0.63, then 0.64 or 0.65 and 0.66.", "post.md")
    at = post.every_number()
    marks = [
        Mark(at[0], "ok", "approximate", panel=[Fact("Figure", "the mean of f1")]),
        Mark(at[1], "ok", "recorded"),
        Mark(at[2], "ok", "consistent"),
        Mark(at[3], DOUBTFUL, message="two fit", candidates=[Candidate(0.641, "recorded", "f1 of dev", True)]),
        Mark(at[4], NO_DATA),
        Mark(at[5], "fail", "recomputed", "the files give 0.56"),
    ]
    problem, lead = (
        MarkedProblem("post.md", 1, "A stale number.", marks=marks[5:]),
        Lead("post.md", 1, "x", "y", "f1", 0.01, -0.02, 0.04, "inconclusive", 50, "bold", 1),
    )
    counts = {mark.kind: 1 for mark in marks}
    write("a.html", page_html(Page([post], marks, counts, [problem], ok=False, is_guessed=True, leads=[(lead, None)])))
    page = visit()
    assert page.locator("a.number").all_inner_texts() == ["0.61✓", "0.62=", "0.63↔", "0.64?", "0.65○", "0.66✕"]
    colours = page.locator("a.number i").evaluate_all("(all) => all.map((one) => getComputedStyle(one).color)")
    assert len(set(colours)) == 6
    assert "no data confirms it" in panel(page, "0.63")[""]
    assert "0.6410, which would fit: f1 of dev (recorded)" in panel(page, "0.64")[""]
    assert "The data cannot tell y from x on f1" in page.inner_text("#leads")
    assert "the files give 0.56" in page.inner_text("#wrong")
    assert page.inner_text("#browser") == "Your browser recomputes nothing on this page."
    targets = "(all) => all.filter((one) => !document.getElementById(one.hash.slice(1))).map((one) => one.hash)"
    assert page.locator("a:not(.close)").evaluate_all(targets) == []


@pytest.mark.parametrize(
    ("counts", "headline"),
    [
        ({"consistent": 3}, "no data confirms them"),
        ({NO_DATA: 3}, "No number"),
        ({"recorded": 1}, "none was recomputed"),
    ],
)
def test_the_headline_claims_no_more_than_the_bases_give(counts, headline):
    assert headline in Page([], [], counts).outcome[1]


def test_users_text_stays_text(cli, visit):
    evil = "</script></style><img src=x onerror=alert(1)>'\"[a](b) | &amp;"
    write_run("a", rows={evil: {evil: [0, 1, 0]}}, conditions={evil: evil})
    write_run("b", {evil: [1, 1, 0]})
    write(
        "post.md",
        "# <img src=y onerror=alert(2)> &lt;b&gt;\n\n<script>alert(3)</script>\n\nIt is 0.33 in 7 ~~`<img>`~~",
    )
    claim = PAIR | {"id": evil, "metric": evil, "post": "post.md", "quote": "is {diff}", "published": {"diff": "0.33"}}
    write_claims(claim, notCovered=[{"post": "post.md", "quote": "in 7", "reason": evil}])
    cli("report", "-o", "a.html")
    page = visit()
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)
    assert evil in page.inner_text("#not-checked") and shlex.split(page.text_content(".command"))[-1] == evil


def test_each_kind_of_claim_is_shown_as_what_it_is(cli, visit):
    tasks = {"task": ["x"] * 6 + ["y"] * 2}
    write_run("a", [1, 1, 1, 1, 1, 0, 0, 1], labels=tasks, measurements={"size": {"value": 10}})
    write_run("b", [0, 1, 0, 0, 0, 0, 0, 1], labels=tasks, measurements={"size": {"value": 30}})
    write("tries.csv", "id,try,solved\n" + "".join(f"q{at // 2},{at % 2},{one}\n" for at, one in enumerate("100011")))
    assert cli("import", "tries.csv", "--name", "c", "--id", "id", "--trial", "try").code == 0
    both = {"x": {"run": "a", "metric": "recall@5"}, "y": {"run": "b", "metric": "recall@5"}}
    claims = {
        "average {value}": ("0.667", {"run": "a", "average": "task"}),
        "any try {value}": ("0.67", {"run": "c", "metric": "solved", "reduce": "pass@2"}),
        "lower end {low}": ("0.409", {"run": "a", "method": "wilson"}),
        "ranked gap {diff}": ("-0.50", PAIR | {"method": "wilcoxon"}),
        "grew {ratio}": ("3.0×", PAIR | {"measurement": "size"}),
        "together {value}": ("1.00", {"formula": "x + y", "terms": both}),
        "doubled {value}": ("1.334", {"formula": "2 * x", "terms": {"x": {"printed": "0.667"}}}),
    }
    sentences = [re.sub(r"\{\w+\}", text, quote) for quote, (text, _) in claims.items()]
    write("post.md", ".\n\n".join([*sentences, "It is the best."]))
    listed = [
        own | {"quote": quote, "published": {re.search(r"\{(\w+)", quote)[1]: text}}
        for quote, (text, own) in claims.items()
    ]
    listed.append({"run": "a", "among": ["a", "b"], "quote": "is the best", "published": {"rank": "1"}})
    write_claims(*(one | {"post": "post.md"} for one in listed))
    file = read_json("claims.json")
    for one in file["claims"][5:7]:
        del one["metric"]
    write("claims.json", json.dumps(file))
    assert cli("report", "-o", "a.html").code == 0, cli("verify").all
    page = visit()
    marks = ["0.667✓", "0.67✓", "0.409✓", "-0.50✓", "3.0×=", "1.00✓", "1.334↔", "rank: 1✓"]
    assert page.locator("a.number").all_inner_texts() == marks
    average = panel(page, "0.667")
    assert average["Figure"] == "the average recall@5 of a, where each task counts equally"
    assert "0.6667" in cli(*shlex.split(average["Command"])[1:]).out
    assert "the pass@2 of its trials" in panel(page, "0.67")["Figure"]
    assert "Wilson's score interval" in panel(page, "0.409")["Belongs to"]
    assert "wilcoxon, gives only a p-value" in panel(page, "-0.50")["Interval"]
    assert "a recorded figure" in panel(page, "3.0×")["Interval"]
    assert panel(page, "1.00")["Term y"] == "the mean recall@5 of b"
    assert "Recomputed" not in panel(page, "1.334") and "no data" in panel(page, "1.334")["Term x"]
    assert panel(page, "rank: 1")["Figure"] == "the rank of the mean recall@5 of a"
    assert "recomputed 4 means" in page.inner_text("#browser")
    left_out = page.text_content("#recomputed ul")
    assert "(average=task): only plain means" in left_out and "not each query's score from its trials" in left_out
    assert left_out.count("but not its interval") == 2
    write("post.md", read("post.md").replace("1.334", "1.9"))
    edit("claims.json", '"rank": "1"', '"rank": "2"')
    assert cli("report", "-o", "a.html").code == 1
    assert [one[:22] for one in visit().locator("#wrong li").all_inner_texts()] == [
        "✕ FAIL The rank of a o",
        "✕ FAIL 2 * x: the post",
    ]
