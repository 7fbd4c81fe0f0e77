"""Which leads are noise, and the page of an audit."""

import numpy as np
import pytest
from helpers import edit, write
from scipy import stats
from test_page import browser, is_in_sight, number, panel, visit  # noqa: F401

import claimcheck

_RANDOM = np.random.default_rng(7)
_BASE = _RANDOM.uniform(0.3, 0.6, 60)
SCORES = {
    system: {
        "recall": (_BASE + recall + _RANDOM.normal(0, 0.05, 60)).round(4),
        "mrr": (_BASE / 2 + mrr + _RANDOM.uniform(0, 0.3, 60)).round(4),
        "latency_ms": (_BASE * 100 + latency + _RANDOM.normal(0, 3, 60)).round(2),
    }
    for system, recall, mrr, latency in (("sparse", 0, 0, 0), ("dense", 0.05, 0.1, 30), ("fused", 0.2, 0.105, 45))
}
MEANS = {system: {metric: one.mean() for metric, one in own.items()} for system, own in SCORES.items()}


def save(system, prefix="q", order=range(60)):
    lines = (f"{prefix}{at}," + ",".join(str(one[at]) for one in SCORES[system].values()) for at in order)
    write(f"out/{system}.csv", "\n".join(["id,recall,mrr,latency_ms", *lines]))


@pytest.fixture(autouse=True)
def saved():
    save("sparse")
    save("dense", order=range(59, -1, -1))
    save("fused")


def table(turned=False):
    best = {("fused", "recall"), ("fused", "mrr"), ("sparse", "latency_ms")}
    rows = [["name", *MEANS["fused"]]] + [
        [system, *(f"**{mean:.3f}**" if (system, metric) in best else f"{mean:.3f}" for metric, mean in own.items())]
        for system, own in MEANS.items()
    ]
    head, *body = zip(*rows, strict=True) if turned else rows
    return "".join(f"| {' | '.join(row)} |\n" for row in (head, ["---"] * 4, *body))


def expected(a, b, metric):
    differences = SCORES[b][metric] - SCORES[a][metric]
    return [differences.mean() + side * 1.96 * stats.sem(differences) for side in (0, -1, 1)]


def leads(text):
    return claimcheck.audit(write("post.md", text), "out").leads


@pytest.mark.parametrize("turned", [False, True])
def test_a_bold_cell_is_tested_against_the_runner_up(turned):
    found = leads(table(turned))
    assert {(one.metric, one.a, one.b, one.verdict, one.n) for one in found} == {
        ("recall", "dense", "fused", "better", 60),
        ("mrr", "dense", "fused", "inconclusive", 60),
        ("latency_ms", "dense", "sparse", "better", 60),
    }
    for one in found:
        assert [one.diff, one.low, one.high] == pytest.approx(expected(one.a, one.b, one.metric))
        assert (stats.ttest_rel(SCORES[one.a][one.metric], SCORES[one.b][one.metric]).pvalue > 0.05) == (
            one.verdict == "inconclusive"
        )


def test_noise_is_advice_in_plain_words(cli):
    done, (diff, low, high) = cli("audit", write("post.md", table()), "out"), expected("dense", "fused", "mrr")
    assert done.code == 0
    assert (
        "lead  post.md:5  may be noise: the data cannot tell fused from dense on mrr\n"
        f"      shown in bold; the difference is {diff:+.4f}, 95% interval {low:+.4f} to {high:+.4f} (n=60)\n"
    ) in done.out
    assert "lead  post.md:5  fused is better than dense on recall by more than noise" in done.out
    keys = {"line", "column", "a", "b", "metric", "diff", "low", "high", "verdict"}
    assert keys <= cli("audit", "post.md", "out", "--json").json["leads"][0].keys()


@pytest.mark.parametrize(
    "sentence",
    [
        "Fused improves MRR over dense by {gain:.3f}.",
        "Fused beats dense on MRR, {b:.3f} against {a:.3f}.",
        "Fused has the best MRR, {b:.3f}.",
    ],
)
def test_a_lead_in_words(sentence):
    a, b = MEANS["dense"]["mrr"], MEANS["fused"]["mrr"]
    (one,) = leads(sentence.format(a=a, b=b, gain=b - a))
    assert (one.line, one.a, one.b, one.verdict) == (1, "dense", "fused", "inconclusive")
    assert [one.diff, one.low, one.high] == pytest.approx(expected("dense", "fused", "mrr"))


def test_no_lead_where_none_is_shown_or_the_items_do_not_pair():
    assert leads(table().replace("*", "")) == ()
    save("dense", prefix="other")
    assert leads(table()) == ()


def test_the_page_of_an_audit(cli, visit):  # noqa: F811
    right, wrong = f"{MEANS['sparse']['recall']:.3f}", f"{MEANS['sparse']['recall'] + 0.02:.3f}"
    write("post.md", f"{table()}\nThe office has 731 chairs. <script>alert(1)</script>\n")
    assert cli("audit", "post.md", "out", "-o", "a.html").code == 0
    page = visit()
    assert (page.locator("a.number.ok").count(), page.locator("a.number.no-data").all_inner_texts()) == (
        9,
        ["731○", "1○"],
    )
    assert "the mean of recall (n=60) in out/sparse.csv" in panel(page, right)["Held against"]
    lead = page.locator("#leads li").first
    assert "The data cannot tell fused from dense on mrr" in lead.inner_text()
    lead.locator("a").click()
    assert is_in_sight(number(page, f"{MEANS['fused']['mrr']:.3f}"))
    edit("post.md", right, wrong)
    assert cli("audit", "post.md", "out", "-o", "a.html").code == 1
    page = visit()
    assert page.locator("h1").inner_text() == "1 check failed"
    assert f"the post says {wrong}, the files give {right}" in page.locator("#wrong").inner_text()
    assert page.locator("a.number.fail").all_inner_texts() == [f"{wrong}✕"]
