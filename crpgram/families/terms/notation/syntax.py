"""Reading a term from its text, and writing it back as the corpus would."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from crpgram.errors import InputError
from crpgram.families.terms.notation.term import INFIX, MAX_DEPTH, PREFIX, Term

SQUARE = "[]"
"""The head of `[a, b]`, where calls have round brackets."""
_LOOSEST_FIRST = (";", "<-> <=> ↔", "-> => →", "| || ∨", "& && ∧", "", "= == != < > <= >=", "+ -")  # noqa: RUF001
"""Operators by precedence. Words such as AND take the empty place, and all others bind tightest."""
_JOINING = r"(?:<->|<=>|->|=>|&&?|\|\|?|[;∧∨→↔])(?!\s*[,)\]])"  # noqa: RUF001
_NEGATING = r"(?:\\\+|[~¬!])(?!=)"


def is_symbol(token: str) -> bool:
    return bool(token) and not any(c.isalnum() or c in "_'\"" for c in token)


@dataclass(frozen=True)
class Syntax:
    kind: Literal["calls", "lisp", "row"] = "calls"
    """As in `f(a, b)`, `(f a b)` or `f a b`."""
    brackets: str = "()"
    gaps: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """The spaces before and after each mark or operator."""
    is_bare: bool = False
    """A list needs no brackets around a whole term; or calls may stand side by side."""
    ending: str = ""
    """What follows every term, such as a full stop."""
    has_operators: bool = False
    infix_words: frozenset[str] = frozenset()
    has_squares: bool = False
    arities: Mapping[str, int] = field(default_factory=dict)
    """Of the symbols in a row that take arguments."""

    def read(self, text: str) -> Term:
        stop = self.ending.strip()
        return _Reader(text.removesuffix(stop).rstrip() if stop else text, self).whole()

    def write(self, term: Term) -> str:
        if self.kind == "row":
            return " ".join(filter(None, (node.head for node in term.walk()))) + self.ending
        if self.kind == "lisp" and self.is_bare and term.arguments:
            return self._inside(term) + self.ending
        return self._written(term) + self.ending

    def is_infix(self, token: str) -> bool:
        return self.has_operators and (token in self.infix_words or is_symbol(token))

    @cached_property
    def marks(self) -> frozenset[str]:
        """The tokens that are never names. The empty one ends the text."""
        of_calls = ",=" + SQUARE * self.has_squares
        return frozenset(
            ["", *{"calls": self.brackets + of_calls, "lisp": self.brackets}.get(self.kind, "")]
        )

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        marks = re.escape("".join(sorted(self.marks)))
        ends = rf"\s{marks}" + "&|;" * self.has_operators
        quoted = rf"""'(?:[^'\\]|\\.)*'(?![^{ends},=])|"(?:[^"\\]|\\.)*"(?![^{ends},=])"""
        if self.kind != "calls":
            return re.compile(rf"{quoted}|[^\s{marks}]+|\S")
        if not self.has_operators:
            return re.compile(rf"{quoted}|(?:[<>!=]=|[^\s{marks}])+|\S")
        spaced = rf"\w+(?: [._] \w+)+(?![^{ends}])"  # one name, as in `x _ 1`
        name = rf"(?:(?!{_JOINING})(?:[<>!=]=|[^\s{marks}]))+"
        return re.compile(rf"{quoted}|{spaced}|{_JOINING}|{_NEGATING}|{name}|\S")

    def _spaced(self, mark: str) -> str:
        usual = ("", " " * (mark == ",")) if mark in self.marks else (" ", " ")
        before, after = self.gaps.get(mark, usual)
        return before + mark + after if mark else " "

    def _written(self, term: Term) -> str:
        if term.roles is None:
            return term.head
        if term.roles == (PREFIX,):
            return self._spaced(term.head).lstrip() + self._written(term.arguments[0])
        if INFIX in term.roles:
            return self._spaced(term.head).join([self._written(part) for part in term.arguments])
        is_square = self.has_squares and term.head == SQUARE
        opening, closing = map(self._spaced, SQUARE if is_square else self.brackets)
        inside = self._inside(term)
        is_named = self.kind == "calls" and term.head and not is_square
        before = term.head + opening if is_named else opening.lstrip()
        return before + (inside + closing.rstrip() if inside else closing.strip())

    def _inside(self, term: Term) -> str:
        parts = [self._written(argument) for argument in term.arguments]
        equals = " " if self.kind == "lisp" else self._spaced("=")
        parts = [r + equals + p if r else p for r, p in zip(term.roles or (), parts, strict=True)]
        if self.kind == "lisp":
            return " ".join(filter(None, [term.head, *parts]))
        return self._spaced(",").join(parts)


