"""A derivation as data, and drawn as text or as HTML."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from crpgram.corpus.kinds import Node
from crpgram.corpus.trees import format_tree
from crpgram.display.tables import aligned
from crpgram.display.tags import Html, join, tag

DEEPEST = 200
"""Browsers stop nesting elements not far below this."""


class Step(NamedTuple):
    depth: int
    label: str
    details: tuple[str, ...] = ()


class Outline(NamedTuple):
    """A tree's nodes, each before its children. With a `header`, its text is a table."""

    steps: Sequence[Step]
    header: tuple[str, ...] = ()


Derivation = str | list[str | Node | Outline]
"""Text; or lines of it among trees, which are written in brackets or drawn."""


class Shown(str):
    """Text that a notebook displays as it would be printed."""

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        printer.text(str(self))


def as_text(derivation: Derivation) -> str:
    return derivation if isinstance(derivation, str) else "\n".join(map(_text, derivation))


def as_html(derivation: Derivation) -> Html:
    return _html(derivation) if isinstance(derivation, str) else join(map(_html, derivation))


def _text(part: str | Node | Outline) -> str:
    if not isinstance(part, Outline):
        return part if isinstance(part, str) else format_tree(part)
    if part.header:
        rows = [("  " * depth + label, *details) for depth, label, details in part.steps]
        return aligned([part.header, *rows], indent=2)
    lines, going_on = [], set[int]()  # the depths at which a later sibling is to come
    for depth, label, details in reversed(part.steps):
        margin = "".join("|   " if level in going_on else "    " for level in range(1, depth))
        branch = ("|-- " if depth in going_on else "`-- ") * bool(depth)
        lines.append(margin + branch + "   ".join([label, *details]))
        going_on = {level for level in going_on if level < depth} | {depth}
    return "\n".join(reversed(lines))


def _html(part: str | Node | Outline) -> Html:
    """Nested lists, which the style sheet lays out from the top down."""
    steps = part.steps if isinstance(part, Outline) else list(_steps(part))
    if isinstance(part, str) or max(step.depth for step in steps) >= DEEPEST:
        return tag("pre", _text(part))
    built: list[tuple[int, Html]] = []
    for depth, label, details in reversed(steps):
        children = []
        while built and built[-1][0] > depth:
            children.append(built.pop()[1])
        text = tag("div", label, *(tag("div", line, class_="faint") for line in details if line))
        built.append((depth, tag("li", text, tag("ul", *children) if children else "")))
    return tag("div", tag("div", tag("ul", built[-1][1]), class_="tree"), class_="wide")


def _steps(tree: Node | str) -> Iterator[Step]:
    waiting = [(0, tree)]
    while waiting:
        depth, node = waiting.pop()
        yield Step(depth, node if isinstance(node, str) else node.label)
        waiting += [(depth + 1, child) for child in reversed(getattr(node, "children", ()))]
