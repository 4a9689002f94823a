"""The parts of a page about a run that cost little to show, which a notebook shows too."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from crpgram.display import tags
from crpgram.display.tags import Html, faint, number, section, table, tag

MOST_RULES, MOST_IN_A_CELL = 200, 10
ENOUGH_ENTRIES = 80
"""In a table of few rows, cells may hold more, up to this many a column."""
LEAST_SHOWN = 0.01

Row = Mapping[str, Any]


def overview(lines: Iterable[str], warnings: list[str]) -> Html:
    return tags.join([*(tag("p", line) for line in lines), tags.warnings(warnings)])


def grammar(listed: Mapping[str, Any], shown: str) -> Html:
    """A table for each part of the grammar's JSON that is a list or a dict of entries."""
    parts = {name: _rows(part) for name, part in listed.items()}
    parts = {name: rows for name, rows in parts.items() if rows}
    printed = tag("pre", shown)
    if not parts:
        return section("Grammar", printed)
    tables = (
        tags.join([tag("h3", name.capitalize()) if len(parts) > 1 else "", _table(rows)])
        for name, rows in parts.items()
    )
    return section("Grammar", *tables, tags.folded("As crpgram show prints it", printed))


def _rows(part: Any) -> list[Row]:
    if isinstance(part, list) and all(isinstance(entry, Mapping) for entry in part):
        return part
    if not (isinstance(part, Mapping) and all(isinstance(x, Mapping) for x in part.values())):
        return []
    fields = {tuple(entry) for entry in part.values()}
    are_records = len(fields) == 1 and any(
        isinstance(value, Mapping | list) for entry in part.values() for value in entry.values()
    )
    return [{"": name, **(x if are_records else {" ": x})} for name, x in part.items()]


def _table(rows: list[Row]) -> Html:
    shown = [row for row in rows if row.get("probability", 1) >= LEAST_SHOWN][:MOST_RULES]
    columns = list(dict.fromkeys(name for row in shown for name in row))
    header = [name.replace("_", " ") for name in columns]
    most = max(MOST_IN_A_CELL, ENOUGH_ENTRIES // max(len(shown), 1))
    by_column = [_as_counts([row.get(name) for row in shown]) for name in columns]
    cells = ([_cell(x, most) for x in row] for row in zip(*by_column, strict=True))
    left_out = len(rows) - len(shown)
    note = f"Left out as rare or unlikely: {left_out:,}. See crpgram show --json."
    return tags.join([table([header, *cells]), faint(note) if left_out else ""])


def _as_counts(values: list[Any]) -> list[Any]:
    """Mean counts that are all whole need no decimals."""
    are_whole = all(isinstance(x, float) and x.is_integer() for x in values)
    return [*map(int, values)] if are_whole and max(values, default=0) > 1 else values


def _cell(value: Any, most: int) -> Any:
    """A dict of counts or probabilities is shown by its largest entries."""
    if isinstance(value, list | tuple):
        return " ".join(map(str, value[:most])) + " ..." * (len(value) > most)
    if not isinstance(value, Mapping):
        return value
    entries = zip(value, _as_counts(list(value.values())), strict=True)
    ranked = sorted(
        ((x, key) for key, x in entries if isinstance(x, int | float) and x >= LEAST_SHOWN),
        key=lambda entry: -entry[0],
    )
    return tags.join(
        tags.join([key or "(nothing)", "\xa0", tag("span", number(x), class_="faint"), "\u2003"])
        for x, key in ranked[:most]
    )
