"""Variables, whose names mean nothing. Each use becomes a distance (de Bruijn 1972)."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Literal

from crpgram.corpus.kinds import Words
from crpgram.families.terms.notation.names import Made, form_of
from crpgram.families.terms.notation.term import Term

NEARLY_ALL, MOST, SOME = 0.9, 0.6, 0.1
"""Shares of a name's or a head's uses."""
_LOOKS = re.compile(r"(?P<sigil>[$?_@#%])\w+|(?P<capital>[A-Z])\w*|(?P<letter>[a-z])[ _]*\d*")

Kind = Literal["declared", "bound", "free"]


class Variable(Made):
    """A bound one is so many binders up. A free one was introduced so long ago, or at 0 is new."""

    kind: Kind
    distance: int
    suffix: str
    """What a declaration has after the name, as in `$0:e`."""


def variable(kind: Kind, distance: int = 0, suffix: str = "") -> Term:
    sign = {"declared": "↓", "bound": "↑" * distance, "free": "•" * distance or "+"}[kind]
    head = Variable(f"⟨{sign}⟩{suffix}")
    head.kind, head.distance, head.suffix = kind, distance, suffix
    return Term(head)


@dataclass(frozen=True)
class Variables:
    binders: Mapping[str, int] = field(default_factory=dict)
    """How many arguments of each come before its body: the variable, and perhaps its type."""
    bound: tuple[str, ...] = ()
    """Their names, in the order in which the corpus gives them out."""
    by_depth: bool = False
    """Whether binders side by side use the same name."""
    free: tuple[str, ...] = ()
    free_looks: frozenset[str] = frozenset()

    def is_free(self, node: Term) -> bool:
        return bool(self.free) and node.roles is None and _look(node.head) in self.free_looks

    def has_stray(self, term: Term) -> bool:
        """Whether a term without names still has the name of a bound variable."""
        return any(node.roles is None and node.head in self.bound for node in term.walk())

    # Bound variables

    def without_names(self, term: Term, scope: tuple[str, ...] = ()) -> Term:
        if term.roles is None and term.head in scope:
            return variable("bound", scope.index(term.head) + 1)
        if not (self.binders and term.arguments):
            return term
        name = _declared(term, self.bound) if term.head in self.binders else None
        if name is None:
            return term.having([self.without_names(part, scope) for part in term.arguments])
        first, *rest = term.arguments
        head = variable("declared", 0, first.head.removeprefix(name)).head
        body = [self.without_names(part, (name, *scope)) for part in rest]
        return term.having([first._replace(head=head), *body])

    def with_names(self, term: Term) -> Term:
        """A LookupError means that a variable is unbound, or declared where no binder is."""
        numbers = count()

        def named(node: Term, scope: tuple[str, ...]) -> Term:
            if isinstance(node.head, Variable):
                if node.head.kind != "bound" or node.arguments:
                    raise LookupError(node.head)
                return Term(scope[node.head.distance - 1])
            head = node.arguments[0].head if node.arguments else None
            if not (isinstance(head, Variable) and head.kind == "declared"):
                return node.having([named(part, scope) for part in node.arguments])
            if len(node.arguments) <= self.binders[node.head]:
                raise LookupError(node.head)
            name = _nth(self.bound, len(scope) if self.by_depth else next(numbers))
            body = [named(part, (name, *scope)) for part in node.arguments[1:]]
            return node.having([node.arguments[0]._replace(head=name + head.suffix), *body])

        return named(term, ()) if self.binders else term

    # Free variables

    def free_as_distances(self, term: Term) -> Term:
        """The first variable needs no introduction, so a list may start with any of its members."""
        met: list[str] = []

        def coded(node: Term) -> Term:
            if not self.is_free(node):
                return node
            if is_new := node.head not in met:
                met.append(node.head)
            return variable("free", 0 if is_new and met[1:] else len(met) - met.index(node.head))

        return term.rebuilt(coded) if self.free else term

    def free_as_names(self, term: Term) -> Term:
        met = [_nth(self.free, 0)] if self.free else []

        def named(node: Term) -> Term:
            if not (isinstance(node.head, Variable) and node.head.kind == "free"):
                return node
            if not node.head.distance:
                met.append(_nth(self.free, len(met)))
            return Term(met[-(node.head.distance or 1)])

        return term.rebuilt(named) if self.free else term

    def free_renamed(self, term: Term) -> Term:
        """With the corpus's usual names, in order of appearance."""
        numbers: dict[str, int] = {}
        return self.each_free(term, lambda n: _nth(self.free, numbers.setdefault(n, len(numbers))))

    def each_free(self, term: Term, name: Callable[[str], str]) -> Term:
        if not self.free:
            return term
        return term.rebuilt(lambda node: Term(name(node.head)) if self.is_free(node) else node)


def find_variables(sentences: Sequence[Words], terms: Sequence[Term]) -> Variables:
    distinct = list(dict.fromkeys(terms))
    binding = _find_binders(distinct)
    free = _find_free(sentences, [binding.without_names(term) for term in terms])
    if not free.free:
        return binding
    if free.free_looks & set(map(_look, binding.bound)):  # as in Prolog, where nothing binds
        return _find_free(sentences, terms)
    return replace(binding, free=free.free, free_looks=free.free_looks)


