"""The file formats: from a text to a corpus."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from crpgram.errors import InputError, unknown
from crpgram.io import doubts
from crpgram.io.brackets import parse_trees
from crpgram.io.broken import skipping, sound
from crpgram.io.cells import DELIMITERS
from crpgram.io.chat import parse_chat
from crpgram.io.columns import TEXT_NAMES, Columns, plain
from crpgram.io.corpus import Corpus, Instructions, Node, Pair, Text, Treebank
from crpgram.io.dialects import with_traces_marked
from crpgram.io.guessing import guess, guess_words, has_header, header_cells, suffix_format
from crpgram.io.limits import MAX_ITEMS
from crpgram.io.pairs import parse_in_out
from crpgram.io.records import parse_json
from crpgram.io.sentences import parse_conllu, parse_tagged, parse_text
from crpgram.io.tables import parse_table
from crpgram.io.trees import clean, leaves
from crpgram.io.vertical import look_like_tags, parse_vertical
from crpgram.io.wordlists import count_in, parse_analyses, parse_counts, parse_wordseg

_WITHOUT_COLUMNS: dict[str, Callable[[str, str], Corpus[Any]]] = {
    "in-out": parse_in_out,
    "tagged": parse_tagged,
    "text": parse_text,
    "chat": parse_chat,
    "wordseg": parse_wordseg,
    "counts": parse_counts,
    "analyses": parse_analyses,
}
TABLES = ("csv", "tsv", "json", "jsonl")
FORMATS = (*TABLES, "trees", "conllu", "conll", *_WITHOUT_COLUMNS, "words")
_ITEM_STARTS = {"trees": "\n(", "json": "{", "conllu": "\n1\t", "conll": "\n\n", "chat": "\n*"}


_SETTLE: dict[str, Callable[[Any, str], Corpus[Any]]] = {
    "text": doubts.settled_text,
    "tagged": doubts.in_sentences,
    "counts": doubts.settled_counts,
    "trees": doubts.settled_trees,
}


def check_format(format: str | None) -> None:
    if format is not None and format not in FORMATS:
        raise unknown("format", format, FORMATS)


def parse(text: str, source: str, format: str | None, columns: Columns) -> Corpus[Any]:
    """The corpus in a text, in the given format or the one it seems to have."""
    if format == "words":
        return _words(text, source, columns)
    if format:
        return parse_as(text, source, format, columns)
    return _as_guessed(text, source, guess(text, source, columns), columns)


def _as_guessed(text: str, source: str, format: str, columns: Columns) -> Corpus[Any]:
    try:
        corpus = parse_as(text, source, format, columns)
    except InputError as error:
        if format in ("in-out", "text", suffix_format(source)) or "--" in error.cause:
            raise
        cause = f"{error.cause} (read as {format}; the 'format' option names another)"
        raise InputError(cause, error.source or source, error.line) from None
    return _SETTLE[format](corpus, text) if corpus and format in _SETTLE else corpus


def parse_as(text: str, source: str, format: str, columns: Columns) -> Corpus[Any]:
    # Counting the lines that can start an item refuses a huge file before any is parsed.
    if text.count(_ITEM_STARTS.get(format, "\n")) > MAX_ITEMS:
        raise InputError(f"more than the limit of {MAX_ITEMS:,} items", source)
    if format in ("csv", "tsv"):
        return parse_table(text, source, columns, DELIMITERS if format == "csv" else "\t")
    if format in ("json", "jsonl"):
        return parse_json(text, source, columns, lines=format == "jsonl")
    if format in ("conllu", "conll"):
        return (parse_conllu if format == "conllu" else parse_vertical)(text, source, columns)
    if columns:
        raise InputError(f"the 'columns' option does not apply to the {format} format", source)
    if format == "trees":
        return with_traces_marked(parse_trees(text, source), text)
    return _WITHOUT_COLUMNS[format](text, source)


def _words(text: str, source: str, columns: Columns) -> Text:
    """The words of a file in any layout, and otherwise its lines."""
    format = guess_words(text, source, columns)
    if format == "conllu":
        columns = ("form",)
    elif not columns and format in TABLES:
        named = [cell for cell in header_cells(text) if plain(cell) in TEXT_NAMES]
        columns = tuple(named) if len(named) == 1 else ()
    if not (columns or suffix_format(source) or _is_more_than_chance(text, format)):
        format = "text"
    corpus = _as_guessed(text, source, format, columns)
    if isinstance(corpus, Instructions) and not columns:
        cause = (
            "these are pairs; --columns 1 reads the first side, --format analyses reads words "
            "with their morphs, and --format text reads whole lines"
        )
        raise corpus.error(0, cause) if corpus else InputError(cause, source)
    return as_text(corpus)


def _is_more_than_chance(text: str, format: str) -> bool:
    """Raw strings may merely look like trees, tags, records or cells."""
    if format == "csv":
        return has_header(doubts.first_lines(text))
    if format == "json":
        return '"' in text[:100]
    if format == "in-out":
        return "out:" in text[:10_000].lower()
    return format not in ("tagged", "trees") or is_marked_up(text, format)


def is_marked_up(text: str, format: str) -> bool:
    """Whether the tags or brackets of the first items are more than chance, as in `and/or`."""
    with skipping() as faults:
        first = parse_as(text[:50_000], "", format, ()).items
    if len(faults) > len(first):
        return False
    if format == "tagged":
        return look_like_tags([tag for sentence in first for tag in sentence.tags])
    return any(isinstance(child, Node) for tree in first for child in tree.children)


def as_text(corpus: Corpus[Any]) -> Text:
    """The words of tagged text or trees. Of two columns, the second holds counts."""
    if isinstance(corpus, Text):
        return corpus
    counts: tuple[int, ...] = ()
    if isinstance(corpus, Treebank):
        corpus = clean(corpus)[0]
    elif isinstance(corpus, Instructions):
        rows = zip(corpus.lines or [None] * len(corpus), enumerate(corpus), strict=True)
        counted = dict(entry for _, entry in sound(rows, _count, corpus.source))
        corpus, counts = corpus.select(counted), tuple(counted.values())
    items = tuple(leaves(item) if isinstance(item, Node) else item[0] for item in corpus)
    return Text(items, corpus.source, lines=corpus.lines, parts=corpus.parts, counts=counts)


def _count(row: tuple[int, Pair]) -> tuple[int, int]:
    try:
        return row[0], count_in(" ".join(row[1].output))
    except InputError as error:
        advice = "for text alone, give the 'columns' option one column"
        raise InputError(f"{error.cause}; {advice}") from None
