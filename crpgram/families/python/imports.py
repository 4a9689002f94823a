"""The user's code that a model depends on, so that an edit to any of it is noticed."""

from __future__ import annotations

import ast
import site
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder
from pathlib import Path

_loaded: dict[str, bytes] = {}
"""The user's modules, as they were when a model last imported them."""


def own_modules(file: Path) -> dict[str, Path]:
    """The modules that a file imports, however indirectly, and that are not installed libraries.

    Each is named by its path from the folder that it is found in, as in `helpers/text.py`.
    """
    libraries = {*site.getsitepackages(), site.getusersitepackages()}
    folders = [folder for folder in sys.path if folder not in libraries] + [str(file.parent)]
    found: dict[str, Path] = {}
    waiting, met = [file], {"crpgram", *sys.stdlib_module_names}
    while waiting:
        for name in sorted(set(_imported(waiting.pop())) - met):
            met.add(name)
            if not (spec := PathFinder.find_spec(name, folders)):
                continue
            top = Path(next(iter(spec.submodule_search_locations or ()), spec.origin or ""))
            files = sorted(top.rglob("*.py")) if top.is_dir() else [top] * (top.suffix == ".py")
            found |= {path.relative_to(top.parent).as_posix(): path for path in files}
            waiting += files
    return found


def forget_edited(modules: dict[str, Path]) -> None:
    """Have these modules imported afresh if any has changed since a model last used it."""
    now = {name: path.read_bytes() for name, path in modules.items()}
    if any(_loaded.get(name, text) != text for name, text in now.items()):
        for name in now:
            sys.modules.pop(name.removesuffix(".py").removesuffix("/__init__").replace("/", "."), 0)
    _loaded.update(now)


def reachable(code: bytes, name: str | None) -> bytes:
    """A file's statements without its comments; or just those that define a name and what it uses.

    So a script that holds a model may change what it does with it, and still resume its runs.
    """
    statements = _parsed(code).body
    if name is not None:
        wanted, count = {name.partition(".")[0]}, 0
        while count < len(wanted):
            count, kept = len(wanted), [s for s in statements if _defined(s) & wanted]
            wanted |= {n.id for s in kept for n in ast.walk(s) if isinstance(n, ast.Name)}
        statements = kept
    return "\n".join(map(ast.unparse, statements)).encode()


def _defined(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.ClassDef | ast.FunctionDef):
        return {statement.name}
    if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
        names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
        return {node.id for node in names if isinstance(node.ctx, ast.Store)}
    return set()


def _imported(file: Path) -> Iterator[str]:
    for node in ast.walk(_parsed(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


def _parsed(code: bytes) -> ast.Module:
    try:
        return ast.parse(code)
    except (SyntaxError, ValueError):  # running the file reports it
        return ast.Module([], [])
