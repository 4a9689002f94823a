"""The inputs of `predict`: from a file, and spelt as the training corpus spells its words."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from crpgram.corpus.broken import TooLongError, first_sound, skipping
from crpgram.corpus.decoding import STANDARD_INPUT, numbered_lines, read_text, words
from crpgram.corpus.formats import columns as names
from crpgram.corpus.formats.columns import Columns, as_columns
from crpgram.corpus.formats.guessing import as_text, guess, is_json, is_marked_up, suffix_format
from crpgram.corpus.formats.records import parse_outcomes
from crpgram.corpus.formats.signs import ARROW, Sample, cells, first_lines
from crpgram.corpus.formats.table import OF_ROWS, check_format, parse_as
from crpgram.corpus.kinds import Corpus, Episodes, Instructions, Outcomes, Words
from crpgram.corpus.notices import warn
from crpgram.errors import InputError

_PENN = dict(zip("()[]{}", ("-LRB-", "-RRB-", "-LSB-", "-RSB-", "-LCB-", "-RCB-"), strict=True))
_OTHER_SPELLING = _PENN | {name: bracket for bracket, name in _PENN.items()}
_JOINERS = "\xa0\u2007\u202f"
_WORD = re.compile(rf"\S+(?:[{_JOINERS}]+\S+)*")
_NO_OUTPUT = re.compile(r"^[ \t]*in ?:(?!.*\sout ?:).*", re.IGNORECASE | re.MULTILINE)
_SEPARATOR = re.compile("[,;|]")


def query_words(query: str | Iterable[str], known: Callable[[], Collection[str]]) -> Words:
    """The words of an input. `known` gives the corpus's words, and is called only if need be.

    A non-breaking space joins words if it does so in the corpus. In a list, any space joins them.
    """
    if isinstance(query, list | tuple):
        found = words([w.strip().replace(" ", "\xa0") if isinstance(w, str) else w for w in query])
    else:
        found = words(query)
    is_joined = isinstance(query, str) and not set(_JOINERS).isdisjoint(query)
    if is_joined and not set(_JOINERS).isdisjoint("".join(known())):
        found = words(_WORD.findall(str(query).replace("\u200b", " ")))
    if not found:
        raise InputError("an input has no words")
    return tuple(_as_known(word, known) for word in found)


def _as_known(word: str, known: Callable[[], Collection[str]]) -> str:
    other = _OTHER_SPELLING.get(word)
    return other if other and word not in known() and other in known() else word


def read_inputs(
    path: str,
    trained: Corpus[Any],
    has_tags: bool,
    *,
    encoding: str | None = None,
    format: str | None = None,
    columns: str | Sequence[str | int] | None = None,
) -> list[tuple[int | None, str | Words]]:
    """The inputs in a file, each with its line: without the outputs, tags or trees beside them.

    `has_tags` says that the run may be given tagged text, whatever the file's name. An input past
    a limit is handed over as it stands.
    """
    check_format(format)
    text = read_text(path, encoding or trained.options.get("encoding"))
    source, chosen = STANDARD_INPUT if path == "-" else path, as_columns(columns)
    if not text.strip():
        warn("the file is empty, so it has no inputs", source)
        return []
    if trained.kind == "outcomes" and (format == "outcomes" or is_json(text, source)):
        tries = [chosen] if chosen else [tuple(trained.options.get("columns", ())), ()]
        found = first_sound(lambda own: parse_outcomes(text, source, own, asking=True), tries)
        return [(line, pair.input) for line, pair in zip(found.lines, found, strict=True)]
    if format in (None, "words"):
        format = _layout(text, source, trained, has_tags, chosen)
    if format in ("text", "wordseg"):
        return list(numbered_lines(text))
    if format == "in-out":
        text = _NO_OUTPUT.sub(r"\g<0> OUT:", text)
    attempts = [chosen] if chosen else _likely_columns(text, format, trained)
    return first_sound(lambda attempt: _inputs(text, source, format, attempt), attempts)


def _layout(text: str, source: str, trained: Corpus[Any], has_tags: bool, columns: Columns) -> str:
    """The file's format. Marks that the training inputs hold too are no sign of one."""
    of_pairs = isinstance(trained, Instructions | Episodes | Outcomes)
    lines, declared = first_lines(text), suffix_format(source)
    try:
        format = guess(text, source, columns, wants_words=not of_pairs)
    except InputError:
        if of_pairs and all(ARROW.search(line) for line in lines) and not _holds(trained, ARROW):
            raise
        format = "csv"
    if declared or columns or Sample(text).has_header():
        return format
    if format == "csv":
        is_table = of_pairs and all(map(_SEPARATOR.search, lines))
        return format if is_table and not _holds(trained, _SEPARATOR) else "text"
    if (format in ("tagged", "trees") and not has_tags) or not is_marked_up(text, format):
        return "text"
    is_raw = of_pairs or trained.options.get("format") == "text"
    return "text" if is_raw and format in ("counts", "analyses") else format


def _holds(trained: Corpus[Any], mark: re.Pattern[str]) -> bool:
    episodes = trained if isinstance(trained, Episodes) else [trained]
    return any(mark.search(" ".join(pair.input)) for episode in episodes for pair in episode)


def _likely_columns(text: str, format: str, trained: Corpus[Any]) -> list[Columns]:
    """Those of the training corpus, the usual ones, or the inputs' alone."""
    if format not in OF_ROWS:
        return [("form",) * (format == "conllu")]
    then = tuple(trained.options.get("columns", ()))
    keys = re.findall(r'"([^"]+)"\s*:', text[:2000])
    top = keys if format.startswith("json") else cells(first_lines(text, 1)[0])
    known = names.INPUT_NAMES | names.TEXT_NAMES
    named = [(cell,) for cell in top if names.plain(cell) in known][:1]
    lone = [] if names.positions(then) else [then[:1]]
    return [then, (), *lone, *named]


def _inputs(
    text: str, source: str, format: str, columns: Columns
) -> list[tuple[int | None, str | Words]]:
    with skipping() as faults:
        corpus = parse_as(text, source, format, columns)
    if broken := [fault for fault in faults if not isinstance(fault, TooLongError)]:
        raise broken[0]
    if isinstance(corpus, Instructions):
        if corpus.queries:
            faults = [fault for fault in faults if (fault.line or 0) > max(corpus.lines, default=0)]
            corpus = corpus.for_testing()
        inputs: list[Any] = [pair.input for pair in corpus]
    else:
        corpus = as_text(corpus)
        inputs = list(map("".join, corpus)) if corpus.analyses else list(corpus)
    found = list(zip(corpus.lines or [None] * len(corpus), inputs, strict=True))
    found += [(fault.line, fault.text) for fault in faults if isinstance(fault, TooLongError)]
    return sorted(found, key=lambda entry: entry[0] or 0)
