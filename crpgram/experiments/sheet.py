"""A grid's CSV file, with whatever the user has added to it."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from crpgram.errors import InputError
from crpgram.experiments.results import MEASURES, RESULT_COLUMNS, UNSEEN_COLUMNS, Grid, Row
from crpgram.io import disk
from crpgram.io.decoding import read_text
from crpgram.io.spreadsheet import guarded, unguarded

TEXT_COLUMNS = ("corpus", "model", "prior", "schedule", "metric", "warnings", "error", "cell")
USUAL_COLUMNS = ("corpus", "model", "prior", "schedule", "size", "seed", *RESULT_COLUMNS)


class Written(NamedTuple):
    """Cells as the file has them. What the user typed goes back just as it was."""

    columns: list[str]
    rows: list[dict[str, str]]
    lines: list[int]

    def added(self) -> list[str]:
        """The user's columns. Varied settings stand between `schedule` and `size`."""
        names = self.columns
        start, stop = (names.index(n) if n in names else 0 for n in ("schedule", "size"))
        return [name for name in names if name not in (*USUAL_COLUMNS, *names[start:stop])]


def read_written(path: Path) -> Written:
    if not path.exists() or not path.stat().st_size:
        return Written([], [], [])
    lines = csv.reader(io.StringIO(read_text(path)))
    try:
        written = Written(_distinct(next(lines, [])), [], [])
        if not set(RESULT_COLUMNS) <= {*written.columns, *UNSEEN_COLUMNS}:  # 0.2 lacks those
            raise InputError("this file does not hold the results of a grid", str(path))
        for cells in filter(any, lines):
            if len(cells) != len(written.columns):
                raise csv.Error(f"it has {len(cells)} cells, not {len(written.columns)}")
            written.rows.append(dict(zip(written.columns, cells, strict=True)))
            written.lines.append(lines.line_num)
    except csv.Error as error:
        raise InputError(f"a row is damaged: {error}", str(path), lines.line_num) from None
    return written


def write_written(path: Path, columns: Sequence[str], rows: Sequence[Row]) -> None:
    """Replace the file in one step, so that an interruption leaves the old rows or the new."""
    text = io.StringIO()
    table = csv.DictWriter(text, columns)
    table.writeheader()
    table.writerows(rows)
    with _reporting(path):
        disk.write_whole(path, text.getvalue().encode())


def as_written(row: Row) -> Row:
    return {guarded(name): guarded(value) for name, value in row.items()}


def as_values(path: Path, row: dict[str, str], line: int | None) -> Row:
    try:
        values = {unguarded(name): _value(name, text) for name, text in row.items()}
        return values | {name: values.get(name) for name in UNSEEN_COLUMNS}
    except csv.Error as error:
        raise InputError(f"a row is damaged: {error}", str(path), line) from None


def read_sheet(path: Path) -> Grid:
    """The results, without the user's own columns and rows."""
    if not path.exists():
        raise InputError("there is no such file", str(path))
    written = read_written(path)
    added = written.added()
    return Grid(
        as_values(path, {name: row[name] for name in row if name not in added}, line)
        for row, line in zip(written.rows, written.lines, strict=True)
        if row["cell"]
    )


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    refusal = InputError("another sweep is writing this file; wait, or use another", str(path))
    with ExitStack() as stack:
        with _reporting(path):
            path.parent.stat()  # the lock would make a mistyped folder
            stack.enter_context(disk.locked(path.with_name(f".{path.name}.lock"), refusal))
        yield


@contextmanager
def _reporting(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write the results: {error.strerror}", str(path)) from None


def _distinct(header: list[str]) -> list[str]:
    """A column with no name, or with that of an earlier one, is named by its place."""
    return [
        name if name and name not in header[:at] else f"{name or 'column'} {at + 1}"
        for at, name in enumerate(header)
    ]


def _value(column: str, text: str) -> Any:
    if not text:
        return None
    if column not in TEXT_COLUMNS:
        for number in (int, float):
            with suppress(ValueError):
                return number(text)
    if column in MEASURES + UNSEEN_COLUMNS:
        raise csv.Error(f"its {column} is not a number")
    return unguarded(text)
