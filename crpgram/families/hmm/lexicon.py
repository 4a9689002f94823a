"""The words, the tags, which may go with which, and the corpus as numbers."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from crpgram.corpus.decoding import excerpt, normalise, numbered_lines, read_text
from crpgram.corpus.formats.guessing import guess, suffix_format
from crpgram.corpus.kinds import Corpus, Tagged, TaggedText, Text, Treebank, Words
from crpgram.corpus.reading import bundled_names, read
from crpgram.errors import InputError
from crpgram.kit.compiled.jit import Records, record
from crpgram.kit.scoring.tags import Unread, sentences

Labels = Literal["observed", "dictionary", "ignored"]

BOUNDARY = -1
"""Stands for the word before and after each sentence."""
TOKEN = record(word=np.int32, first=np.int32, last=np.int32)
USUAL_TAGS = 10
MAX_TAGS = 2000


class Tokens(NamedTuple):
    """A corpus as compiled code sees it. With K tags, tag number K is the boundary's."""

    tokens: Records
    """A token may have the tags `choices[first:last]`."""
    choices: np.ndarray
    bases: np.ndarray
    """For each restaurant, the base probability of any one dish that it may serve."""


@dataclass(frozen=True)
class Lexicon:
    tags: Words
    named: bool
    """False if the tags are mere numbers, which mean nothing outside one sample."""
    words: dict[str, int]
    spans: np.ndarray
    """By word, the first and last place in `text.choices` of the tags that it may have."""
    text: Tokens
    unread: Unread

    def allowed(self, word: int) -> np.ndarray:
        """Whether the word may have each tag."""
        found = np.zeros(len(self.tags), bool)
        found[self.text.choices[slice(*self.spans[word])]] = True
        return found


def read_dictionary(name: str, cut_tags: bool = False, encoding: str | None = None) -> list[str]:
    """The lines `word TAG TAG` of a dictionary file, or those that a tagged corpus implies."""
    if not os.path.isdir(name) and (os.path.exists(name) or name not in bundled_names()):
        text = read_text(name, encoding)
        format = guess(text, name) if "/" in text or "\t_" in text or "))" in text else None
        is_trees = format == "trees" and ("))" in text or suffix_format(name))
        if not (is_trees or format in ("tagged", "conllu")):
            return _listed_entries(text, name)
    corpus = read(name, encoding=encoding)
    if not isinstance(corpus, TaggedText | Treebank):
        raise InputError(f"a dictionary needs tags, but this is {corpus.kind}", name)
    entries = _entries((), sentences(corpus, cut_tags))
    return [" ".join([word, *sorted(tags)]) for word, tags in entries.items()]


def _listed_entries(text: str, name: str) -> list[str]:
    lines = []
    for number, line in numbered_lines(text):
        lines.append(" ".join(_fields(line, name, number)))
    if not lines:
        raise InputError("the dictionary is empty", name)
    return lines


def _fields(entry: str, name: str | None = None, number: int | None = None) -> list[str]:
    fields = [field for field in normalise(entry).replace("\t", " ").split(" ") if field]
    if len(fields) < 2:
        cause = (
            f"a dictionary entry is a word and its tags, as in 'can MD NN', not {excerpt(entry)}"
        )
        raise InputError(cause, name, number)
    return fields


def _entries(lines: Iterable[str], tagged: Iterable[Tagged]) -> dict[str, set[str]]:
    entries = defaultdict(set)
    for word, *tags in map(_fields, lines):
        entries[word].update(tags)
    for sentence in tagged:
        for word, tag in zip(*sentence, strict=False):
            entries[word].add(tag)
    return dict(entries)


def make_lexicon(
    corpus: Corpus[Any],
    labels: Labels,
    dictionary: Sequence[str],
    count: int,
    unknown: float,
    cut_tags: bool,
) -> Lexicon:
    """A word that the dictionary lacks may have any tag."""
    text = sentences(corpus, cut_tags)
    if not text:
        raise InputError("there are no words to learn from", corpus.source)
    if labels == "dictionary" and isinstance(corpus, Text):
        raise InputError("labels=dictionary needs tags, but this is raw text", corpus.source)
    entries = _entries(dictionary, () if labels == "ignored" else text)
    names = sorted(set().union(*entries.values()))
    if names and count not in (0, len(names)):
        cause = f"tags={count} is for unnamed tags, but the corpus or dictionary names {len(names)}"
        raise InputError(f"{cause}; to do without the corpus's own, set labels=ignored")
    if max(len(names), count) > MAX_TAGS:
        cause = f"{max(len(names), count):,} tags are more than the limit of {MAX_TAGS:,}"
        raise InputError(cause, corpus.source)
    tags = {tag: n for n, tag in enumerate(names or [f"T{n}" for n in range(count or USUAL_TAGS)])}
    spellings = dict.fromkeys([*(word for sentence in text for word in sentence.words), *entries])
    words = {word: number for number, word in enumerate(spellings)}

    choices, spans = list(range(len(tags))), dict.fromkeys(words, (0, len(tags)))
    listed = entries if labels == "dictionary" else _entries(dictionary, ())
    for word in listed:
        own = sorted(tags[tag] for tag in entries[word])
        spans[word] = (len(choices), len(choices) + len(own))
        choices += own

    tokens = [(BOUNDARY, 0, 0)]
    for sentence in text:
        if labels == "observed" and sentence.tags:
            pairs = zip(*sentence, strict=True)
            tokens += [(words[word], tags[tag], tags[tag] + 1) for word, tag in pairs]
        else:
            tokens += [(words[word], *spans[word]) for word in sentence.words]
        tokens.append((BOUNDARY, 0, 0))
    # Each tag is once among the choices for the unlisted words, and once for each listed word.
    sizes = np.bincount(choices) - 1 + len(words) - len(listed)
    bases = np.r_[np.full(len(tags) + 1, 1 / (len(tags) + 1)), (1 - unknown) / sizes]
    numbered = Tokens(np.array(tokens, TOKEN), np.array(choices, np.int32), bases)
    unread, by_word = Unread.of(() if names else text), np.array(list(spans.values()))
    return Lexicon(tuple(tags), bool(names), words, by_word, numbered, unread)
