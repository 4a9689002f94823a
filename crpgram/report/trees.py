"""Derivations drawn as trees, from the text that a family prints for one."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby

from crpgram.corpus.formats.brackets import parse_trees
from crpgram.corpus.kinds import Node
from crpgram.display.tags import Html, join, tag
from crpgram.errors import InputError

BRANCH = re.compile(r"((?:[| ]   )*[|`]-- )?(.*)")
INDENTED_HEADER = "node  "
DEEPEST = 200
"""Browsers stop nesting elements not far below this."""

Outline = list[tuple[int, list[str]]]
"""A tree's nodes in preorder, each with its depth and its lines of text."""


def draw(derivation: str) -> Html:
    """Trees in brackets, with branches or indented are drawn. Any other text stays as it is."""
    parts: list[Html] = []
    for is_text, pieces in groupby(_outlines(derivation.split("\n")), lambda x: isinstance(x, str)):
        if is_text:
            parts.append(tag("pre", "\n".join(map(str, pieces))))
        else:
            parts += [_drawn(piece) for piece in pieces if isinstance(piece, list)]
    return join(parts)


def _outlines(lines: list[str]) -> Iterator[Outline | str]:
    """The trees among the lines, and the other lines."""
    at = 0
    while at < len(lines):
        outline, taken = (
            _with_branches(lines[at:]) or _indented(lines[at:]) or _bracketed(lines[at])
        )
        is_drawn = outline and max(depth for depth, _ in outline) < DEEPEST
        yield from [outline] if is_drawn else lines[at : at + taken]
        at += taken


def _with_branches(lines: list[str]) -> tuple[Outline, int] | None:
    """A root, and below it lines such as `|-- dax -> R   by its rule`."""
    outline = [(0, re.split(" {3,}", lines[0]))]
    for match in map(BRANCH.match, lines[1:]):
        if not (match and match[1]):
            break
        outline.append((len(match[1]) // 4, re.split(" {3,}", match[2])))
    return (outline, len(outline)) if len(outline) > 1 else None


def _indented(lines: list[str]) -> tuple[Outline, int] | None:
    """A table whose first column is headed `node`, and is indented by two spaces a level."""
    if not lines[0].lstrip().startswith(INDENTED_HEADER):
        return None
    margin = lines[0].index(INDENTED_HEADER)
    outline: Outline = []
    for line in lines[1:]:
        node, *words = re.split(" {2,}", line.strip())
        depth = (len(line) - len(line.lstrip()) - margin) // 2
        if outline and depth <= 0:
            break
        outline.append((depth, [node, " ".join(words)]))
    return outline, len(outline) + 1


def _bracketed(line: str) -> tuple[Outline, int]:
    try:
        trees = parse_trees(line, "a derivation") if line.startswith("(") else ()
    except InputError:
        trees = ()
    outline: Outline = []
    waiting: list[tuple[int, Node | str]] = [(0, tree) for tree in trees if len(trees) == 1]
    while waiting:
        depth, node = waiting.pop()
        if isinstance(node, str):
            outline.append((depth, [node]))
        else:
            outline.append((depth, [node.label]))
            waiting += [(depth + 1, child) for child in reversed(node.children)]
    return outline, 1


def _drawn(outline: Outline) -> Html:
    """Nested lists, which the style sheet lays out from the top down."""
    built: list[tuple[int, Html]] = []
    for depth, (label, *details) in reversed(outline):
        children = []
        while built and built[-1][0] > depth:
            children.append(built.pop()[1])
        text = tag("div", label, *(tag("div", line, class_="faint") for line in details))
        built.append((depth, tag("li", text, tag("ul", *children) if children else "")))
    return tag("div", tag("div", tag("ul", built[-1][1]), class_="tree"), class_="wide")
