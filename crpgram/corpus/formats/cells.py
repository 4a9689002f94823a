"""Cutting the text of a CSV or TSV file into rows of cells."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from crpgram.corpus import parts
from crpgram.corpus.broken import reject, skipping, too_long
from crpgram.corpus.decoding import unquoted
from crpgram.corpus.formats import columns as names
from crpgram.corpus.formats.columns import Columns
from crpgram.corpus.limits import MAX_CHARACTERS
from crpgram.errors import InputError

DELIMITERS = "\t,;|"
SAMPLE = 50
_DECLARED = re.compile(r'"?sep=([\t,;|])"?[\t,; ]*$', re.IGNORECASE | re.MULTILINE)


class Line(NamedTuple):
    line: int
    cells: list[str]


def split_table(text: str, source: str, columns: Columns, delimiters: str) -> Iterator[Line]:
    """The rows that hold anything, cut at whichever of `delimiters` the text uses."""
    if declared := _DECLARED.match(text):  # Excel's hint
        text, delimiters = text[declared.end() :], declared[1]
    lines = text.split("\n")
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_CHARACTERS:
            cause = f"the row is longer than the limit of {MAX_CHARACTERS:,} characters"
            reject(too_long(cause, line), source, number)
            lines[number - 1] = ""
    with skipping():
        delimiter = _delimiter(lines, delimiters, columns, source)
    return _rows(lines, delimiter, source)


def _rows(lines: list[str], delimiter: str, source: str) -> Iterator[Line]:
    rows = _tab_rows(lines) if delimiter == "\t" else _quoted_rows(lines, delimiter, source)
    return (row for row in rows if "".join(row.cells).strip())


def _quoted_rows(lines: list[str], delimiter: str, source: str) -> Iterator[Line]:
    done = 0
    while (start := done) < len(lines):
        ended = (lines[index].rstrip() + "\n" for index in range(start, len(lines)))
        reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                yield Line(done + 1, cells)
                done = start + reader.line_num
        except csv.Error as error:
            done += 1
            cause = f"a cell is too long or its quotation marks do not match: {error}"
            reject(InputError(cause), source, done)


def _tab_rows(lines: list[str]) -> Iterator[Line]:
    """Most TSV files do not quote, so only a wholly quoted cell loses its quotes."""
    end = 0
    while (start := end) < len(lines):
        line, end = lines[start], start + 1
        cells = line.split("\t")
        if '"' in line:
            cells = list(map(unquoted, cells))
        if line.count('"') % 2:  # a spreadsheet's cell with line breaks, or a mere quotation mark
            ended = (later + "\n" for later in lines[start : start + SAMPLE])
            reader = csv.reader(ended, delimiter="\t", strict=True)
            with suppress(csv.Error):
                whole, spanned = next(reader), lines[start : start + reader.line_num]
                if spanned[1:] and not any("\t" in cell for cell in whole) and whole[1:]:
                    cells, end = whole, start + len(spanned)
        yield Line(start + 1, cells)


def filled(cells: Iterable[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def part_finder(
    header: list[str], sample: list[Line], read: Sequence[int]
) -> Callable[[list[str]], str]:
    """From a row's cells to its part, if one of the columns that are not `read` gives parts."""
    found = {
        at: (name, [row.cells[at] for row in sample if row.cells[at:]])
        for at, name in enumerate(header)
        if at not in read
    }
    at = parts.split_column(found)
    return lambda cells: "" if at is None else parts.of_cell("".join(cells[at : at + 1]))


def _delimiter(lines: list[str], delimiters: str, columns: Columns, source: str) -> str:
    """The one that reveals a header, else the one that splits most rows in the same way.

    `csv.Sniffer` does this job, but misread 6 of 135 real tables.
    """
    scores = {}
    for delimiter in delimiters:
        sample = list(islice(_rows(lines[: 20 * SAMPLE], delimiter, source), SAMPLE))
        if any(row.cells[1:] and names.is_header(row.cells, columns) for row in sample):
            return delimiter
        widths = Counter(len(row.cells) for row in sample if len(row.cells) > 1)
        split = sum(filled(row.cells) > 1 for row in sample)
        scores[delimiter] = (max(widths.values(), default=0), split)
        if delimiter == "\t" and 2 * split > len(sample):
            return delimiter
        if 4 * split <= len(sample) > 3 or (sample and _is_lone_name(sample[0], columns)):
            scores[delimiter] = (0, 0)  # a mark in the prose of a one-column table
    best, *others = sorted(delimiters, key=scores.__getitem__, reverse=True)
    if others and scores[best] == scores[others[0]] and scores[best][0]:
        cause = f"either {best!r} or {others[0]!r} could separate the columns; add a header row"
        raise InputError(cause, source, next(n for n, line in enumerate(lines, 1) if line.strip()))
    if scores[best][0] or "," not in delimiters:
        return best
    with suppress(InputError):  # where cells end at semicolons, a comma in one is not quoted
        rows = _rows(lines, ",", source)
        if _is_lone_name(next(rows, Line(0, [])), columns) and any(row.cells[1:] for row in rows):
            return "\t"
    return ","


def _is_lone_name(row: Line, columns: Columns) -> bool:
    wanted = set(map(names.plain, columns)) or names.TEXT_NAMES
    return len(row.cells) == 1 and names.plain(row.cells[0]) in wanted
