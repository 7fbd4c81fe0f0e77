"""Claims on a project's own files. Expected values are by hand, or from pandas and SciPy."""

import gzip
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import edit, files_here, read, read_json, write, write_run
from scipy import stats

import claimcheck

# Owl is right on 18 of 20 code and 14 of 20 math tasks, and Lark on 8 and 12. Owl takes 100 to 490 ms, Lark 400 to 790.
ITEMS = [
    {"model": model, "task": task, "id": at + 20 * half, "gold": 5, "pred": "5" if at < right else "6"}
    | {"ms": base + 10 * (at + 20 * half)}
    for model, base, rights in (("owl", 100, (18, 14)), ("lark", 400, (8, 12)))
    for half, (task, right) in enumerate(zip(("code", "math"), rights, strict=True))
    for at in range(20)
]
POST = """\
Owl reaches 80% accuracy. The medians run from 295 ms to 0.595 s, and the CNN's F1 is 0.731.
No answer takes over a second. Owl beats Lark by 30 points, which is significant.

| Model | Accuracy | Solved |
|---|---|---|
| Owl (ours) | 80.0% | 32/40 |
| Lark | 50.0% | 20/40 |

| Task | Owl | Lark |
|---|---|---|
| code | **0.90** | 0.40 |
| math | **0.70** | 0.60 |
"""
DATA = {
    "items": "results/*.jsonl",
    "summary": "results/metrics.json",
    "log": {"files": "logs/*.txt", "format": "text"},
    "scored": {
        "query": "select model, task, id, pred = gold as correct, ms from items",
        "import": {"split": "model", "labels": ["task"], "higher": ["correct"]},
    },
}
ACCURACY = "select avg(correct) from scored where model = 'owl'"
BY_TASK = "select avg(correct) from scored where task = $row and model = $column"
CLAIMS = [
    {"quote": "Owl reaches {value} accuracy", "query": ACCURACY},
    {
        "quote": "medians run from {low} to {high}",
        "unit": "ms",
        "query": "select min(m) low, max(m) high from (select median(ms) m from scored group by model)",
    },
    {"quote": "the CNN's F1 is {value}", "query": "select _json ->> '$.cnn.test.f1' from summary"},
    {"quote": "No answer takes over a second", "query": "select max(ms) <= 1000 from scored"},
    {"quote": "Owl beats Lark by {diff}, which is significant", "a": "scored-lark", "b": "scored-owl"}
    | {"metric": "correct", "verdict": "better"},
    {
        "table": {
            "rows": {"Owl (ours)": "owl", "Lark": "lark"},
            "columns": {
                "Accuracy": {"query": "select avg(correct) from scored where model = $row"},
                "Solved": {
                    "quote": "{k}/{n}",
                    "query": "select sum(correct) k, count(*) n from scored where model = $row",
                },
            },
        }
    },
    {"table": {"rows": ["code", "math"], "columns": {"Owl": "owl", "Lark": "lark"}, "bold": "best in row"}}
    | {"better": "higher", "query": BY_TASK},
]


def save_items(items=ITEMS):
    for model in ("owl", "lark"):
        write(f"results/{model}.jsonl", "".join(json.dumps(one) + "\n" for one in items if one["model"] == model))


def project(post, *claims, data=DATA, **fields):
    write("README.md", post)
    write("claims.json", json.dumps({"format": 1, "posts": ["README.md"], "data": data, "claims": claims} | fields))


@pytest.fixture
def study():
    save_items()
    write("results/metrics.json", '{"cnn": {"test": {"f1": 0.7312}}}')
    project(POST, *CLAIMS, strict=True)


def wrong():
    return [one for one in claimcheck.verify().checks if one.status != "ok"]


def one_check(text, query, csv="x\n1\n", **fields):
    write("t.csv", csv)
    project(f"It is {text} here.", {"quote": "It is {value} here", "query": query} | fields, data={"t": "t.csv"})
    (check,) = claimcheck.verify().checks
    return check


def rows(sql, **data):
    project("", data=data)
    return [list(row) for row in claimcheck.query(sql).rows]


def test_the_whole_example_passes_with_nothing_saved(cli, study):
    before, done = files_here(), cli("verify")
    assert (done.code, done.err, files_here()) == (0, "", before)
    assert done.out.endswith(
        "17 ok, 0 FAIL, 0 not covered, 0 unlisted; of the ok, 2 recomputed, 15 queried, 0 recorded, 0 only consistent\n"
    )
    assert f"query: {ACCURACY}\n" in done.out and "from: results/lark.jsonl, results/owl.jsonl\n" in done.out