class _Reader:
    """Recursive descent over one term's tokens."""

    def __init__(self, text: str, syntax: Syntax) -> None:
        self.text, self.syntax, self.at = text, syntax, 0
        self.tokens, self.marks = [*syntax.pattern.findall(text), ""], syntax.marks
        self.opening, self.closing = syntax.brackets[0], syntax.brackets[1]

    def whole(self) -> Term:
        syntax = self.syntax
        if syntax.kind == "lisp":
            is_list = syntax.is_bare and len(self.tokens) > 2
            term = self.rest_of_list(1, "") if is_list else self.listed(1)
        else:
            read = self.applied if syntax.kind == "row" else self.operation
            parts = [read(1)]
            joint = "," if syntax.has_operators and self.tokens[self.at] == "," else ""
            is_row = syntax.kind == "row" or syntax.is_bare
            while self.take(joint) if joint else is_row and self.tokens[self.at] not in self.marks:
                parts.append(read(1))
            term = _joined(joint, parts)
        if self.tokens[self.at]:
            raise self.expected("the end of the term")
        return term

    # Rows

    def applied(self, depth: int) -> Term:
        head, arguments = self.name(depth), list[Term]()
        while len(arguments) < self.syntax.arities.get(head, 0) and self.tokens[self.at]:
            arguments.append(self.applied(depth + 1))
        return Term(head, ("",) * len(arguments) or None, tuple(arguments))

    # Lists

    def listed(self, depth: int) -> Term:
        if self.take(self.opening):
            return self.rest_of_list(depth, self.closing)
        return Term(self.name(depth))

    def rest_of_list(self, depth: int, closing: str) -> Term:
        _check_depth(depth)
        head = "" if self.tokens[self.at] in self.syntax.brackets else self.name(depth)
        roles, arguments = [], []
        while (token := self.tokens[self.at]) != closing:
            if token in ("", self.closing):
                raise self.expected(f"'{closing}'" if closing else "the end of the term")
            is_named = token[0] == ":" and len(token) > 1 and self.tokens[self.at + 1] != closing
            roles.append(self.name(depth) if is_named else "")
            arguments.append(self.listed(depth + 1))
        self.at += bool(closing)
        return Term(head, tuple(roles), tuple(arguments))

    # Calls

    def operation(self, depth: int) -> Term:
        operands, operators = [self.operand(depth)], []
        while self.is_at_infix():
            operators.append(self.tokens[self.at])
            self.at += 1
            operands.append(self.operand(depth))
        return _grouped(operands, operators) if operators else operands[0]

    def operand(self, depth: int) -> Term:
        _check_depth(depth)
        if self.take(self.opening):
            return self.rest_of_call("", depth, self.closing)
        if self.syntax.has_squares and self.take(SQUARE[0]):
            return self.rest_of_call(SQUARE, depth, SQUARE[1])
        is_equation = self.tokens[self.at : self.at + 2] == ["=", self.opening]
        head = "=" if is_equation and self.take("=") else self.name(depth)
        if self.take(self.opening):
            return self.rest_of_call(head, depth, self.closing)
        if self.tokens[self.at] in self.marks or (self.is_at_infix() and not is_symbol(head)):
            return Term(head)
        return Term(head, (PREFIX,), (self.operand(depth + 1),))

    def rest_of_call(self, head: str, depth: int, closing: str) -> Term:
        roles: list[str] = []
        arguments = []
        while not self.take(closing):
            if roles and not self.take(","):
                raise self.expected(f"',' or '{closing}'")
            end = self.at
            while self.tokens[end] not in self.marks and not self.syntax.is_infix(self.tokens[end]):
                end += 1
            is_named = end > self.at and self.tokens[end] == "="
            roles.append(" ".join(self.tokens[self.at : end]) if is_named else "")
            self.at = end + 1 if is_named else self.at
            arguments.append(self.operation(depth + 1))
        return Term(head, tuple(roles), tuple(arguments))

    def is_at_infix(self) -> bool:
        token = self.tokens[self.at]
        if (token in self.marks and token != "=") or not self.syntax.is_infix(token):
            return False
        return self.tokens[self.at + 1] not in ("", ",", self.closing)

    # Tokens

    def name(self, depth: int) -> str:
        _check_depth(depth)
        token = self.tokens[self.at]
        if token in self.marks:
            raise self.expected("a name")
        quotes = {"calls": "\"'", "lisp": '"', "row": ""}[self.syntax.kind]
        if token[0] in quotes and (len(token) == 1 or token[-1] != token[0]):
            raise self.expected("a name with both its quotes")
        self.at += 1
        return token

    def take(self, mark: str) -> bool:
        found = self.tokens[self.at] == mark
        self.at += found
        return found

    def expected(self, what: str) -> InputError:
        starts = [match.start() for match in self.syntax.pattern.finditer(self.text)]
        place = [*starts, len(self.text)][self.at]
        found = f"'{self.tokens[self.at][:30]}'" if self.tokens[self.at] else "the end"
        before = "..." * (place > 30) + self.text[max(place - 30, 0) : place].rstrip()
        where = f"at character {place + 1}" + f", after '{before}'" * bool(before)
        return InputError(f"the output is not a term: expected {what} but found {found} {where}")


def _check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"the term is nested deeper than the limit of {MAX_DEPTH}")


def _joined(operator: str, parts: list[Term]) -> Term:
    return Term(operator, (INFIX,) * len(parts), tuple(parts)) if parts[1:] else parts[0]


def _grouped(operands: list[Term], operators: list[str]) -> Term:
    """Cut at the loosest operator, so that `a & b & c` is one node."""
    if not operators:
        return operands[0]
    loosest = min(operators, key=_precedence)
    stops = [n + 1 for n, operator in enumerate([*operators, loosest]) if operator == loosest]
    spans = zip([0, *stops], stops, strict=False)
    return _joined(loosest, [_grouped(operands[a:b], operators[a : b - 1]) for a, b in spans])


def _precedence(operator: str) -> tuple[int, str]:
    name = operator if is_symbol(operator) else ""
    levels = (n for n, level in enumerate(_LOOSEST_FIRST) if name in level.split(" "))
    return next(levels, len(_LOOSEST_FIRST)), operator
