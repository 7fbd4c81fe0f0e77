"""`--force` leaves no score of the old ranking, and loses none to a bench that did not run."""

import sys

import pytest
from helpers import by_hash, files_here, read_json, scores_of, write

import claimcheck
from claimcheck.retrieval import searchers

JUDGED = {"q": {"d": 1}}
FIXTURE = "- {id: q, task: a, relevant: [d]}\n"


def test_score_brings_every_ranking_measure_up_to_date():
    claimcheck.record("r", {"q": {"map_cut_10": 1, "recip_rank": 1, "bpref": 1, "contamination@5": 0, "judge": 4}})
    claimcheck.record("r", {"q": {"bpref": 1}}, row="other")
    result = claimcheck.score(JUDGED, {"q": ["x", "d"]}, "r", metrics=["recall@1"], force=True)
    rows = read_json("runs/r.json")["rows"]
    assert rows["core"]["scores"] == {"map_cut_10": [0.5], "recip_rank": [0.5], "recall@1": [0], "judge": [4]}
    assert rows["other"]["scores"] == {"bpref": [1]}
    assert [(note.split()[2], note.rpartition(": ")[2]) for note in result.notes] == [
        ("removed,", "bpref, contamination@5"),
        ("kept", "judge"),
    ]


def test_without_force_a_measure_is_only_added():
    claimcheck.score(JUDGED, {"q": ["d"]}, "r", metrics=["mrr"])
    claimcheck.score(JUDGED, {"q": ["d"]}, "r", metrics=["map"])
    assert read_json("runs/r.json")["rows"]["core"]["scores"] == {"mrr": [1], "map": [1]}


def test_bench_brings_each_rows_own_measures_up_to_date():
    fixture = write("f.yaml", FIXTURE)
    claimcheck.bench(fixture, "r", {"core": lambda _: ["d"]}, metrics=["recall@10"])
    rows = {"core": lambda _: [], "new": lambda _: ["d"]}
    claimcheck.bench(fixture, "r", rows, metrics=["mrr"], force=True)
    assert (scores_of("r", "recall@10"), scores_of("r", "mrr")) == (by_hash({"q": 0}), by_hash({"q": 0}))
    assert read_json("runs/r.json")["rows"]["new"]["scores"].keys() == {"mrr", "latency"}


def test_a_bench_in_which_every_query_failed_leaves_the_run():
    fixture = write("f.yaml", FIXTURE)
    claimcheck.bench(fixture, "r", {"core": lambda _: ["d"]})
    before = files_here()
    with pytest.raises(claimcheck.ClaimcheckError, match=r"'7' twice\nevery query failed, so runs/r\.json is left"):
        claimcheck.bench(fixture, "r", {"core": lambda _: [*range(50_000), 7]}, force=True)
    assert files_here() == before


@pytest.mark.parametrize(
    "judgments",
    [
        '"query-id"\t"corpus-id"\t"score"\r\n"q"\t"d"\t"1"\r\n',
        '\ufeff"qid","docid","rel"\n"q","d",1\n"q","x, y",0\n',
        '"","qid","docid","rel"\n"1","q","d",1\n',
        '"q";"0";"d";"1"\n',
        '"q" 0 "d" 1\n',
        'q 0 d 1\nq 0 12"_vinyl 0\n',
    ],
)
@pytest.mark.parametrize(
    "ranking", ["q Q0 x 1 2 r\nq Q0 d 2 1 r\n", '\ufeff"q" "Q0" "x" 1 2 "r"\nq "Q0" "d" 2 1 "r"\n']
)
def test_quoted_cells_in_judgments_and_rankings(judgments, ranking):
    claimcheck.score(write("j", judgments), write("k", ranking), "r", metrics=["mrr"])
    assert scores_of("r", "mrr") == by_hash({"q": 0.5})


def test_a_line_of_totals_among_judgments_is_no_query():
    with pytest.raises(claimcheck.ClaimcheckError, match="j:2: the query or the document is empty"):
        claimcheck.score(write("j", "q\td\t1\nTotal\t\t1\n"), {"q": ["d"]}, "r")


@pytest.fixture
def found_on_windows(monkeypatch):
    def pretend(path):
        monkeypatch.setattr(searchers, "_IS_WINDOWS", True)
        monkeypatch.setattr(searchers.shutil, "which", lambda name: str(path))

    return pretend


def test_on_windows_the_path_that_was_found_is_run(found_on_windows):
    found_on_windows(sys.executable)
    claimcheck.bench(write("f.yaml", FIXTURE), "r", {"core": ["not-on-the-path", "-c", "print('d')", "{query}"]})
    assert scores_of("r", "mrr") == by_hash({"q": 1})


@pytest.mark.parametrize("name", ["search.CMD", "search.bat"])
def test_on_windows_a_batch_file_gets_the_query_only_on_standard_input(found_on_windows, name):
    script = write(name, f"#!{sys.executable}\nprint('d' if input() == 'a' else 'x')\n")
    script.chmod(0o755)
    found_on_windows(script.resolve())
    with pytest.raises(claimcheck.ClaimcheckError, match=r"is a batch file.*standard input"):
        claimcheck.bench(write("f.yaml", FIXTURE), "r", {"core": "search --q={query}"})
    claimcheck.bench("f.yaml", "r", {"core": "search"})
    assert scores_of("r", "mrr") == by_hash({"q": 1})