@pytest.mark.parametrize(
    ("old", "new", "detail"),
    [
        ("80% acc", "82% acc", "the post says 82%, the query gives 80%"),
        ("295 ms", "295 s", "the post says 295 s, the query gives 295 ms"),
        ("0.595 s", "0.695 s", "the post says 0.695 s, the query gives 0.595 s"),
        ("0.731", "0.713", "the post says 0.713, the query gives 0.731"),
        ("No answer", "Not no answer", 'the post says "Not" just before the quote'),
        ("30 points", "30%", "the post says 30%, but % on a difference reads as a relative change"),
        ("32/40", "33/40", "the post says 33, the query gives 32"),
        ("20/40", "20/41", "the post says 41, the query gives 40"),
        ("**0.70** | 0.60", "0.70 | **0.60**", "0.60 is bold, but the best is math / Owl with 0.70"),
    ],
)
def test_each_false_number_of_the_example_fails(study, old, new, detail):
    edit("README.md", old, new)
    assert [(one.status, one.detail) for one in wrong()] == [("fail", detail)]


def test_a_statement_that_a_rerun_makes_false(study):
    save_items([ITEMS[0] | {"ms": 1001}, *ITEMS[1:]])
    (check,) = [one for one in wrong() if one.statistic == "statement"]
    assert (check.line, check.detail) == (
        2,
        'the post says "No answer takes over a second", which is false by the query',
    )


def test_the_runs_of_an_entry_serve_every_command(cli, study):
    frame = pd.DataFrame(ITEMS).assign(correct=lambda own: own.pred == "5").pivot(index="id", columns="model")
    d = frame["correct"]["owl"] * 1.0 - frame["correct"]["lark"]
    found = claimcheck.diff("scored-lark", "scored-owl").metrics["correct"]
    assert (found.diff, found.se, found.verdict) == (pytest.approx(0.3), pytest.approx(stats.sem(d)), "better")
    assert [one.name for one in claimcheck.show().runs] == ["scored-lark", "scored-owl"]
    for words in ("power scored-lark scored-owl --metric correct", "table --metric correct", "pin", "verify"):
        assert cli(*words.split()).code == 0
    assert not Path("runs").exists()
    assert [one.code for one in claimcheck.doctor().checks if one.severity == "fail"] == []


def test_they_pair_with_imported_runs(study):
    write("wren.csv", "id,correct\n" + "".join(f"{at},1\n" for at in range(40)))
    claimcheck.import_results("wren.csv", "wren")
    found = claimcheck.diff("scored-owl", "wren").metrics["correct"]
    assert (found.n, found.diff) == (40, pytest.approx(0.2))


