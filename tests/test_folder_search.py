"""Where a search of a folder chose the files among several experiments, only the surest kinds of FAIL stand."""

import pytest
from helpers import write

import claimcheck

SCORES = "system,recall,mrr\nowl,0.8124,0.6231\nlark,0.7743,0.5517\nwren,0.7012,0.4938\nkite,0.6456,0.4172\n"
TABLE = """| System | Recall | MRR |
|-|-|-|
| owl | 0.812 | 0.623 |
| lark | 0.774 | 0.552 |
| wren | 0.701 | 0.494 |
| kite | 0.646 | 0.417 |
"""
# Only its values say what this table's columns are.
UNNAMED = TABLE.replace("Recall", "Found").replace("MRR", "Early")
SPARED = "but a FAIL needs more evidence among so many results; audit this post with its own files, not their folder"
FILES = ["out/scores.csv", "out/build1.csv", "out/build2.csv", "out/build3.csv"]


def edited(text, **changes):
    for old, new in changes.items():
        text = text.replace(old[1:], new)
    return text


def failing(found):
    return [check.published or "words" for check in found.checks if check.status == "fail"]


@pytest.fixture
def folder():
    write("out/scores.csv", SCORES)
    for name in FILES[1:]:
        write(name, "stage,seconds\nload,31.5\nsave,77.25\n")


@pytest.mark.parametrize(
    ("text", "wrong"),
    [
        pytest.param(edited(UNNAMED, _552="551"), ["0.551"], id="a digit cut off"),
        pytest.param(edited(UNNAMED, _774="779"), ["0.779"], id="within a hundredth"),
        pytest.param(edited(TABLE, _774="794"), ["0.794"], id="exact names"),
        pytest.param(edited(TABLE, _812="852", _774="794", _701="741"), ["0.852", "0.794", "0.741"], id="stale"),
        pytest.param(
            TABLE.replace("owl", "?").replace("lark", "owl").replace("?", "lark"),
            ["0.812", "0.623", "0.774", "0.552"],
            id="swapped",
        ),
        pytest.param("Lark has a recall of 0.794.", ["0.794"], id="a sentence with its names"),
        pytest.param(edited(TABLE, _774="794") + "| cited | 0.555 | 0.333 |", ["0.794"], id="beside another's row"),
        # 0.8124 / 0.7743 is 1.049.
        pytest.param("Owl improves recall over lark by 7.9%.", ["7.9%"], id="a gain with its names"),
        pytest.param(TABLE + "\nWe solved 41 of 80 (56%).", ["56%"], id="a sum in prose"),
    ],
)
def test_what_fails_in_any_folder(folder, text, wrong):
    write("README.md", text)
    assert failing(found := claimcheck.audit(".")) == wrong
    assert not any(SPARED in note for note in found.notes)


@pytest.mark.parametrize(
    ("text", "wrong", "said"),
    [
        (edited(UNNAMED, _774="794"), "0.794", "README.md: 1 number may be wrong (line 4)"),
        (
            TABLE + "\n| Part | Files |\n|-|-|\n| a | 310 |\n| b | 425 |\n| Total | 835 |",
            "835",
            "README.md: 1 number may be wrong (line 12)",
        ),
        (
            TABLE.replace("0.774", "**0.774**") + "\nThe best is in bold.",
            "words",
            "README.md:4: 0.774 is in bold and not the best",
        ),
    ],
    ids=["one cell by its line", "a total", "bold"],
)
def test_what_fails_only_where_the_files_are_named_or_few(folder, tmp_path, text, wrong, said):
    write("README.md", text)
    assert failing(claimcheck.audit("README.md", FILES)) == [wrong]
    for found in (claimcheck.audit("."), claimcheck.audit("README.md", "out")):
        assert not failing(found)
        assert f"{said}, {SPARED}" in found.notes
    (tmp_path / FILES[-1]).unlink()
    assert failing(claimcheck.audit(".")) == [wrong]


def test_a_repeat_of_a_cell_that_was_spared_is_not_confirmed(folder):
    write("README.md", edited(UNNAMED, _774="794") + "\nWe were glad of lark's 0.794 found.")
    assert [doubt.text for doubt in claimcheck.audit(".").doubts] == ["0.794", "0.794"]


