import json

import pytest
from helpers import PAIR, edit, files_here, read_json, write, write_claims, write_run

import claimcheck
from claimcheck.checkup.diagnoses import CHECKS

A = [0.3 + at % 5 / 10 for at in range(60)]
B = [score + 0.1 + at % 3 / 50 for at, score in enumerate(A)]
CONDITIONS = {
    "date": "2026-01-02",
    "corpus": "notes@4f2a9c1",
    "model": "org/model-v2",
    "machine": "laptop",
    "documents": 900,
}
CLAIM = PAIR | {"post": "post.md", "quote": "gains {diff}", "published": {"diff": "0.12"}, "verdict": "better"}


def runs(b=B, conditions=None, **fields):
    write_run("a", A, conditions=CONDITIONS)
    write_run("b", b, conditions=CONDITIONS | (conditions or {}), **fields)


def claims(*more):
    write_claims(CLAIM, *more, runs=read_json("claims.json")["runs"])


def stale_mean():
    run = read_json("runs/b.json")
    run["rows"]["core"]["means"] = {"recall@5": 0.9}
    write("runs/b.json", json.dumps(run))


def many_verdicts():
    runs(labels={"g": list("uvwxyz") * 10})
    claims(*(PAIR | {"where": {"g": group}, "verdict": "better"} for group in "uvwx"))


TRIPS = {
    "claims.readable": (lambda: write("claims.json", "{"), "not valid JSON"),
    "claims.hold": (lambda: edit("post.md", "0.12", "0.21"), "1 check failed"),
    "runs.readable": (lambda: write("runs/c.json", "[]"), "runs/c.json"),
    "runs.means": (stale_mean, "stores the mean 0.9000"),
    "runs.pinned": (lambda: write_claims(CLAIM), "not pinned, so a change would go unseen: a, b"),
    "runs.unused": (lambda: write_run("c", A), "no claim uses c"),
    "runs.conditions": (lambda: write_run("b", B, conditions={"date": "today"}), "b: no corpus, model, machine"),
    "pair.conditions": (lambda: runs(conditions={"corpus": "other"}), "a and b differ in corpus"),
    "pair.queries": (lambda: runs(B[:50]), "they share 50"),
    "scores.missing": (
        lambda: runs([None] * 6 + B[6:], labels={"g": ["hard"] * 10 + ["easy"] * 50}),
        "6 of them gather in g=hard",
    ),
    "scores.range": (lambda: runs([62, *B[1:]]), "1 score of recall@5 outside 0 to 1"),
    "metric.direction": (lambda: runs({"recall@5": B, "vibes": B}), "which way is better for vibes"),
    "fixture.unresolved": (lambda: runs(conditions={"unresolved": 3, "dropped": 1}), "3 judged documents"),
    "corpus.small": (lambda: runs(conditions={"documents": 40}), "40 documents"),
    "sample.small": (lambda: (write_run("a", A[:8]), write_run("b", B[:8])), "only 8 queries"),
    "verdict.fragile": (lambda: runs([score + 0.2 * (at < 4) for at, score in enumerate(A)]), "without one query"),
    "verdict.multiple": (many_verdicts, "5 verdicts have no correction"),
    "interval.wide": (
        lambda: runs([score + 0.001 + 0.2 * (-1) ** at for at, score in enumerate(A)]),
        "wider than what it measures",
    ),
    "claim.row": (
        lambda: (runs(rows={"core": B, "tuned": B}), claims({"run": "b:tuned", "published": {"value": "0.62"}})),
        "b:tuned",
    ),
    "claim.coarse": (lambda: edit("post.md", "0.12", "0.1"), "0.1 would match anything from 0.05 to 0.15"),
    "ids.guessable": (lambda: runs(ids=[f"q{at:03}" for at in range(60)]), "60 of 60 queries had their id reversed"),
    "privacy.text": (
        lambda: runs(conditions={"index": "/home/someone/index"}),
        "the condition 'index' holds a home path",
    ),
    "post.unread": (lambda: claims(CLAIM | {"post": "https://example.org/p"}), "https://example.org/p"),
    "post.unlisted": (lambda: write("post.md", "It gains 0.12 in 40 MB."), "40 MB (post.md:1)"),
}


@pytest.fixture(autouse=True)
def healthy(in_an_empty_folder):
    runs()
    write("post.md", "It gains 0.12.")
    write_claims(CLAIM)
    claimcheck.pin()


def test_a_healthy_project_trips_nothing_and_gets_one_line(cli):
    assert [(one.code, one.severity) for one in claimcheck.doctor().checks] == [(code, "ok") for code in CHECKS]
    assert cli("doctor") == (0, f"{len(CHECKS)} ok, 0 warn, 0 FAIL, 0 skipped\n", "")


@pytest.mark.parametrize("code", CHECKS)
def test_each_check_trips(cli, code):
    change, detail = TRIPS[code]
    change()
    before, done = files_here(), cli("doctor", "--json")
    found = next(one for one in done.json["checks"] if one["code"] == code)
    assert (done.code, found["severity"], detail in found["detail"]) == (0, CHECKS[code].severity, True), found
    assert found["remedy"] and found["remedy"] in cli("doctor").out and files_here() == before


def test_a_verdict_that_clustering_undoes():
    runs(
        [score + [0.3, 0.2, -0.1, 0.25, -0.15, 0][at // 10] for at, score in enumerate(A)],
        labels={"topic": [str(at // 10) for at in range(60)]},
    )
    assert any("clustered by 'topic'" in one.detail for one in claimcheck.doctor().checks)


def test_nothing_at_all_is_a_finding(cli):
    done = cli("doctor", "nowhere/claims.json", "-v")
    assert (done.code, "no such file" in done.out, "skip" in done.out) == (0, True, True)