@pytest.mark.parametrize(
    ("text", "value", "unit", "status", "said"),
    [
        ("310 ms", 310, "ms", "ok", ""),
        ("0.31 s", 310, "ms", "ok", ""),
        ("310 s", 310, "ms", "fail", "the query gives 310 ms"),
        ("310 ms", 310, None, "error", 'such as "unit": "ms"'),
        ("310 MB", 310, "ms", "fail", "the query gives 310 ms"),
        ("4.7%", 0.047, None, "ok", ""),
        ("4.7 points", 0.047, None, "ok", ""),
        ("4.7%", 4.7, "%", "ok", ""),
        ("4.7 points", 4.7, "points", "ok", ""),
        ("4.7%", 4.7, "points", "fail", "the query gives 4.7 points, and % reads as a relative change"),
        ("4.7%", 4.7, None, "fail", 'off by a factor of 100: if the query gives hundredths, say "unit": "%"'),
        ("4.7 points", 0.047, "points", "fail", "off by a factor of 100: if the query gives a fraction"),
        ("2.5×", 2.5, None, "ok", ""),
        ("2.5×", 2.5, {"value": "x"}, "ok", ""),
        ("↓0.047", -0.047, None, "ok", ""),
        ("↓0.047", 0.047, None, "fail", "the query gives ↑0.047"),
        ("3e-20", 2e-20, None, "fail", "the query gives 2e-20"),
        ("over 90%", 0.91, None, "ok", ""),
        ("over 200", 200, None, "fail", "name the slot {n}"),
        ("100%", 0.996, None, "fail", "the query gives 99.6"),
    ],
)
def test_units(text, value, unit, status, said):
    check = one_check(text, "select x from t", f"x\n{value}\n", **({"unit": unit} if unit else {}))
    assert (check.status, said in " ".join([check.detail, *check.hints])) == (status, True), check


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("select x from t where x > 5", "the query gives no row"),
        ("select x from t", "the query gives several rows"),
        ("select max(x) from t where 0 = x - x - 1", "the query gives NULL"),
        ("select max(y) from t", "the query gives the text 'b'"),
        ("select min(x), max(x) from t", "gives 2 columns (min(x), max(x)); name one 'value'"),
        ("select 1e200 * max(x) from t", "which is too large"),
        ('select count(*) from t where y = "a"', 'no column "a"; text goes in single quotes'),
        ("select avg(z) from t", "no column z; "),
        ("select avg(y) from t", "'y' holds words, which SQLite takes for 0"),
        ("select avg(x) from tt", "there is no table 'tt'; did you mean 't'?"),
        ("select stddev(x) from t", "there is no function stddev(); did you mean 'stdev'?"),
        ("select avg(x) from t where y = $row", "$row has no value here"),
        ("select avg(x) from t where y = ?", "the query fails"),
        ("selct 1", 'the query fails: near "selct": syntax error'),
        ("select 2", "reads no file and no run; for a sum on the post's own numbers, use 'formula'"),
        ("with unused as (select * from t) select 2", "reads no file and no run"),
    ],
)
def test_a_query_that_gives_no_figure_is_an_error_that_names_its_claim(query, said):
    check = one_check("2", query, "x,y\n1,a\n3,b\n", id="mine")
    assert (check.status, check.line, said in check.detail) == ("error", 1, True), check.detail
    assert check.detail.startswith("claims.json: claim 'mine': ")


def test_no_number_comes_from_nowhere_through_a_derived_table():
    data = {"a": {"query": "select 0.75 x"}, "b": {"query": "select x, 1 id from a", "import": {}}}
    claims = {"quote": "It is {value}", "query": "select x from b"}, {"quote": "so {value}", "run": "b", "metric": "x"}
    project("It is 0.75, so 0.75", *claims, data=data)
    assert [(one.status, "reads no file" in one.detail) for one in wrong()] == [("error", True)] * 2


@pytest.mark.parametrize(("text", "is_warned"), [("73.1%", True), ("0.731", True), ("0.73", False)])
def test_a_query_that_holds_its_own_number(text, is_warned):
    check = one_check(text, "select 0.731 from t")
    assert (check.status, check.warnings) == (
        "ok",
        (f"the query holds {text} itself, and may only repeat it",) * is_warned,
    )


def test_a_formula_needs_no_terms():
    claims = [{"quote": f"{word} {{value}}", "formula": "41 / 80"} for word in ("so", "not")]
    project("41 of 80, so 51%, not 52%; up 13 points", *claims, {"quote": "up {value}", "formula": "75 - 62"}, data={})
    checks = claimcheck.verify().checks
    assert [(one.status, one.basis) for one in checks] == [(own, "consistent") for own in ("ok", "fail", "ok")]


def test_integer_division_is_named_and_not_written_into_the_post():
    check = one_check("0.67", "select sum(y = 'a/b') / count(*) from t", "y,z\na/b,1\na/b,1\nc,1\n")
    assert (check.status, check.hints) == (
        "fail",
        ("the query divides whole numbers, which drops the remainder: write 1.0 * a / b",),
    )
    assert claimcheck.fix().edits == ()


def test_nulls_that_a_derived_table_hands_on_are_named_only_where_they_are_read():
    write("a.csv", "x,y\n1,\n3,2\n")
    data = {"a": "a.csv", "b": {"query": "select x, y from a"}}
    claims = [{"quote": f"{one} is {{value}}", "query": f"select avg({one}) from b"} for one in "xy"]
    project("So x is 2.0 and y is 2.0", *claims, data=data)
    assert [one.settings for one in claimcheck.verify().checks] == [(), ("b.y is NULL in 1 of 2 rows",)]


@pytest.mark.parametrize(("number", "status"), [(295, "ok"), (296, "fail")])
def test_a_tag_in_a_code_block_is_no_bound(number, status):
    write("a.csv", f"x\n{number}\n")
    claim = {"quote": "Adapter<br/>{value} weights", "query": "select x from a"}
    project("```mermaid\nAdapter<br/>295 weights\n```", claim, data={"a": "a.csv"})
    assert [one.status for one in claimcheck.verify().checks] == [status]


