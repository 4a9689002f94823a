"""Lists, whose members come in any number, and other arguments that are said in varying order.

The model sees a list as a chain of pairs, in the order in which the members are said:
`and(a, b, c)` may become `and(b, and…(a, c))`.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cmp_to_key
from itertools import combinations
from typing import NamedTuple

from crpgram.corpus.kinds import Words
from crpgram.families.terms.notation.names import Made
from crpgram.families.terms.notation.term import INFIX, Term

Orders = Sequence[tuple[int, ...]]
"""For each node of a term's walk, the places of its arguments as they are said."""
LATER = "…"
"""The role of the link that holds a wide node's later arguments."""
FEWEST = 5
"""Uses of a head in each order, before its words are tied to the order."""
CUE = 8
"""That needs a word that is so many times as common in the sentences that turn it round."""


class Rest(Made):
    """A node that holds the later arguments of its parent."""

    whole: str


class Turned(Made):
    """A head whose two arguments are swapped, as `then` is in "B after A"."""

    straight: str


class Member(str):
    """The role of a list's members. It is the list's own, so that all its places share counts."""

    written: str


class Listing(NamedTuple):
    start: int
    """How many arguments come before the members."""
    is_free: bool
    """Whether the members' order means nothing."""
    is_resorted: bool
    """Whether they are learned in the order that they are said in, or else as written."""
    precedence: Mapping[tuple[str, str], int]
    """How much more often the corpus writes one head before another. Empty if it follows speech."""


@dataclass(frozen=True)
class Lists:
    listings: Mapping[str, Listing] = field(default_factory=dict)
    turning: frozenset[str] = frozenset()
    widest: int = 8
    """A node with more arguments becomes a chain too, with each argument in its place."""

    def as_said(self, term: Term, orders: Orders, everywhere: bool = False) -> Term:
        """Lists that are learned as written stay so, unless a meaning has lost that order."""
        remaining = iter(orders)

        def arranged(node: Term) -> Term:
            order, parts = next(remaining), [arranged(part) for part in node.arguments]
            if (listing := self._listing(node)) and (
                listing.is_resorted or (everywhere and listing.is_free)
            ):
                members = [parts[place] for place in order if place >= listing.start]
                return node.having([*parts[: listing.start], *members])
            if node.head in self.turning and node.is_positional and order == (1, 0):
                head = Turned(f"{node.head}⇄")
                head.straight = node.head
                return Term(head, node.roles, (parts[1], parts[0]))
            return node.having(parts)

        return arranged(term)

    def chained(self, term: Term) -> Term:
        return term.rebuilt(self._chain)

    def unchained(self, term: Term) -> Term:
        """Undo `chained`, and the turns of `as_said`. A LookupError means that no term gives it."""
        if isinstance(term.head, Rest):
            raise LookupError(term.head)
        if not any(isinstance(node.head, Rest | Turned) or _is_made(node) for node in term.walk()):
            return term
        return term.rebuilt(_unchain)

    def as_written(self, term: Term) -> Term:
        """With each list in the corpus's usual order."""

        def key(listing: Listing) -> Callable[[Term], object]:
            return cmp_to_key(lambda a, b: -_lead(listing.precedence, a, b))

        return self._sorted(term, lambda listing: key(listing) if listing.precedence else None)

    def in_order_of(self, term: Term, key: Callable[[Term], object]) -> Term:
        """With each list whose order is free sorted."""
        return self._sorted(term, lambda listing: key if listing.is_free else None)

    def _sorted(
        self, term: Term, key_for: Callable[[Listing], Callable[[Term], object] | None]
    ) -> Term:
        def change(node: Term) -> Term:
            if not (listing := self._listing(node)) or not (key := key_for(listing)):
                return node
            members = sorted(node.arguments[listing.start :], key=key)  # type: ignore[arg-type]
            return node.having([*node.arguments[: listing.start], *members])

        return term.rebuilt(change) if self.listings else term

    def _listing(self, node: Term) -> Listing | None:
        listing = self.listings.get(node.head)
        return listing if listing and node.is_positional else None

    def _chain(self, node: Term) -> Term:
        roles, arguments, start = node.roles or (), node.arguments, 0
        if listing := self._listing(node):
            role = Member(f"in {node.head or '()'}")
            role.written, start = roles[0], listing.start
            roles = (*roles[:start], *[role] * len(roles[start:]))
        elif len(arguments) <= self.widest:
            return node
        roles_left, arguments_left = roles[-2:], arguments[-2:]
        for place in range(len(arguments) - 2, start, -1):
            head = Rest(f"{node.head}…" if listing else f"{node.head}…{place + 1}")
            head.whole = node.head
            link = Term(head, roles_left, arguments_left)
            roles_left = roles[place - 1], roles[place] if listing else LATER
            arguments_left = arguments[place - 1], link
        if len(arguments) <= start + 2:
            return Term(node.head, roles, arguments)
        return Term(node.head, (*roles[:start], *roles_left), (*arguments[:start], *arguments_left))


def _is_made(node: Term) -> bool:
    return any(isinstance(role, Member) or role == LATER for role in node.roles or ())


def _unchain(node: Term) -> Term:
    if not node.roles:
        if isinstance(node.head, Rest | Turned):
            raise LookupError(node.head)
        return node
    head, roles, arguments = node.head, list[str](), list[Term]()
    whole = head.whole if isinstance(head, Rest) else head
    for role, argument in zip(node.roles, node.arguments, strict=True):
        if isinstance(argument.head, Rest) or role == LATER:
            if not isinstance(argument.head, Rest) or argument.head.whole != whole:
                raise LookupError(argument.head)
            roles += argument.roles or ()
            arguments += argument.arguments
        else:
            roles.append(role.written if isinstance(role, Member) else role)
            arguments.append(argument)
    if INFIX in roles and (len(roles) < 2 or len(set(roles)) > 1):
        raise LookupError(head)
    if isinstance(head, Turned):
        head, arguments = head.straight, arguments[::-1]
    return Term(head, tuple(roles), tuple(arguments))


