import random
from pathlib import Path

import pytest
from helpers import (
    POST,
    bound,
    drafted,
    edit,
    files_here,
    post_claims,
    read,
    read_json,
    write,
    write_claims,
    write_run,
)

import claimcheck
from claimcheck.posts.loading import parse_post

R, PAIRED = "recall@5", "bm25>hybrid recall@5"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("BM25 reaches a recall@5 of 0.50.", [f"bm25 {R} value"]),
        ("BM25 reaches a recall@5 of 0.75.", [f"bm25 {R} value fail"]),
        ("Recall@5 is 50% for BM25 and 75% for hybrid.", [f"bm25 {R} value", f"hybrid {R} value"]),
        ("BM25 and dense score 0.41 and 0.43 on MRR, respectively.", ["bm25 mrr value", "dense mrr value"]),
        ("Hybrid gets 0.75 recall@5 and 0.57 MRR.", [f"hybrid {R} value", "hybrid mrr value"]),
        ("Hybrid: recall@5 0.75, MRR 0.57.", [f"hybrid {R} value", "hybrid mrr value"]),
        ("Hybrid's recall@5 is 75.0.", [f"hybrid {R} value"]),
        ("Our old BM25 index? It scores a poor 0.41 on MRR.", []),
        ("## Dense\n\nMRR is 0.43.", ["dense mrr value"]),
        (
            "MRR by system:\n\n- BM25: 0.41\n- Dense: 0.44\n- Hybrid: 0.57",
            ["bm25 mrr value", "dense mrr value fail", "hybrid mrr value"],
        ),
        ("On multi-hop queries, hybrid has a recall@5 of 0.87.", [f"hybrid {R} value"]),
        ("Hybrid's recall@5 is 0.75 overall and 0.87 on multi-hop queries.", [f"hybrid {R} value"] * 2),
        ("Hybrid's MRR is 0.57 ± 0.048.", ["hybrid mrr value", "hybrid mrr se"]),
        ("Hybrid's MRR is 0.57 ± 0.048 (95% CI).", ["hybrid mrr value"]),
        ("Hybrid's MRR is 0.57 [0.476, 0.664].", ["hybrid mrr value", "hybrid mrr low", "hybrid mrr high"]),
        ("Hybrid beats BM25 on recall@5, 0.75 vs 0.50.", [f"{PAIRED} {key}" for key in ("b", "a", "diff")]),
        ("BM25 beats hybrid on recall@5, 0.50 vs 0.75.", [f"hybrid>bm25 {R} {key}" for key in ("b", "a", "diff fail")]),
        ("Recall@5 rises from 0.50 (BM25) to 0.75 (hybrid).", [f"{PAIRED} {key}" for key in ("a", "b", "diff")]),
        ("Hybrid lowers recall@5 from 0.50 to 0.75.", [f"hybrid {R} value"]),
        ("Hybrid reaches 75% recall@5, up from 50% with BM25.", [f"{PAIRED} {key}" for key in ("b", "a", "diff")]),
        ("Hybrid beats BM25 by 25 points and dense by 15 points on recall@5.", [f"{PAIRED} diff"]),
        ("Hybrid improves recall@5 by 50% over BM25.", [f"{PAIRED} relative"]),
        ("Hybrid improves recall@5 by 25% over BM25.", [f"{PAIRED} relative fail"]),
        ("Hybrid cuts recall@5 by 25 points against BM25.", [f"{PAIRED} drop fail"]),
        ("BM25's recall@5 is 25 points lower than hybrid's.", [f"hybrid>bm25 {R} drop"]),
        ("Hybrid cuts latency by 15 ms compared with BM25.", ["bm25>hybrid latency drop"]),
        ("Hybrid improves latency by 75% over BM25.", ["bm25>hybrid latency relativeDrop"]),
        ("Hybrid is 4× faster than BM25.", ["bm25>hybrid latency speedup"]),
        ("Hybrid is 4× slower than BM25.", ["bm25>hybrid latency ratio fail"]),
        ("Hybrid has a p95 latency of 6 ms.", ["hybrid latency value"]),
        ("Hybrid is significantly better than BM25 on recall@5.", [f"{PAIRED} verdict"]),
        ("Dense is significantly better than BM25 on MRR.", ["bm25>dense mrr verdict fail"]),
        (
            "Dense gains 2 points of MRR over BM25. The gain is not significant.",
            ["bm25>dense mrr diff", "bm25>dense mrr verdict"],
        ),
        (
            "Hybrid gains 25 points of recall@5 over BM25, which is not significant.",
            [f"{PAIRED} diff", f"{PAIRED} verdict fail"],
        ),
        ("Hybrid is outperformed by BM25 by 25 points of recall@5.", [f"{PAIRED} drop fail"]),
        ("Hybrid significantly underperforms BM25 on recall@5.", [f"{PAIRED} verdict fail"]),
        ("Hybrid takes recall@5 from 0.50 to 0.75, a significant regression.", [f"hybrid {R} value"]),
        ("On MRR, BM25 (0.41) beats dense (0.43).", [f"dense>bm25 mrr {key}" for key in ("b", "a", "diff fail")]),
        ("Excluding multi-hop queries, hybrid has a recall@5 of 0.87.", []),
        ("On recall@5, hybrid misses 25% of the time.", []),
        ("Dense has an MRR of 0.43. Gemini reaches an MRR of 0.43.", ["dense mrr value"]),
        ("Dense improves MRR over BM25 by 0.02, and raises the price by 4.9%.", ["bm25>dense mrr diff"]),
        ("We ran 41 queries against 1,200 articles. Dense has an MRR of 0.43.", ["dense mrr value"]),
        (
            "Dense is 2x slower than hybrid, at 10 ms per query.",
            [f"hybrid>dense latency {key}" for key in ("ratio", "b")],
        ),
        ("## MRR\n\nDense scores 0.600. BM25 scores 0.444.", ["dense mrr value fail", "bm25 mrr value fail"]),
        ("Dense has an MRR of 0.43. Human performance is 0.90 MRR.", ["dense mrr value"]),
        ("Dense's MRR (0.43) is above BM25's (0.41).", [f"bm25>dense mrr {key}" for key in ("b", "a", "diff")]),
        ("Hybrid has the best MRR, 0.57.", ["hybrid mrr value", "hybrid mrr rank"]),
        ("Dense has the best MRR, 0.43.", ["dense mrr value", "dense mrr rank fail"]),
        ("Dense is the best single model, with an MRR of 0.43.", []),
        ("Hybrid is the slowest, with a latency of 5 ms.", ["hybrid latency value", "hybrid latency rank fail"]),
        ("Dense halves BM25's latency, from 20 ms to 10 ms.", []),
        ("Hybrid halves BM25's latency (20 ms to 5 ms).", []),
        ("Hybrid is twice as fast as dense.", ["dense>hybrid latency speedup"]),
        ("Hybrid is three times faster than dense.", ["dense>hybrid latency speedup fail"]),
        ("BM25 has an MRR of 0.41. Its index is 2x as large as dense's.", ["bm25 mrr value"]),
        ("Hybrid is the fastest, with an MRR of 0.57. BM25 is the slowest, with an MRR of 0.41.", []),
        ("Without fusion, dense has the best MRR (0.43).", []),
        ("Doubled candidates take MRR from 0.41 (BM25) to 0.57 (hybrid).", []),
        ("Dense has an MRR of 0.3 or more.", ["dense mrr value"]),
        ("Hybrid has the worst MRR, 0.57.", ["hybrid mrr value", "hybrid mrr rank fail"]),
        ("Unlike BM25, hybrid reaches an MRR of 0.570.", ["hybrid mrr value"]),
        ("Fusing BM25 with dense gives an MRR of 0.57.", []),
        ("Hybrid's MRR is not 0.57.", []),
        ("Hybrid's MRR is 0.57 on scifact.", []),
        ("Hybrid's coherence is 0.570.", []),
        ("Every system reaches an MRR of 0.570.", []),
        ("Hybrid, which builds on BM25, has an MRR of 0.570.", []),
        ("Hybrid, which builds on BM25, has an MRR of 0.410.", []),
        ("BM25 beats hybrid on MRR.", ["hybrid>bm25 mrr diff fail"]),
        ("Hybrid beats BM25 on MRR.", ["bm25>hybrid mrr diff"]),
        ("Reranked BM25 has an MRR of 0.66.", []),
        ("We ran hybrid twice and dense three times for latency.", []),
        ("Hybrid matches BM25 on recall@5 (0.75 vs 0.50).", [f"hybrid {R} value", f"bm25 {R} value"]),
        ("Hybrid is less accurate than BM25 on MRR (0.57 vs 0.41).", []),
        (
            "Latency fell from 20 ms in BM25 to 5 ms in hybrid.",
            [f"bm25>hybrid latency {key}" for key in ("a", "b", "drop")],
        ),
        ("MRR was 0.57 with hybrid and only 0.43 dense.", ["hybrid mrr value", "dense mrr value"]),
        ("The standard deviation of MRR under dense is 0.304.", ["dense mrr sd"]),
        ("On MRR, TF, BM25 and dense get 0.30, 0.41 and 0.43, respectively.", []),
        ("Dense has an MRR of 0.43, compared with 0.41 for Lucene.", []),
        ("Dense has an MRR of 0.43. GPT-4 is reported at 0.86 MRR.", ["dense mrr value"]),
        ("Dense lifts BM25's MRR by 0.02. The connection pool grows from 8 to 32.", ["bm25>dense mrr diff"]),
        ("# Results\n\nHello.\n\nHybrid has a recall@5 of 0.70 in French.", []),
        ("For long documents, hybrid has a recall@5 of 0.75.", []),
        ("Hybrid has a recall@5 of 0.70 when the query is short.", []),
        ("The slowest query took 6 ms with hybrid.", []),
        ("Without dense, the MRR is 0.43.", []),
        ("The worst-case latency of dense is 10 ms.", []),
        ("Hybrid uses a significant amount of memory, unlike BM25.", []),
        ("BM25 has a recall@5 cut-off of 0.35.", []),
        ("BM25 reaches a recall@20 of 0.50.", []),
        ("Hybrid with reranking reaches a recall@5 of 0.80.", []),
        ("On long queries, BM25 reaches a recall@5 of 0.30.", []),
        ("We hope that hybrid reaches a recall@5 of 0.90.", []),
        ("Coffee costs 0.75, tea went from 0.50 to 0.60, and 57% of 40 questions were about cake.", []),
        ("| Fruit | Price |\n|-|-|\n| Fig | 0.50 |\n| Plum | 0.60 |\n| Lime | 0.75 |", []),
    ],
)
def test_words_bind_and_values_only_confirm(three, text, expected):
    assert bound(text) == expected