def test_an_arrow_is_no_sign_in_the_slot_of_a_score():
    write("a.csv", "x\n0.02\n")
    project("It has 2.0% ⬇️", {"quote": "It has {b}", "query": "select x b from a"}, data={"a": "a.csv"})
    assert [one.status for one in claimcheck.verify().checks] == ["ok"]


def test_a_captured_whole_number_joins_text_as_it_was_written():
    write("a.csv", "place\nD1:3\n")
    claim = {"quote": "It is found", "query": r"select 'part_' || capture(place, 'D(\d+)') = 'part_1' from a"}
    project("It is found.", claim, data={"a": "a.csv"})
    assert [one.status for one in claimcheck.verify().checks] == ["ok"]


def test_cells_that_are_wrong_alike_each_have_their_line(cli):
    write("a.csv", "x\n1\n")
    table = {"table": {"columns": ["n"]}, "query": "select count(*) from a"}
    project("| Set | n |\n|---|---|\n| A | 8 |\n| B | 8 |\n", table, data={"a": "a.csv"})
    assert [line.split()[1] for line in cli("verify").out.splitlines() if line.startswith("FAIL")] == [
        "README.md:3",
        "README.md:4",
    ]


def test_an_excused_section_that_holds_a_result_gets_a_warning():
    write("a.csv", "x\n1\n3\n")
    excused = [{"section": one, "reason": "not in the files"} for one in ("Results", "Cost")]
    post = "# Results\n\nIt is 2.0, and was 1.5.\n\n# Cost\n\nIt took 3.5 days."
    claim = {"quote": "It is {value}", "query": "select avg(x) from a"}
    project(post, claim, data={"a": "a.csv"}, notCovered=excused)
    assert claimcheck.verify().warnings == (
        "claims.json: notCovered[0] (section 'Results') holds results, and would hide a new one; "
        "excuse its sentences, rows or columns instead",
    )


def test_nulls_are_counted_also_through_using_and_derived_tables():
    write("a.csv", "id,k,x,unread\n1,a,1,\n2,,NaN,\n3,a,3,1\n")
    write("b.csv", "k,w\na,2\n")
    data = {"a": "a.csv", "b": "b.csv", "c": {"query": "select x * w y from a join b using (k)"}}
    project("It is 4.0", {"quote": "It is {value}", "query": "select avg(y) from c"}, data=data)
    (check,) = claimcheck.verify().checks
    assert (check.status, check.files) == ("ok", ("a.csv", "b.csv"))
    assert sorted(check.settings) == ["a.k is NULL in 1 of 3 rows", "a.x is NULL in 1 of 3 rows"]


def test_a_stray_word_is_an_error_only_where_it_is_read():
    write("t.csv", "id,x,y\n1,1,5\n2,skipped,6\n3,3,7\n")
    assert rows("select avg(y) from (select * from t)", t="t.csv") == [[6]]
    with pytest.raises(
        claimcheck.ClaimcheckError, match=r"t.csv:3: the column 'x' holds numbers, but also 'skipped' \(1\)"
    ):
        rows("select avg(x) from t", t="t.csv")
    assert rows("select avg(x), count(x) from t", t={"files": "t.csv", "null": ["skipped"]}) == [[2, 2]]
    assert rows("select count(*) from t where x = 3", t={"files": "t.csv", "text": ["x"]}) == [[1]]


def test_a_column_has_one_type():
    records = [
        {"n": "5", "code": "007", "long": 2**60 + 1, "ok": True, "word": "none", "nested": {"a": [1, 2]}},
        {"n": 6, "code": "7", "long": 3, "ok": False, "word": "", "nested": None, "Word": "x\ud800"},
    ]
    write("t.json", json.dumps(records))
    assert rows("select n, code, long, ok, word, nested, _line from t", t="t.json") == [
        [5, "007", str(2**60 + 1), 1, "none", '{"a":[1,2]}', 1],
        [6, "7", "3", 0, None, None, 2],
    ]
    derived = {"query": "select _json ->> 'n' n, count(*) k, code from t group by 1"}
    assert rows("select n = 5, n = '5', k / 2, code from d where n < 6", t="t.json", d=derived) == [[1, 1, 0.5, "007"]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", "Results\n\nid;Model;x\r\n1;a;0,5\r\n2;b;1,5\r\nMean;;1\r\n".encode("utf-16")),
        ("t.tsv.gz", gzip.compress(b"id\tmodel\tx\n1\ta\t50%\n2\tb\t150%\n", mtime=0)),
        ("t.jsonl", b'{"model": "a", "x": 0.5}\n\n{"model": "b", "x": 1.5}\n'),
        ("t.json", b'[{"model": "a", "x": 0.5}, {"model": "b", "x": "1.5"}]'),
        ("t.parquet", pd.DataFrame({"model": ["a", "b"], "x": [0.5, 1.5]}).to_parquet()),
    ],
    ids=lambda one: one if isinstance(one, str) else "",
)
def test_every_format_reads_alike(name, content):
    write(name, content)
    assert rows("select model, x, _file from t", t=name) == [["a", 0.5, name], ["b", 1.5, name]]


