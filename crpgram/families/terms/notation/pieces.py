"""Several nodes as one: a function with what applies it, and nodes that go together."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from crpgram.families.terms.notation.lists import LATER, Member, Rest
from crpgram.families.terms.notation.names import Made
from crpgram.families.terms.notation.references import split_role
from crpgram.families.terms.notation.term import INFIX, PREFIX, Term

HOLE = Term("·")
MOST_BONDS = 100
OPEN = 3
"""A head that takes so many different names is expected to take new ones too."""
MOSTLY = 0.9
"""The share of a head's uses that counts as nearly all."""


class Applied(Made):
    """The head `F`, where the corpus has `(call F a b)`."""

    applier: str
    function: str


class Bond(NamedTuple):
    """A head, and the head of one of its arguments."""

    outer: str
    place: int
    role: str
    inner: str
    inner_roles: tuple[str, ...] | None


class Piece(Made):
    """Both heads of a bond. Its arguments are theirs, in the order that they are written."""

    bond: Bond


def find_appliers(terms: Iterable[Term]) -> frozenset[str]:
    """Heads that nest, and whose first argument is a name that says how many others there are."""
    nodes = list({node: None for term in terms for node in term.walk() if node.arguments})
    uses = defaultdict(list)
    for node in nodes:
        uses[node.head].append(node)
    found = set()
    for head, own in uses.items():
        if not all(n.is_positional and n.arguments[0].roles is None for n in own):
            continue
        sizes = {(n.arguments[0].head, len(n.arguments)) for n in own}
        names = {name for name, _ in sizes}
        if len(names) < 3 or len({size for _, size in sizes}) < 2 or len(sizes) > 1.5 * len(names):
            continue
        elsewhere = sum(
            part.head in names and (node.head != head or place > 0)
            for node in nodes
            for place, part in enumerate(node.arguments)
        )
        is_nested = any(part.head == head for node in own for part in node.arguments)
        if is_nested and 20 * elsewhere < len(own):
            found.add(head)
    return frozenset(found)


def applied(term: Term, appliers: Collection[str]) -> Term:
    def change(node: Term) -> Term:
        if node.head not in appliers or not node.is_positional or node.arguments[0].arguments:
            return node
        name = node.arguments[0].head
        head = Applied(f"{node.head} {name}" if len(appliers) > 1 else f"{name}@")
        head.applier, head.function = node.head, name
        return Term(head, (node.roles or ())[1:] or None, node.arguments[1:])

    return term.rebuilt(change) if appliers else term


def unapplied(term: Term) -> Term:
    def change(node: Term) -> Term:
        if not isinstance(head := node.head, Applied):
            return node
        return Term(head.applier, ("", *(node.roles or ())), (Term(head.function), *node.arguments))

    return term.rebuilt(change)


def with_leaves_fused(term: Term, is_silent: Callable[[Term], bool]) -> Term:
    """With each such leaf, as a variable is, made part of the head that takes it."""

    def change(node: Term) -> Term:
        for place in range(len(node.arguments) - 1, -1, -1):
            if not node.arguments[place].arguments and is_silent(node.arguments[place]):
                node = _fused(node, place)
        return node

    return term.rebuilt(change)


def with_bonds(term: Term, bonds: Sequence[Bond]) -> Term:
    heads = {node.head for node in term.walk()}
    for bond in bonds:
        if bond.outer in heads and bond.inner in heads:
            term = term.rebuilt(lambda node, bond=bond: _bonded(node, bond))  # type: ignore[misc]
            heads.add(_piece(bond))
    return term


def unfused(term: Term) -> Term:
    """A LookupError means that a piece has too few arguments."""
    return term.rebuilt(_unfuse)


def find_bonds(terms: Sequence[Term], together: float, fewest: int) -> list[Bond]:
    """Bonds that account for this share of the uses of both their heads, the commonest first."""
    counts, bonds = Counter(terms), list[Bond]()
    classes = find_classes(counts)
    while len(bonds) < MOST_BONDS and together <= 1:
        heads, uses = Counter[tuple[str, int]](), Counter[tuple[Bond, int]]()
        for term, count in counts.items():
            for node in term.walk():
                heads[node.head, len(node.arguments)] += count
                for place, part in enumerate(node.arguments):
                    if _may_fuse(node, place, part) and (part.roles or node.head not in classes):
                        uses[_bond(node, place), len(node.arguments)] += count
        new, taken = [], set[str]()
        for (bond, arity), count in uses.most_common():
            most = max(heads[bond.outer, arity], heads[bond.inner, len(bond.inner_roles or ())])
            is_tight = count >= max(fewest, together * most)
            if is_tight and taken.isdisjoint(both := (bond.outer, bond.inner)):
                new.append(bond)
                taken.update(both)
        if not new:
            break
        bonds += new
        counts = Counter({with_bonds(term, new): count for term, count in counts.items()})
    return bonds


