"""Runs that follow their files."""

import json
from pathlib import Path

import pytest
from helpers import by_hash, edit, files_here, read, read_json, scores_of, write

import claimcheck

TRACK = "import scores.csv --name d --split model --higher hit --track"


def save(**models):
    lines = (f"{at},{name},{hit}\n" for name, hits in models.items() for at, hit in enumerate(hits))
    write("scores.csv", "id,model,hit\n" + "".join(lines))


def claim(run="d-owl", value="0.75"):
    document = read_json("claims.json") | {"claims": [{"run": run, "metric": "hit", "published": {"value": value}}]}
    write("claims.json", json.dumps(document))


@pytest.fixture
def tracked(cli):
    save(owl=[1, 1, 1, 0], lark=[1, 0, 0, 0])
    assert cli(*TRACK.split()).code == 0
    claim()


def test_track_saves_what_import_saves_and_writes_the_entry(cli, tracked):
    assert read_json("claims.json")["data"] == {
        "d": {"files": "scores.csv", "import": {"split": "model", "higher": ["hit"]}}
    }
    assert cli(*TRACK.split()[:-1], "--runs", "plain").code == 0
    assert read("runs/d-owl.json") == read("plain/d-owl.json")
    assert (cli("verify").code, cli("verify").err) == (0, "")


def test_a_rerun_fails_until_it_is_imported(cli, tracked):
    save(owl=[1, 1, 1, 0], lark=[0, 1, 0, 0])
    done = cli("verify")
    assert done.code == 1
    assert "FAIL  runs/d-lark.json is not what the files of 'd' now give: 'hit' has changed" in done.out
    assert "'claimcheck import' saves the tracked runs afresh" in done.out
    assert (cli("import").code, cli("verify").code) == (0, 0)
    assert scores_of("d-lark", "hit") == by_hash({0: 0, 1: 1, 2: 0, 3: 0})


def test_claims_are_held_against_the_files(tracked):
    save(owl=[1, 1, 1, 1, 1], lark=[1, 0, 0, 0])
    assert [one.detail for one in claimcheck.verify().checks] == [
        "claims.json says 0.75, the runs give 1.00",
        "runs/d-owl.json is not what the files of 'd' now give: it has 4 queries, and they have 5",
    ]


def test_a_file_that_is_only_saved_anew_is_no_change(cli, tracked):
    assert cli("pin").code == 0
    header, *lines = read("scores.csv").splitlines()
    write("scores.csv", "\r\n".join([header, *lines[::-1]]))
    assert cli("verify").code == 0


def test_a_system_that_left_the_files(cli, tracked):
    write("other.csv", "id,hit\n0,1\n")
    assert cli("import", "other.csv", "--name", "d-extra").code == 0
    save(lark=[1, 0, 0, 0])
    done = cli("verify")
    assert (done.code, "the files of 'd' do not give runs/d-owl.json" in done.out) == (1, True)
    claim("d-lark", "0.25")
    assert cli("verify").code == 1
    assert "removed d-owl, which the files no longer give" in cli("import").err
    claim("d-extra", "1")
    done = cli("verify")
    assert (done.code, "do not give the run 'd-extra', so it is taken as saved" in done.err) == (0, True)


def test_saved_runs_serve_where_the_files_are_private(cli, tracked):
    Path("scores.csv").unlink()
    done = cli("verify", "--strict")
    assert (done.code, done.err) == (0, "warning: the files of 'd' are not here, so the saved runs serve: d-owl\n")
    assert cli("diff", "d-lark", "d-owl").code == 0
    Path("runs/d-owl.json").unlink()
    done = cli("verify")
    assert (done.code, "the table 'd': scores.csv: no such file" in done.out) == (2, True)


def test_a_file_that_is_broken_is_no_private_one(cli, tracked):
    edit("scores.csv", "1,owl", "0,owl")
    done = cli("verify")
    assert (done.code, "the table 'd': scores.csv:3: the id '0' repeats" in done.out) == (2, True)


def test_keyed_runs_are_compared_by_their_scores_and_never_saved_without_their_key(cli):
    save(owl=[1, 1, 1, 0], lark=[1, 0, 0, 0])
    write("key", "a long secret")
    assert cli(*TRACK.split(), "--key-file", "key").code == 0
    claim()
    assert (cli("pin").code, cli("verify").code, "key" in read("claims.json")) == (0, 0, False)
    save(owl=[1, 1, 1, 0], lark=[0, 0, 0, 1])
    assert claimcheck.diff("d-lark", "d-owl").metrics["hit"].losses == 1
    save(owl=[1, 1, 1, 0], lark=[1, 1, 0, 0])
    before, done = files_here(), cli("import")
    assert (cli("verify").code, done.code, files_here()) == (1, 2, before)
    assert "its ids were made with a key; give the same by --key-file" in done.err
    assert cli("import", "--key-file", "key").code == 0


def test_a_second_file_joins_the_entry(cli, tracked):
    write("more.csv", "id,model,hit\n4,owl,1\n")
    assert cli(*TRACK.replace("scores", "more").split()).code == 0
    assert (read_json("claims.json")["data"]["d"]["files"], len(scores_of("d-owl", "hit"))) == (
        ["scores.csv", "more.csv"],
        5,
    )


def test_a_harness_log_is_read_with_the_results_beside_it(cli):
    time = "2025-01-02T03-04-05.678"
    lines = ({"doc_id": at, "filter": "none", "metrics": ["acc"], "acc": at % 2} for at in range(4))
    write(f"out/samples_quiz_{time}.jsonl", "\n".join(map(json.dumps, lines)))
    write(
        f"out/results_{time}.json",
        json.dumps({"results": {"quiz": {"acc,none": 0.5}}, "configs": {}, "model_name": "owl"}),
    )
    claims = [{"run": "lm", "metric": "acc", "published": {"value": "0.5"}}, {"query": "select sum(acc) = 2 from lm"}]
    write("claims.json", json.dumps({"format": 1, "data": {"lm": {"files": "out/*", "import": {}}}, "claims": claims}))
    assert (claimcheck.verify().counts.ok, claimcheck.show("lm").conditions["model"]) == (2, "owl")


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("import scores.csv", "give result files and --name"),
        ("import --track", "give result files and --name"),
        ("import --split model", "leave out the option 'split'"),
        ("import --claims none.json", "none.json: tracks no files"),
        ("import - --name e --track", "--track follows files on disk"),
        ("import .hidden.csv --name e --track", "a hidden file is never read"),
        ("import scores.csv --name e --track", "the table 'e': scores.csv:6: the id '0' repeats"),
        ("import more.csv --name d --track", "has a table 'd' that is read in another way"),
        (
            "import more.csv --name mixed --track",
            "a tracked run is what its files give, and no more, but only it has 'ms'",
        ),
    ],
)
def test_what_cannot_be_tracked_changes_nothing(cli, tracked, words, said):
    write("more.csv", "id,hit\n4,1\n")
    claimcheck.record("mixed", {"4": {"ms": 3}})
    before, done = files_here(), cli(*words.split())
    assert (done.code, said in done.err, files_here()) == (2, True, before), done.err
