"""Tables as text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rich.cells import cell_len


def aligned(rows: Iterable[Sequence[str]], indent: int = 0) -> str:
    """Columns as wide as their widest cells are on a screen. No line is wrapped or cut."""
    rows = list(rows)
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def line(row: Sequence[str]) -> str:
        cells = (x + " " * (width - cell_len(x)) for x, width in zip(row, widths, strict=True))
        return " " * indent + "  ".join(cells).rstrip()

    return "\n".join(map(line, rows))
