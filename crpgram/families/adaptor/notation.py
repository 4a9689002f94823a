"""Reading a grammar's rules, in crpgram's notation or in py-cfg's."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from crpgram.corpus.decoding import excerpt, normalise, numbered_lines
from crpgram.errors import InputError, unknown

CLASSES = ("<unit>", "<vowel>", "<consonant>")
"""Each stands for any one unit of its kind."""
MOST_OPTIONAL = 8

_ITEM = re.compile(
    r"""\s*(?:(?P<comment>\#.*)|(?P<bar>\|)|\[(?P<weight>[^\]]*)\]
    |(?:"(?P<double>[^"\s]+)"|'(?P<single>[^'\s]+)'|(?P<name><\w+>|\w[\w-]*))(?P<repeat>[+*?]?))""",
    re.VERBOSE,
)
_PY_CFG_SYMBOL = re.compile(r"""(?<!\S)'((?:\\.|[^'\\\s])+)'(?!\S)|((?:\\.|\S)+)""")


class Terminal(NamedTuple):
    unit: str


class Rule(NamedTuple):
    parent: str
    children: tuple[str | Terminal, ...]
    weight: float
    line: int


class Written(NamedTuple):
    """A grammar as its file gives it. The first rule's parent is the start symbol."""

    rules: list[Rule]
    adapted: dict[str, dict[str, float]]
    """The categories that the rules themselves adapt, with any parameters that they fix."""
    hidden: set[str]
    """Symbols that the notation made up, which no tree shows."""


def read_rules(text: str, weight: float) -> Written:
    """Lines such as `Word -> Prefix* Stem "s"? | <unit>+ [0.5]`. `weight` is the default."""
    rules: list[Rule] = []
    lists: dict[str, list[Rule]] = {}
    for number, line in numbered_lines(normalise(text)):
        if line.startswith("#"):
            continue
        if not (found := re.fullmatch(r"(\w[\w-]*?)\s*--?>(.*)", line)):
            cause = f"expected a rule such as 'Word -> Stem Suffix', not {excerpt(line)}"
            raise InputError(cause, line=number)
        for items, own in _alternatives(found[2], number):
            choices = [_choices(item, weight, number, lists) for item in items]
            if sum(len(choice) > 1 for choice in choices) > MOST_OPTIONAL:
                cause = f"a rule may have at most {MOST_OPTIONAL} optional parts"
                raise InputError(cause, line=number)
            for parts in itertools.product(*choices):
                if not (children := tuple(itertools.chain(*parts))):
                    cause = f"'{found[1]}' could be empty; make it optional where it is used"
                    raise InputError(cause, line=number)
                rules.append(Rule(found[1], children, own or weight, number))
    rules += itertools.chain(*lists.values())
    defined = {rule.parent for rule in rules}.union(CLASSES)
    for rule in rules:
        for child in rule.children:
            if isinstance(child, str) and child not in defined:
                hint = unknown("category", child, defined - lists.keys()).cause
                raise InputError(f"{hint} (a terminal goes in quotes)", line=rule.line)
    return Written(rules, {}, {*lists, *CLASSES})


def _alternatives(text: str, line: int) -> Iterator[tuple[list[re.Match[str]], float | None]]:
    items: list[re.Match[str]] = []
    weight, place = None, 0
    while place < len(text):
        if not (item := _ITEM.match(text, place)):
            raise InputError(f"cannot read {excerpt(text[place:].strip())} in a rule", line=line)
        place = item.end()
        if item["bar"]:
            yield items, weight
            items, weight = [], None
        elif item["weight"] is not None:
            if (weight := _number(item["weight"], line)) <= 0:
                raise InputError(f"a weight must be above 0, not {weight:g}", line=line)
        elif not item["comment"]:
            items.append(item)
    yield items, weight


def _choices(
    item: re.Match[str], weight: float, line: int, lists: dict[str, list[Rule]]
) -> list[tuple[str | Terminal, ...]]:
    """What may stand in an item's place. All lists of one thing share their two rules."""
    child: str | Terminal = item["name"] or Terminal(item["double"] or item["single"])
    if item["repeat"] in ("+", "*"):
        name = item[0].strip()[:-1] + "+"
        rules = [Rule(name, children, weight, line) for children in ((child,), (child, name))]
        lists.setdefault(name, rules)
        child = name
    return [(child,), ()] if item["repeat"] in ("?", "*") else [(child,)]


def read_py_cfg(text: str, weight: float) -> Written:
    """Lines of `[weight [discount [concentration]]] Parent --> Child ...`.

    A symbol with no rule is a terminal. A category is adapted unless its discount is 1.
    """
    found = []
    parameters: dict[str, dict[str, float]] = {}
    for number, line in numbered_lines(normalise(text)):
        before, arrow, after = line.partition("-->")
        if line.startswith("#"):
            continue
        head, children = _py_cfg_head(before), after.split()
        if not (arrow and children and 1 <= len(head) <= 4):
            form = "[weight [discount [concentration]]] Parent --> Child ..."
            raise InputError(f"expected '{form}', not {excerpt(line)}", line=number)
        numbers = [_number(word, number) for word in head[:-1]]
        given = dict(zip(("discount", "concentration"), numbers[1:], strict=False))
        if min(numbers, default=0) < 0 or given.get("discount", 0) > 1:
            cause = "a rule's numbers cannot be negative, nor its discount above 1"
            raise InputError(cause, line=number)
        if given.get("concentration") == 0:
            raise InputError("a concentration must be above 0", line=number)
        parameters.setdefault(head[-1], {}).update(given)
        found.append((head[-1], children, numbers[0] if numbers and numbers[0] else weight, number))
    rules = [
        Rule(parent, tuple(c if c in parameters else Terminal(c) for c in children), own, number)
        for parent, children, own, number in found
    ]
    adapted = {name: own for name, own in parameters.items() if own.get("discount") != 1}
    return Written(rules, adapted, set())


def looks_like_py_cfg(text: str) -> bool:
    """Whether the first line that is no comment is a rule with py-cfg's arrow, and not TOML."""
    first = next((line for _, line in numbered_lines(text) if not line.startswith("#")), "")
    before, arrow, _ = first.partition("-->")
    return bool(arrow) and "=" not in before


def _py_cfg_head(text: str) -> list[str]:
    """py-cfg reads quotes and backslashes in a parent, but takes children as they are written."""
    found = _PY_CFG_SYMBOL.findall(text)
    return [re.sub(r"\\(.)", r"\1", quoted or bare) for quoted, bare in found]


def _number(text: str, line: int) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise InputError(f"expected a number, not {excerpt(text)}", line=line)
