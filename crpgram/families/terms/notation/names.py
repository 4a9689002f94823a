"""Names: the words that they are spelt from, and those of several words without quotes."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from crpgram.corpus.kinds import Words
from crpgram.families.terms.notation.term import PREFIX, Term

PARTS = 4
"""How many parts of a head's name, such as `new` and `york`, are compared with words."""
COPIED = 0.9
"""Words make one name if this share of such runs stand just so in their sentences."""
_PART = re.compile(r"[^\W_]+")


class Made(str):
    """A head that a corpus does not have, but that stands for something in it."""

    def parts(self) -> list[str]:
        return _PART.findall(self)[-PARTS:]


def form_of(word: str) -> str:
    return word.casefold()


@lru_cache(100_000, typed=True)
def parts_of(head: str) -> list[str]:
    """The words that a head's name might be spelt from: itself, and `next`, `to` in `next_to`."""
    if isinstance(head, Made):
        return list(dict.fromkeys(head.parts()))
    return list(dict.fromkeys([*head.strip("'\"").split(), *_PART.findall(head)]))[:PARTS]


class LongNames(NamedTuple):
    """As in `[PLACE new york ]` and `city(new york)`. The text is the same if they are joined."""

    under: frozenset[str] = frozenset()
    """The heads of s-expressions whose bare arguments are the words of a name."""
    starting: frozenset[str] = frozenset()
    """In calls, the words that are no prefix operators, but the start of a name."""
    are_common: bool = False

    def joined(self, term: Term) -> Term:
        return term.rebuilt(self._join) if self.under or self.starting else term

    def _join(self, node: Term) -> Term:
        if node.roles == (PREFIX,) and node.arguments[0].roles is None:
            is_name = node.head in self.starting or (self.are_common and node.head.isalnum())
            return Term(f"{node.head} {node.arguments[0].head}") if is_name else node
        if node.head not in self.under or not node.is_positional:
            return node
        arguments: list[Term] = []
        for is_bare, group in groupby(node.arguments, lambda part: part.roles is None):
            run = list(group)
            arguments += [Term(" ".join(part.head for part in run))] if is_bare else run
        return Term(node.head, ("",) * len(arguments), tuple(arguments))


def find_long_names(sentences: Sequence[Words], terms: Sequence[Term], is_lisp: bool) -> LongNames:
    runs, copies, lengths = Counter[str](), Counter[str](), defaultdict(set)
    operators = set()
    for words, term in zip(sentences, terms, strict=True):
        for node in term.walk():
            if node.roles == (PREFIX,) and not _prefixed_words(node):
                operators.add(node.head)
            for run in _bare_runs(node) if is_lisp else filter(None, [_prefixed_words(node)]):
                lengths[node.head].add(len(run))
                if run[1:]:
                    runs[node.head] += 1
                    copies[node.head] += _letters(run) in _letters(words)
    heads = [head for head in runs if copies[head] >= COPIED * runs[head]]
    if is_lisp:
        varying = [head for head in heads if len(lengths[head]) > 1]
        is_habit = len(varying) > 1 and copies.total() >= COPIED * runs.total()
        of_names = [head for head in lengths if head in varying or is_habit]
        return LongNames(under=frozenset(of_names))
    starting = frozenset(heads) - operators
    return LongNames(starting=starting, are_common=len(starting) > 1 and starting == set(runs))


def _bare_runs(node: Term) -> Iterator[list[str]]:
    for is_bare, run in groupby(node.arguments, lambda part: part.roles is None):
        if is_bare and node.is_positional:
            yield [part.head for part in run]


def _prefixed_words(node: Term) -> list[str]:
    """The words of `salt lake city`, which is read as one prefix inside another."""
    words = []
    while node.roles == (PREFIX,) and _PART.search(node.head):
        words.append(node.head)
        node = node.arguments[0]
    return [*words, node.head] if words and node.roles is None else []


def _letters(words: Sequence[str]) -> str:
    return " ".join(["", *_PART.findall(form_of(" ".join(words))), ""])
