"""The manual's commands run, and its tables are those that the code declares."""

import re
import shlex
import shutil
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from helpers import ROOT, read, read_json, write

import claimcheck
from claimcheck import limits
from claimcheck.checkup.diagnoses import CHECKS
from claimcheck.claims.parsing import parse_claims
from claimcheck.claims.project import ProjectOptions
from claimcheck.cli.arguments import parse
from claimcheck.core.figures import KEYS, STATISTICS
from claimcheck.importers.formats import FORMATS, ReadOptions
from claimcheck.importers.importing import ImportOptions
from claimcheck.retrieval.measures import MEASURES
from claimcheck.runs.file import parse_run
from claimcheck.runs.saving import SaveOptions

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchor(heading):
    return re.sub(r"[^\w -]", "", heading.strip().lower()).replace(" ", "-")


def text_of(page):
    """A page, or with `#anchor` only that section of it."""
    path, _, wanted = str(page).partition("#")
    text = read(ROOT / path).replace("\r\n", "\n")
    return {anchor(one.partition("\n")[0]): one for one in text.split("\n## ")}[wanted] if wanted else text


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", text_of(page))


def follow(cli, page, replacements=()):
    """Run a page's console blocks, holding any output that it shows against the real one. Gives the exit codes."""
    codes = []
    steps = "".join(blocks(page, "console")).replace("\\\n", "")
    for step in re.split(r"(?m)^\$ (?:python -m )?claimcheck ?", steps)[1:]:
        command, _, shown = step.partition("\n")
        for old, new in replacements:
            command = command.replace(old, new)
        done = cli(*shlex.split(command))
        assert shown in ("", done.out), done.all
        codes.append(done.code)
    return codes


@pytest.fixture
def quickstart(tmp_path):
    shutil.copytree(ROOT / "examples/quickstart", tmp_path, dirs_exist_ok=True)


def test_the_readme(cli, quickstart):
    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    write("claims.json", blocks("README.md", "json")[0])
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=ROOT)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        codes = follow(cli, "README.md", [("https://github.com/OWNER/REPO", f"http://127.0.0.1:{server.server_port}")])
        server.shutdown()
    assert codes == [0, 1, 0, 1, 0, 0, 0]


def test_the_authors_guide(cli, quickstart):
    assert follow(cli, "docs/authors.md") == [0, 0, 0, 1, 1, 1, 0, 0, 0, 0, 0]
    recipe = {}
    exec(blocks("docs/authors.md", "python")[0], recipe)
    recipe["test_published_numbers"]()


def test_the_readers_guide(cli, quickstart):
    assert follow(cli, "docs/readers.md") == [1]


def test_the_tables_section(cli, example):
    assert follow(cli, "docs/statistics.md#tables") == [0, 0, 0]


def test_the_benching_section(cli):
    shutil.copytree(ROOT / "examples", "examples")
    codes = follow(cli, "docs/runs.md#benching", [('"python ', f'"{shlex.quote(sys.executable)} ')])
    # The gate's latency bound depends on the machine, so only its other claims are held here.
    checks = claimcheck.verify("examples/gate.json", runs="try/runs").checks
    assert (codes[:2], [one.status for one in checks if one.claim != "speed"]) == ([0, 0], ["ok", "ok"])


@pytest.mark.parametrize(("page", "printed"), [("README.md", "0.375\n"), ("docs/runs.md", "5.6\n")])
def test_python_examples(capsys, page, printed):
    exec(blocks(page, "python")[0])
    assert capsys.readouterr().out == printed


def test_the_derived_claims_hold(cli):
    page = "docs/claims.md#derived-claims"
    for name, text in zip(("tries.csv", "summary.csv"), blocks(page, "csv"), strict=True):
        write(name, text)
    assert follow(cli, page) == [0, 0]
    write("claims.json", f'{{"format": 1, "claims": [{",".join(blocks(page, "json"))}]}}')
    assert [one.detail for one in claimcheck.verify().checks if one.status != "ok"] == []
    assert claimcheck.verify().counts.ok == 21


def test_file_examples():
    assert len(parse_claims(blocks("docs/claims.md", "json")[0], "claims.json").good) == 4
    assert len(parse_run(blocks("docs/runs.md", "json")[0].encode(), "r", "r.json").queries) == 3


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_parse(page):
    assert [link for link in re.findall(r"\]\(([^)#]+)", read(page)) if not (page.parent / link).exists()] == []
    for link, wanted in re.findall(r"\]\(([^)#]*)#([^)]+)\)", read(page)):
        assert wanted in map(anchor, re.findall(r"(?m)^#+ (.*)", read(page.parent / link if link else page)))
    for command in re.findall(r"(?m)^claimcheck (.*)", "".join(blocks(page, "sh"))) + re.findall(
        r"`claimcheck (import \S+ -[^`]*)`", read(page)
    ):
        assert parse(shlex.split(command))[0] == command.split()[0]


@pytest.mark.parametrize(
    ("page", "rows"),
    [
        ("limits.md#doctor", [f"| `{code}` | {rule.severity} | {rule.healthy} |" for code, rule in CHECKS.items()]),
        (
            "claims.md#keys",
            [f"| `{key}` | {' or '.join(map(str, one.runs))} | {one.formula} |" for key, one in STATISTICS.items()],
        ),
        ("runs.md#scoring", [f"`{one.spellings[-1]}` | {one.description} |" for one in MEASURES.values()]),
        ("runs.md#importing", [f"| `{name}` |" for name in [*FORMATS, *ReadOptions.__annotations__]]),
        ("runs.md#saving", [f"`{name}`" for name in SaveOptions.__annotations__]),
        ("runs.md#the-library", [f"`{name}`" for name in claimcheck.__all__]),
        ("readers.md", [f"| `{name}` |" for name in ProjectOptions.__annotations__]),
    ],
)
def test_tables_follow_their_declarations(page, rows):
    assert [row for row in rows if row not in text_of(f"docs/{page}")] == []


def test_the_limits_are_those_of_the_code():
    stated = {name: text for text, name in re.findall(r"\| ([^|]+) \| `(\w+)` \|", text_of("docs/limits.md#limits"))}
    values = {name: value for name, value in vars(limits).items() if name.isupper() and name != "MIB"}
    assert stated == {
        name: f"{value // limits.MIB:,} MiB" if name.endswith("BYTES") else f"{value:,}"
        for name, value in values.items()
    }


def test_the_schema_has_every_statistic():
    definitions = read_json(ROOT / "schemas/claims.schema.json")["$defs"]
    assert list(definitions["numbers"]["properties"]) == definitions["statistic"]["enum"] == list(KEYS)


def test_the_queries_page(cli):
    for name, language in (("results/items.csv", "csv"), ("README.md", "markdown"), ("claims.json", "json")):
        write(name, blocks("docs/queries.md", language)[0])
    assert (follow(cli, "docs/queries.md"), claimcheck.verify().counts.queried) == ([0, 0, 0], 7)


def test_the_schema_describes_each_field_and_has_each_keyword_of_import():
    def fields(node):
        for member in node.values() if isinstance(node, dict) else ():
            yield from fields(member)
        yield from node.get("properties", {}).items() if isinstance(node, dict) and "description" in node else ()

    schema = read_json(ROOT / "schemas/claims.schema.json")
    assert [name for name, one in fields(schema) if not one.keys() & {"description", "$ref"}] == []
    keywords = ImportOptions.__annotations__.keys() - {"runs", "force", "key_file"}
    assert schema["$defs"]["import"]["properties"].keys() == keywords
