"""Imports run one way, and the public surface is the documented one."""

import ast
import graphlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

import crpgram

PACKAGE = Path(crpgram.__file__).parent
FAMILIES = {f"families.{path.parent.name}" for path in PACKAGE.glob("families/*/__init__.py")}
LAYERS = [
    {"_version", "errors", "bundled"},
    {"corpus", "output", "kit.compiled"},
    {"display"},
    {"kit.crp", "kit.charts"},
    {"inference"},
    {"kit.scoring", "runs"},
    FAMILIES,
    {"catalog"},
    {"fit"},
    {"training", "drawing"},
    {"checks", "experiments", "compiling"},
    {"report"},
    {"cli"},
    {"__init__", "__main__"},
]
HEIGHT = {name: height for height, layer in enumerate(LAYERS) for name in layer}


def name_of(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)


MODULES = {
    name_of(path): ast.parse(path.read_text("utf-8"))
    for path in PACKAGE.rglob("*.py")
    if "_bundled" not in path.parts
}


def imported(tree):
    """The package's modules that code imports anywhere, even for its types alone."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            names = {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
            yield from names & MODULES.keys()


def part_of(module):
    _, part, *rest = module.split(".")
    return f"{part}.{rest[0]}" if part in ("kit", "families") else part


def upward(modules):
    steps = {(part_of(a), part_of(b)) for a in modules for b in imported(modules[a])}
    return [(a, b) for a, b in steps if a != b and HEIGHT[b] >= HEIGHT[a]]


def test_a_part_imports_only_from_the_layers_below_it():
    assert upward(MODULES) == []


def test_a_family_that_imported_another_would_be_caught():
    stray = {"crpgram.families.tsg.model": ast.parse("from crpgram.families.hmm import model")}
    assert upward(stray) == [("families.tsg", "families.hmm")]


def test_no_imports_run_in_a_circle():
    graph = {name: set(imported(tree)) for name, tree in MODULES.items()}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(MODULES)


@pytest.mark.parametrize("owner", ["crpgram.fit", "crpgram.kit.crp.restaurant"])
def test_no_other_module_reaches_into_a_fit_or_a_restaurant(owner):
    def private(tree, is_own):
        found = (node for node in ast.walk(tree) if isinstance(node, ast.Attribute))
        names = {node.attr for node in found if (ast.unparse(node.value) == "self") == is_own}
        return {name for name in names if name.startswith("_") and not name.startswith("__")}

    own = private(MODULES[owner], True)
    reaching = {name: own & private(tree, False) for name, tree in MODULES.items() if name != owner}
    assert {name: found for name, found in reaching.items() if found} == {}


def test_one_folder_uses_the_private_parts_of_numba():
    users = [n for n, tree in MODULES.items() if re.search(r"numba\.core|llvmlite", ast.dump(tree))]
    assert set(map(part_of, users)) == {"kit.compiled"}


def test_help_imports_nothing_heavy():
    code = "import sys, crpgram.cli; print({'numpy', 'numba', 'nltk'} & set(sys.modules))"
    found = subprocess.run([sys.executable, "-c", code], capture_output=True, cwd=PACKAGE.parent)
    assert found.stdout.strip() == b"set()"


def test_every_public_name_is_documented():
    reference = (Path(__file__).parents[1] / "docs" / "reference.md").read_text("utf-8")
    for name in crpgram.__all__:
        assert getattr(crpgram, name) is not None
        assert f"`{name}" in reference
