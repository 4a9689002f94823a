"""Which words go with which heads, regardless of order: IBM Model 1 (Brown and others, 1993)."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from crpgram.corpus.kinds import Words
from crpgram.families.terms.notation.names import form_of, parts_of
from crpgram.families.terms.notation.term import Term

ROUNDS = 12
UNOWNED = 0.2
"""The share of words that are expected to come from no source."""
SPELT = 3
"""How much likelier a word is to come from a head that is spelt like it."""
GAP = 0.02
"""What it costs an argument's stretch of the sentence to take in a word that is not its own."""

Counts = dict[Any, dict[Any, float]]
"""How often each source is expected to give each target. The source None stands for no source."""


def expected_counts(
    targets: Sequence[Sequence[Hashable]],
    sources: Sequence[Sequence[Hashable]],
    is_spelt: Callable[[Any, Any], bool],
) -> Counts:
    """Each target comes from a random source of its item. Fitted by expectation maximisation."""
    of_targets: dict[Hashable, int] = {}
    of_sources: dict[Hashable, int] = {None: 0}
    said = np.array(
        [of_targets.setdefault(t, len(of_targets)) for own in targets for t in own], int
    )
    given = np.array(
        [of_sources.setdefault(s, len(of_sources)) for o in sources for s in (None, *o)]
    )
    sizes = np.array([len(own) + 1 for own in sources])
    item = np.repeat(np.arange(len(sizes)), [len(own) for own in targets])
    token = np.repeat(np.arange(len(said)), sizes[item])
    option = np.arange(len(token)) - np.repeat(np.cumsum(sizes[item]) - sizes[item], sizes[item])
    source = given[(np.cumsum(sizes) - sizes)[item][token] + option]
    links, link = np.unique(source * len(of_targets) + said[token], return_inverse=True)
    owners, which = np.divmod(links, len(of_targets))
    names, words = list(of_sources), list(of_targets)
    named = [(names[s], words[t]) for s, t in zip(owners.tolist(), which.tolist(), strict=True)]
    favour = np.array([SPELT if s is not None and is_spelt(s, t) else 1 for s, t in named])
    of_source = (1 - UNOWNED) / np.maximum(sizes - 1, 1)[item][token] * favour[link]
    prior, chances = np.where(option == 0, UNOWNED, of_source), np.ones(len(links))
    for _ in range(ROUNDS):
        weights = prior * chances[link]
        uses = np.bincount(link, weights / np.bincount(token, weights)[token])
        chances = uses / np.bincount(owners, uses)[owners]
    counts: Counts = defaultdict(dict)
    for (name, word), count in zip(named, uses.round(6).tolist(), strict=True):
        if count:
            counts[name][word] = count
    return dict(counts)


def spells(head: str, word: str) -> bool:
    return form_of(word) in map(form_of, parts_of(head))


class Aligner:
    """Guesses in which order a node's arguments are said."""

    def __init__(self, sentences: Sequence[Words], terms: Sequence[Term]) -> None:
        heads = [[node.head for node in term.walk()] for term in terms]
        uses = Counter(head for own in heads for head in own)
        uses[None] = len(terms)  # type: ignore[index]
        self._rates = {
            head: {word: count / (uses[head] + 1) for word, count in counts.items()}
            for head, counts in expected_counts(sentences, heads, spells).items()
        }

    def orders(self, term: Term, words: Words) -> list[tuple[int, ...]]:
        """For each node of the walk, the places of its arguments, as they are said."""
        nodes = list(term.walk())
        rows = [self._rates_of(node.head, words) for node in nodes]
        rates = np.array([*rows, [self._rates[None].get(word, 0.0) + 1e-3 for word in words]])
        # The share of each word that the nodes before each node account for
        before = np.cumsum(np.r_[np.zeros((1, len(words))), rates], axis=0)
        before /= before[-1]
        orders: list[tuple[int, ...]] = []
        sizes = [1] * len(nodes)
        for index in range(len(nodes) - 1, -1, -1):
            for _ in nodes[index].arguments:
                sizes[index] += sizes[index + sizes[index]]

        def visit(index: int, start: int, stop: int) -> None:
            firsts = [index + 1]
            for _ in nodes[index].arguments:
                firsts.append(firsts[-1] + sizes[firsts[-1]])
            spans = [(start, stop)] * (len(firsts) - 1)
            order = list(range(len(spans)))
            if len(spans) > 1:
                shares = np.diff(before[firsts, start:stop], axis=0)
                gains = shares**2 - (shares.sum(axis=0) - shares) * shares.max(axis=0) - GAP
                best = [_best_stretch(row, start) for row in gains.round(6).tolist()]
                order.sort(key=lambda place: sum(best[place]))
                for rank, place in enumerate(order):
                    left = best[order[rank - 1]][1] if rank else start
                    right = best[order[rank + 1]][0] if order[rank + 1 :] else stop
                    spans[place] = min(left, best[place][0]), max(right, best[place][1])
            orders.append(tuple(order))
            for first, span in zip(firsts, spans, strict=False):
                visit(first, *span)

        visit(0, 0, len(words))
        return orders

    def _rates_of(self, head: str, words: Words) -> list[float]:
        if (rates := self._rates.get(head)) is None:
            return [float(spells(head, word)) for word in words]
        return [rates.get(word, 0.0) for word in words]


def _best_stretch(gains: Sequence[float], offset: int) -> tuple[int, int]:
    """The stretch with the greatest sum, which has at least one word if there is any."""
    best, found, total, start = -np.inf, (offset, offset), 0.0, offset
    for position, gain in enumerate(gains, offset):
        if total <= 0:
            total, start = 0.0, position
        total += gain
        if total > best:
            best, found = total, (start, position + 1)
    return found
