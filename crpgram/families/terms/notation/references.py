"""Arguments that only repeat one from the term above, and so have no words of their own.

The model sees `want(agent = Emma, xcomp = run(agent = Emma))` as a linguist would. `run` has no
argument, and the frame of `want` says that its agent is also its xcomp's agent.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from crpgram.families.terms.notation.term import PREFIX, Term

FEWEST = 3
"""How many different terms a link must repeat. One that is always the same is a coincidence."""


class Link(NamedTuple):
    """Inside the argument `outer`, the argument `inner` repeats the argument `source`."""

    outer: str
    inner: str
    source: str


class Reference(NamedTuple):
    """An argument that was left out. It is noted in the role of the node that lacks it."""

    place: int
    role: str
    source: int
    """Which of the parent's arguments it repeats."""


class Referring(str):
    """The role of an argument that lacks some of its own. It reads as no other role does."""

    name: str
    references: tuple[Reference, ...]


def find_links(terms: Sequence[Term]) -> frozenset[Link]:
    """The links that hold more often than not, wherever they could."""
    chances: Counter[Link] = Counter()
    repeats: dict[Link, list[Term]] = defaultdict(list)
    for term in terms:
        for node in term.walk():
            for link, _, reference, is_repeat in _possible(node):
                chances[link] += 1
                if is_repeat:
                    repeats[link].append(node.arguments[reference.source])
    return frozenset(
        link
        for link, repeated in repeats.items()
        if 2 * len(repeated) > chances[link] and len(set(repeated)) >= FEWEST
    )


def with_references(term: Term, links: frozenset[Link]) -> Term:
    """The term without the repeats that the links account for."""
    if not links or not term.roles:
        return term
    left_out: dict[int, dict[int, Reference]] = {}
    for link, outer, reference, is_repeat in _possible(term):
        if is_repeat and link in links:
            left_out.setdefault(outer, {}).setdefault(reference.place, reference)
    roles, arguments = list(term.roles), list(term.arguments)
    for outer, references in left_out.items():
        head, names, parts = arguments[outer]
        kept = [place for place in range(len(parts)) if place not in references]
        frame = tuple((names or ())[place] for place in kept) or None
        arguments[outer] = Term(head, frame, tuple(parts[place] for place in kept))
        notes = "".join("\n" + "\t".join(map(str, r)) for r in references.values())
        role = Referring(roles[outer] + notes)
        role.name, role.references = roles[outer], tuple(references.values())
        roles[outer] = role
    return Term(term.head, tuple(roles), tuple(with_references(a, links) for a in arguments))


def split_role(role: str) -> tuple[str, tuple[Reference, ...]]:
    """A role's name, and the references that are noted in it."""
    return (role.name, role.references) if isinstance(role, Referring) else (role, ())


def resolved(term: Term) -> Term:
    """The term with its repeats put back. A LookupError means that one has no place to go."""
    if not term.roles:
        return term
    roles: list[str] = []
    arguments: list[Term] = []
    for role, argument in zip(term.roles, term.arguments, strict=True):
        name, references = split_role(role)
        head, frame, parts = argument = resolved(argument)
        for place, inner, source in references:
            if frame == (PREFIX,) or place > len(parts):
                raise LookupError(role)
            frame = (*(frame or ())[:place], inner, *(frame or ())[place:])
            parts = (*parts[:place], arguments[source], *parts[place:])
            argument = Term(head, frame, parts)
        roles.append(name)
        arguments.append(argument)
    return Term(term.head, tuple(roles), tuple(arguments))


def _labels(term: Term) -> list[str]:
    """A role's name means the same under every head. A position does not."""
    return [role or f"{term.head}/{n}" for n, role in enumerate(term.roles or ())]


def _possible(term: Term) -> Iterator[tuple[Link, int, Reference, bool]]:
    """Each link that could hold in a node, with its outer position, and whether it does."""
    for outer, argument in enumerate(term.arguments[1:], 1):
        if argument.roles and argument.roles != (PREFIX,):
            labels = _labels(term)
            for place, label in enumerate(_labels(argument)):
                for source in range(outer):
                    link = Link(labels[outer], label, labels[source])
                    reference = Reference(place, argument.roles[place], source)
                    yield (
                        link,
                        outer,
                        reference,
                        argument.arguments[place] == term.arguments[source],
                    )