def find_tags(terms: Sequence[Term], fewest: int) -> list[Bond]:
    """Common names with the heads that only say what kind they are, as in `size(large)`.

    Such a head is never a whole term, and nearly all its arguments are names that no other takes.
    Rare names stay apart, and always the rarest of several, so that the head is there for new ones.
    """
    uses, parents, bonds = Counter[str](), defaultdict(set), Counter[Bond]()
    for node in (node for term in terms for node in term.walk()):
        uses[node.head] += len(node.arguments) == 1
        for part in node.arguments:
            parents[part.head].add(node.head)
        if node.roles == ("",) and node.arguments[0].roles is None:
            bonds[_bond(node, 0)] += 1
    own = {bond: count for bond, count in bonds.items() if len(parents[bond.inner]) == 1}
    tagged, roots = Counter[str](), {term.head for term in terms}
    for bond, count in own.items():
        tagged[bond.outer] += count
    tags = {head for head in tagged if tagged[head] > MOSTLY * uses[head]} - roots
    sizes = Counter(bond.outer for bond in own)
    rarest = {
        bond.outer: bond for bond, _ in Counter(own).most_common() if sizes[bond.outer] >= OPEN
    }
    common = (bond for bond, count in own.items() if bond.outer in tags and count >= fewest)
    return [bond for bond in common if bond != rarest.get(bond.outer)]


def find_classes(terms: Iterable[Term]) -> dict[str, Counter[str]]:
    """Heads that nearly always take one bare name, and take several different ones."""
    uses, names = Counter[str](), defaultdict[str, Counter[str]](Counter)
    for node in (node for term in terms for node in unfused(term).walk() if node.arguments):
        uses[node.head] += 1
        if node.roles == ("",) and node.arguments[0].roles is None:
            names[node.head][node.arguments[0].head] += 1
    mostly = {head: own for head, own in names.items() if own.total() > MOSTLY * uses[head]}
    return {head: own for head, own in mostly.items() if len(own) >= OPEN}


def _may_fuse(node: Term, place: int, part: Term) -> bool:
    """A list's members stay apart, and no piece has more than three arguments that it did not."""
    is_listed = isinstance((node.roles or ())[place], Member) or isinstance(part.head, Rest)
    is_narrow = len(part.arguments) <= 1 or len(node.arguments) + len(part.arguments) <= 4
    return not is_listed and is_narrow and node.head != part.head


def _bond(node: Term, place: int) -> Bond:
    part = node.arguments[place]
    return Bond(node.head, place, (node.roles or ())[place], part.head, part.roles)


def _bonded(node: Term, bond: Bond) -> Term:
    is_there = node.head == bond.outer and bond.place < len(node.arguments)
    return _fused(node, bond.place) if is_there and _bond(node, bond.place) == bond else node


def _fused(node: Term, place: int) -> Term:
    part, roles, arguments = node.arguments[place], node.roles or (), node.arguments
    return Term(
        _piece(_bond(node, place)),
        (*roles[:place], *(part.roles or ()), *roles[place + 1 :]) or None,
        (*arguments[:place], *part.arguments, *arguments[place + 1 :]),
    )


def _unfuse(node: Term) -> Term:
    while isinstance(node.head, Piece):
        outer, place, role, inner, inner_roles = node.head.bond
        roles, arguments, stop = node.roles or (), node.arguments, place + len(inner_roles or ())
        if len(arguments) < stop:
            raise LookupError(node.head)
        part = _unfuse(Term(inner, inner_roles, arguments[place:stop]))
        roles, arguments = (
            (*roles[:place], role, *roles[stop:]),
            (*arguments[:place], part, *arguments[stop:]),
        )
        node = Term(outer, roles, arguments)
    return node


def _piece(bond: Bond) -> Piece:
    """A piece is named as it is written, with a dot for each argument but the last ones."""
    piece = Piece("")
    piece.bond = bond
    size = _fewest_arguments(piece)
    named = Piece(sketch(_unfuse(Term(piece, ("",) * size, (HOLE,) * size))))
    named.bond = bond
    return named


def _fewest_arguments(head: str) -> int:
    if not isinstance(head, Piece):
        return 0
    inner = len(head.bond.inner_roles or ())
    return max(head.bond.place + inner, _fewest_arguments(head.bond.outer) + inner - 1)


def role_name(role: str) -> str:
    """What the corpus calls a role, which is nothing unless it names its arguments."""
    name = split_role(role)[0]
    return "" if isinstance(name, Member) or name == LATER else name.strip()


def sketch(term: Term) -> str:
    """Any tree as calls, whatever its corpus's syntax."""
    if term.roles is None:
        return term.head
    names = (role_name(role) for role in term.roles)
    parts = [f"{n}=" * bool(n) + sketch(a) for n, a in zip(names, term.arguments, strict=True)]
    if term.roles == (PREFIX,):
        return f"{term.head} {parts[0]}"
    written = [role.written if isinstance(role, Member) else role for role in term.roles]
    if INFIX in written:
        return "(" + f" {term.head} ".join(parts) + ")"
    return f"{term.head}({', '.join(parts)})"
