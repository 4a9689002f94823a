"""Keeping text in a CSV file from being run as a formula."""

from __future__ import annotations

import re
from typing import Any

# Where the separator is a semicolon or a tab, each of those starts a cell, as a line break does.
_CELL_START = r"(?:^|(?<=[;\t\r\n]))"
_RISKY = re.compile(rf"""{_CELL_START}(?=[ "]*[-=+@\t\r\n'])""")
_GUARD = re.compile(f"{_CELL_START}'")


def guarded(value: Any) -> Any:
    """The value with a `'` wherever a spreadsheet might see a formula begin."""
    return _RISKY.sub("'", value) if isinstance(value, str) else value


def unguarded(text: str) -> str:
    return _GUARD.sub("", text)