STALE_COLUMN = edited(TABLE, _812="852", _774="794", _701="741")


@pytest.mark.parametrize(
    ("text", "is_accused"), [(STALE_COLUMN, True), (edited(STALE_COLUMN, _623="643", _552="572", _494="514"), False)]
)
def test_a_later_post_may_be_of_another_run_where_little_of_a_table_holds(folder, text, is_accused):
    write("README.md", TABLE)
    write("docs/log.md", text)
    assert [one.post for one in claimcheck.audit(".").findings] == ["docs/log.md"] * is_accused
    assert len(claimcheck.audit("docs/log.md", "out").findings) == 1


def test_a_stale_table_is_one_finding_though_a_cell_has_another_rows_figure(folder):
    write("README.md", edited(STALE_COLUMN, _494="552"))
    (finding,) = claimcheck.audit(".").findings
    assert finding.summary == "4 cells of this table differ from out/scores.csv"


@pytest.mark.parametrize(("files", "printed", "expected"), [(2, 2450, 1), (12, 2450, 0), (12, 2386, 1)])
def test_a_post_found_among_many_results_is_accused_only_of_slips(files, printed, expected):
    write("out/s.csv", "system,rate\nowl,14158.2\nlark,2386.7\nwren,5013.1\nkite,4107.3\n")
    for at in range(files):
        write(f"out/other{at}.csv", f"stage,size\nload,{at}\nsave,{at + 77}\n")
    table = "| System | Rate |\n|-|-|\n| owl | 14158 |\n| lark | {} |\n| wren | 5013 |\n| kite | 4107 |\n"
    write("README.md", table.format(2387))
    write("notes/log.md", table.format(printed))
    found = claimcheck.audit(".")
    assert [one.post for one in found.findings] == ["notes/log.md"] * expected
    note = f"notes/log.md: 1 number may be wrong (line 4), {SPARED}"
    assert any(one.startswith(note) for one in found.notes) is not bool(expected)
    assert claimcheck.audit("notes/log.md", "out").counts.fail == 1


def other_run(scores="owl,0.3107,0.2209\nlark,0.9318,0.8841\n"):
    """The same systems and metrics, in another kind of file that the post's words do not name."""
    rows = (f"{row},{depth}\n" for depth in ("deep", "flat") for row in scores.splitlines())
    return write("out/tuning.csv", "model,recall,mrr,depth\n" + "".join(rows))


ALL_DIFFERENT = "| System | Recall |\n|-|-|\n| owl | 0.852 |\n| lark | 0.794 |\n"


@pytest.mark.parametrize("text", [ALL_DIFFERENT, ALL_DIFFERENT + "| wren | 0.741 |\n| kite | 0.646 |\n"])
def test_a_table_that_its_file_hardly_confirms_may_be_of_another_run_of_that_metric(folder, text):
    write("README.md", text)
    wrong = failing(claimcheck.audit("."))
    assert wrong[:2] == ["0.852", "0.794"]
    named = [*FILES, other_run()]
    assert not failing(found := claimcheck.audit("."))
    assert [doubt.text for doubt in found.doubts] == wrong
    assert any(note.startswith(f"README.md: {len(wrong)} numbers may be wrong") for note in found.notes)
    assert failing(claimcheck.audit("README.md", named)) == wrong


@pytest.mark.parametrize(
    ("text", "wrong"),
    [
        pytest.param(STALE_COLUMN, ["0.852", "0.794", "0.741"], id="its other cells hold"),
        pytest.param(
            "| System | Recall |\n|-|-|\n| owl | 0.774 |\n| lark | 0.812 |\n", ["0.774", "0.812"], id="a swap"
        ),
        pytest.param("| System | MRR |\n|-|-|\n| lark | 0.551 |\n", ["0.551"], id="a slip"),
        pytest.param("Lark has a recall of 0.794.", ["0.794"], id="a sentence"),
    ],
)
def test_what_fails_beside_another_run_of_the_metric(folder, text, wrong):
    other_run()
    write("README.md", text)
    assert failing(claimcheck.audit(".")) == wrong


