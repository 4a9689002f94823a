"""A grid's CSV file. Rows are appended to it, and nothing that the user adds to it is lost."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from crpgram.corpus.decoding import read_text
from crpgram.corpus.notices import warn
from crpgram.errors import InputError
from crpgram.experiments.cells import Cell
from crpgram.experiments.journal import Journal
from crpgram.experiments.results import MEASURES, RESULT_COLUMNS, UNSEEN_COLUMNS, Row
from crpgram.experiments.table import Grid
from crpgram.output import disk
from crpgram.output.spreadsheet import guarded, unguarded

TEXT_COLUMNS = ("corpus", "model", "prior", "schedule", "metric", "warnings", "error", "cell")


def read_sheet(path: Path) -> Grid:
    """Each cell's latest result, without the user's own columns and rows."""
    columns, rows = _read(path)
    own = _own(columns)
    latest = {row["cell"]: _values(row, own) for row in rows if row["cell"]}
    return Grid(latest.values(), journal_of(path))


def journal_of(path: Path | None) -> Journal:
    return Journal(path and path.with_name(f"{path.stem}.items.jsonl"))


def settle(path: Path, cells: Sequence[Cell]) -> dict[str, Row]:
    """Leave the file with these cells' rows alone, in order, and return them by cell.

    Other rows move to `NAME.old.csv`, and come back from there if a grid asks for them.
    """
    aside, ids = path.with_name(f"{path.stem}.old.csv"), {cell.id for cell in cells}
    (old_columns, old), (columns, here) = _read(aside), _read(path)
    texts: dict[str, Row] = {}
    for row in (*old, *here):
        before = texts.get(key := row["cell"] or str(row), {})
        texts[key] = row | {
            n: x for n, x in before.items() if n not in RESULT_COLUMNS and x and not row.get(n)
        }
    added = [name for names in (columns, old_columns) for name in names if name not in _own(names)]
    if others := [row for row in here if row["cell"] not in ids]:
        every = dict.fromkeys(
            [*_own(old_columns)[:4], *_varied(old_columns), *_own(columns), *added]
        )
        _write(aside, [*every], (row for key, row in texts.items() if key not in ids))
        warn(f"{len(others)} row(s) of {path} are no longer of this grid, and moved to {aside}")
    kept = [(cell, texts[cell.id]) for cell in cells if cell.id in texts]
    rows = {cell.id: cell.row(_values(text, RESULT_COLUMNS)) for cell, text in kept}
    written = [text | _texts(rows[cell.id]) for cell, text in kept]
    noted = [name for name in added if name in columns or any(row.get(name) for row in written)]
    _write(path, [*dict.fromkeys([*_texts(cells[0].row({})), *noted])], written)
    return rows


def append(path: Path, row: Row) -> None:
    """Add a row under the columns that the file has now, as the user may have saved it."""
    with path.open("a+", encoding="utf-8-sig", newline="") as file:
        file.seek(0)
        columns = next(csv.reader(file))
        csv.writer(file).writerow(map(_texts(row).get, columns))


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    refusal = InputError("another sweep is writing this file; wait, or use another", str(path))
    try:
        path.parent.stat()  # the lock would make a mistyped folder
        with disk.locked(path.with_name(f".{path.name}.lock"), refusal):
            yield
    except OSError as error:
        raise InputError(f"cannot write the results: {error.strerror}", str(path)) from None


def _read(path: Path) -> tuple[list[str], list[Row]]:
    """The columns, and the rows as text."""
    if not path.exists() or not path.stat().st_size:
        return [], []
    lines, rows = csv.reader(io.StringIO(read_text(path))), []
    try:
        header = next(lines, [])
        if not {"schedule", "size", *RESULT_COLUMNS} <= {*header, *UNSEEN_COLUMNS}:  # new in 0.3
            raise InputError("this file does not hold the results of a grid", str(path))
        # A column with no name, or with that of an earlier one, is named by its place.
        columns = [
            name if name and name not in header[:at] else f"{name or 'column'} {at + 1}"
            for at, name in enumerate(header)
        ]
        for cells in filter(any, lines):
            if len(cells) != len(columns):
                raise csv.Error(f"it has {len(cells)} cells, not {len(columns)}")
            rows.append(dict(zip(columns, cells, strict=True)))
            if rows[-1]["cell"]:
                _values(rows[-1], MEASURES)
    except csv.Error as error:
        raise InputError(f"a row is damaged: {error}", str(path), lines.line_num) from None
    return columns, rows


def _write(path: Path, columns: list[str], rows: Iterable[Row]) -> None:
    table = csv.DictWriter(text := io.StringIO(), columns, extrasaction="ignore")
    table.writeheader()
    table.writerows(rows)
    disk.write_whole(path, text.getvalue().encode())


def _own(columns: list[str]) -> list[str]:
    """The columns of a grid's own making."""
    cell = ["corpus", "model", "prior", "schedule", *_varied(columns), "size", "seed"]
    return [*cell, *RESULT_COLUMNS]


def _varied(columns: list[str]) -> list[str]:
    return columns[columns.index("schedule") + 1 : columns.index("size")] if columns else []


def _texts(row: Row) -> Row:
    return {guarded(name): guarded(value) for name, value in row.items()}


def _values(row: Row, columns: Iterable[str]) -> Row:
    return {unguarded(name): _value(name, row.get(name, "")) for name in columns}


def _value(column: str, text: str) -> Any:
    if text and column not in TEXT_COLUMNS:
        for number in (int, float):
            with suppress(ValueError):
                return number(text)
    if text and column in MEASURES + UNSEEN_COLUMNS:
        raise csv.Error(f"its {column} is not a number")
    return unguarded(text) or None