def test_parts_of_names_and_variants_of_runs():
    for name, score in (("s-bm25", 0.41), ("s-e5", 0.52), ("s-bm25-rerank", 0.63), ("s-e5-rerank", 0.74)):
        write_run(name, {"mrr": [score] * 2})
    text = "MRR is 0.41 for BM25. E5 with rerank reaches 0.74. Rerank lifts the MRR of BM25 by 22 points."
    assert bound(text) == ["s-bm25 mrr value", "s-e5-rerank mrr value"]


def test_short_names_and_other_names_for_accuracy():
    for name, score in (("s-ql", 1), ("s-sdm", 2)):
        write_run(name, {"correct": [1] * score + [0] * (4 - score), "top3_correct": [1, 1, 1, 0]})
    assert bound("QL and SDM have an accuracy of 25% and 55%. SDM's top-3 accuracy is 50%.") == [
        "s-ql correct value",
        "s-sdm correct value fail",
        "s-sdm top3_correct value fail",
    ]


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ("## Dense\n\nMRR is 0.43.", "Dense", "BM25"),
        ("**Dense.** MRR is 0.43.", "Dense", "BM25"),
        ("Dense has a recall@5 of 0.60. It has an MRR of 0.43.", "It has", "BM25 has"),
        ("## MRR\n\n| | All |\n|-|-|\n| BM25 | 0.41 |\n| Dense | 0.43 |", "MRR", "nDCG"),
        ("Recall@5 by type:\n\n| | Lookup |\n|-|-|\n| BM25 | 0.47 |\n| Dense | 0.57 |", "Recall@5", "Recall@1"),
        (
            "<table><tr><th></th><th "
            "colspan=2>Recall@5</th><tr><th></th><th>Lookup</th><th>All</th><tr><td>BM25<td>0.47<td>0.50</table>",
            "Recall@5",
            "MRR",
        ),
    ],
)
def test_the_words_that_bound_a_number_stay_checked(three, cli, text, old, new):
    drafted(text, write=True)
    assert cli().code == 0
    edit("post.md", old, new)
    assert cli().code == 1