@pytest.mark.parametrize(
    "scores",
    ["owl,0.812,0.623\nlark,0.774,0.552", "owl,81.24,62.31\nlark,77.43,55.17", "early,0.31,0.22\nlate,0.93,0.88"],
    ids=["rounded", "in percent", "a log"],
)
def test_a_file_that_repeats_the_figures_or_lacks_the_systems_is_no_other_run(folder, scores):
    other_run(scores)
    write("README.md", ALL_DIFFERENT)
    assert failing(claimcheck.audit(".")) == ["0.852", "0.794"]


@pytest.fixture
def crowd(folder):
    """Eight result files, so that one more makes them many."""
    return [*FILES, *(write(f"out/pack{at}.csv", f"part,bytes\nhead,{at + 31}\nbody,{at + 770}\n") for at in range(4))]


SIDE_EXPERIMENT = "depth,epochs,recall\ndeep,40,0.3107\nflat,55,0.9318\n"


@pytest.mark.parametrize(
    ("text", "wrong", "line"),
    [
        pytest.param(edited(TABLE, _774="794"), "0.794", 4, id="a cell"),
        pytest.param(edited(TABLE, _774="779"), "0.779", 4, id="a cell that is near"),
        pytest.param("Lark has a recall of 0.794.", "0.794", 1, id="a sentence"),
        pytest.param("Owl improves recall over lark by 7.9%.", "7.9%", 1, id="a gain"),
    ],
)
def test_among_many_files_a_lone_number_needs_a_metric_that_no_other_experiment_has(crowd, tmp_path, text, wrong, line):
    write("README.md", text)
    write("out/more.csv", "model,depth,epochs\nowl,12,40\nlark,24,55\n")
    assert failing(claimcheck.audit(".")) == [wrong]
    named = [*crowd, write("out/more.csv", SIDE_EXPERIMENT)]
    assert not failing(found := claimcheck.audit("."))
    assert [doubt.text for doubt in found.doubts] == [wrong]
    assert f"README.md: 1 number may be wrong (line {line}), {SPARED}" in found.notes
    assert failing(claimcheck.audit("README.md", named)) == [wrong]
    (tmp_path / FILES[-1]).unlink()
    assert failing(claimcheck.audit(".")) == [wrong]


@pytest.mark.parametrize(
    ("text", "wrong"),
    [
        pytest.param(edited(TABLE, _552="551"), ["0.551"], id="a slip"),
        pytest.param(STALE_COLUMN, ["0.852", "0.794", "0.741"], id="stale"),
        pytest.param(
            "| System | Recall |\n|-|-|\n| owl | 0.774 |\n| lark | 0.812 |\n", ["0.774", "0.812"], id="a swap"
        ),
        pytest.param(TABLE + "\nLark solved 41 of 80 (56%).", ["56%"], id="a sum in prose"),
    ],
)
def test_what_fails_among_many_files_that_share_its_metric(crowd, text, wrong):
    write("out/more.csv", SIDE_EXPERIMENT)
    write("README.md", text)
    assert failing(claimcheck.audit(".")) == wrong


@pytest.mark.parametrize(("owl", "lark"), [("0.8124", "0.7743"), ("0.81", "0.77")], ids=["in full", "rounded"])
def test_a_summary_that_gives_the_same_figure_is_no_other_experiment(crowd, owl, lark):
    write("out/summary.csv", f"model,depth,recall\nowl,12,{owl}\nlark,24,{lark}\n")
    write("README.md", edited(TABLE, _774="794"))
    assert failing(claimcheck.audit(".")) == ["0.794"]


def test_a_post_whose_only_number_was_spared_is_still_reported_and_still_the_main_one(crowd):
    write("out/more.csv", SIDE_EXPERIMENT)
    write("README.md", "Lark has a recall of 0.794.")
    write("docs/log.md", STALE_COLUMN)
    found = claimcheck.audit(".")
    assert found.posts == ("README.md", "docs/log.md")
    assert f"README.md: 1 number may be wrong (line 1), {SPARED}" in found.notes
    assert not failing(found)
