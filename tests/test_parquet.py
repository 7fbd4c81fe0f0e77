import sys

import pandas as pd
import pytest
from helpers import by_hash, scores_of, write

import claimcheck

FRAME = pd.DataFrame(
    {
        "id": [1, 2, 3, 4] * 2,
        "model": ["owl"] * 4 + ["lark"] * 4,
        "metrics": [{"recall": one} for one in (0.4, 0.55, 0.7, 0.9, 0.1, 0.35, 0.5, 0.7)],
        "ms": [1.5, None, 3.0, 4.0] * 2,
    }
)


def test_import_reads_nested_and_missing_scores():
    FRAME.to_parquet("r.parquet")
    claimcheck.import_results("r.parquet", "d", split="model")
    assert scores_of("d-owl", "recall") == by_hash({1: 0.4, 2: 0.55, 3: 0.7, 4: 0.9})
    assert scores_of("d-lark", "ms") == by_hash({1: 1.5, 2: None, 3: 3, 4: 4})


def test_a_summary_and_a_named_index():
    pd.DataFrame({"wer": [0.152, 0.1]}, index=pd.Index(["small", "large"], name="model")).to_parquet("s.parquet")
    saved = claimcheck.import_results("s.parquet", "asr").runs
    assert {one.name: one.measurements["wer"].value for one in saved} == {"asr-small": 0.152, "asr-large": 0.1}


def test_audit_finds_it_in_a_folder():
    write("study/README.md", "The recall of owl is 0.6875.\n")
    FRAME.to_parquet("study/r.parquet")
    (check,) = claimcheck.audit("study").checks
    assert (check.status, check.computed) == ("fail", pytest.approx(0.6375))


@pytest.mark.parametrize("words", ["import r.parquet --name d", "audit post.md r.parquet", "audit ."])
def test_without_pyarrow_the_extra_is_named(cli, monkeypatch, words):
    FRAME.to_parquet("r.parquet")
    write("post.md", "The recall of owl is 0.6875.\n")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    done = cli(*words.split())
    assert (done.code, "r.parquet: a Parquet file needs claimcheck's extra 'parquet'" in done.err) == (2, True)


def test_a_file_that_is_cut_off(cli):
    write("r.parquet", FRAME.to_parquet()[:300])
    done = cli("import", "r.parquet", "--name", "d")
    assert (done.code, "r.parquet: cannot be read" in done.err, "get it again" in done.err) == (2, True, True)
