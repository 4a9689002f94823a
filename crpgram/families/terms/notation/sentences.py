"""Which words of a sentence the model sees: by default, no capitals and no punctuation."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from crpgram.corpus.kinds import Words
from crpgram.errors import InputError
from crpgram.families.terms.notation.term import Term
from crpgram.inference.posterior import clip

MAX_WORDS = 150
PUNCTUATION = ".,;:!?¿¡…\"'“”„‘’«»()。、，！？،؟।"  # noqa: RUF001
FEWEST = 5
"""Sentences with a mark, and without it, before it can be said to predict a head."""
CASE = "case"
_MARKS = frozenset(PUNCTUATION)
_MARK = f"[{re.escape(PUNCTUATION)}]"
_TOKEN = re.compile(rf"(?:\.\d|[^{_MARK[1:]})(?:[^,;!?()]|(?<=\d),(?=\d))*(?<!{_MARK})|{_MARK}")
"""A mark inside a word stays there, as in `3.5` and `o'hare`."""


class Folding(NamedTuple):
    is_on: bool = True
    kept: frozenset[str] = frozenset()
    """The marks that matter, and CASE if capitals do."""

    def spelt(self, words: Words) -> Words:
        """Without the marks that do not matter, unless there is nothing else."""
        if not self.is_on:
            return words
        tokens = (token for word in words for token in _split(word))
        return tuple(t for t in tokens if t not in _MARKS or t in self.kept) or words

    def folded(self, words: Words) -> Words:
        """Word for word as `spelt`, in lower case."""
        spelt = self.spelt(words)
        return tuple(map(_lower, spelt)) if self.is_on and CASE not in self.kept else spelt

    def check(self, words: Words) -> None:
        if (count := len(self.spelt(words))) > MAX_WORDS:
            limit = f"the limit of {MAX_WORDS} for terms"
            raise InputError(f"'{clip(words)}' has {count} words, more than {limit}")


def folding_of(sentences: Sequence[Words], meanings: Sequence[Term]) -> Folding:
    """Keep what tells otherwise equal sentences apart, or gives a head away as no word does."""
    whole, bare = Folding(True, frozenset([*PUNCTUATION, CASE])), Folding()
    pairs = list(dict.fromkeys(zip(map(whole.spelt, sentences), meanings, strict=True)))
    alike: dict[Words, list[tuple[Words, Term]]] = defaultdict(list)
    for words, meaning in pairs:
        alike[bare.folded(words)].append((words, meaning))
    votes: Counter[str] = Counter()
    for group in alike.values():
        if len({words for words, _ in group}) < len(group):
            continue  # it is ambiguous, however it is written
        for (ours, meaning), (theirs, other) in combinations(group[:FEWEST], 2):
            for difference in _differences(ours, theirs):
                votes[difference] += 1 if meaning != other else -1
    least = 1 + len(alike) // 200  # in a large corpus, a few such pairs are slips
    kept = {difference for difference, vote in votes.items() if vote >= least}
    kept |= _telling_marks(pairs)
    if _has_twins(pairs):
        kept.add(CASE)
    if FEWEST * sum("(" in words for words, _ in pairs) > len(pairs) or kept & {"(", ")"}:
        kept |= {"(", ")"}  # brackets that are common show how words group
    return Folding(True, frozenset(kept))


def _differences(ours: Words, theirs: Words) -> set[str]:
    def only(words: Words, mark: str) -> Words:
        return Folding(True, frozenset([mark])).folded(words)

    return {mark for mark in (CASE, *PUNCTUATION) if only(ours, mark) != only(theirs, mark)}


def _telling_marks(pairs: Sequence[tuple[Words, Term]]) -> set[str]:
    """Marks that occur in just the sentences whose terms have some head, when no word does."""
    with_token = _places(words for words, _ in pairs)
    marks = [m for m in PUNCTUATION if FEWEST <= len(with_token.get(m, ())) <= len(pairs) - FEWEST]
    with_head = _places([node.head for node in term.walk()] for _, term in pairs if marks)

    def agree(ours: set[int], theirs: set[int]) -> bool:
        return 0.9 < len(ours) / len(theirs) < 1.1 and 20 * len(ours ^ theirs) < len(ours)

    return {
        mark
        for mark in marks
        for places in with_head.values()
        if agree(with_token[mark], places)
        and not any(agree(own, places) for t, own in with_token.items() if t not in _MARKS)
    }


def _places(rows: Iterable[Iterable[str]]) -> dict[str, set[int]]:
    places = defaultdict(set)
    for index, row in enumerate(rows):
        for entry in row:
            places[entry].add(index)
    return places


def _has_twins(pairs: Sequence[tuple[Words, Term]]) -> bool:
    """Whether names such as `Rose` and `rose` are both copied from sentences, each in its case."""
    copied = {n.head for words, term in pairs for n in term.walk() if n.head in words[1:]}
    return 20 * (len(copied) - len(set(map(_lower, copied)))) > len(copied)


@lru_cache(100_000)
def _split(word: str) -> Words:
    return (word,) if word.isalnum() else tuple(_TOKEN.findall(word))


@lru_cache(100_000)
def _lower(word: str) -> str:
    return word.lower()
