"""Pairs, tagged sentences or a column of text in CSV and TSV files. Every cell is a string."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice, takewhile
from typing import Any

from crpgram.corpus.broken import sound
from crpgram.corpus.decoding import excerpt
from crpgram.corpus.formats import columns as names
from crpgram.corpus.formats.cells import SAMPLE, Line, filled, part_finder, split_table
from crpgram.corpus.formats.columns import ADVICE, Columns
from crpgram.corpus.formats.doubts import check_pairs
from crpgram.corpus.formats.rows import Row, collect
from crpgram.corpus.kinds import Corpus, Instructions
from crpgram.corpus.notices import warn
from crpgram.errors import InputError


def parse_table(text: str, source: str, columns: Columns, delimiters: str) -> Corpus[Any]:
    """A table split by one of `delimiters`, with or without a header."""
    names.check(columns)
    rows = split_table(text, source, columns, delimiters)
    sample = list(islice(rows, SAMPLE))
    if not sample:
        return Instructions((), source)
    rows = chain(sample, rows)
    header = _pairs_header(sample, columns, source)
    if not header and not columns:  # under any title, which has one cell
        tops = [*takewhile(lambda row: filled(row.cells) == 1, sample[:4]), None]
        header = next((row for row in sample[: len(tops)] if names.implied(row.cells)), None)
        columns = names.implied(header.cells) if header else ()
    if not header and not columns and not any(filled(row.cells[1:]) for row in sample):
        columns = ("1",)
        if names.plain(sample[0].cells[0]) in names.INPUT_NAMES - {"in"}:
            header = sample[0]
        else:
            cause = "the table has one column and no known header, so every row was read as text"
            warn(cause, source, sample[0].line)
    if not header and len(columns) == 1 and (chosen := names.positions(columns)):
        top = sample[0].cells[chosen[0] : chosen[0] + 1]
        header = sample[0] if top and names.plain(top[0]) in names.TEXT_NAMES else None
    if header or (columns and not names.positions(columns)):
        header = header or max(sample, key=lambda row: filled(row.cells))
        chosen_rows = _under_header(rows, sample, header, columns, source)
        return collect(chosen_rows, source, tags=names.are_tags(columns))
    if [cell.strip() for cell in sample[0].cells] == ["", "0", "1"]:  # pandas, unnamed columns
        chosen_rows = _under_header(rows, sample, sample[0], columns or ("2", "3"), source)
        return collect(chosen_rows, source)
    corpus = collect(_without_header(rows, sample, columns, source), source)
    if not columns:
        check_pairs(corpus, text)
    return corpus


def _pairs_header(sample: list[Line], columns: Columns, source: str) -> Line | None:
    """The row that names an input and an output, unless it is a pair among pairs."""
    header = next((row for row in sample if names.is_header(row.cells, columns)), None)
    if not header or filled(header.cells) != 2 or (columns and not names.positions(columns)):
        return header
    above = [row for row in sample[: sample.index(header)] if not row.cells[0].startswith("#")]
    alike = [row for row in above if filled(row.cells) == 2]
    first, second = (cell.strip() for cell in header.cells if cell.strip())
    is_everyday = {first.lower(), second.lower()} == {"in", "out"}
    if not alike or (above[-1].line + 1 < header.line and not is_everyday):
        return header
    if columns or (is_everyday and len(alike) == len(above) > 1):
        return None
    cause = (
        "this row could be a header under notes, or a pair among pairs; set the 'columns' option: "
        f"--columns {first},{second} if it is a header, or --columns 1,2 if it is a pair"
    )
    raise InputError(cause, source, header.line)


def _under_header(
    rows: Iterator[Line], sample: list[Line], header: Line, columns: Columns, source: str
) -> Iterator[Row]:
    try:
        chosen = names.choose(header.cells, columns)
    except InputError as error:
        raise InputError(error.cause, source, header.line) from None
    width = max(*chosen, *(i for i, cell in enumerate(header.cells) if cell.strip())) + 1
    repeats = []

    def body() -> Iterator[Line]:
        for row in rows:
            if row.line > header.line and row.cells == header.cells and width > 1:
                repeats.append(row.line)
            elif row.line > header.line:
                yield row

    above = sample[: sample.index(header)]
    yield from _chosen(body(), chosen, header.cells[:width], sample[len(above) + 1 :], source)
    if titles := [row.line for row in above if filled(row.cells) >= min(width, 2)]:
        warn(f"left out {len(titles)} row(s) above the header", source, titles[0])
    if repeats:
        warn(f"left out {len(repeats)} repeat(s) of the header", source, repeats[0])


def _without_header(
    rows: Iterator[Line], sample: list[Line], columns: Columns, source: str
) -> Iterator[Row]:
    sample = [row for row in sample if not _is_comment(row)] or sample
    ends = Counter(max(i for i, c in enumerate(row.cells) if c.strip()) + 1 for row in sample)
    width = max(2, ends.most_common(1)[0][0])
    first = sample[0]
    known = (names.INPUT_NAMES | names.OUTPUT_NAMES) - {"in", "out"}
    if chosen := names.positions(columns):
        width = max(Counter(len(row.cells) for row in sample).most_common(1)[0][0], max(chosen) + 1)
    elif known.intersection(map(names.plain, first.cells)):
        cause = f"this row looks like a header, but not of an input and an output; {ADVICE}"
        raise InputError(cause, source, first.line)
    elif width == 2:
        chosen = (0, 1)
    elif width == 3 and _is_index([row.cells[0].strip() for row in sample]):
        chosen = (1, 2)
    else:
        cause = f"the table has {width} columns and no known header; {ADVICE}"
        raise InputError(cause, source, first.line)
    return _chosen(rows, chosen, [""] * width, sample, source)


def _is_comment(row: Line) -> bool:
    return len(row.cells) == 1 and row.cells[0].startswith("#")


def _is_index(cells: list[str]) -> bool:
    counts = ([str(start + step) for step in range(len(cells))] for start in (0, 1))
    return cells in counts or not any(cells)


def _chosen(
    rows: Iterable[Line], chosen: tuple[int, ...], top: list[str], sample: list[Line], source: str
) -> Iterator[Row]:
    width, part_of = len(top), part_finder(top, sample, chosen[:2])

    def picked(row: Line) -> Row | None:
        line, cells = row
        if width > 1 and _is_comment(row):
            return None
        if len(cells) == width - 1 and chosen[2:] == (width - 1,):  # a last, blank category
            cells = [*cells, ""]
        if len(cells) < width or (len(cells) > width and filled(cells[width:])):
            cause = f"expected {width} cells, but the row at {excerpt(cells[0])} has {len(cells)}"
            raise InputError(cause)
        return Row(line, [cells[index] for index in chosen], part_of(cells))

    return (row for _, row in sound(((row.line, row) for row in rows), picked, source))
