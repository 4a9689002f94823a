"""Worlds and outcomes, which are kept as JSON text, and the items that hold them."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Iterable, Mapping
from enum import Enum
from typing import Any

from crpgram.corpus import parts
from crpgram.corpus.broken import sound
from crpgram.corpus.decoding import excerpt, normalise, words
from crpgram.corpus.formats import columns as names
from crpgram.corpus.formats.columns import Columns
from crpgram.corpus.kinds import Corpus, Instructions, Outcomes, Pair, Situated, Words
from crpgram.errors import InputError

WORLD = "world"
NO_WORLD = "null"
NEEDS_OPERATIONS = (
    "these items have outcomes and no meanings, so name a file of operations with --operations; "
    "or read them as plain pairs with --columns input,output"
)


def _plain(value: Any) -> Any:
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        members = json.loads(_encode(list(value)))
        try:
            return sorted(members)
        except TypeError:
            return sorted(members, key=_encode)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "tolist"):  # from NumPy
        return value.tolist()
    raise TypeError(f"it holds a {type(value).__name__}")


_encode = json.JSONEncoder(ensure_ascii=False, default=_plain).encode


def as_json(value: Any) -> str:
    try:
        return _encode(value)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"the value cannot be written as JSON: {error}") from None


def outcome_text(value: Any) -> str:
    """The one text of all equal JSON values: keys are sorted, and 2.0 is 2."""
    text = normalise(as_json(value))
    if "{" in text or "." in text or "e+" in text:
        text = json.dumps(json.loads(text, parse_float=_number), ensure_ascii=False, sort_keys=True)
    return text


def _number(text: str) -> float:
    return int(number) if (number := float(text)).is_integer() else number


def value_of(text: str) -> Any:
    """What a text says as JSON, or else the text."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def world_of(given: Words) -> str:
    return given.world if isinstance(given, Situated) else NO_WORLD


def has_world(record: Any) -> bool:
    keys = {names.plain(str(key)) for key in record} if isinstance(record, Mapping) else set()
    return WORLD in keys and bool(keys & names.INPUT_NAMES)


def from_outcomes(
    records: Iterable[tuple[int | None, Any]], columns: Columns, source: str, asking: bool = False
) -> Outcomes:
    """The corpus of some records, each with its line or None. For `asking`, they need no output."""
    names.check(columns)
    if len(columns) == 1 and not asking:
        raise InputError("for outcomes, 'columns' names the input and the output", source)

    def read(record: Any) -> tuple[Pair, Mapping[str, Any]]:
        if isinstance(record, list | tuple) and len(record) == 2:
            record = {"input": record[0], "output": record[1]}
        if not isinstance(record, Mapping):
            raise InputError(f"expected an input, a world and an output, not {excerpt(record)}")
        keys, cells = [*map(str, record)], [*record.values()]
        own = {names.plain(key): cell for key, cell in zip(keys, cells, strict=True)}
        if asking and not (columns[1:] or names.OUTPUT_NAMES & own.keys()):
            keys, cells = [*keys, "output"], [*cells, None]
        chosen = names.choose(keys, columns[:1] if asking else columns)
        if not (said := words(cells[chosen[0]])):
            raise InputError("the input is empty")
        output = () if asking else (outcome_text(cells[chosen[1]]),)
        others = {k: cells[n] for n, k in enumerate(keys) if n not in chosen[:2] and k != WORLD}
        return Pair(Situated(said, as_json(own.get(WORLD))), output), others

    found = list(sound(records, read, source))
    others = [rest for _, (_, rest) in found]
    keys = dict.fromkeys(key for rest in others[:50] for key in rest)
    split = parts.split_column({k: (k, [rest.get(k) for rest in others[:50]]) for k in keys})
    return Outcomes(
        tuple(pair for _, (pair, _) in found),
        source,
        lines=tuple(line for line, _ in found if line),
        parts=tuple(parts.of_cell(rest.get(split)) for rest in others) if split else (),
    )


def as_outcomes(corpus: Corpus[Any]) -> Corpus[Any]:
    """Plain pairs as outcomes without a world. An output is JSON if it reads as such."""
    if not isinstance(corpus, Instructions):
        return corpus
    if corpus.queries is not None:
        raise InputError("an episode's queries cannot be outcomes; use two files", corpus.source)
    items = (Pair(Situated(i), (outcome_text(value_of(" ".join(o))),)) for i, o in corpus)
    shared = {field.name: getattr(corpus, field.name) for field in dataclasses.fields(Corpus)}
    return dataclasses.replace(Outcomes(**shared), items=tuple(items))
