"""The table of file formats: how each is recognised, and how it is read."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePath
from typing import Any

from crpgram.corpus.formats import doubts
from crpgram.corpus.formats.alternating import parse_alternating
from crpgram.corpus.formats.brackets import parse_trees
from crpgram.corpus.formats.cells import DELIMITERS
from crpgram.corpus.formats.chat import parse_chat
from crpgram.corpus.formats.columns import Columns
from crpgram.corpus.formats.delimited import parse_table
from crpgram.corpus.formats.dialects import with_traces_marked
from crpgram.corpus.formats.pairs import parse_in_out
from crpgram.corpus.formats.records import parse_json, parse_outcomes
from crpgram.corpus.formats.sentences import parse_conllu, parse_tagged, parse_text
from crpgram.corpus.formats.signs import Sample, Strength
from crpgram.corpus.formats.vertical import parse_vertical
from crpgram.corpus.formats.wordlists import parse_analyses, parse_counts, parse_wordseg
from crpgram.corpus.kinds import Corpus
from crpgram.corpus.limits import MAX_ITEMS
from crpgram.errors import InputError, unknown


@dataclass(frozen=True)
class Format:
    read: Callable[..., Corpus[Any]]
    """From the text, the file's name and, if it `has_columns`, those asked for."""
    signs: dict[Strength, Callable[[Sample], bool]] = field(default_factory=dict)
    """A file is in the format of which it shows the strongest sign."""
    suffixes: tuple[str, ...] = ()
    has_columns: bool = False
    settle: Callable[[Any, str], Corpus[Any]] | None = None
    """Where the format was only guessed, this refuses or mends what reads as another layout."""
    item_start: str = "\n"
    """Counting these refuses a huge file before any of it is parsed."""


TABLE = {
    "in-out": Format(
        parse_in_out,
        {Strength.KEYWORDS: Sample.has_whole_pair, Strength.MARKED_LINES: Sample.has_pair_markers},
    ),
    "alternating": Format(parse_alternating, {Strength.ALTERNATION: Sample.alternates}),
    "csv": Format(
        partial(parse_table, delimiters=DELIMITERS),
        {Strength.HEADER: Sample.has_header, Strength.SEPARATORS: Sample.has_separators},
        (".csv",),
        has_columns=True,
    ),
    "tsv": Format(
        partial(parse_table, delimiters="\t"),
        {Strength.TABS: Sample.has_tabs},
        (".tsv",),
        has_columns=True,
    ),
    "json": Format(
        partial(parse_json, lines=False),
        {Strength.SYNTAX: Sample.has_json},
        (".json",),
        has_columns=True,
        item_start="{",
    ),
    "jsonl": Format(partial(parse_json, lines=True), {}, (".jsonl", ".ndjson"), has_columns=True),
    "outcomes": Format(parse_outcomes, has_columns=True),
    "trees": Format(
        lambda text, source: with_traces_marked(parse_trees(text, source), text),
        {Strength.MARKED_LINES: Sample.opens_tree, Strength.SCATTERED_MARKS: Sample.has_brackets},
        (".mrg", ".ptb", ".penn", ".psd", ".tree", ".trees"),
        settle=doubts.settled_trees,
        item_start="\n(",
    ),
    "tagged": Format(
        parse_tagged,
        {
            Strength.MARKED_WORDS: Sample.has_slash_tags,
            Strength.SCATTERED_MARKS: Sample.has_underscore_tags,
        },
        (".tagged",),
        settle=doubts.in_sentences,
    ),
    "conllu": Format(
        parse_conllu,
        {Strength.MARKED_LINES: Sample.has_ten_fields},
        (".conllu",),
        has_columns=True,
        item_start="\n1\t",
    ),
    "conll": Format(
        parse_vertical,
        {Strength.LAYOUT: Sample.has_word_a_line},
        has_columns=True,
        item_start="\n\n",
    ),
    "chat": Format(parse_chat, {Strength.KEYWORDS: Sample.has_tiers}, (".cha",), item_start="\n*"),
    "wordseg": Format(parse_wordseg, {Strength.KEYWORDS: Sample.has_word_ends}),
    "counts": Format(
        parse_counts,
        {Strength.LAYOUT: Sample.has_count_header, Strength.NUMBERS: Sample.has_counts},
        settle=doubts.settled_counts,
    ),
    # With no header, analyses are pairs too, so `guess` looks for them only where words are wanted.
    "analyses": Format(
        parse_analyses, {Strength.LAYOUT: Sample.has_morphs_header}, settle=doubts.settled_analyses
    ),
    "text": Format(parse_text, {Strength.NONE: lambda sample: True}, settle=doubts.settled_text),
}
FORMATS = (*TABLE, "words")
"""The values of the `format` option. The last takes the words of a file in any of the others."""
OF_ROWS = ("csv", "tsv", "json", "jsonl")


def check_format(format: str | None) -> None:
    if format is not None and format not in FORMATS:
        raise unknown("format", format, FORMATS)


def suffix_of(name: str) -> str:
    return PurePath(name.lower().removesuffix(".gz")).suffix


def parse_as(text: str, source: str, format: str, columns: Columns) -> Corpus[Any]:
    """The corpus in a text of a known format."""
    entry = TABLE[format]
    if text.count(entry.item_start) > MAX_ITEMS:
        raise InputError(f"more than the limit of {MAX_ITEMS:,} items", source)
    if entry.has_columns:
        return entry.read(text, source, columns)
    if columns:
        raise InputError(f"the 'columns' option does not apply to the {format} format", source)
    return entry.read(text, source)
