"""Reading and writing terms, as calls or as s-expressions. Nothing here needs Numba."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from crpgram.corpus.kinds import Corpus, Instructions
from crpgram.errors import InputError

MAX_DEPTH = 100
"""Terms inside one another."""
PREFIX = " "
"""The role of `cat` in `* cat`, where `*` is a function without brackets."""

_QUOTED = r"""'(?:[^'\\]|\\.)*'(?![^\s(),=])|"(?:[^"\\]|\\.)*"(?![^\s(),=])"""
_CALL_TOKEN = re.compile(rf"{_QUOTED}|(?:[<>!=]=|[^\s(),=])+|\S")
_LIST_TOKEN = re.compile(rf"{_QUOTED}|[^\s()]+|\S")
_SURVEYED = 200
"""How many outputs show a corpus's spacing."""


class Term(NamedTuple):
    head: str
    roles: tuple[str, ...] | None = None
    """The frame: each argument's name, or "" if it has none. A bare name has None."""
    arguments: tuple[Term, ...] = ()

    def walk(self) -> Iterator[Term]:
        yield self
        for argument in self.arguments:
            yield from argument.walk()


class Notation(NamedTuple):
    """How a corpus writes its terms. Each mark comes with the spaces around it."""

    is_lisp: bool = False
    opening: str = "("
    closing: str = ")"
    comma: str = ", "
    equals: str = "="

    def read(self, text: str) -> Term:
        return _Reader(text, self.is_lisp).whole()

    def write(self, term: Term) -> str:
        if term.roles is None:
            return term.head
        parts = [self.write(argument) for argument in term.arguments]
        if term.roles == (PREFIX,):
            return f"{term.head} {parts[0]}"
        equals = " " if self.is_lisp else self.equals
        parts = [r + equals + p if r else p for r, p in zip(term.roles, parts, strict=True)]
        if self.is_lisp:
            before, inside = "", " ".join(filter(None, [term.head, *parts]))
        else:
            before, inside = term.head, self.comma.join(parts)
        opening = self.opening if before else self.opening.lstrip()
        return before + opening + (inside + self.closing if inside else ")")


def notation_of(corpus: Instructions) -> Notation:
    """The notation and spacing that most of the corpus's outputs have."""
    texts = [text for pair in corpus if "(" in (text := " ".join(pair.output))]
    texts = texts[:: len(texts) // _SURVEYED + 1]
    is_lisp = 2 * sum(text.startswith("(") for text in texts) > len(texts)
    gaps: Counter[tuple[str, str, bool]] = Counter()
    for text in texts:
        tokens = list((_LIST_TOKEN if is_lisp else _CALL_TOKEN).finditer(text))
        for left, right in pairwise(tokens):
            gaps["after", left[0], left.end() < right.start()] += 1
            gaps["before", right[0], left.end() < right.start()] += 1

    def gap(side: str, mark: str) -> str:
        return " " * (gaps[side, mark, True] > gaps[side, mark, False])

    opening, comma, equals = (gap("before", mark) + mark + gap("after", mark) for mark in "(,=")
    return Notation(is_lisp, opening, gap("before", ")") + ")", comma, equals)


def holds_terms(corpus: Corpus[Any]) -> bool:
    """Whether most outputs have arguments in brackets, and most of those parse as terms."""
    if not isinstance(corpus, Instructions):
        return False
    texts = [text for pair in corpus if "(" in (text := " ".join(pair.output))]
    if 2 * len(texts) <= len(corpus):
        return False
    notation, applied, broken = notation_of(corpus), 0, 0
    for text in texts:
        try:
            term = notation.read(text)
        except InputError:
            broken += 1
        else:
            applied += bool(term.head and term.arguments) and term.roles != (PREFIX,)
    return applied > broken and 2 * (applied + broken) > len(corpus)


class _Reader:
    """Recursive descent over one term's tokens."""

    def __init__(self, text: str, is_lisp: bool) -> None:
        self.text, self.is_lisp, self.at = text, is_lisp, 0
        self.pattern = _LIST_TOKEN if is_lisp else _CALL_TOKEN
        self.tokens: Sequence[str] = [*self.pattern.findall(text), ""]
        self.marks = ("", "(", ")") if is_lisp else ("", "(", ")", ",", "=")

    def whole(self) -> Term:
        term = self.term(1)
        if self.tokens[self.at]:
            raise self.expected("the end of the term")
        return term

    def term(self, depth: int) -> Term:
        if depth > MAX_DEPTH:
            raise InputError(f"the term is nested deeper than the limit of {MAX_DEPTH}")
        if self.take("("):
            return self.rest_of_list(depth) if self.is_lisp else self.rest_of_call("", depth)
        is_equation = not self.is_lisp and self.tokens[self.at : self.at + 2] == ["=", "("]
        head = "=" if is_equation and self.take("=") else self.name()
        if self.is_lisp:
            return Term(head)
        if self.take("("):
            return self.rest_of_call(head, depth)
        if self.tokens[self.at] in self.marks:
            return Term(head)
        return Term(head, (PREFIX,), (self.term(depth + 1),))

    def rest_of_call(self, head: str, depth: int) -> Term:
        roles: list[str] = []
        arguments = []
        while not self.take(")"):
            if roles and not self.take(","):
                raise self.expected("',' or ')'")
            end = self.at
            while self.tokens[end] not in self.marks:
                end += 1
            is_named = end > self.at and self.tokens[end] == "="
            roles.append(" ".join(self.tokens[self.at : end]) if is_named else "")
            self.at = end + 1 if is_named else self.at
            arguments.append(self.term(depth + 1))
        return Term(head, tuple(roles), tuple(arguments))

    def rest_of_list(self, depth: int) -> Term:
        head = "" if self.tokens[self.at] in ("(", ")") else self.name()
        roles, arguments = [], []
        while not self.take(")"):
            token = self.tokens[self.at]
            if not token:
                raise self.expected("')'")
            is_named = token[0] == ":" and len(token) > 1 and self.tokens[self.at + 1] != ")"
            roles.append(self.name() if is_named else "")
            arguments.append(self.term(depth + 1))
        return Term(head, tuple(roles), tuple(arguments))

    def name(self) -> str:
        token = self.tokens[self.at]
        if token in self.marks:
            raise self.expected("a name")
        if token[0] == '"' and (len(token) == 1 or token[-1] != '"'):
            raise self.expected("a name with both its quotes")
        if token[0] == "'" and not self.is_lisp and (len(token) == 1 or token[-1] != "'"):
            raise self.expected("a name with both its quotes")
        self.at += 1
        return token

    def take(self, mark: str) -> bool:
        found = self.tokens[self.at] == mark
        self.at += found
        return found

    def expected(self, what: str) -> InputError:
        starts = [match.start() for match in self.pattern.finditer(self.text)]
        place = [*starts, len(self.text)][self.at]
        found = f"'{self.tokens[self.at][:30]}'" if self.tokens[self.at] else "the end"
        before = "..." * (place > 30) + self.text[max(place - 30, 0) : place].rstrip()
        where = f"at character {place + 1}" + f", after '{before}'" * bool(before)
        return InputError(f"the output is not a term: expected {what} but found {found} {where}")
