"""An edit that keeps a claim's meaning is followed, any other is named, and none makes a wrong number pass."""

import json
from pathlib import Path

import pytest
from helpers import edit, files_here, read, read_json, write, write_claims, write_run

import claimcheck

POST = """\
# Three retrievers

Hybrid lifts recall@5 from BM25's 0.50 to 0.75, which is significant. The index takes 40 MB on disk.

Dense has an MRR of 0.43.

## Results

| System | Recall@5 | MRR |
|---|---|---|
| BM25 | 0.500 | 0.410 |
| Hybrid | **0.750** | **0.570** |
"""
PAIR = {"post": "post.md", "a": "bm25", "b": "hybrid", "section": "Three retrievers", "method": "t", "note": "mine"}
ROWS = {"BM25": {"run": "bm25", "note": "the baseline"}, "Hybrid": {"run": "hybrid"}}
COLUMNS = {"Recall@5": {"metric": "recall@5"}, "MRR": {"metric": "mrr"}}
CELLS = {"BM25": {"Recall@5": "0.500", "MRR": "0.410"}, "Hybrid": {"Recall@5": "0.750", "MRR": "0.570"}}


@pytest.fixture(autouse=True)
def green(three):
    write("post.md", POST)
    quote = "Hybrid lifts recall@5 from BM25's {a} to {b}, which is significant"
    write_claims(
        PAIR | {"quote": quote, "published": {"a": "0.50", "b": "0.75"}, "verdict": "better"},
        {"post": "post.md", "run": "dense", "metric": "mrr", "quote": "Dense has an MRR of {value}"}
        | {"published": {"value": "0.43"}},
        {"post": "post.md", "section": "Results", "table": {"rows": ROWS, "columns": COLUMNS, "bold": "best"}}
        | {"published": CELLS},
        strict=True,
        notCovered=[{"post": "post.md", "quote": "index takes 40 MB", "reason": "no data"}],
    )
    assert claimcheck.verify().exit_code == 0


def claims():
    return {one["id"]: one for one in read_json("claims.json")["claims"]}


def update(*edits):
    for old, new in edits:
        edit("post.md", old, new)
    result = claimcheck.draft(update=True, write=True)
    assert claimcheck.draft(update=True).diff == ""
    return result


def failing():
    return [(one.statistic, one.published) for one in claimcheck.verify().checks if one.status != "ok"]


@pytest.mark.parametrize(
    "new",
    [
        "Recall@5 goes from 0.50 with BM25 to 0.75 with hybrid, a significant step.",
        "At 0.75, hybrid is significantly ahead of BM25, whose recall@5 is 0.50.",
        "Recall@5 starts at 0.50 with BM25. Hybrid takes it to 0.75, which is significant.",
    ],
)
def test_a_reworded_sentence_keeps_its_claim_and_what_the_author_set(new):
    before = claims()
    update(("Hybrid lifts recall@5 from BM25's 0.50 to 0.75, which is significant.", new))
    after = claims()
    assert after["c0"] | {"quote": ""} == before["c0"] | {"quote": ""}
    assert (after["c1"], after["c2"], claimcheck.verify().exit_code) == (before["c1"], before["c2"], 0)


def test_without_write_it_shows_a_patch_and_leaves_the_file(cli):
    edit("post.md", "Dense has an MRR of", "The MRR of dense is")
    before, done = files_here(), cli("draft", "--update")
    assert '-   "quote": "Dense has an MRR of {value}",\n' in done.out
    assert '"quote": "The MRR of dense is {value}"' in done.out
    assert "followed  c1: now at post.md:5" in done.out
    assert (files_here(), "--write makes these changes" in done.err) == (before, True)


def test_plain_draft_gives_the_new_quote_and_only_appends():
    edit("post.md", "Dense has an MRR of", "The MRR of dense is")
    before, (found,) = files_here(), claimcheck.draft("post.md", write=True).requotes
    assert (found.claim, found.quote, files_here()) == ("c1", "The MRR of dense is {value}", before)


def kept(result):
    return [one.about for one in result.changes if one.kind == "kept"]


def test_a_number_that_became_wrong_while_it_was_reworded_fails():
    result = update(("Dense has an MRR of 0.43.", "The MRR of dense is 0.48."))
    assert (result.exit_code, claims()["c1"]["published"], failing()) == (1, {"value": "0.43"}, [("value", "0.48")])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Dense has an MRR", "Hybrid has an MRR"),
        ("Dense has an MRR", "Dense has a recall@5"),
        ("Dense has an MRR", "Dense does not have an MRR"),
        ("which is significant", "which is not significant"),
        ("Hybrid lifts recall@5 from BM25's", "BM25 lifts recall@5 from hybrid's"),
        ("Hybrid lifts", "Hybrid lowers"),
        ("| BM25 |", "| Dense |"),
        ("| MRR |", "| Latency |"),
        ("Dense has an MRR of", "Dense improves MRR by"),
        ("Dense has an MRR of", "Dense with reranking reaches an MRR of"),
        ("Dense has an MRR of", "Last year, dense had an MRR of"),
        ("Dense has an MRR of", "SPLADE beats dense with an MRR of"),
        ("Dense has an MRR of", "Dense has the top MRR,"),
        ("has an MRR of 0.43", "reaches an MRR of 0.43 on lookup queries with typos"),
        ("| Hybrid |", "| Hybrid + reranker |"),
        ("| MRR |", "| Δ MRR |"),
        ("| Hybrid |", "| Hybrid mini |"),
        ("| MRR |", "| Train MRR |"),
    ],
)
def test_an_edit_that_changes_the_meaning_does_not_pass(old, new):
    update((old, new))
    assert claimcheck.verify().exit_code != 0


