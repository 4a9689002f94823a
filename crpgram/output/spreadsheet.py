"""Writing CSV files, whose text is never run as a formula."""

from __future__ import annotations

import csv
import io
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from crpgram.output.disk import write_output

# Where the separator is a semicolon or a tab, each of those starts a cell, as a line break does.
_CELL_START = r"(?:^|(?<=[;\t\r\n]))"
_RISKY = re.compile(rf"""{_CELL_START}(?=[ "]*[-=+@\t\r\n'])""")
_GUARD = re.compile(f"{_CELL_START}'")


def guarded(value: Any) -> Any:
    """The value with a `'` wherever a spreadsheet might see a formula begin."""
    return _RISKY.sub("'", value) if isinstance(value, str) else value


def unguarded(text: str) -> str:
    return _GUARD.sub("", text)


def write_records(
    path: str | os.PathLike[str],
    columns: Sequence[str],
    records: Iterable[Mapping[str, Any]],
    overwrite: bool,
) -> None:
    """An earlier file of the same kind is known by its first five columns."""
    table = csv.writer(text := io.StringIO())
    table.writerow(map(guarded, columns))
    table.writerows(map(guarded, record.values()) for record in records)
    write_output(path, text.getvalue(), ",".join(columns[:5]), overwrite)