def test_a_line_of_scores_is_no_header():
    write("t.csv", "lang,acc\nen,0.5\nid,0.4\nfr,0.3\n")
    assert rows("select count(*), max(_line) from t", t="t.csv") == [[3, 4]]


def test_text_and_the_added_functions():
    write("logs/seed1.txt", "start\r\nloss 0.25 after 1,200 steps\r\n")
    write("logs/seed2.txt", "loss 0.5 after 007 steps\nloss 1.5 after 9 steps")
    sql = (
        r"select capture(_file, '\d'), _line, capture(text, 'after (\S+)'), words(text) from log where text regexp '^l'"
    )
    assert rows(sql, log="logs/*.txt") == [[1, 2, 1200, 5], [2, 1, "007", 5], [2, 2, 9, 5]]
    x, y = pd.Series([1e9 + 1, 1e9 + 2, 1e9 + 7, 1e9 + 9]), pd.Series([3.0, 1, 8, 6])
    write("t.csv", pd.DataFrame({"x": x, "y": y}).to_csv(index=False) + ",4\n")
    (found,) = rows("select stdev(x), pstdev(x), corr(x, y), median(x), percentile(x, 90) - 1e9 from t", t="t.csv")
    assert found == pytest.approx([x.std(), x.std(ddof=0), stats.pearsonr(x, y)[0], x.median(), x.quantile(0.9) - 1e9])


def test_a_table_of_saved_runs():
    write_run("a", [0, 1, 1, None], labels={"kind": ["x", "x", "y", "y"]})
    write_run("b", rows={"core": [1, 1, 1, 1], "wide": [0, 0, 0, 1]})
    sql = 'select run, row, sum("recall@5"), count(distinct id), count(kind) from r group by 1, 2'
    assert rows(sql, r={"runs": "*"}) == [["a", "core", 2, 4, 4], ["b", "core", 4, 4, 0], ["b", "wide", 1, 4, 0]]
    project("It is 2", {"quote": "It is {value}", "query": 'select sum("recall@5") from r'}, data={"r": {"runs": "a"}})
    assert [one.run for one in claimcheck.pin().pins] == ["a"]


TABLE = """\
| # | Model | Size | Acc | Acc |
|---|---|---|---|---|
| 1 | owl | big | **0.90** | **0.70** |
| 2 | lark | big | 0.40 | – |
"""
OF_MODEL = "select avg(correct) from scored where model = $row and task = $column"


def test_without_rows_every_row_is_meant_and_a_dash_claims_nothing(study):
    table = {"columns": {"Acc#1": "code", "Acc#2": {"is": "math"}}, "bold": "best in column"}
    project(TABLE, {"table": table, "query": OF_MODEL, "better": "higher"})
    assert [(one.status, one.computed) for one in claimcheck.verify().checks] == [("ok", 0.9), ("ok", 0.7), ("ok", 0.4)]
    edit("README.md", "| 2 | lark", "| 2 | wren | big | 0.1 | – |\n| 3 | lark")
    assert ["the query gives NULL for $row='wren' and $column='code'" in one.detail for one in wrong()] == [True]


@pytest.mark.parametrize(
    ("post", "table", "said"),
    [
        (TABLE, {"columns": {"Acc": "code"}}, "2 columns are labelled 'Acc'; name one, as 'Acc#2' names the second"),
        (
            TABLE,
            {"columns": {"Acc#1": "code", "Acc#2": "math"}, "bold": "best"},
            'say "best in row" or "best in column"',
        ),
        (
            f"{TABLE}\nAgain:\n\n{TABLE}",
            {"columns": {"Acc#1": "code"}},
            "the tables at lines 1, 8 of README.md all have",
        ),
        (TABLE, {"rows": ["lark"], "columns": {"Acc#2": "math"}}, "its table has no number in these rows and columns"),
    ],
)
def test_what_a_table_leaves_open_is_an_error(study, post, table, said):
    project(post, {"table": table, "query": OF_MODEL, "better": "higher"})
    assert {(one.status, said in one.detail) for one in wrong()} == {("error", True)}