def _find_binders(terms: Sequence[Term]) -> Variables:
    """A binder's first argument is a name that recurs in the others, and hardly anywhere else."""
    uses, covered, functions = Counter[str](), Counter[str](), set[str]()
    for term in terms:
        for node, scope in _scopes(term, lambda node: _declared(node, ())):
            if node.arguments:
                functions.add(node.head)
            elif node.roles is None:
                uses[node.head] += 1
                covered[node.head] += node.head in scope
    names = [n for n in uses if covered[n] > NEARLY_ALL * uses[n] and n not in functions]
    nodes, declaring = Counter[str](), defaultdict[str, list[Term]](list)
    for term in terms if names else ():
        for node, scope in _scopes(term, lambda node: _declared(node, names)):
            nodes[node.head] += len(node.arguments) > 1
            if (name := _declared(node, names)) in names and name not in scope:
                declaring[node.head].append(node)
    heads = [head for head, own in declaring.items() if len(own) > MOST * nodes[head]]
    users = {n.head for t in terms for n in t.walk() for a in n.arguments if a.head in names}
    if len(users - set(heads)) < 1 or sum(len(declaring[head]) for head in heads) < 2:
        return Variables()
    # A bare name straight after the variable, and before the body, is its type.
    binders = {head: 1 + all(_has_type(node, names) for node in declaring[head]) for head in heads}
    in_order, by_depth = (
        defaultdict[int, Counter[str]](Counter),
        defaultdict[int, Counter[str]](Counter),
    )

    def declared(node: Term) -> str | None:
        return _declared(node, names) if node.head in binders else None

    for term in terms:
        found = [(name, scope) for n, scope in _scopes(term, declared) if (name := declared(n))]
        for number, (name, scope) in enumerate(found):
            in_order[number][name] += 1
            by_depth[len(scope)][name] += 1
    is_by_depth = _regularity(by_depth) > _regularity(in_order)
    return Variables(binders, _usual(by_depth if is_by_depth else in_order), is_by_depth)


def _find_free(sentences: Sequence[Words], terms: Sequence[Term]) -> Variables:
    """Free variables look alike, link the parts of their terms, and are never said."""
    uses, linking, said, having = (Counter[str | None]() for _ in range(4))
    functions = set()
    for words, term in zip(sentences, terms, strict=True):
        functions |= {_look(node.head) for node in term.walk() if node.arguments}
        parents = parents_of_names(term)
        having.update(set(map(_look, parents)))
        for name, heads in parents.items():
            if look := _look(name):
                uses[look] += 1
                linking[look] += len(heads) > 1
                said[look] += form_of(name) in map(form_of, words) and len(name) > 1
    looks = frozenset(
        look
        for look in uses
        if look
        and look not in functions
        and having[look] > SOME * len(terms)
        and linking[look] > MOST * uses[look]
        and said[look] < SOME * uses[look]
    )
    in_order = defaultdict[int, Counter[str]](Counter)
    for term in terms if looks else ():
        names = (n.head for n in term.walk() if n.roles is None and _look(n.head) in looks)
        for number, name in enumerate(dict.fromkeys(names)):
            in_order[number][name] += 1
    return Variables(free=_usual(in_order), free_looks=looks)


def parents_of_names(term: Term) -> dict[str, set[str]]:
    """The heads that each bare name is an argument of."""
    parents = defaultdict(set)
    for node in term.walk():
        for argument in node.arguments:
            if argument.roles is None:
                parents[argument.head].add(node.head)
    return parents


def _declared(node: Term, known: Sequence[str]) -> str | None:
    """The name that a node would declare, if it were a binder."""
    if not node.is_positional or len(node.arguments) < 2 or node.arguments[0].arguments:
        return None
    first = node.arguments[0].head
    used = {n.head for part in node.arguments[1:] for n in part.walk() if n.roles is None}
    names = first, first.partition(":")[0]
    return next((name for name in names if name in used or name in known), None)


def _scopes(
    term: Term, declared: Callable[[Term], str | None]
) -> Iterator[tuple[Term, tuple[str, ...]]]:
    """Each node, with the names that are declared above it."""
    waiting: list[tuple[Term, tuple[str, ...]]] = [(term, ())]
    while waiting:
        node, scope = waiting.pop()
        yield node, scope
        name = declared(node)
        waiting += [(part, (*scope, name) if name else scope) for part in node.arguments[::-1]]


def _has_type(node: Term, names: Sequence[str]) -> bool:
    second = node.arguments[1]
    return len(node.arguments) > 2 and second.roles is None and second.head not in names


def _look(name: str) -> str | None:
    found = None if isinstance(name, Made) else _LOOKS.fullmatch(name)
    return found and (found["sigil"] or found.lastgroup)


def _regularity(names: Mapping[int, Counter[str]]) -> int:
    return sum(max(own.values()) for own in names.values())


def _usual(names: Mapping[int, Counter[str]]) -> tuple[str, ...]:
    """The commonest name in each place that no earlier place has, and then all the others."""
    usual: list[str] = []
    for _, own in sorted(names.items()):
        usual += [name for name, _ in own.most_common() if name not in usual][:1]
    return tuple(dict.fromkeys([*usual, *(name for own in names.values() for name in own)]))


def _nth(names: Sequence[str], number: int) -> str:
    """Past the corpus's names come others like its last, with higher numbers."""
    if number < len(names):
        return names[number]
    stem = names[-1].rstrip("0123456789")
    taken = [
        int(n[len(stem) :]) for n in names if n.startswith(stem) and n[len(stem) :].isdecimal()
    ]
    return f"{stem}{max(taken, default=0) + number - len(names) + 1}"
