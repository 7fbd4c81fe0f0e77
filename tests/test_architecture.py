import ast
import inspect
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest
from helpers import ROOT, read

import claimcheck

# Each may import only from those after it.
LAYERS = "cli render commands checkup guess leaderboard claims data "
LAYERS += "retrieval importers posts runs io core limits errors"


@pytest.mark.parametrize(
    "path", sorted((ROOT / "claimcheck").glob("*/**/*.py")), ids=lambda path: f"{path.parent.name}/{path.name}"
)
def test_imports_point_down_and_only_the_command_line_prints(path):
    layers, tree, home = LAYERS.split(), ast.parse(read(path)), path.relative_to(ROOT).parts[1]
    modules = [node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    used = {name.split(".")[1] for name in modules if name.startswith("claimcheck.")}
    # What `report` returns is the page itself.
    assert used - ({"render"} if path.name == "report.py" else set()) <= set(layers[layers.index(home) :])
    touched = {
        node.attr
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "sys"
    }
    assert path.parent.name == "cli" or touched.isdisjoint({"stdout", "stderr", "exit"})


@pytest.mark.parametrize("name", claimcheck.__all__)
def test_each_public_name_has_an_example_and_no_module_hides_it(name):
    assert "Example:" in inspect.getdoc(getattr(claimcheck, name))
    assert name not in {path.stem for path in (ROOT / "claimcheck").iterdir()}


def test_each_public_function_has_a_file_of_its_name_and_commands_holds_no_other():
    functions = {name for name in claimcheck.__all__ if name.islower()}
    assert {getattr(claimcheck, name).__module__ for name in functions} == {
        f"claimcheck.commands.{one}" for one in functions
    }
    assert {path.stem for path in (ROOT / "claimcheck/commands").glob("[!_]*.py")} == functions


def modules_used_by(path):
    """Also those that are imported inside a function, or only for their types."""
    imports = [node for node in ast.walk(ast.parse(read(path))) if isinstance(node, ast.ImportFrom)]
    return {name for node in imports for name in (node.module, *(f"{node.module}.{one.name}" for one in node.names))}


def test_no_imports_run_in_a_circle():
    paths = (path for path in (ROOT / "claimcheck").rglob("*.py") if path.stem != "__init__")
    graph = {".".join(path.relative_to(ROOT).with_suffix("").parts): modules_used_by(path) for path in paths}
    order = list(TopologicalSorter(graph).static_order())  # a CycleError names the circle
    assert order.index("claimcheck.core.check") < order.index("claimcheck.commands.fix")


def test_verify_does_not_load_the_binder():
    code = f"import claimcheck, sys; claimcheck.verify({str(ROOT)!r}); print('claimcheck.guess' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
