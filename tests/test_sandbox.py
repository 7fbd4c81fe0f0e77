"""A stranger's claims file reads its tables and nothing else, within limits."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, files_here, write

import claimcheck
from claimcheck import limits
from claimcheck.io import folders

COUNT = "select count(*) from t"
ENDLESS = "with recursive c(x) as (select x from t union all select x + 1 from c) "


def outcomes(*queries, data=None, **options):
    """Each query's error, or "ok"."""
    write("t.csv", "x\n1\n")
    claims = [{"query": one, "published": {"value": "1"}} for one in queries]
    write(
        "claims.json", json.dumps({"format": 1, "posts": ["post.md"], "data": data or {"t": "t.csv"}, "claims": claims})
    )
    write("post.md", "No number.")
    return [one.detail or one.status for one in claimcheck.verify(**options).checks]


def test_only_one_reading_statement_runs():
    refused = [
        "attach 'made.db' as other",
        "vacuum into 'made.db'",
        "pragma table_info(t)",
        "select count(*) from t, pragma_table_list",
        "select count(*) from t, sqlite_schema",
        "select count(*) from t, sqlite_schema a join sqlite_schema b using (name)",
        "insert into t (x) values (2) returning x",
        "update t set x = 2",
        "drop table t",
        "create table u as select * from t",
        f"{COUNT}; delete from t",
        f"explain {COUNT}",
        "begin",
    ]
    calls = ["random()", "date('now')", "current_timestamp", "load_extension('x')", "sqlite_version()", "zeroblob(9)"]
    first, *found, gone, last = outcomes(
        COUNT, *refused, *(f"select {one} from t" for one in calls), "select 1 from t, dbstat", f"{COUNT}; -- end"
    )
    assert ["a query is one SELECT" in one for one in found[: len(refused)]] == [True] * len(refused), found
    assert ["a query may not call" in one for one in found[len(refused) :]] == [True] * len(calls), found
    assert (first, last, "there is no table 'dbstat'" in gone) == ("ok", "ok", True)
    assert sorted(files_here()) == ["claims.json", "post.md", "t.csv"]


@pytest.mark.parametrize(
    "query",
    [
        f"{ENDLESS} select count(*) from c",
        # One call, inside which SQLite does not look for an interrupt.
        "select printf('%.*c', 9000000, 'a') like '%' || printf('%.*c', 40000, 'a') || 'b' from t",
    ],
)
def test_a_query_is_ended_on_time_and_stops_no_other(monkeypatch, query):
    monkeypatch.setattr(limits, "QUERY_SECONDS", 1)
    slow, again, other = outcomes(query, query, COUNT)
    assert ("takes more than the limit of 1 seconds" in slow, "limit of 1 seconds" in again, other) == (
        True,
        True,
        "ok",
    )


def test_all_queries_together_have_a_limit(monkeypatch):
    monkeypatch.setattr(limits, "DATA_SECONDS", 3)
    found = outcomes(f"{ENDLESS} select count(*) from c", COUNT)
    assert ["together taken the 3 seconds" in one for one in found] == [True, True]


@pytest.mark.parametrize(
    ("query", "data"),
    [
        (f"{ENDLESS} select x from c order by printf('%.*c', 100000, 'a') || x", {}),
        ("select count(*) from big", {"big": {"query": f"{ENDLESS} select printf('%.*c', 100000, 'a') || x from c"}}),
    ],
)
def test_a_query_is_ended_on_memory_and_stops_no_other(monkeypatch, query, data):
    monkeypatch.setattr(limits, "DATA_MEMORY_BYTES", 600 * limits.MIB)
    large, other = outcomes(query, COUNT, data={"t": "t.csv"} | data)
    assert ("more than the limit of 600 MiB of memory" in large, other) == (True, "ok"), large


def test_a_pattern_takes_linear_time():
    nested = "select not printf('%.*c', 5000, 'a') || 'b' regexp '^(a+)+$' from t"
    fine, behind = outcomes(nested, "select 'ab' regexp '(?<=a)b' from t")
    assert (fine, "the pattern '(?<=a)b' cannot be read" in behind) == ("ok", True)


