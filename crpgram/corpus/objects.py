"""Corpora from Python data."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any, TypeVar

from crpgram.corpus.broken import sound
from crpgram.corpus.decoding import decode, excerpt, words
from crpgram.corpus.formats.columns import Columns, check
from crpgram.corpus.formats.guessing import as_text, parse
from crpgram.corpus.formats.records import from_records
from crpgram.corpus.kinds import (
    Corpus,
    Episodes,
    Instructions,
    Pair,
    Tagged,
    TaggedText,
    Text,
    Treebank,
    Words,
)
from crpgram.corpus.limits import MAX_ITEMS
from crpgram.corpus.trees import from_nltk, is_tree
from crpgram.corpus.worlds import from_outcomes, has_world
from crpgram.errors import InputError

SOURCE = "Python data"
Item = TypeVar("Item")


def from_objects(data: Any, format: str | None, columns: Columns) -> Corpus[Any]:
    """Pairs, records, trees, tagged sentences, episodes, or the lines of a file."""
    items = _listed(data)
    if items and all(isinstance(item, str) for item in items):
        text = "\n".join(item.rstrip("\r\n") for item in items).encode(errors="surrogatepass")
        return parse(decode(text, SOURCE, "utf-8"), SOURCE, format, columns)
    if any(isinstance(item, Corpus) for item in items):
        episodes = _each(_episode, items)
        files = {path: digest for episode in episodes for path, digest in episode.files.items()}
        return Episodes(episodes, SOURCE, files=files)
    if format == "outcomes" or (not (format or columns) and any(map(has_world, items[:50]))):
        return from_outcomes(((None, item) for item in items), columns, SOURCE)
    if format == "words" and items and _is_marked_up(items, columns):
        return as_text(from_objects(items, None, columns))
    if format in ("text", "words") and not columns:
        return Text(_each(_sentence, items), SOURCE)
    if format == "trees" or (items and is_tree(items[0])):
        return Treebank(_each(from_nltk, items), SOURCE)
    if format in ("tagged", "conllu") or (format is None and _are_tagged(items)):
        return TaggedText(_each(_tagged, items), SOURCE)
    check(columns)
    return from_records(((None, item) for item in items), columns, SOURCE)


def _is_marked_up(items: list[Any], columns: Columns) -> bool:
    """Whether the items are records, trees or tagged sentences, and not lists of words."""
    return bool(columns) or isinstance(items[0], Mapping) or is_tree(items[0]) or _are_tagged(items)


def _listed(data: Any) -> list[Any]:
    if is_tree(data) or isinstance(data, Pair | Tagged):
        return [data]
    if hasattr(data, "columns") and hasattr(data, "to_dict"):  # a pandas DataFrame
        return list(data.to_dict("records"))
    if isinstance(data, Mapping | bytes) or not isinstance(data, Iterable):
        kind = type(data).__name__
        raise InputError(f"expected a path, a name or a list of items, not {kind}")
    return list(islice(data, MAX_ITEMS + 1))


def _each(convert: Callable[[Any], Item], items: list[Any]) -> tuple[Item, ...]:
    return tuple(item for _, item in sound(((None, x) for x in items), convert, SOURCE))


def _is_couples(item: Any) -> bool:
    return isinstance(item, list | tuple) and all(
        isinstance(part, list | tuple) and len(part) == 2 for part in item
    )


def _are_tagged(items: list[Any]) -> bool:
    """Two tagged words look like a pair of two-word lists; NLTK's list of tuples means tags."""
    if not items or isinstance(items[0], Tagged | Pair):
        return bool(items) and isinstance(items[0], Tagged)
    if not _is_couples(items[0]):
        return False
    if any(len(item) != 2 for item in items if _is_couples(item)):
        return True
    return all(_is_couples(x) and isinstance(x, list) and isinstance(x[0], tuple) for x in items)


def _episode(item: Any) -> Instructions:
    if not isinstance(item, Instructions):
        raise InputError(f"expected an episode that `read` gave, not {excerpt(item)}")
    return item


def _sentence(item: Any) -> Words:
    sentence = words(item)
    if not sentence:
        raise InputError("the sentence is empty")
    return sentence


def _tagged(item: Any) -> Tagged:
    if isinstance(item, Tagged) and len(item.words) == len(item.tags):
        return Tagged(_sentence(item.words), words(item.tags))
    if isinstance(item, Tagged) or not _is_couples(item):
        raise InputError(f"expected a list of (word, tag), not {excerpt(item)}")
    return Tagged(_sentence([word for word, _ in item]), words([tag for _, tag in item]))