def test_a_heading_that_fix_may_change_is_no_section(three, cli):
    drafted("## Dense: 0.61 Recall@5\n\nMRR is 0.43.", write=True)
    (guess,) = claimcheck.fix().needs_author
    assert (cli("fix", "--write", "--accept", guess.claim).code, cli().code, read("post.md")[:14]) == (
        0,
        0,
        "## Dense: 0.60",
    )


def test_a_verdict_that_gets_no_claim_is_named(three):
    assert (
        "post.md:1: no claim was made for what this says" in drafted("The gain is significant in every topic.").notes[0]
    )


def test_the_post_of_two_runs_from_nothing(two_runs, cli):
    write("post.md", POST)
    before = files_here()
    assert (cli("draft", "post.md").code, files_here()) == (0, before)
    assert "0 numbers unplaced" in cli("draft", "post.md", "--write").out
    assert (read_json("claims.json")["strict"], cli().out.splitlines()[-1]) == (
        True,
        "16 ok, 0 FAIL, 0 not covered, 0 unlisted",
    )
    before = files_here()
    assert ("0 new claims" in cli("draft", "post.md", "--write").out, files_here()) == (True, before)
    for old, new in (
        ("lifts", "lowers"),
        ("not significant", "significant"),
        ("wins", "loses"),
        ("relative", "absolute"),
        ("Hybrid", "BM25"),
    ):
        write("post.md", POST.replace(old, new))
        assert cli().code == 1, new


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("to 0.75", "to 0.78"),
        ("0.62 to 0.75", "0.75 to 0.62"),
        ("+13", "−13"),
        ("61", "161"),
        ("21%", "13%"),
        (" points", "%"),
        ("95%", "99%"),
        ("lifts", "lowers"),
        ("not sig", "sig"),
        ("0.620 |", "**0.620** |"),
    ],
)
def test_an_error_that_is_there_before_drafting_fails(two_runs, old, new):
    result = drafted(POST.replace(old, new))
    assert result.exit_code == 1