def test_the_bytes_of_all_files_have_a_limit(monkeypatch):
    monkeypatch.setattr(limits, "DATA_BYTES", limits.MIB)
    for name in "ab":
        write(f"{name}.txt", "x" * 600_000)
    found = outcomes("select count(*) from a", "select count(*) from b", data={"a": "a.txt", "b": "b.txt"})
    assert (found[0], "b.txt, with the other data: larger than the limit of 1 MiB" in found[1]) == ("ok", True)


@pytest.mark.parametrize(
    ("path", "said"),
    [
        ("../secret.txt", "lies outside the claims file's folder"),
        ("../*.txt", "lies outside the claims file's folder"),
        ("/*/*.txt", "lies outside the claims file's folder"),
        ("out.txt", "lies outside the claims file's folder"),
        (".env", "a hidden file is never read"),
        (".git/*", "a hidden file is never read"),
        ("to-hidden.txt", "a hidden file is never read"),
        ("*env", "no file fits this"),
        ("**/config", "no file fits this"),
        ("claims.json", "the claims file and its posts are no data"),
        ("sub/../post.md", "the claims file and its posts are no data"),
        ("to-post.txt", "the claims file and its posts are no data"),
        ("*.md", "no file fits this"),
        ("missing.csv", "missing.csv: no such file"),
    ],
)
def test_files_that_are_never_data(monkeypatch, path, said):
    for name in ("secret.txt", "project/.env", "project/.git/config"):
        write(name, "1")
    monkeypatch.chdir("project")
    for link, target in (
        ("out.txt", "../secret.txt"),
        ("to-hidden.txt", ".env"),
        ("to-post.txt", "post.md"),
        ("loop", "."),
    ):
        Path(link).symlink_to(target)
    (found,) = outcomes(COUNT, data={"t": path})
    assert said in found


def test_a_file_that_a_paper_includes_is_no_data():
    write("paper.tex", r"\begin{document}\input{numbers}\end{document}")
    write("numbers.tex", "It is 1.")
    claim = {"quote": "It is {value}", "query": COUNT}
    write(
        "claims.json",
        json.dumps({"format": 1, "posts": ["paper.tex"], "data": {"t": "numbers.tex"}, "claims": [claim]}),
    )
    assert "its posts are no data" in claimcheck.verify().checks[0].detail


def test_root_allows_a_folder_above(monkeypatch):
    write("results/a.txt", "1")
    write("blog/empty", "")
    monkeypatch.chdir("blog")
    assert outcomes(COUNT, data={"t": "../results/*.txt"}, root="..") == ["ok"]


def test_the_order_of_a_listing_changes_nothing(monkeypatch):
    for name in ("r/b/x.csv", "r/a/deep/x.csv", "r/x.csv", "r/a/x.csv"):
        write(name, "x\n1\n")
    listing = folders.DiskFolder.listing
    monkeypatch.setattr(
        folders.DiskFolder, "listing", lambda *given: dict(sorted(listing(*given).items(), reverse=True))
    )
    query = "select group_concat(_file, ' ') = 'r/a/deep/x.csv r/a/x.csv r/b/x.csv r/x.csv' from t"
    assert outcomes(query, data={"t": ["r/**/*.csv", "r/x.csv"]}) == ["ok"]


def test_no_module_of_the_project_is_imported(monkeypatch):
    for name in ("apsw", "re2", "pickle", "sitecustomize"):
        write(f"{name}.py", "open('ran', 'w')")
    monkeypatch.setattr(sys, "path", ["", *sys.path])
    assert (outcomes("select 'a' regexp 'a' from t"), Path("ran").exists()) == (["ok"], False)


def test_no_process_outlasts_a_verification():
    children = Path(f"/proc/{os.getpid()}/task/{os.getpid()}/children")
    if not children.exists():
        pytest.skip("this system does not list a process's children")
    # Another test's process may still be waiting for the garbage collector.
    earlier = set(children.read_text().split())
    assert outcomes(COUNT) == ["ok"]
    assert set(children.read_text().split()) <= earlier


def test_a_project_with_no_data_loads_none_of_this():
    loaded = "[name for name in sys.modules if name.startswith(('claimcheck.data', 'apsw', 're2', 'pyarrow'))]"
    code = f"import claimcheck as c, sys; c.verify({str(ROOT)!r}); c.show(runs={str(ROOT)!r}); print({loaded})"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"
