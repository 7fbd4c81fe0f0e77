import hashlib
import hmac
import json
import math
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import attrs
import jsonschema
import pytest
from helpers import ROOT, by_hash, hashed, read, read_json, scores_of, write, write_run

import claimcheck
from claimcheck.core.units import metric_key, usual_direction
from claimcheck.runs.file import format_run, parse_run

GOLDEN = ROOT / "tests/golden"


def test_a_recorded_run_is_the_golden_file():
    scores = {
        "1": {"recall@5": 0.5, "latency": [4, 6.5]},
        "2": {"recall@5": None, "latency": [1, 2]},
        "4": {"recall@5": True, "latency": [3, None]},
    }
    labels = {"1": {"type": "known-item"}, "4": {"type": "multi-hop"}}
    claimcheck.record("run", scores, labels=labels, conditions={"date": "2026-09-28"}, units={"latency": "ms"})
    claimcheck.record("run", {query: {"recall@5": 1 / 3} for query in scores}, row="tuned", note="k1 = 0.9")
    assert read("runs/run.json") == read(GOLDEN / "runs/run.json")


def test_the_golden_claims_still_verify_and_draft_finds_the_same_numbers():
    shutil.copytree(GOLDEN, ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("claims.json"))
    claimcheck.draft("post.md", write=True)
    claimcheck.pin()
    assert read_json("claims.json")["runs"] == read_json(GOLDEN / "claims.json")["runs"]
    assert claimcheck.verify().counts.ok == claimcheck.verify(GOLDEN).counts.ok == 3


@pytest.mark.parametrize("folder", [ROOT, GOLDEN])
def test_saved_files_fit_the_published_schemas(folder):
    for kind, paths in (("run", (folder / "runs").iterdir()), ("claims", [folder / "claims.json"])):
        schema = read_json(ROOT / f"schemas/{kind}.schema.json")
        jsonschema.Draft202012Validator.check_schema(schema)
        for path in paths:
            jsonschema.validate(read_json(path), schema)


@pytest.mark.parametrize("seed", range(5))
def test_scores_survive_saving_to_the_last_bit(seed):
    dice = random.Random(seed)
    scores = {
        f"é{at}": dice.choice([None, 0, 3, dice.random(), -dice.random() * 10 ** dice.randint(-30, 30)])
        for at in range(80)
    }
    claimcheck.record("r", {query: {"m": score} for query, score in scores.items()})
    data = Path("runs/r.json").read_bytes()
    assert (scores_of("r", "m"), format_run(parse_run(data, "r", "r.json"))) == (by_hash(scores), data)
    assert read_json("runs/r.json")["queries"] == sorted(map(hashed, scores))


def reading_of(text):
    try:
        run = parse_run(text.encode(), "r", "r.json")
    except claimcheck.ClaimcheckError as error:
        return str(error)
    return format_run(run)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("layout", [None, {}, {"indent": 2}, {"separators": (",", ":")}])
def test_a_damaged_list_of_ids_reads_the_same_in_any_layout(newline, layout):
    text = read(GOLDEN / "runs/run.json")
    text = (text if layout is None else json.dumps(json.loads(text), **layout)).replace("\n", newline)
    start = text.index('"queries"')
    readings = set()
    for at in range(start, text.index("]", start) + 4):
        for typed in ("", "0", "A", '"', "]", ",", " ", '", "', "\\", "é"):
            for damaged in (text[:at] + typed + text[at:], text[:at] + typed + text[at + 1 :]):
                reading = reading_of(damaged)
                # With this, the JSON parser reads the ids.
                with patch("claimcheck.runs.file._FIRST_ID", re.compile(b"(?!)")):
                    assert reading == reading_of(damaged), damaged
                readings.add(type(reading))
    assert readings == {str, bytes}


def test_ids_under_another_field_are_not_taken_for_the_runs_own():
    inner, own = hashed("inner"), hashed("own")
    text = f'{{"format": 1, "conditions": {{"x": {{\n  "queries": ["{inner}"],\n"y": 1}}}},\n'
    run = parse_run(f'{text}"queries": ["{own}"], "rows": {{"core": {{"scores": {{"m": [1]}}}}}}}}'.encode(), "r", "f")
    assert (run.queries.tolist(), run.conditions["x"]["queries"]) == ([own.encode()], [inner])


def test_saved_ids_of_another_length_than_stated_are_refused():
    text = read(GOLDEN / "runs/run.json").replace('"format": 1,', '"format": 1, "ids": {"length": 16},')
    assert "r.json: queries[0]: " in reading_of(text) and "is not 16 lower-case hex characters" in reading_of(text)