def test_numbers_about_something_else_are_not_bound(two_runs):
    assert bound("Rain fell on 62% of days, up from 54.4%. The rise is significant.") == []


def test_existing_entries_stay_byte_for_byte(two_runs):
    text = read(write_claims(*post_claims()[:2])).replace("\n", "\r\n")
    write("claims.json", text)
    result = drafted(POST, write=True)
    assert (len(result.proposals), read("claims.json").startswith(text[: text.rindex("}", 0, -1) + 1])) == (2, True)
    assert claimcheck.verify(strict=True)


def test_a_reworded_sentence_gets_its_new_quote(two_runs, cli):
    write_claims(*post_claims())
    write("post.md", POST.replace("MRR moves by +0.016, which is", "On MRR the change is +0.016, and that is"))
    before, (found,) = files_here(), claimcheck.draft("post.md", write=True).requotes
    assert (found.claim, found.quote, files_here()) == (
        "c2",
        "On MRR the change is {diff}, and that is not significant",
        before,
    )
    edit("claims.json", found.old, found.quote)
    assert cli("--strict").code == 0


def test_a_quote_matches_no_other_sentence(three):
    drafted(
        "## BM25\n\nMRR is 0.41.\n\n## Dense\n\nMRR is 0.43.\n\n## Cats\n\nMRR is 9 letters short of a word.",
        write=True,
    )
    result = claimcheck.verify()
    assert (result.counts.ok, result.counts.fail, [one.text for one in result.unlisted]) == (2, 0, ["9"])