def test_a_table_that_is_gone_fails(study):
    project("No table.", {"table": {"columns": ["Acc"]}, "query": OF_MODEL})
    assert [(one.status, one.detail) for one in wrong()] == [("fail", "the table is gone: there is none outside code")]


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"metric": "correct"}, "'metric' is for runs, and does not go with 'query'"),
        ({"verdict": "better"}, "'verdict' is for runs"),
        ({"unit": {"valu": "ms"}}, "'unit' names 'valu', which is no slot of the quote; did you mean 'value'?"),
        ({"quote": "It is 2 here"}, "a quote with no slot is a statement, whose query gives 1 or 0, and not 2"),
    ],
)
def test_fields_that_do_not_go_with_a_query(fields, said):
    check = one_check("2", "select x from t", "x\n2\n", **fields)
    assert (check.status, said in check.detail) == ("error", True), check.detail


def test_slots_may_hold_digits_and_published_may_still_be_given(study):
    claim = {
        "quote": "F1 {f1}, p95 {p95}",
        "query": "select 0.5 f1, percentile(ms, 95) p95 from scored",
        "unit": {"p95": "ms"},
    }
    p95 = pd.DataFrame(ITEMS).ms.quantile(0.95)
    project(f"F1 0.5, p95 {p95:.1f} ms", claim | {"post": "README.md", "published": {"f1": "0.6"}})
    assert [one.detail for one in claimcheck.verify().checks] == ["claims.json says 0.6, the query gives 0.50", ""]


def test_a_bad_table_stops_only_the_claims_that_need_it(study):
    data = DATA | {"gone": "no/*.csv", "early": {"query": "select * from late"}, "late": "results/metrics.json"}
    claims = (
        {"quote": "Owl reaches {value}", "query": f"select count(*) from {name}"} for name in ("late", "gone", "early")
    )
    project("Owl reaches 1", *claims, data=data)
    assert [one.detail.partition("': ")[2] for one in claimcheck.verify().checks] == [
        "",
        "the table 'gone': no/*.csv: no file fits this; check the pattern and the folder",
        "the table 'early': a table may read only those before it under 'data'; move 'late' up",
    ]
    project(POST, *CLAIMS, data=DATA | {"odd": {"file": "a.csv"}})
    assert [one.detail for one in wrong()] == ["claims.json: data.odd: unknown field 'file'; did you mean 'files'?"]


def test_fix_brings_a_post_up_to_date_but_leaves_false_words(study):
    save_items([one | {"pred": "5"} if (one["model"], one["id"]) == ("owl", 39) else one for one in ITEMS])
    claims = read("claims.json")
    assert claimcheck.fix(write=True).exit_code == 0
    assert "Owl reaches 82% accuracy" in read("README.md") and "| 82.5% | 33/40 |" in read("README.md")
    assert (read("claims.json"), wrong()) == (claims, [])
    false = {"quote": "all are right", "query": "select min(correct) from scored"}
    project("Owl reaches 70% accuracy, and all are right.", CLAIMS[0], false)
    result = claimcheck.fix()
    assert (result.edits, len(result.needs_author)) == ((), 2)


def test_fix_waits_for_the_author_of_an_unconfirmed_query(study):
    project("Owl reaches 70% accuracy.", CLAIMS[0] | {"confirmed": False})
    (waiting,) = claimcheck.fix(write=True).needs_author
    assert (waiting.confirmed, read("README.md")) == (False, "Owl reaches 70% accuracy.")
    claimcheck.fix(write=True, accept=waiting.claim)
    assert (read("README.md"), read_json("claims.json")["claims"]) == ("Owl reaches 80% accuracy.", [CLAIMS[0]])


@pytest.mark.parametrize(
    ("sentence", "kind", "code"),
    [
        ("Our Owl achieves an accuracy of 80%.", "followed", 0),
        ("Owl achieves an accuracy of 85%.", "followed", 1),
        ("Lark reaches 80% accuracy.", "kept", 1),
        ("Owl reaches 80% recall.", "kept", 1),
        ("Owl never reaches 80% accuracy.", "kept", 1),
        ("Thanks for reading.", "dropped", 0),
    ],
)
def test_update_follows_only_a_rewording_that_keeps_the_meaning(study, sentence, kind, code):
    edit("README.md", "Owl reaches 80% accuracy.", sentence)
    result = claimcheck.draft(update=True, write=True)
    assert ([one.kind for one in result.changes], claimcheck.verify().exit_code) == ([kind], code)


