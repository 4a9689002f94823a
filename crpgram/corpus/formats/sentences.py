"""Raw text, `word/TAG` text and CoNLL-U."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Sequence

from crpgram.corpus.broken import sound
from crpgram.corpus.decoding import excerpt, numbered_lines, words
from crpgram.corpus.formats.columns import Columns
from crpgram.corpus.formats.vertical import check_length
from crpgram.corpus.kinds import Tagged, TaggedText, Text
from crpgram.corpus.notices import warn
from crpgram.errors import InputError, unknown

_TAG_COLUMNS = {"upos": 3, "xpos": 4, "form": 1}
_RANGE_OR_EMPTY_NODE = re.compile(r"\d+[-.]\d+")


def parse_text(text: str, source: str) -> Text:
    """One sentence a line."""
    found = dict(sound(numbered_lines(text), lambda line: words(line) or None, source))
    return Text(tuple(found.values()), source, lines=tuple(found))


def tagged_share(tokens: Sequence[str], mark: str) -> float:
    """The share of the tokens that have something on both sides of their last `mark`."""
    return sum(all(token.rpartition(mark)) for token in tokens) / max(len(tokens), 1)


def parse_tagged(text: str, source: str) -> TaggedText:
    """One sentence a line. A token's tag follows its last slash, or else its last underscore."""
    sample = re.sub(r"(?m)^ *# .*", "", text[:100_000]).split()
    mark = "_" if tagged_share(sample, "_") > tagged_share(sample, "/") + 0.1 else "/"

    def sentence(line: str) -> Tagged | None:
        forms, tags = [], []
        for token in () if line.startswith("# ") else words(line):
            form, _, tag = token.rpartition(mark)
            if not form or not tag:
                raise InputError(f"{excerpt(token)} is not word{mark}TAG")
            forms.append(sys.intern(form))
            tags.append(sys.intern(tag))
        return Tagged(tuple(forms), tuple(tags)) if forms else None

    found = dict(sound(numbered_lines(text), sentence, source))
    return TaggedText(tuple(found.values()), source, lines=tuple(found))


def parse_conllu(text: str, source: str, columns: Columns) -> TaggedText | Text:
    """The syntactic words of each sentence, without multiword ranges and empty nodes."""
    name = ",".join(columns).lower().removeprefix("form,") or _filled_column(text, source)
    if name not in _TAG_COLUMNS:
        raise unknown("tag column", name, _TAG_COLUMNS, source)
    found = dict(sound(_sentences(text), lambda rows: _sentence(rows, name, source), source))
    if name == "form":
        return Text(tuple(item.words for item in found.values()), source, lines=tuple(found))
    return TaggedText(tuple(found.values()), source, lines=tuple(found))


def _sentences(text: str) -> Iterator[tuple[int, dict[int, list[str]]]]:
    """The numbering marks sentences even where the blank lines between them were lost."""
    rows: dict[int, list[str]] = {}
    previous = 0
    for number, line in numbered_lines(text):
        is_after_blank, previous = number > previous + 1, number
        if line.startswith("#"):
            previous -= is_after_blank
            continue
        cells = _fields(line)
        if len(cells) == 10 and _RANGE_OR_EMPTY_NODE.fullmatch(cells[0]):
            continue
        if rows and (cells[0] == "1" or (is_after_blank and cells[0] != str(len(rows) + 1))):
            yield min(rows), rows
            rows = {}
        rows[number] = cells
    if rows:
        yield min(rows), rows


def _sentence(rows: dict[int, list[str]], name: str, source: str) -> Tagged:
    forms: list[str] = []
    tags = []
    for number, cells in rows.items():
        if len(cells) != 10:
            count = "more" if cells[10:] else len(cells)
            raise InputError(f"a CoNLL-U line has 10 fields; this one has {count}", source, number)
        index, form, tag = cells[0], cells[1], cells[_TAG_COLUMNS[name]]
        if index != str(len(forms) + 1):
            cause = f"expected word number {len(forms) + 1}, not {excerpt(index)}"
            raise InputError(cause, source, number)
        if not form:
            raise InputError("the word is empty", source, number)
        if tag in ("", "_") and name != "form":
            advice = "the 'columns' option picks upos, xpos or form"
            raise InputError(f"{excerpt(form)} has no {name} tag; {advice}", source, number)
        forms.append(sys.intern(form.replace(" ", "\xa0")))  # so that it stays one word
        tags.append(sys.intern(tag))
    check_length(forms)
    return Tagged(tuple(forms), tuple(tags))


def _fields(line: str) -> list[str]:
    return [cell.strip() for cell in line.split("\t" if "\t" in line else None, 10)]


def _filled_column(text: str, source: str) -> str:
    """The first column of tags that any word has, or else that of the words."""
    for name in ("upos", "xpos"):
        at = _TAG_COLUMNS[name]
        rows = (_fields(line) for _, line in numbered_lines(text) if not line.startswith("#"))
        if any(cells[at : at + 1] not in ([""], ["_"]) for cells in rows):
            if name == "xpos":
                warn("no word has a upos tag, so the xpos tags were read", source)
            return name
    return "form"