def test_one_value_twice_in_a_sentence_is_claimed_twice(three):
    assert drafted("BM25 has an MRR of 0.41, and again BM25 has an MRR of 0.41 today.", write=True).unplaced == ()


def test_what_is_ambiguous_is_listed_with_its_candidates(three):
    result = drafted("Hybrid lifts recall@5 by 30 points.", write=True)
    (unplaced,) = result.unplaced
    assert (result.proposals, read_json("claims.json")["posts"], unplaced.status) == ((), ["post.md"], "doubtful")
    write_claims(unplaced.candidates[0])
    assert claimcheck.verify().checks[0].detail == "the post says 30 points, the runs give 25 points"


def test_missing_scores_are_called_out():
    write_run("bm25", {"mrr": [0.61, None, 0.81, 0.71]})
    (one,) = drafted("BM25 has an MRR of 0.71.").proposals
    assert (one.claim["missing"], "(n=3, and 1 with no score)" in one.evidence[0]) == ("skip", True)


def test_the_example_is_bound_and_no_falsified_number_passes(example):
    source, dice, unplaced = read(example), random.Random(0), []
    Path("claims.json").unlink()
    result = claimcheck.draft(example)
    assert (result.exit_code, [one.text for one in result.unplaced]) == (0, ["1,400"])
    numbers = [one for one in parse_post(source.encode(), "post.md").every_number() if not one.aside]
    for number in numbers:
        at = number.offset + dice.choice([at for at, digit in enumerate(number.printed.digits) if digit.isdigit()])
        write(example, source[:at] + str((int(source[at]) + 3) % 10) + source[at + 1 :])
        result = claimcheck.draft(example)
        lines = [check.line for one in result.proposals for check in one.checks if check.status == "fail"]
        is_unplaced = (number.line, number.column) in {(one.line, one.column) for one in result.unplaced}
        assert lines == ([] if is_unplaced else [number.line]), number.printed.text
        unplaced += [(number.line, number.printed.text)] * is_unplaced
    # Counts and levels, a sentence whose subject is "its", and figures that another test may give. All others FAIL.
    counts, levels = [(3, "1,400"), (3, "225"), (21, "225")], [(20, "95%")]
    assert set(unplaced) == {*counts, *levels, (21, "4.8 points"), (28, "−0.012"), (28, "0.29")}


def test_a_real_study_from_its_csv(shared, cli):
    for name in ("README.md", "tables.md", "per_query.csv"):
        write(name, (shared / "memory-ablation" / name).read_bytes())
    cli("import", "per_query.csv", "--name", "study", "--split", "arm", "--label", "type")
    for name in ("README.md", "tables.md"):
        assert cli("draft", name, "--write").code == 0
    found = {(check.post, check.line, check.metric) for check in claimcheck.verify().checks}
    expected = {
        ("README.md", line, metric)
        for line, metric in ((23, "hit@5"), (24, "rr"), (25, "terminal_hit"), (27, "latency_ms"))
    }
    expected |= {("tables.md", line, metric) for line in (8, 9, 10) for metric in ("hit@1", "hit@5", "hit@20", "rr")}
    expected |= {
        ("tables.md", line, metric)
        for line in (16, 17, 18)
        for metric in ("terminal_hit", "entity_recovered", "chain_coverage")
    }
    assert expected <= found and not {line for post, line, _ in found if post == "README.md"} & {18, 28}
    assert '"percentile": ' in read("claims.json")


def test_draft_needs_runs_and_a_post(cli):
    assert "no runs in runs; make one with 'claimcheck import'" in cli("draft", write("post.md", "x")).err
    write_run("r", [1])
    assert "gone.md: no such file" in cli("draft", "gone.md").err