def test_draft_and_update_leave_a_project_that_passes_as_it_is(study):
    before = files_here()
    assert claimcheck.draft("README.md", write=True, update=True).exit_code == 0
    project("Owl is at 0.731 and 40 MB", CLAIMS[2] | {"quote": "at {value}"}, data={"summary": DATA["summary"]})
    assert [one.text for one in claimcheck.draft("README.md").unplaced] == ["40 MB"]
    assert files_here().keys() == before.keys()


def test_the_page_and_the_annotations_show_the_query(cli, study):
    project(POST.replace("80% acc", "82% acc"), CLAIMS[0] | {"note": "<b>exact</b> match"}, *CLAIMS[1:])
    for name in ("page.html", "page.md"):
        assert cli("report", "-o", name).code == 1
        assert all(part in read(name) for part in ("select avg(correct) from scored", "results/owl.jsonl", "exact"))
    assert "<b>exact" not in read("page.html") and "pred = gold" in read("page.html")
    assert f"%0Aquery: {ACCURACY}%0Afrom: " in cli("verify", "--format", "github").out


def test_describing_says_what_repeats_once(cli):
    runs = {name: {"f1": 0.5, "ci": [0.4, 0.6], "items": [{"id": "q1", "ok": True}]} for name in ("cnn", "svm", "lr")}
    write("deep.json", json.dumps({"seed": 7, "note": None, "runs": runs}))
    assert cli("query", "--file", "deep.json").out.splitlines() == [
        "file: 1 row from deep.json",
        "  seed   REAL             7",
        "  note   TEXT     1 NULL",
        "  runs   JSON",
        "  _line  INTEGER",
        "  _json  JSON",
        "  in _json, where [] is each element and * each of several members that are alike:",
        "    $.runs.*          3 keys: cnn, svm, lr",
        "    $.runs.*          f1=0.5, ci=[0.4, 0.6]",
        '    $.runs.*.items[]  1 element: id="q1", ok=true',
    ]
    done = cli(
        "query",
        "select key, value ->> 'f1' f1, '\x1b[2J' esc from file, json_each(runs) limit 1",
        "--file",
        "deep.json",
    )
    assert done.out.split()[:5] == ["key", "f1", "esc", "cnn", "0.5"] and "\x1b" not in done.out


def test_describing_a_project_names_what_cannot_be_loaded(cli, study):
    done = cli("query")
    assert (done.code, "scored: 80 rows from results/lark.jsonl, results/owl.jsonl" in done.out) == (2, True)
    assert "error: the table 'log': logs/*.txt: no file fits this" in done.err
    assert [one["name"] for one in cli("query", "scored", "--json").json["tables"]] == ["scored"]
    assert claimcheck.query("select count(*) n from items").records() == [{"n": 80}]


def test_a_zip_gives_what_its_folder_does(cli, study, tmp_path_factory):
    packed = shutil.make_archive(tmp_path_factory.mktemp("zip") / "study", "zip", "..", Path.cwd().name)
    assert cli("verify", packed).out == cli("verify").out
    assert claimcheck.diff("scored-lark", "scored-owl", runs=packed).metrics["correct"].n == 40


@pytest.mark.parametrize("odd", ["", ",,\n", "id,k,x\n", "# a remark\n", '"q",a,"1"\n', "q, a, 1\n"])
def test_a_long_file_reads_as_pandas_reads_it(odd):
    lines = [f"q{at},{'ab'[at % 2]},{at % 7 or ''}\n" for at in range(30_003)]
    write("t.csv", "".join(["id,k,x\n", *lines[:20_000], odd, *lines[20_000:]]))
    frame = pd.read_csv(write("clean.csv", "".join(["id,k,x\n", *lines, "q,a,1\n" * ("q" in odd)])))
    expected = [[key, len(own), own.x.count(), own.x.sum()] for key, own in frame.groupby("k")]
    assert rows("select k, count(*), count(x), sum(x) from t group by k", t="t.csv") == expected
    assert rows("select max(_line) from t", t="t.csv") == [[30_004 + bool(odd)]]