@pytest.mark.parametrize(
    ("new", "passes"),
    [
        ("Dense lifts MRR over BM25 by 0.02.", True),
        ("Dense lags BM25 on MRR by 0.02.", False),
        ("Dense significantly improves MRR over BM25 by 0.02.", False),
        ("Dense has just 0.02 of the MRR of BM25.", False),
    ],
)
def test_a_reworded_change_is_followed_only_if_it_says_no_more(new, passes):
    write("post.md", "Dense improves MRR over BM25 by 0.02.")
    Path("claims.json").unlink()
    claimcheck.draft("post.md", write=True)
    update(("Dense improves MRR over BM25 by 0.02.", new))
    assert claimcheck.verify(strict=True).ok == passes


def test_a_score_that_became_a_change_is_not_followed_for_repeating_a_cell():
    write("post.md", POST + "\nHybrid has an MRR of 0.570.")
    claimcheck.draft("post.md", write=True)
    assert len(kept(update(("Hybrid has an MRR of 0.570", "Hybrid handily improves MRR by 0.570")))) == 1


def test_a_correction_of_the_binder_survives_a_rewording():
    write("post.md", "Hybrid has an MRR of 0.43.")
    own = {"post": "post.md", "run": "dense", "metric": "mrr", "published": {"value": "0.43"}}
    write_claims(own | {"quote": "Hybrid has an MRR of {value}"})
    update(("has an", "reaches an"))
    assert (list(claims()), claims()["c0"]["run"], failing()) == (["c0"], "dense", [])


@pytest.mark.parametrize(
    ("old", "new", "claim"),
    [
        ("Dense has an MRR of 0.43.", "It has an MRR of 0.48, we find.", "c1"),
        ("Dense has an MRR", "Dense has an nDCG", "c1"),
        ("| BM25 |", "| SPLADE |", "c2"),
        ("| BM25 |", "| BM25 +2 |", "c2"),
        ("| BM25 |", "| Dense |", "c2"),
        ("| MRR |", "| Rank quality |", "c2"),
    ],
)
def test_words_that_no_longer_name_the_figure_leave_its_claim_as_it_is(cli, old, new, claim):
    before, result = read("claims.json"), update((old, new))
    assert (kept(result), read("claims.json"), result.exit_code) == ([claim], before, 1)
    assert "nothing new is drafted in post.md until its kept claims are corrected" in cli("draft", "--update").err


def test_a_new_title_and_a_new_heading():
    update(("# Three retrievers", "# What we measured"), ("## Results", "## The scores"))
    assert (list(claims()), claims()["c0"]["note"], claimcheck.verify().exit_code) == (["c0", "c1", "c2"], "mine", 0)


def test_renamed_labels():
    result = update(("| BM25 |", "| Plain BM25 |"), ("| Hybrid |", "| Our hybrid |"), ("| MRR |", "| Test MRR |"))
    assert claims()["c2"]["table"] == {
        "rows": {"Plain BM25": ROWS["BM25"], "Our hybrid": ROWS["Hybrid"]},
        "columns": {"Recall@5": COLUMNS["Recall@5"], "Test MRR": COLUMNS["MRR"]},
        "bold": "best",
    }
    assert ("'BM25' is now 'Plain BM25'" in result.changes[0].detail, claimcheck.verify().exit_code) == (True, 0)


def test_a_cell_that_became_wrong_while_its_row_was_renamed_fails():
    update(("| BM25 | 0.500 | 0.410", "| Plain BM25 | 0.500 | 0.450"))
    assert (claims()["c2"]["published"]["Plain BM25"], failing()) == (CELLS["BM25"], [("value", "0.450")])


def test_a_new_row_and_a_new_column_join_the_tables_claim():
    update(
        ("MRR |\n|---|", "MRR | Latency (ms) |\n|---|---|"),
        ("0.410 |\n", "0.410 | 20.0 |\n| Dense | 0.600 | 0.430 | 10.0 |\n"),
        ("**0.570** |", "**0.570** | **5.0** |"),
    )
    assert (list(claims()), claims()["c2"]["table"]["rows"]["Dense"]) == (["c0", "c1", "c2"], {"run": "dense"})
    assert (claimcheck.verify().exit_code, claimcheck.verify().counts.ok) == (0, 13)


def test_a_wrong_new_row_fails_and_is_unconfirmed():
    update(("0.410 |\n", "0.410 |\n| Dense | 0.600 | 0.470 |\n"))
    assert (failing(), claims()["c2"]["table"]["rows"]["Dense"]["confirmed"]) == ([("value", "0.470")], False)


