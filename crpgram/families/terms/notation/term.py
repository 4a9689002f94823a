"""Terms, and the limits on their size."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from crpgram.errors import InputError

MAX_NODES = 300
MAX_DEPTH = 100
"""Terms inside one another."""
MAX_CHAIN = 200
"""The depth once long lists have become chains of pairs."""

PREFIX = " "
"""The role of `cat` in `* cat`, where `*` is a function without brackets."""
INFIX = "  "
"""The role of `a` and of `b` in `a & b`. In a row, such as `a b`, the head is empty."""


class Term(NamedTuple):
    head: str
    roles: tuple[str, ...] | None = None
    """The frame: each argument's name, or "" if it has none. A bare name has None."""
    arguments: tuple[Term, ...] = ()

    def walk(self) -> Iterator[Term]:
        """Each node, before its arguments."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting += node.arguments[::-1]

    def having(self, arguments: Iterable[Term]) -> Term:
        """The same head and frame, over other arguments."""
        return Term(self.head, self.roles, tuple(arguments))

    def rebuilt(self, change: Callable[[Term], Term]) -> Term:
        """With each node changed, after its arguments have been."""
        if not self.arguments:
            return change(self)
        return change(self.having([argument.rebuilt(change) for argument in self.arguments]))

    @property
    def is_positional(self) -> bool:
        """Whether it has arguments, and they have no names."""
        return bool(self.roles) and set(self.roles or ()) in ({""}, {INFIX})

    def sort_key(self) -> list[tuple[str, tuple[str, ...], bool]]:
        return [(node.head, node.roles or (), node.roles is None) for node in self.walk()]


def check_size(term: Term) -> Term:
    if (count := sum(1 for _ in term.walk())) > MAX_NODES:
        raise InputError(f"the term has {count} nodes, more than the limit of {MAX_NODES}")
    if count > MAX_CHAIN and _chain_depth(term) > MAX_CHAIN:
        raise InputError(f"the term's lists and nesting pass the limit of {MAX_CHAIN} in a row")
    return term


def _chain_depth(term: Term) -> int:
    return max((n + _chain_depth(part) for n, part in enumerate(term.arguments, 1)), default=0)
