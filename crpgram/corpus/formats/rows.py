"""From the chosen cells of a table's rows, or values of records, to a corpus."""

from __future__ import annotations

import ast
import json
import math
import re
import sys
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from numbers import Integral
from typing import Any, NamedTuple

from crpgram.corpus.broken import reject
from crpgram.corpus.decoding import excerpt, normalise, pair, words
from crpgram.corpus.kinds import Corpus, Instructions, Tagged, TaggedText, Text
from crpgram.corpus.notices import warn
from crpgram.errors import InputError

_ELEMENT = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?\d++"""
_LIST = re.compile(
    rf"\[\s*+(?:(?:{_ELEMENT})[\s,]*+)*+\]|\((?:(?:{_ELEMENT}),\s*+)++(?:{_ELEMENT})?\)"
)


class Row(NamedTuple):
    """One text, or an input, an output and perhaps a category."""

    line: int | None
    cells: Sequence[Any]
    part: str = ""
    number: int = 0
    """Its place among the records, by which to name it if it has no line."""


def collect(rows: Iterable[Row], source: str, *, tags: bool = False) -> Corpus[Any]:
    """Text if the rows have one cell each. Otherwise pairs, or with `tags`, tagged sentences."""
    rows = iter(rows)
    sample = list(islice(rows, 50))
    is_text = bool(sample) and len(sample[0].cells) == 1
    listed = _list_columns(sample, tags)
    if listed and not tags:
        warn("cells such as ['a', 'b'] were read as lists of words", source, sample[0].line)
    items: list[Any] = []
    lines, categories, parts, blank = [], [], [], []
    for line, cells, part, number in chain(sample, rows):
        try:
            if listed:
                cells = [_list(cell) if at in listed else cell for at, cell in enumerate(cells)]
            if is_text:
                item: Any = words(_tokens(cells[0]))
            else:
                item = _tagged(cells) if tags else pair(cells[0], cells[1])
        except InputError as error:
            reject(error, source, line, number)
            continue
        if not item:
            blank.append(line)
            continue
        items.append(item)
        categories.append(_category(cells[2]) if cells[2:] else "")
        parts += [part] if part else []
        lines += [line] if line else []
    if blank:
        warn(f"left out {len(blank)} row(s) with no words", source, blank[0])
    beside: dict[str, Any] = {"lines": tuple(lines), "parts": tuple(parts)}
    if is_text or tags:
        return (Text if is_text else TaggedText)(tuple(items), source, **beside)
    named = tuple(categories) if any(categories) else ()
    return Instructions(tuple(items), source, categories=named, **beside)


def _tokens(cell: Any) -> Any:
    """Text, or a list in which a word may hold a space and a tag may be a number."""
    if isinstance(cell, str | dict) or not isinstance(cell, Iterable):
        return "" if _is_blank(cell) else cell
    parts = (str(part) if isinstance(part, Integral) else part for part in cell)
    return [part.strip().replace(" ", "\xa0") if isinstance(part, str) else part for part in parts]


def _tagged(cells: Sequence[Any]) -> Tagged | None:
    found = Tagged(words(_tokens(cells[0])), words(_tokens(cells[1])))
    if len(found.words) != len(found.tags):
        raise InputError(
            f"there are {len(found.words)} words but {len(found.tags)} tags; "
            "to read pairs, give the 'columns' option as numbers"
        )
    return found if found.words else None


def _list_columns(sample: list[Row], tags: bool) -> list[int]:
    """Those that pandas wrote as `['a', 'b']` or NumPy as `[1 2]`, which alone could be symbols."""
    found = {}
    for column in range(min(2, len(sample[0].cells)) if sample else 0):
        cells = [row.cells[column] for row in sample]
        lists = [cell for cell in cells if isinstance(cell, str) and _LIST.fullmatch(cell.strip())]
        if 2 * len(lists) > len(cells):
            found[column] = " ".join(lists)
    return list(found) if tags or re.search(r"""['"]|\d,""", " ".join(found.values())) else []


def _list(cell: Any) -> Any:
    if not isinstance(cell, str) or not cell.strip():
        return cell
    if not _LIST.fullmatch(cell.strip()):
        raise InputError(f"the other cells of this column are lists, but {excerpt(cell)} is not")
    try:
        parts = [_literal(part) for part in re.findall(_ELEMENT, cell)]
    except (SyntaxError, ValueError):
        raise InputError(f"the list {excerpt(cell)} is damaged") from None
    return _tokens(parts)


def _literal(element: str) -> str:
    if "\\" not in element:
        return element[1:-1] if element[0] in "'\"" else element
    try:
        return json.loads(element)
    except ValueError:
        return ast.literal_eval(element)


def _is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, float) and math.isnan(cell))  # pandas' blank


def _category(cell: object) -> str:
    return "" if _is_blank(cell) else sys.intern(normalise(str(cell)).strip())
