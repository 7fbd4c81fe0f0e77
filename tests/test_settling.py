"""Numbers that `draft` leaves are settled without an editor: by their ids, or in a terminal."""

import os
import subprocess
import sys

import pytest
from helpers import ROOT, drafted, files_here, read_json, write

import claimcheck

POST = "The old one gets 0.41 there. The index takes 47 MB, and the log 48 MB.\n"


def test_json_has_each_numbers_place_and_ranked_candidates(three, cli):
    write("post.md", POST + "\n| Setup | MRR |\n|---|---|\n| Ours | 0.6 |\n")
    first, *_, last = cli("draft", "post.md", "--json").json["unplaced"]
    assert (first["column"], first["sentence"], first["cell"]) == (18, "The old one gets 0.41 there.", None)
    assert first["choices"][0] | {"id": ""} == {
        "id": "",
        "about": "mrr of bm25",
        "value": pytest.approx(0.41),
        "fits": True,
    }
    assert [one["id"] for one in first["candidates"]] == [one["id"] for one in first["choices"]]
    assert last["cell"] == {"row": "Ours", "column": "MRR"}


def test_only_writes_what_is_chosen_and_a_reason_covers_one_number(three, cli):
    result = drafted(POST + "\nHybrid has an MRR of 0.57.\n")
    score, index, log = result.unplaced
    assert cli("draft", "post.md", "--only", score.choices[0].id).code == 0
    assert [one["id"] for one in read_json("claims.json")["claims"]] == [score.choices[0].id]
    cli("draft", "post.md", "--only", index.id, result.proposals[0].claim["id"], "--reason", "du said so")
    assert [one.text for one in claimcheck.verify().unlisted] == ["48 MB"]
    cli("draft", "post.md", "--only", log.id, "--reason", "du said so")
    assert cli("--strict").code == 0


def test_a_chosen_claim_notices_other_words_after_its_number(three):
    post = "The old one gets 0.41 on the {} set.\n"
    (number,) = drafted(post.format("whole")).unplaced
    claimcheck.draft("post.md", only=[number.choices[0].id])
    assert claimcheck.verify(strict=True)
    write("post.md", post.format("hard"))
    (check,) = claimcheck.verify().checks
    assert (check.status, "on the whole set" in check.detail) == ("fail", True)


def test_a_cost_for_each_thousand_queries_is_a_candidate(three):
    (number, _) = drafted("It comes to 20,000 for each 1,000 queries.").unplaced
    assert number.choices[0].about == "1000 * (latency of bm25)"
    assert claimcheck.draft("post.md", only=[number.choices[0].id]).proposals[0].checks[0].status == "ok"


def test_bad_choices_write_nothing(three, cli):
    score, index, _ = drafted(POST).unplaced
    before = files_here()
    for words, message in (
        (["--only", score.choices[0].id, "L1-0"], "nothing open has the id 'L1-0'"),
        (["--only", index.id], "goes with --reason"),
        (["--only", score.id, score.choices[0].id, "--reason", "no"], "0.41 is chosen twice"),
        (["--reason", "no"], "--reason needs"),
        (["--name", "old=bm26", "--write"], "'bm26' is no run and no metric; did you mean 'bm25'"),
        (["--interactive"], "needs a terminal"),
    ):
        done = cli("draft", "post.md", *words)
        assert (done.code, message in done.err, files_here()) == (2, True, before), done.err
    write("post.md", POST.replace("0.41", "0.43"))
    assert "nothing open has the id" in cli("draft", "post.md", "--only", score.choices[0].id).err


def test_a_chosen_cell_teaches_its_label(three):
    (cell,) = drafted("| Setup | MRR |\n|---|---|\n| Ours | 0.6 |\n").unplaced
    claimcheck.draft("post.md", only=[next(one.id for one in cell.choices if one.about == "mrr of hybrid")])
    assert read_json("claims.json")["names"] == {"Ours": {"run": "hybrid"}}


def test_what_a_reader_does_not_see_is_noted(three):
    notes = drafted("| System | MRR |\n|---|---|\n| BM25 | 0.41 | 0.99 |\n").notes
    assert [one.partition(", since")[0] for one in notes] == ["post.md:3: '0.99' is not checked"]


def walk(*answers):
    """Types each answer at its prompt, in a real terminal. Gives the exit code and all that was shown."""
    ours, theirs = pytest.importorskip("pty").openpty()
    command = [sys.executable, "-m", "claimcheck", "draft", "post.md", "--interactive"]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment) as child:
        os.close(theirs)
        shown, typed = b"", 0
        try:
            while more := os.read(ours, 4096):
                shown += more
                if shown.count(b"\n> ") > typed:
                    os.write(ours, answers[typed] if typed < len(answers) else b"q\n")
                    typed += 1
        except OSError:  # how Linux says that the other end is closed
            pass
        os.close(ours)
    assert typed == len(answers), shown
    return child.returncode, shown.decode()


def test_the_walk_reaches_a_strict_pass(three):
    write("post.md", POST + "\nThe newcomer has an MRR of 0.6.\n")
    code, shown = walk(b"9\n", b"1\n", b"n du said so\n", b"n\n", b"newcomer = hybrid\n")
    assert "The old one gets >>0.41 there.\r\nWhat is 0.41?  (4 left" in shown
    assert ")\r\n  1  mrr of bm25 = 0.41\r\n" in shown
    assert (code, shown.count("Answer with"), read_json("claims.json")["names"]) == (
        0,
        2,
        {"newcomer": {"run": "hybrid"}},
    )
    result = claimcheck.verify(strict=True)
    assert (result.exit_code, [one.reason for one in result.not_covered]) == (0, ["du said so"] * 2)


def test_the_walk_keeps_its_answers_when_it_is_left(three):
    write("post.md", POST)
    assert walk(b"\n", b"n du said so\n", b"\x04")[0] == 0
    assert [one.text for one in claimcheck.verify().unlisted] == ["0.41", "48 MB"]


def test_the_walk_asks_before_it_writes_a_fail(three):
    write("post.md", "Hybrid has an MRR of 0.59.")
    code, shown = walk(b"1\n")
    assert (
        "would not pass: the post says 0.59, the runs give 0.57)\r\n  1  mrr of hybrid = 0.57  (does not fit)" in shown
    )
    assert (code, claimcheck.verify().counts.fail) == (1, 1)


def test_one_answer_settles_a_section(three):
    write("post.md", "## Set-up\n\nIt has 12 cores and 3 disks.\n\nIt ran for 9 days.\n\n## Cost\n\nWe paid 400.\n")
    walk(b"s not a result\n", b"q\n")
    result = claimcheck.verify()
    assert (result.counts.not_covered, [one.text for one in result.unlisted]) == (3, ["400"])
