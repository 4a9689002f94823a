"""Which column of a table, or key of a record, is the input and which the output."""

from __future__ import annotations

from collections.abc import Sequence

from crpgram.corpus.decoding import excerpt, normalise
from crpgram.errors import InputError, unknown

Columns = tuple[str, ...]
"""What the user asked for: names, or positions counted from 1. Empty if nothing."""

_INPUTS = ("input", "in", "source", "src", "command", "instruction", "sentence", "question")
_OUTPUTS = ("output", "out", "target", "tgt", "trg", "action", "meaning", "response", "answer")
INPUT_NAMES = {name + ending for name in _INPUTS for ending in ("", "s", " text")}
OUTPUT_NAMES = {name + ending for name in _OUTPUTS for ending in ("", "s", " text")}
TEXT_NAMES = {"text", "sentence", "sentences", "utterance", "gloss", "word", "words", "tokens"}
WORD_NAMES = ("tokens", "words", "token", "word", "form")
TAG_NAMES = (
    *("upos", "pos tags", "pos", "tags", "tag", "xpos"),
    *("ner tags", "ner", "chunk tags", "labels", "label"),
)
"""Where a record has several, the earliest is read."""
CATEGORY = "category"
ADVICE = "name the input and output columns, or one column of text, with the 'columns' option"


def as_columns(columns: str | int | Sequence[str | int] | None) -> Columns:
    """The `columns` option, given as "a,b" or as a sequence."""
    if columns is None:
        return ()
    parts = str(columns).split(",") if isinstance(columns, str | int) else columns
    return tuple(str(part).strip() for part in parts)


def plain(name: str) -> str:
    """A column's name without the case and decoration that people vary."""
    return " ".join(normalise(name).casefold().replace("_", " ").strip().strip("#:").split())


def positions(columns: Columns) -> tuple[int, ...] | None:
    """The indices, if the user gave numbers."""
    if columns and all(column.isdecimal() and len(column) < 9 for column in columns):
        return tuple(int(column) - 1 for column in columns)
    return None


def check(columns: Columns) -> None:
    """Refuse a choice that is not one, two or three different columns."""
    if len(columns) > 3 or len(set(columns)) < len(columns) or not all(columns):
        raise InputError(
            "'columns' takes the names or numbers of one column of text, or of the input, "
            "the output and, if you like, a category"
        )
    if min(positions(columns) or [0]) < 0:
        raise InputError("'columns' are counted from 1")


def is_header(cells: Sequence[str], columns: Columns = ()) -> bool:
    """Whether these cells name both an input and an output column."""
    names = set(map(plain, cells))
    if columns and not positions(columns):
        return names.issuperset(map(plain, columns))
    return bool(names & INPUT_NAMES and names & OUTPUT_NAMES)


def implied(header: Sequence[str]) -> Columns:
    """The columns to read where none is an input and an output: tokens and tags, or lone text."""
    found = {plain(name): name for name in header if name.strip()}
    if is_header(header):
        return ()
    tokens = [found[name] for name in WORD_NAMES[:2] if name in found]
    tags = [found[name] for name in TAG_NAMES if name in found]
    if tokens and tags:
        return tokens[0], tags[0]
    rest = found.keys() - {"id", "index", "idx", "split"}
    is_text = len(rest) == 1 and rest <= TEXT_NAMES
    return tuple(found[name] for name in rest) if is_text else ()


def are_tags(columns: Columns) -> bool:
    """Whether the columns are named as a sentence's words and their tags."""
    last = [plain(column.rpartition(".")[2]) for column in columns]
    is_tags = len(last) == 2 and (last[1] in TAG_NAMES or last[1].endswith(" tags"))
    return is_tags and last[0] in WORD_NAMES[:2]


def choose(header: Sequence[str], columns: Columns) -> tuple[int, ...]:
    """The indices of the text, or of the input, the output and any category, among these names."""
    chosen = positions(columns) or _by_name(header, columns)
    if max(chosen) >= len(header):
        raise InputError(f"there is no column {max(chosen) + 1}, only {len(header)}")
    others = [i for i, name in enumerate(header) if plain(name) == CATEGORY and i not in chosen]
    return (*chosen, *others[:1]) if len(chosen) == 2 else chosen


def _by_name(header: Sequence[str], columns: Columns) -> tuple[int, ...]:
    wanted = [{plain(column)} for column in columns] or [INPUT_NAMES, OUTPUT_NAMES]
    roles = ("input", "output", CATEGORY) if wanted[1:] else ("text",)
    indices = []
    for side, role in enumerate(roles[: len(wanted)]):
        found = [index for index, name in enumerate(header) if plain(name) in wanted[side]]
        if columns and not found:
            raise unknown("column", columns[side], [name[:40] for name in header[:50]])
        if len(found) != 1:
            names = ", ".join(excerpt(header[index]) for index in (found or range(len(header)))[:8])
            raise InputError(f"cannot tell which is the {role} among {names or 'none'}; {ADVICE}")
        indices += found
    return tuple(indices)