def test_deleted_text_is_dropped_and_named(cli):
    for old in ("Dense has an MRR of 0.43.", "| BM25 | 0.500 | 0.410 |\n", " The index takes 40 MB on disk."):
        edit("post.md", old, "")
    out = cli("draft", "--update", "--write").out
    for line in ('c1: "Dense has an MRR of {value}" is gone', "'BM25' is gone", "'index takes 40 MB' under notCovered"):
        assert line in out
    assert (list(claims()), claimcheck.verify().exit_code, claimcheck.verify().warnings) == (["c0", "c2"], 0, ())


def test_a_deleted_table_is_dropped():
    update((POST[POST.index("## Results") :], ""))
    assert (list(claims()), claimcheck.verify().exit_code) == (["c0", "c1"], 0)


def test_a_sentence_that_no_longer_names_its_baseline_keeps_its_claim():
    assert kept(update((" from BM25's 0.50", ""))) == ["c0"]


def test_a_reason_follows_its_sentence():
    update(("The index takes 40 MB on disk.", "On disk, 40 MB hold the index."))
    assert ([one.reason for one in claimcheck.verify().not_covered], claimcheck.verify().exit_code) == (["no data"], 0)


@pytest.mark.parametrize(
    ("is_pinned", "first", "second"), [(False, "bm25-v2", "hybrid-v2"), (True, "keywords", "fused")]
)
def test_renamed_runs(is_pinned, first, second):
    if is_pinned:
        claimcheck.pin()
    before = read("claims.json")
    for old, new in (("bm25", first), ("hybrid", second)):
        Path(f"runs/{old}.json").rename(f"runs/{new}.json")
    update()
    expected = before.replace('"bm25"', f'"{first}"').replace('"hybrid"', f'"{second}"')
    assert (read_json("claims.json"), claimcheck.verify().exit_code) == (json.loads(expected), 0)


def test_a_run_that_only_gives_the_same_numbers_is_not_followed():
    Path("runs/dense.json").rename("runs/splade.json")
    result = update()
    assert (claims()["c1"]["run"], "no run 'dense'" in result.remaining[0].detail) == ("dense", True)


def test_a_variant_of_a_missing_run_does_not_take_its_place():
    Path("runs/dense.json").unlink()
    write_run("dense-no-rerank", {"mrr": [0.2] * 40})
    assert ("no run 'dense'" in update().remaining[0].detail, claims()["c1"]["run"]) == (True, "dense")


def test_a_deleted_run_is_not_replaced_by_another():
    Path("runs/dense.json").unlink()
    write_run("other", {"mrr": [0.2] * 40})
    result = update()
    assert (claims()["c1"]["run"], result.exit_code, "no run 'dense'" in result.remaining[0].detail) == (
        "dense",
        2,
        True,
    )


def test_a_rewording_after_a_rerun_is_left_to_the_author(cli):
    write_run("dense", {"mrr": [0.47] * 40})
    edit("post.md", "Dense has an MRR of", "The MRR of dense is")
    before, done = files_here(), cli("draft", "--update", "--write")
    assert (done.code, files_here(), "has changed, and the claim does not hold" in done.out) == (1, before, True)


def test_all_posts_are_updated_and_a_shared_claim_is_split():
    write("copy.md", "The MRR of dense is 0.43.")
    document = read_json("claims.json")
    document["claims"][1]["post"] = ["post.md", "copy.md"]
    write("claims.json", json.dumps(document))
    update()
    assert [claims()[one]["post"] for one in ("c1", "c1-2")] == [["post.md"], "copy.md"]
    assert claimcheck.verify().exit_code == 0


@pytest.mark.parametrize(
    "new", ["Hybrid lowers MRR from BM25's 0.41 to 0.30.", "On MRR, BM25 has 0.41 and hybrid 0.30."]
)
def test_a_result_that_turned_round_passes_once_it_is_rewritten_and_its_claim_deleted(cli, new):
    write("post.md", "Hybrid lifts MRR from BM25's 0.41 to 0.57.")
    quote, published = "Hybrid lifts MRR from BM25's {a} to {b}", {"a": "0.41", "b": "0.57", "diff": "> 0"}
    write_claims(
        {"post": "post.md", "a": "bm25", "b": "hybrid", "metric": "mrr", "quote": quote, "published": published}
    )
    write_run("hybrid", {"mrr": [0.3] * 40})
    write("post.md", new)
    assert kept(update()) == ["c0"]
    write_claims(posts=["post.md"])
    update()
    assert [cli("fix", "--write").code, cli("--strict").code] == [0, 0]


def test_a_claims_file_from_windows_stays_one():
    write("claims.json", "\ufeff" + read("claims.json").replace("\n", "\r\n"))
    Path("runs/dense.json").rename("runs/vectors.json")
    update(("Dense has an MRR of", "The MRR of vectors is"), ("| BM25 |", "| Plain BM25 |"))
    text = read("claims.json")
    assert (text[0], text.count("\n"), claimcheck.verify().exit_code) == ("\ufeff", text.count("\r\n"), 0)
