"""How far a term departs from the shapes of the training terms."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator

from crpgram.families.terms.notation.term import Term
from crpgram.families.terms.prior.encoding import Encoding

MOST = 2
"""A list has none of a kind of member, one, or at least this many."""


class Novelty:
    def __init__(self, data: Encoding) -> None:
        self._data, self._listings = data, data.notation.lists.listings
        nodes = {node for tree in set(data.terms) for node in tree.walk()}
        self._links = {link for node in nodes for link in _links(node)}
        self._tops = {example.tree.head for example in data.examples if example.is_sentence}
        lists, having = Counter[str](), defaultdict[str, Counter[tuple[str, int]]](Counter)
        terms = Counter(e.term for e in data.examples if e.is_sentence and self._listings)
        for term, count in terms.items():
            for head, members in self._lists(data.notation.meaning(term)):
                lists[head] += count
                having[head].update(dict.fromkeys(members, count))
        self._empty: dict[str, float] = defaultdict(float)
        self._gains: dict[tuple[str, str, int], float] = {}
        for head, counts in having.items():
            for kind in dict.fromkeys(kind for kind, _ in counts):
                some = [counts[kind, times] for times in range(1, MOST + 1)]
                logs = [
                    math.log((n + 0.5) / (lists[head] + 1.5))
                    for n in (lists[head] - sum(some), *some)
                ]
                self._empty[head] += logs[0]
                self._gains |= {(head, kind, n): log - logs[0] for n, log in enumerate(logs)}
        self._unknown = -math.log(2 * lists.total() + 1)

    def of(self, meaning: Term, tree: Term) -> tuple[float, ...]:
        """Its new heads, frames and links; its nodes; the log probability of its lists' members.

        A chain knows only the member before. Here each kind has its odds of coming once or twice.
        """
        nodes = list(tree.walk())
        return (
            sum(node.head not in self._data.heads for node in nodes),
            sum((node.head, node.roles) not in self._data.uses for node in nodes),
            sum(link not in self._links for node in nodes for link in _links(node))
            + (tree.head not in self._tops),
            len(nodes),
            sum(
                self._empty[head] + sum(self._gains.get((head, *m), self._unknown) for m in members)
                for head, members in self._lists(meaning)
            ),
        )

    def _lists(self, meaning: Term) -> Iterator[tuple[str, list[tuple[str, int]]]]:
        """Each list's head, and the heads of its members with how often they come."""
        for node in meaning.walk() if self._listings else ():
            if listing := self._listings.get(node.head):
                kinds = Counter(member.head for member in node.arguments[listing.start :])
                yield node.head, [(kind, min(times, MOST)) for kind, times in kinds.items()]


def _links(node: Term) -> list[tuple[str, str | int, str]]:
    places = enumerate(zip(node.roles or (), node.arguments, strict=True))
    return [(node.head, role or place, argument.head) for place, (role, argument) in places]