def test_keyed_ids_are_hmacs_and_say_why_they_do_not_pair(cli, monkeypatch):
    claimcheck.record("plain", {"1": {"m": 1}})
    claimcheck.record("filed", {"1": {"m": 1}}, key_file=write("key", "secret\n"))
    monkeypatch.setenv("CLAIMCHECK_KEY", "secret")
    claimcheck.record("keyed", {"1": {"m": 1}})
    assert read_json("runs/keyed.json")["queries"] == [hmac.new(b"secret", b"1", hashlib.sha256).hexdigest()[:12]]
    assert (cli("diff", "filed", "keyed").code, "secret" in read("runs/keyed.json")) == (0, False)
    assert "made with different keys" in cli("diff", "plain", "keyed").err
    monkeypatch.setenv("CLAIMCHECK_KEY", "")
    with pytest.raises(claimcheck.ClaimcheckError, match="the key is empty"):
        claimcheck.record("r", {"1": {"m": 1}})


def test_two_ids_with_one_hash_are_refused_with_a_remedy():
    first, second = ("f6c8b58d1ae6", "fbbb1c9ea05d")
    assert hashed(first) == hashed(second)
    with pytest.raises(claimcheck.ClaimcheckError, match="have the same hash; use --id-length 16"):
        claimcheck.record("r", {first: {"m": 1}, second: {"m": 0}})
    assert claimcheck.record("r", {first: {"m": 1}, second: {"m": 0}}, id_length=16).queries == 2


def test_a_cluster_label_is_hashed(cli):
    cli("import", write("f", "id,user,m\n1,alice,1\n2,bob,0\n"), "--name", "r", "--cluster", "user")
    assert sorted(read_json("runs/r.json")["labels"]["user"]) == sorted(map(hashed, ["alice", "bob"]))


@pytest.mark.parametrize(
    ("name", "scores", "message"),
    [
        ("a:b", {"1": {"m": 1}}, "cannot name a run"),
        ("../r", {"1": {"m": 1}}, "cannot name a run"),
        ("r", {}, "nothing to record"),
        ("r", {"1": {"m": "0.5"}}, "give a finite number"),
        ("r", {"1": {"m": math.inf}}, "give a finite number"),
        ("r", {1: {"m": 1}, "1": {"m": 0}}, "appears twice"),
    ],
)
def test_record_refuses(name, scores, message):
    with pytest.raises(claimcheck.ClaimcheckError, match=message):
        claimcheck.record(name, scores)


@pytest.mark.parametrize(
    "names", [("ndcg10", "nDCG@10", "ndcg_cut_10"), ("P@10", "precision@10", "P_10"), ("MRR", "recip_rank", "RR")]
)
def test_spellings_of_one_metric(names):
    assert len(set(map(metric_key, names))) == 1


def test_metrics_that_only_look_alike_and_their_directions():
    names = ["p95", "P@95", "r2", "recall@2", "recall@20", "recall", "mrr", "mrr@10", "f1", "f@1"]
    assert len(set(map(metric_key, names))) == len(names)
    assert list(map(usual_direction, ["nDCG@10", "noise@10", "latency_ms", "loss", "score"])) == [
        "higher",
        "lower",
        "lower",
        "lower",
        None,
    ]


def test_results_are_frozen_and_the_library_prints_nothing(capsys):
    write_run("a", [0, 1])
    result = claimcheck.diff("a", "a")
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        result.a = "b"
    with pytest.raises(TypeError):
        result.metrics["x"] = None
    assert capsys.readouterr() == ("", "")


def test_two_processes_add_rows_to_one_run():
    code = (
        "import claimcheck, sys\nfor at in range(15): claimcheck.record('r', {'q': {'m': "
        "at}}, row=sys.argv[1] + str(at))"
    )
    writers = [subprocess.Popen([sys.executable, "-c", code, name]) for name in "ab"]
    assert ([one.wait() for one in writers], len(read_json("runs/r.json")["rows"])) == ([0, 0], 30)


HOLDER = """import pathlib, sys
from claimcheck.io.files import locked
with locked(pathlib.Path("runs")):
    print(flush=True)
    sys.stdin.read()
"""


def test_a_writer_waits_for_a_living_holder_of_the_lock_and_not_for_a_dead_one(monkeypatch):
    monkeypatch.setattr("claimcheck.io.files._PATIENCE_SECONDS", 0.3)
    with subprocess.Popen([sys.executable, "-c", HOLDER], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(claimcheck.ClaimcheckError, match=r"\.claimcheck\.lock: another .* delete this file"):
            claimcheck.record("r", {"q": {"m": 1}})
        holder.kill()
    claimcheck.record("r", {"q": {"m": 1}})
    assert [path.name for path in Path("runs").iterdir()] == ["r.json"]
