"""Reading a text whose format was not named.

A guess leans towards the strict formats, so that a damaged file gets that format's error and does
not pass for raw text.
"""

from __future__ import annotations

from typing import Any

from crpgram.corpus.broken import skipping, sound
from crpgram.corpus.decoding import line_at
from crpgram.corpus.formats.columns import TEXT_NAMES, Columns, plain
from crpgram.corpus.formats.signs import Sample, Strength, cells, first_lines
from crpgram.corpus.formats.table import OF_ROWS, TABLE, parse_as, suffix_of
from crpgram.corpus.formats.vertical import look_like_tags
from crpgram.corpus.formats.wordlists import count_in, has_analyses, has_counts
from crpgram.corpus.kinds import Corpus, Instructions, Node, Outcomes, Pair, Text, Treebank
from crpgram.corpus.trees import clean, leaves
from crpgram.corpus.worlds import as_outcomes
from crpgram.errors import InputError


def suffix_format(name: str) -> str | None:
    """The format that a file's name declares."""
    suffix = suffix_of(name)
    return next((format for format, entry in TABLE.items() if suffix in entry.suffixes), None)


def guess(text: str, source: str, columns: Columns = (), *, wants_words: bool = False) -> str:
    """The format of which a text, or its file's name, shows the strongest sign."""
    sample, declared = Sample(text, suffix_of(source), columns), suffix_format(source)
    if not sample.lines or declared in ("json", "jsonl", "trees", "conllu"):
        return declared or "text"
    if declared == "tsv" and not any("\t" in line for line in sample.lines):
        declared = "csv"
    is_list = wants_words and not columns
    if is_list and has_analyses(sample.top[:200]):
        return "analyses"
    for strength in reversed(Strength):
        signs = {name: entry.signs.get(strength) for name, entry in TABLE.items()}
        found = [name for name, sign in signs.items() if sign and sign(sample)]
        if found := found or ([declared] if declared and strength == Strength.SUFFIX else []):
            break
    if strength < Strength.MARKED_LINES and sample.has_xml():
        cause = (
            "the file is XML or HTML; export it as bracketed trees, CoNLL-U or plain text, "
            "or name the format 'text' to read its marks as words"
        )
    elif is_list and strength < Strength.LAYOUT and has_counts(sample.top[:200]):
        return "counts"
    elif found[1:]:
        cause = f"the format could be {' or '.join(found)}; name it with the 'format' option"
    elif strength <= Strength.NUMBERS and not wants_words and sample.has_two_sides():
        cause = (
            "these lines could be pairs or raw text; write pairs as 'IN: ... OUT: ...', "
            "or name the format (csv or text) with the 'format' option"
        )
    else:
        return found[0]
    raise InputError(cause, source, line_at(text, len(text) - len(text.lstrip())))


def parse(text: str, source: str, format: str | None, columns: Columns) -> Corpus[Any]:
    """The corpus in a text, in the given format or the one it seems to have."""
    if format == "words":
        return _words(text, source, columns)
    if format == "outcomes" and not is_json(text, source):
        return as_outcomes(parse(text, source, None, columns))
    if format:
        return parse_as(text, source, format, columns)
    return _as_guessed(text, source, guess(text, source, columns), columns)


def is_json(text: str, source: str) -> bool:
    sample = Sample(text)
    return suffix_format(source) in ("json", "jsonl") or not sample.lines or sample.has_json()


def _as_guessed(text: str, source: str, format: str, columns: Columns) -> Corpus[Any]:
    try:
        corpus = parse_as(text, source, format, columns)
    except InputError as error:
        if format in ("in-out", "text", suffix_format(source)) or "--" in error.cause:
            raise
        cause = f"{error.cause} (read as {format}; the 'format' option names another)"
        raise InputError(cause, error.source or source, error.line) from None
    settle = TABLE[format].settle
    return settle(corpus, text) if settle and corpus else corpus


def _words(text: str, source: str, columns: Columns) -> Text:
    """The words of a file in any layout, and otherwise its lines."""
    format = guess(text, source, columns, wants_words=True)
    if format == "conllu":
        columns = ("form",)
    elif not columns and format in OF_ROWS:
        named = [cell for cell in cells("".join(first_lines(text, 1))) if plain(cell) in TEXT_NAMES]
        columns = tuple(named) if len(named) == 1 else ()
    if not (columns or suffix_format(source) or _is_more_than_chance(text, format)):
        format = "text"
    corpus = _as_guessed(text, source, format, columns)
    if isinstance(corpus, Instructions) and corpus and not columns:
        cause = (
            "these are pairs; --columns 1 reads the first side, --format analyses reads words "
            "with their morphs, and --format text reads whole lines"
        )
        raise corpus.error(0, cause)
    return as_text(corpus)


def _is_more_than_chance(text: str, format: str) -> bool:
    """Raw strings may merely look like trees, tags, records or cells."""
    if format == "csv":
        sample = Sample(text)
        widths = {len(cells(line)) for line in sample.lines}
        return sample.has_header() or (len(widths) == 1 and len(sample.lines) > 1)
    if format == "in-out":
        return "out:" in text[:10_000].lower()
    return is_marked_up(text, format)


def is_marked_up(text: str, format: str) -> bool:
    """Whether any tags or brackets of the first items are more than chance, as in `and/or`."""
    if format not in ("tagged", "trees"):
        return format != "json" or '"' in text[:100]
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
    if isinstance(corpus, Outcomes):
        raise InputError("these are outcomes; --columns input reads their words", corpus.source)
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
