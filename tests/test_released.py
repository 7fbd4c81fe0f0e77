"""What a program written against the release can see. `python tests/test_released.py`, run in an empty folder with a
release installed, prints the list that its file in `golden` holds."""

import contextlib
import inspect
import io
import json
import re
import shutil
from pathlib import Path

import attrs

import claimcheck
from claimcheck.cli.main import main

HERE = Path(__file__).resolve().parent
COMMANDS = "verify diff show power import audit score bench draft pin fix doctor report table"
SESSION = (
    "import scores.csv --name s --split system",
    "audit post.md scores.csv",
    "draft post.md --write",
    "verify",
    "fix",
    "fix --write",
    "pin",
    "verify",
    "diff s-bm25 s-hybrid --top 1",
    "show",
    "show s-bm25",
    "power s-bm25 s-hybrid",
    "doctor",
    "report -o page.html",
    "fixture synth -o made",
    "table --metric ndcg@10 --against s-bm25",
    "table --metric ndcg@10 --into post.md",
    "draft more.md",
    "draft --update",
    "audit more.md scores.csv",
    "verify more.json",
    "fix more.json",
)
# A wrong number, a doubtful one, one with no data, and a table with a lead.
MORE = """\
The nDCG@10 of hybrid is 0.470. It helps on 127 queries. The index takes 40 MB. The old bm25 had an nDCG@10 of 0.300.

| system | nDCG@10 |
|---|---|
| bm25 | 0.360 |
| hybrid | **0.407** |
"""
MORE_CLAIMS = {
    "format": 1,
    "claims": [
        {"id": "c", "post": "more.md", "run": "s-hybrid", "metric": "ndcg@10", "quote": "is {value}"}
        | {"published": {"value": "0.470"}}
    ],
    "notCovered": [{"post": "more.md", "quote": "takes {}", "reason": "no data"}],
}
CALLS = {
    "verify": (),
    "diff": ("s-bm25", "s-hybrid"),
    "show": ("s-bm25",),
    "draft": ("post.md",),
    "audit": ("post.md", ["scores.csv"]),
    "fix": (),
    "doctor": (),
    "table": (),
}


def printed(words):
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()):
        return main(words.split()), out.getvalue()


def keys(value, path):
    if isinstance(value, list):
        return {path} | {key for one in value for key in keys(one, path)}
    inner = value.items() if isinstance(value, dict) and not path.endswith(".claim") else ()
    return {path} | {key for name, one in inner for key in keys(one, f"{path}.{name}")}


def attributes(value, path):
    if isinstance(value, tuple):
        return {name for one in value for name in attributes(one, path)}
    if not attrs.has(type(value)):
        return set()
    names = [name for name in dir(value) if not name.startswith("_")]
    return {one for name in names for one in (f"{path}.{name}", *attributes(getattr(value, name), f"{path}.{name}"))}


def arguments(name):
    for at, one in enumerate(inspect.signature(getattr(claimcheck, name)).parameters.values()):
        if one.kind is one.KEYWORD_ONLY:
            yield f"{name}({one.name}=)"
        elif one.kind is not one.VAR_KEYWORD:
            yield f"{name}({at}: {one.name})"


def interface():
    shutil.copytree(HERE.parent / "examples/quickstart", ".", dirs_exist_ok=True)
    Path("more.md").write_text(MORE, "utf-8")
    Path("more.json").write_text(json.dumps(MORE_CLAIMS), "utf-8")
    found = {*claimcheck.__all__, *(one for name in claimcheck.__all__ if name.islower() for one in arguments(name))}
    for command in (*COMMANDS.split(), "fixture synth", "fixture sample"):
        found |= {f"{command} {flag}" for flag in re.findall(r"(?<![\w-])--?[a-z][\w-]*", printed(f"{command} -h")[1])}
    for at, words in enumerate(SESSION):
        code, out = printed(f"{words} --json")
        found |= {f"step {at} ({words}) exits {code}", *keys(json.loads(out), f"{words.split()[0]} --json ")}
    for name, given in CALLS.items():
        found |= attributes(getattr(claimcheck, name)(*given), f"{name}()")
    found |= attributes(claimcheck.audit("more.md", ["scores.csv"]), "audit()")
    return found | attributes(claimcheck.draft("more.md"), "draft()")


def test_the_released_names_arguments_flags_keys_and_exit_codes_remain():
    present = interface()
    for name in ("interface.json", "interface-fa707da.json"):
        assert sorted(set(json.loads((HERE / "golden" / name).read_text("utf-8"))) - present) == []


if __name__ == "__main__":
    print(json.dumps(sorted(interface()), indent=0))
