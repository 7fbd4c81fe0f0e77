import re
import shlex

import yaml
from helpers import ROOT, read, write

from claimcheck.cli.arguments import parse

FILE = ROOT / "claimcheck/.agents/skills/claimcheck/SKILL.md"
SKILL = read(FILE).replace("\r\n", "\n")


def blocks(language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", SKILL)


def test_it_is_printed_and_keeps_to_the_specification(cli):
    assert (cli("skill").out, cli("skill", "--json").json, len(SKILL) < 14_000) == (SKILL, {"skill": SKILL}, True)
    fields = yaml.safe_load(SKILL.split("---\n")[1])
    assert (fields.keys(), fields["name"]) == ({"name", "description", "compatibility"}, FILE.parent.name)
    assert len(fields["description"]) <= 1024 and len(fields["compatibility"]) <= 500


def test_its_example_runs_to_a_strict_pass(cli):
    results, claims = blocks("json")
    for name, text in (("results/run.json", results), ("claims.json", claims), ("README.md", blocks("markdown")[0])):
        write(name, text)
    command, _, shown = blocks("console")[0].partition("\n")
    assert cli(*shlex.split(command)[2:])[:2] == (1, shown)
    write("results/a.csv", "x\n1\n")
    for command in re.findall(r"`claimcheck ([^`]*)`", SKILL):
        assert parse(shlex.split(command))[0] == command.split()[0]
        if not re.search(r"\b(SQL|ID)\b", command):
            done = cli(*shlex.split(command))
            assert done.code == (1 if command.split()[0] in ("verify", "fix", "report") else 0), done.all
    write("README.md", blocks("markdown")[0].replace("50%", "50 points"))
    assert cli("verify").code == 0


def test_audit_and_draft_name_it_as_the_next_step(cli, two_runs):
    step = "have your coding agent run 'claimcheck skill'"
    for text, is_left in (
        ("The mrr of hybrid is 0.560.", False),
        ("The mrr of hybrid is 0.560. It takes 40 MB.", True),
    ):
        write("post.md", text)
        assert [cli(*words).err.count(step) for words in (("audit", "post.md", "runs"), ("draft", "post.md"))] == [
            is_left
        ] * 2
