"""Claims with nothing typed twice, and the list of what is left to claim."""

import json

import pytest
from helpers import POST, edit, post_claims, read_json, write

import claimcheck


def short_claims():
    return [
        {"metric": "recall@5"} | {key: value for key, value in one.items() if key not in ("post", "published")}
        for one in post_claims()
    ]


def start(post, *claims, **fields):
    write("post.md", post)
    write("claims.json", json.dumps({"format": 1, "posts": ["post.md"], "claims": claims} | fields))


def test_claims_on_runs_need_no_id_post_or_published(two_runs):
    start(POST, *short_claims())
    result = claimcheck.verify(strict=True)
    assert (result.ok, result.counts.ok) == (True, 16)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("to 0.75", "to 0.78"),
        ("0.544", "0.554"),
        ("+13 points", "+13%"),
        ("9.1 to", "0.1 to"),
        ("95%", "99%"),
        ("61 of", "161 of"),
        ("is not significant", "is significant"),
        ("| 0.544 |\n| hybrid | **0.750** | **0.560**", "| **0.544** |\n| hybrid | **0.750** | 0.560"),
    ],
)
def test_and_each_error_still_fails(two_runs, old, new):
    start(POST.replace(old, new), *short_claims())
    assert claimcheck.verify().exit_code == 1


def test_an_id_outlasts_other_claims_and_new_numbers(two_runs):
    start(POST, *short_claims())
    ids = {one.claim for one in claimcheck.verify().checks}
    start(POST.replace("0.75", "0.76"), *(one | {"note": "x"} for one in short_claims()[:0:-1]))
    assert (len(ids), {one.claim for one in claimcheck.verify().checks} < ids) == (4, True)


def test_with_several_posts_a_claim_says_which(two_runs):
    start(POST, *short_claims()[2:], posts=["post.md", "other.md"])
    write("other.md", "")
    assert [one.detail for one in claimcheck.verify().checks] == [
        "claims.json: claims[0]: say which 'post' the quote is from, or list that post alone under 'posts'",
        "claims.json: claims[1]: say which 'post' has the table, or list that post alone under 'posts'",
    ]


def test_a_reason_is_about_the_only_post():
    start("The index takes 40 MB.", notCovered=[{"quote": "takes {}", "reason": "no data"}])
    assert claimcheck.verify(strict=True).counts.not_covered == 1


def test_the_work_list(cli):
    prose = "# A\n\nOwl gets 0.75 over 200 queries.\n\n# B\n\nOwl gets 0.62 here.\n\n"
    write("README.md", prose + "| Model | F1 | F1 |\n|---|---|---|\n| Owl | 0.5 | 0.6 |\n")
    write("claims.json", '{"format": 1, "posts": ["README.md"]}')
    done = cli("verify")
    assert (done.code, done.out.splitlines()[2::2][:2]) == (
        0,
        [
            'unlisted  README.md:7   0.62  "Owl gets 0.62 here."',
            "unlisted  README.md:11  0.6  row 'Owl', column 'F1#2'",
        ],
    )
    unlisted = cli("verify", "--json").json["unlisted"]
    assert [one["cell"] for one in unlisted[3:]] == [{"row": "Owl", "column": f"F1#{at}"} for at in (1, 2)]
    write("one.csv", "x\n1\n")
    claims = [
        {key: one[key] for key in ("quote", "section") if one[key]} | {"query": f"select x * {value} from t"}
        for one, value in zip(unlisted, (0.75, 200, 0.62), strict=False)
    ]
    write("claims.json", json.dumps(read_json("claims.json") | {"data": {"t": "one.csv"}, "claims": claims}))
    assert [(one.status, len(one.places)) for one in claimcheck.verify().checks] == [("ok", 1)] * 3


@pytest.mark.parametrize(
    ("old", "new", "stop"),
    [
        (
            "moves by",
            "changes by",
            'the match stops after "MRR": the quote has "moves", and the post has "changes by +0.016,"',
        ),
        (
            "by +0.016",
            "by a lot",
            'the match stops after "MRR moves by": the quote has a number, and the post has "a lot, which"',
        ),
        ("significant.\n\n|", "significantly.\n\n|", 'the quote has "significant", and the post has "significantly."'),
    ],
)
def test_a_quote_that_is_not_found_says_where_the_match_stopped(two_runs, old, new, stop):
    start(POST, short_claims()[2])
    edit("post.md", old, new)
    assert claimcheck.verify().checks[0].detail.endswith(stop)


def test_reasons_for_words_and_for_a_first_column():
    post = "**1. It is the best.**\n\n| # | Model | F1 |\n|---|---|---|\n| 1 | a | – |\n| 2 | b | – |\n"
    start(
        post,
        notCovered=[{"quote": "It is the best", "reason": "no rival was run"}, {"column": "#", "reason": "places"}],
    )
    result = claimcheck.verify(strict=True)
    assert (result.ok, result.counts.not_covered, result.warnings) == (True, 3, ())