def list_heads(terms: Iterable[Term], starts: Mapping[str, int]) -> list[str]:
    """The heads with many numbers of arguments, whose arguments are not bound to their places."""
    uses = defaultdict(list)
    for node in {node: None for term in terms for node in term.walk() if node.is_positional}:
        uses[node.head].append(node.arguments[starts.get(node.head, 0) :])
    found = []
    for head, rows in uses.items():
        sizes, places = set(map(len, rows)) - {0}, defaultdict(set)
        for row in rows:
            for place, member in enumerate(row):
                places[member.head].add(place)
        roaming = [
            sum(len(places[member.head]) > 1 for member in column) / len(column)
            for place in range(max(sizes, default=0))
            for column in [[row[place] for row in rows if row[place:]]]
        ]
        is_varied = len(sizes) > 2 and (max(sizes) > 4 or sum(roaming) > 0.3 * len(roaming))
        is_mixed = len(sizes) == 2 and 1 < min(sizes) == max(sizes) - 1 and min(roaming[:-1]) > 0.5
        if (
            is_varied
            or is_mixed
            or (head in (",", "") and max(sizes, default=0) > 1 and _is_row(terms, head))
        ):
            found.append(head)
    return found


def _is_row(terms: Iterable[Term], head: str) -> bool:
    """Whether whole terms are joined by this head. There, one member is a list too."""
    return any(term.head == head and INFIX in (term.roles or ()) for term in terms)


def find_listings(
    terms: Sequence[Term],
    orders: Sequence[Orders],
    starts: Mapping[str, int],
    ordered: Collection[str],
    is_variable: Callable[[Term], bool],
) -> dict[str, Listing]:
    """How each of the lists in `starts` is ordered: as it is said, or by the members' heads."""
    pairs = {head: Counter[tuple[str, str]]() for head in starts}
    as_said, linked, lists = Counter[str](), Counter[str](), Counter[str]()
    for term, own in zip(terms, orders, strict=True):
        for node, order in zip(term.walk(), own, strict=True):
            if node.head in starts and node.is_positional:
                members = list(enumerate(node.arguments))[starts[node.head] :]
                lists[node.head] += 1
                linked[node.head] += all(any(map(is_variable, m.walk())) for _, m in members)
                for (i, first), (j, second) in combinations(members, 2):
                    pairs[node.head][_rivals(first, second)] += 1
                    as_said[node.head] += order.index(i) < order.index(j)
    listings = {}
    for head, counts in pairs.items():
        leads = {(a, b): count - counts[b, a] for (a, b), count in counts.items()}
        leads |= {(b, a): -lead for (a, b), lead in leads.items()}
        # Each pair is predicted from the others, or else rare members would always look regular.
        ranked = sum(n * (1 if leads[k] > 1 else 0.5 * (leads[k] == 1)) for k, n in counts.items())
        follows_speech = as_said[head] >= max(ranked, 0.7 * counts.total())
        is_conjunction = 2 * linked[head] > lists[head]
        is_row = head == "" and not is_conjunction and ranked < 0.98 * counts.total()
        is_free = head not in ordered and not is_row
        is_resorted = is_free and (is_conjunction or not follows_speech)
        precedence = leads if is_free and not follows_speech else {}
        listings[head] = Listing(starts[head], is_free, is_resorted, precedence)
    return listings


def _rivals(first: Term, second: Term) -> tuple[str, str]:
    """Two members by their heads, or if those are the same, by which is first in the alphabet."""
    if first.head != second.head:
        return first.head, second.head
    lower, higher = f"{first.head} <", f"{first.head} >"
    return (lower, higher) if first.sort_key() <= second.sort_key() else (higher, lower)


def _lead(precedence: Mapping[tuple[str, str], int], first: Term, second: Term) -> int:
    return 0 if first == second else precedence.get(_rivals(first, second), 0)


def find_turning(
    sentences: Sequence[Words],
    terms: Sequence[Term],
    orders: Sequence[Orders],
    is_variable: Callable[[Term], bool],
) -> frozenset[str]:
    """The heads of two arguments that are said in both orders, with other words in each."""
    uses: Counter[tuple[str, tuple[int, ...]]] = Counter()
    cues: dict[tuple[str, tuple[int, ...]], Counter[str]] = defaultdict(Counter)
    for words, term, own in zip(sentences, terms, orders, strict=True):
        for node, order in zip(term.walk(), own, strict=True):
            if is_pair(node, is_variable):
                uses[node.head, order] += 1
                cues[node.head, order].update(set(words))
    found = set()
    for head in {head for head, _ in uses}:
        straight, turned = (head, (0, 1)), (head, (1, 0))
        ours, theirs = uses[turned], uses[straight]
        if min(ours, theirs) >= FEWEST and any(
            count >= max(FEWEST, ours / 5)
            and count / ours > CUE * (cues[straight][word] + 1) / theirs
            for word, count in cues[turned].items()
        ):
            found.add(head)
    return frozenset(found)


def is_pair(node: Term, is_variable: Callable[[Term], bool]) -> bool:
    """Whether it has two arguments without names, and neither is a variable."""
    return (
        len(node.arguments) == 2
        and node.is_positional
        and not any(map(is_variable, node.arguments))
    )
