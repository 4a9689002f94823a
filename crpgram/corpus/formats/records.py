"""Pairs, tagged sentences or text in JSON and JSON Lines."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from crpgram.corpus import parts
from crpgram.corpus.broken import reject, skipping
from crpgram.corpus.decoding import excerpt, line_at
from crpgram.corpus.formats import columns as names
from crpgram.corpus.formats.columns import Columns
from crpgram.corpus.formats.rows import Row, collect
from crpgram.corpus.kinds import Corpus
from crpgram.corpus.limits import MAX_BRACKETS, MAX_COMMAS
from crpgram.corpus.worlds import from_outcomes, has_world
from crpgram.errors import InputError

_NEXT = re.compile(r"\S|\Z")
_NEXT_ELEMENT = re.compile(r"[^\s,]|\Z")
_WHOLE_LINE = re.compile(r"^[ \t]*[{\[].*[}\]][ \t]*$", re.MULTILINE)
_LINE_END = re.compile(r"\n")
_WORLD_KEY = re.compile(r'"[Ww]orld"\s*:')
_choose = lru_cache(maxsize=64)(names.choose)


def _object(members: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(members)
    if len(result) < len(members):
        raise InputError("a JSON object repeats a key, so one of the values would be lost")
    return result


# A number keeps its spelling: 1.0 and 1.00 are different symbols.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, object_pairs_hook=_object)
_OF_OUTCOMES = json.JSONDecoder(object_pairs_hook=_object)


def parse_json(text: str, source: str, columns: Columns, *, lines: bool) -> Corpus[Any]:
    """One record a line, or one document. `lines` settles a file that could be either."""
    names.check(columns)
    _check_size(text, source)
    if not columns and _has_worlds(text):
        return parse_outcomes(text, source, columns)
    return from_records(_records(text, source, columns, lines), columns, source)


def parse_outcomes(text: str, source: str, columns: Columns, asking: bool = False) -> Corpus[Any]:
    """Records whose `world` and output may be any JSON: one a line, or in a list."""
    _check_size(text, source)
    return from_outcomes(_outcome_records(text, source), columns, source, asking)


def _outcome_records(text: str, source: str) -> Iterator[tuple[int, Any]]:
    for start, line, value in _values(text, source, _OF_OUTCOMES):
        if isinstance(value, list) and value and not isinstance(value[0], str):
            yield from zip(_element_lines(text, start), value, strict=False)
        else:
            yield line, value


def _has_worlds(text: str) -> bool:
    with skipping(), suppress(InputError):
        records = _outcome_records(text, "") if _WORLD_KEY.search(text) else ()
        return any(has_world(record) for _, record in islice(records, 50))
    return False


def _check_size(text: str, source: str) -> None:
    if text.count("[") + text.count("{") > MAX_BRACKETS:
        raise InputError(f"the file has more than the limit of {MAX_BRACKETS:,} brackets", source)
    if text.count(",") > MAX_COMMAS:
        raise InputError(f"the file has more than the limit of {MAX_COMMAS:,} commas", source)


def _records(
    text: str, source: str, columns: Columns, lines: bool
) -> Iterator[tuple[int | None, Any]]:
    """Each record, with its line if it has one of its own."""
    values = _values(text, source)
    first = list(islice(values, 2))
    if len(first) != 1 or _is_one_record(first[0][2], columns, lines):
        yield from ((line, value) for _, line, value in chain(first, values))
        return
    start, line, value = first[0]
    if isinstance(value, list):
        yield from zip(_element_lines(text, start), value, strict=False)
        return
    try:
        records = _unwrapped(value, columns)
    except InputError as error:
        raise InputError(error.cause, source, line) from None
    yield from ((None, record) for record in records)


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.search(text, position)
    return found.start() if found else len(text)


def _values(
    text: str, source: str, decoder: json.JSONDecoder = _DECODER
) -> Iterator[tuple[int, int, Any]]:
    """Each top-level value, with its position and line."""
    sample = text[:200_000]
    is_by_line = 2 * len(_WHOLE_LINE.findall(sample)) >= len(re.findall(r"\S.*", sample)) > 1
    end, line = 0, 1
    while (start := _skip(_NEXT, text, end)) < len(text):
        line += text.count("\n", end, start)
        try:
            value, end = _value(text, start, source, decoder)
        except InputError as error:
            if not is_by_line:  # in one document, there is no telling where to go on
                raise InputError(error.cause, source, error.line or line) from None
            reject(InputError(error.cause), source, line)
            end = _skip(_LINE_END, text, start)
            continue
        yield start, line, value
        line += text.count("\n", start, end)


def _value(text: str, start: int, source: str, decoder: json.JSONDecoder) -> tuple[Any, int]:
    try:
        value, end = decoder.raw_decode(text, start)
    except json.JSONDecodeError as error:
        raise _syntax_error(error, start, source) from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply") from None
    except InputError:
        raise
    except ValueError:
        raise InputError("a number in the JSON has too many digits") from None
    if rest := text[end : _skip(_LINE_END, text, end)].strip():
        cause = f"{excerpt(rest)} follows a complete record on its line"
        raise InputError(cause, source, line_at(text, end))
    return value, end


def _syntax_error(error: json.JSONDecodeError, start: int, source: str) -> InputError:
    text = error.doc
    if error.msg.startswith("Illegal trailing comma"):  # from Python 3.13, which points at it
        error.pos = _skip(_NEXT, text, error.pos + 1)
    first, _, rest = text[start:].partition("\n")
    position = min(error.pos, len(text.rstrip()))
    if len(first.strip()) > 1 and rest.lstrip("\n").startswith(first[0]):
        position = start  # in JSON Lines, the decoder notices a cut only on the next line
    if error.msg.startswith("Invalid control") and text[error.pos] == "\n":
        cause = "the JSON record is cut off inside a string"
    elif not text[error.pos :].strip() or error.msg.startswith("Unterminated"):
        cause = "the last JSON record is cut off"
    elif text[error.pos] in "]}" and text[: error.pos].rstrip().endswith(","):
        cause = "JSON allows no comma before a closing bracket"
    else:
        found = excerpt(text[error.pos : error.pos + 50].partition("\n")[0])
        cause = f"broken JSON: {error.msg.removesuffix(' at').lower()} at {found}"
    return InputError(cause, source, line_at(text, position))


def _element_lines(text: str, start: int) -> Iterator[int]:
    """The line of each element of the valid array at `start`."""
    line, end = line_at(text, start), start + 1
    while text[position := _skip(_NEXT_ELEMENT, text, end)] != "]":
        line += text.count("\n", start, position)
        yield line
        start, end = position, _DECODER.raw_decode(text, position)[1]


def _is_one_record(value: Any, columns: Columns, lines: bool) -> bool:
    if isinstance(value, list):
        flat = all(isinstance(part, list | str) for part in value)
        return len(value) == 2 and flat and (lines or isinstance(value[0], str))
    if isinstance(value, dict):
        keys = list(_flat(value))
        if names.is_header(list(value), columns or names.implied(list(value))):
            return lines or any(isinstance(part, str) for part in value.values())
        if lines and (names.is_header(keys, columns) or list(value) == ["translation"]):
            return True
    return not isinstance(value, dict) or not any(
        isinstance(part, list | dict) for part in value.values()
    )


def _unwrapped(document: dict[str, Any], columns: Columns) -> Iterable[Any]:
    """The records in an object: as pandas lays them out, or under the one key with a list."""
    columns = columns or names.implied(list(document))
    if names.is_header(list(document), columns):
        keys = [list(document)[index] for index in names.choose(list(document), columns)]
        keys += [key for key in document if key not in keys and _is_like(document, key, keys[0])]
        sides = [document[key] for key in keys]
        if all(isinstance(part, dict) and part.keys() == sides[0].keys() for part in sides):
            return [{key: document[key][row] for key in keys} for row in sides[0]]
        if not all(isinstance(part, list) and len(part) == len(sides[0]) for part in sides):
            return [document]
        cells = [cell for part in sides[:2] for cell in part]
        is_words = all(isinstance(cell, str) and " " not in cell for cell in cells)
        if is_words and names.are_tags(columns):
            return [document]
        if is_words and len(keys) > 1 and len(sides[0]) > 1:
            raise InputError("this could be one pair or two columns; write a list of records")
        return [dict(zip(keys, row, strict=True)) for row in zip(*sides, strict=True)]
    header, data = document.get("columns"), document.get("data")
    if isinstance(header, list) and isinstance(data, list):
        if not all(isinstance(row, list) and len(row) == len(header) for row in data):
            raise InputError("the rows under 'data' do not match 'columns'")
        return [dict(zip(map(str, header), row, strict=True)) for row in data]
    if names.is_header(list(_flat(document)), columns):
        return [document]
    if all(isinstance(part, dict) for part in document.values()):
        return document.values()
    lists = [key for key, part in document.items() if isinstance(part, list)]
    if lists[1:] and any(map(parts.is_part, lists)):
        return [_in_part(record, key) for key in lists for record in document[key]]
    if len(lists) != 1:
        raise InputError(f"expected one list of records, but the object holds {len(lists)} lists")
    return list(document[lists[0]])


def _is_like(document: dict[str, Any], key: str, other: str) -> bool:
    """Whether a key holds one more column of the same table, which may give the parts."""
    column, first = document[key], document[other]
    if isinstance(column, dict) and isinstance(first, dict):
        return column.keys() == first.keys()
    return isinstance(column, list) and isinstance(first, list) and len(column) == len(first)


def _in_part(record: Any, part: str) -> Any:
    if isinstance(record, list) and len(record) == 2:
        record = {"input": record[0], "output": record[1]}
    return record | {"split": part} if isinstance(record, dict) else record


def from_records(
    records: Iterable[tuple[int | None, Any]], columns: Columns, source: str
) -> Corpus[Any]:
    """The corpus of some records, each given with its line or with None."""
    records = iter(records)
    first = list(islice(records, 50))
    sample = [_flat(record) for _, record in first if isinstance(record, Mapping)]
    columns = columns or (names.implied(list(sample[0])) if sample else ())
    split = _split_key(sample, columns)

    def rows() -> Iterator[Row]:
        for number, (line, record) in enumerate(chain(first, records), 1):
            try:
                cells = _cells(record, columns)
            except InputError as error:
                reject(error, source, line, number)
                continue
            keyed = split and isinstance(record, Mapping)
            part = parts.of_cell(_flat(record).get(split) if keyed else None) if split else ""
            yield Row(line, cells, part, number)

    return collect(rows(), source, tags=names.are_tags(columns))


def _split_key(sample: list[dict[str, Any]], columns: Columns) -> str:
    keys = tuple(dict.fromkeys(key for record in sample for key in record))
    try:
        read = _choose(keys, columns)[:2]
    except InputError:
        read = ()
    others = (key for index, key in enumerate(keys) if index not in read)
    return parts.split_column({k: (k, [record.get(k) for record in sample]) for k in others}) or ""


def _flat(record: Mapping[Any, Any], depth: int = 3) -> dict[str, Any]:
    """The record with a dotted key for each nested value, as in `translation.en`."""
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict) and value and depth:
            flat |= {f"{key}.{name}": inner for name, inner in _flat(value, depth - 1).items()}
        else:
            flat[str(key)] = value
    return flat


def _cells(record: Any, columns: Columns) -> list[Any]:
    if isinstance(record, Mapping):
        record = record if names.positions(columns) else _flat(record)
        cells = list(record.values())
        chosen = _choose(tuple(map(str, record)), columns)
    elif isinstance(record, list | tuple) and (len(record) == 2 or names.positions(columns)):
        cells = list(record)
        chosen = _choose(("",) * len(cells), columns if names.positions(columns) else ("1", "2"))
    else:
        raise InputError(f"expected an input and an output, not {excerpt(record)}")
    if chosen[1:] and cells[chosen[1]] is None:
        raise InputError('the output is null; write "" for an empty output')
    return [cells[index] for index in chosen]
