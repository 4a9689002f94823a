"""How to tell which format a text is in.

A guess leans towards the strict formats, so that a damaged file gets that format's error and does
not pass for raw text.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from pathlib import PurePath

from crpgram.errors import InputError
from crpgram.io import chat, vertical
from crpgram.io.brackets import COMMENT
from crpgram.io.columns import Columns, implied, is_header
from crpgram.io.doubts import first_lines
from crpgram.io.pairs import IN, OUT, SECTION
from crpgram.io.sentences import tagged_share
from crpgram.io.wordlists import WORD_END, has_analyses, has_count_header, has_counts

SUFFIXES = {
    **{f".{name}": name for name in ("csv", "tsv", "json", "jsonl", "conllu", "tagged")},
    **dict.fromkeys((".mrg", ".ptb", ".penn", ".psd", ".tree", ".trees"), "trees"),
    ".ndjson": "jsonl",
}

_JSON = re.compile(r"""\{\s*(["'}]|\w+\s*:|$)|\[\s*(["'\[\]{]|$)""")
_CONLLU = re.compile(r"\d+([-.]\d+)?(\t[^\t]*){6}|\d+(\s+\S+){8}\s+(_|\S+=\S+)$")
_OPENS_TREE = re.compile(r"\(\s*[^\s()]*\s*(\(|$)|\([^()]*\)?$|\([^()]*\)\s*[()]")
_NESTED = re.compile(r"\([^\s()]+\s+[^\s()]+\s*\)\s*[()]")
_TIGHT_DELIMITER = re.compile(r'[,;|](?!\s|\d{3}\b|$)|"[,;]')
ARROW = re.compile(r"\s(->|=>?|\u2192|\|\|\|)\s")
_XML_START = re.compile(r"<\?xml|<!doctype|<html", re.IGNORECASE)
_XML_LINE = re.compile(r"""<[\w:.-]+\s+[\w:.-]+=["']|</?[\w:.-]+\s*/?>$""")
_VERTICAL_SUFFIXES = (".conll", ".iob", ".iob2", ".bio")


def suffix_format(name: str) -> str | None:
    """The format that a file's name declares."""
    return SUFFIXES.get(_suffix(name))


def _suffix(name: str) -> str:
    return PurePath(name.lower().removesuffix(".gz")).suffix


def guess(text: str, source: str, columns: Columns = ()) -> str:
    """The format of a text, from its first lines and its file's name."""
    sample = first_lines(text, 1000)
    lines = [line for line in sample if not COMMENT.match(line)][:200] or sample
    declared = suffix_format(source)
    if not lines:
        return declared or "text"

    def most(test: Callable[[str], object]) -> bool:
        return _most(lines, test)

    if any(SECTION.fullmatch(line) or (IN.match(line) and OUT.search(line)) for line in lines):
        return "in-out"
    if found := _marked_format(text, source, lines, columns):
        return found
    if declared == "tsv" and not any("\t" in line for line in lines):
        return "csv"
    if declared:
        return declared
    if _JSON.match(lines[0]) or most(lambda line: line.startswith('{"')):
        return "json"
    if any(_is_header(line, columns) for line in lines[:20]) or _names_tags(lines[0]):
        return "csv"
    if most(_CONLLU.match):
        return "conllu"
    if most(lambda line: IN.match(line) or OUT.search(line)):
        return "in-out"
    if _OPENS_TREE.match(lines[0]) and not lines[0].startswith(("(/", "(_")):
        return "trees"
    _refuse_xml(sample[:200], text, source)
    tokens = [token for line in sample[:200] for token in line.split()]
    is_tagged = tagged_share(tokens, "/") >= 0.5
    if is_tagged and not all("\t" in line and "/" not in line.split()[0] for line in lines):
        return "tagged"
    if most(lambda line: "\t" in line):
        return "tsv"
    if _has_underscore_tags([token for line in lines for token in line.split()]):
        return "tagged"
    if most(lambda line: _NESTED.search(line) or _OPENS_TREE.match(line)):
        return "trees"
    if columns or most(_TIGHT_DELIMITER.search):
        return "csv"
    spaced_header = len(lines[0].split()) == 2 and is_header(lines[0].split())
    if spaced_header or most(ARROW.search) or (len(lines) > 2 and most(_is_two_cells)):
        cause = (
            "these lines could be pairs or raw text; write pairs as 'IN: ... OUT: ...', "
            "or name the format (csv or text) with the 'format' option"
        )
        raise InputError(cause, source, _first_line_number(text))
    return "counts" if has_counts(lines) else "text"


def guess_words(text: str, source: str, columns: Columns) -> str:
    """The format of a text that should hold raw strings. Those may look like anything."""
    lines = first_lines(text)
    if not lines or columns:
        return guess(text, source, columns)
    if has_analyses(lines):
        return "analyses"
    try:
        found = guess(text, source)
    except InputError:
        _refuse_xml(lines, text, source)
        found = "text"
    if found not in ("conll", "wordseg") and has_counts(lines):
        return "counts"
    return found


def _marked_format(text: str, source: str, lines: list[str], columns: Columns) -> str | None:
    """A format whose marks count for more than a file's name."""
    declared = suffix_format(source)
    if declared not in (None, "csv", "tsv", "tagged"):
        return None
    if _most(lines, lambda line: WORD_END in line):
        return "wordseg"
    is_chat = _most(lines, chat.TIER.match) and any(map(chat.SPEAKER.match, lines))
    if not columns and (is_chat or lines[0] in ("@UTF8", "@Begin")):
        return "chat"
    if _most(lines, _CONLLU.match) or any(_is_header(line, ()) for line in lines[:20]):
        return None
    if not columns and has_count_header(lines):
        return "counts"
    found = vertical.likelihood(text)
    if found == "sure" or (found and _suffix(source) in _VERTICAL_SUFFIXES):
        return "conll"
    return None


def _most(lines: Sequence[str], test: Callable[[str], object]) -> bool:
    return 2 * sum(bool(test(line)) for line in lines) >= len(lines)


def _refuse_xml(lines: list[str], text: str, source: str) -> None:
    if _XML_START.match(lines[0]) or (_most(lines, _XML_LINE.match) and "</" in text):
        cause = (
            "the file is XML or HTML; export it as bracketed trees, CoNLL-U or plain text, "
            "or name the format 'text' to read its marks as words"
        )
        raise InputError(cause, source, _first_line_number(text))


def _first_line_number(text: str) -> int:
    return text.count("\n", 0, len(text) - len(text.lstrip())) + 1


def _has_underscore_tags(tokens: list[str]) -> bool:
    """Symbols such as `I_JUMP` differ from `jump_VB` in having more endings than beginnings."""
    parts = [part for token in tokens if all(part := token.rpartition("_"))]
    words, tags = {word for word, _, _ in parts}, [tag for _, _, tag in parts]
    if len(parts) < 0.8 * len(tokens) or len(words) < len(set(tags)):
        return False
    return vertical.look_like_tags(tags) and not all(map(str.isupper, words))


def _cells(line: str) -> list[str]:
    return re.split(r"[\t,;|]", line.replace('"', ""))


def header_cells(text: str) -> list[str]:
    """The cells of the first line, if it is a table's."""
    return [cell for line in first_lines(text, 1) for cell in _cells(line)]


def has_header(lines: list[str]) -> bool:
    return any(_is_header(line, ()) for line in lines[:20]) or _names_tags(lines[0])


def _is_header(line: str, columns: Columns) -> bool:
    return is_header(_cells(line), columns)


def _names_tags(line: str) -> bool:
    return len(implied(_cells(line))) == 2


def _is_two_cells(line: str) -> bool:
    return (line.count(",") == 1 or line.count(";") == 1) and not line.endswith(tuple('.!?,;"'))