def test_a_count_beside_a_percentage_and_an_interval_with_no_space():
    write("t.csv", "k,share,low,high\n14,0.35,0.21,0.41\n")
    claim = {"quote": "({k}, {share} [{low},{high}])", "query": "select * from t"}
    for post, statuses in (("(14, 35% [21,41])", "ok ok ok ok"), ("(15, 35% [21,44])", "fail ok ok fail")):
        project(post, claim, data={"t": "t.csv"})
        assert [one.status for one in claimcheck.verify().checks] == statuses.split()


@pytest.mark.parametrize(
    ("text", "status"), [("3.8 h", "ok"), ("228 min", "ok"), ("3.8 min", "fail"), ("sub-4 h", "ok")]
)
def test_a_formula_takes_a_unit(text, status):
    project(f"In all {text}.", {"quote": "In all {value}", "formula": "(188 + 40) / 60", "unit": "h"}, data={})
    assert [one.status for one in claimcheck.verify().checks] == [status]


@pytest.mark.parametrize(
    ("cells", "text", "query", "unit", "said"),
    [
        ("310 ms|310 ms", "310 s", "select avg(x) from t", "s", 'are in ms; say "unit": "ms"'),
        ("310 ms|310 ms", "0.31 s", "select avg(x) / 1000 from t", "s", None),
        ("True|False", "0", "select count(*) from t where x = 'False'", None, "never equals a word"),
        ("05|9|120", "0", "select count(*) from t where t.x > 95", None, "write cast(x as real)"),
        ("05|9|120", "120", "select max(cast(x as real)) from t", None, None),
        ("timeout|timeout|timeout|120|900", "0.204", "select avg(x / 1000.0) from t", None, "takes for 0"),
        ("yes|no", "0%", "select avg(100 * x) from t", None, "takes for 0"),
        ("yes|no", "50", "select 100 * avg(x = 'yes') from t", None, None),
        ("3.10|3.1|3.9", "1", "select count(*) from t where x = '3.1'", None, None),
        ("1|0|1", "0%", "select sum(x = 1) / count(*) from t", None, "drops the remainder"),
    ],
)
def test_what_sqlite_would_get_wrong_in_silence(cells, text, query, unit, said):
    check = one_check(
        text, query, "k,x\n" + "".join(f"a,{one}\n" for one in cells.split("|")), **({"unit": unit} if unit else {})
    )
    assert (check.status, (said or "") in check.detail) == ("error" if said else "ok", True), check.detail


def test_a_statement_or_a_table_that_drops_a_remainder():
    write("t.csv", "x\n1\n0\n1\n")
    share = "sum(x = 1) / count(*)"
    claims = (
        {"quote": "Under half", "query": f"select {share} < 0.5 from t"},
        {"quote": "or {value}", "query": "select s from d"},
    )
    project("Under half, or 67%", *claims, data={"t": "t.csv", "d": {"query": f"select {share} s from t"}})
    statement, number = claimcheck.verify().checks
    assert (statement.status, "drops the remainder" in statement.detail) == ("error", True)
    assert (number.status, number.warnings) == ("fail", ("the table 'd' drops the remainder of a division",))


def test_a_file_with_no_values_joins_one_with_numbers():
    write("a.csv", "id,x\n1,9\n")
    write("b.csv", "id,x\n")
    both = {"query": "select x from b union all select x from a"}
    assert rows("select x + 0 from d", a="a.csv", b="b.csv", d=both) == [[9]]


@pytest.mark.parametrize(("first", "second", "code"), [("**9/10**", "20/100", 0), ("9/10", "**20/100**", 1)])
def test_counts_out_of_different_wholes_compete_as_shares(first, second, code):
    write("t.csv", "model,k,n\na,9,10\nb,20,100\n")
    claim = {"table": {"columns": ["Solved"], "bold": "best"}, "quote": "{k}/{n}", "better": "higher"}
    claim["query"] = "select k, n from t where model = $row"
    project(f"| Model | Solved |\n|---|---|\n| a | {first} |\n| b | {second} |\n", claim, data={"t": "t.csv"})
    assert claimcheck.verify().exit_code == code


def test_several_files_are_one_table(cli):
    write("a.csv", "model,score\nowl,1\n")
    write("b.csv", "model,score\nlark,2\n")
    done = cli("query", "select sum(score) from file", "--file", "a.csv", "--file", "b.csv", "--json")
    assert json.loads(done.out)["rows"] == [[3]]
