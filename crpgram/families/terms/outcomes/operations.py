"""A user's file of operations, read as a typed grammar of meanings."""

from __future__ import annotations

import inspect
import typing
from collections import Counter
from collections.abc import Callable
from enum import Enum
from types import ModuleType, NoneType, UnionType
from typing import Any, Literal, NamedTuple

from crpgram.errors import InputError
from crpgram.families.terms.prior.records import MAX_ARGUMENTS

OUTCOME = 0
"""The type of a whole instruction."""
ROOT = 0
"""The slot that a whole instruction fills."""
NEVER = 10**6
"""The depth of what cannot be reached."""


class Head(NamedTuple):
    """An operation, or a constant. Types and slots are numbers."""

    name: str
    type: int
    arguments: tuple[int, ...] = ()
    """The type of each."""
    first_slot: int = 0
    """Each argument of each operation is a slot."""
    function: Callable[..., Any] | None = None
    world_at: int | None = None
    """Which parameter gets the world."""
    value: Any = None
    """A constant's."""


class Operations:
    """Names are only ever printed. Everything is numbered in the order of the file."""

    def __init__(self, module: ModuleType) -> None:
        self.file, self._names = str(module.__file__), vars(module)
        if "Outcome" not in self._names:
            example = 'Outcome = NewType("Outcome", tuple)'
            raise InputError(f"the type of an instruction is missing; add {example}", self.file)
        self._types: list[Any] = [_unwrapped(self._names["Outcome"])]
        self.heads: list[Head] = []
        self.slots = [OUTCOME]
        """The type of each."""
        self.forests: dict[Any, Any] = {}
        """What has been worked out for some worlds, so that no function is called twice."""
        self.remembered = 0
        """How large those are in all."""
        public = {name: own for name, own in self._names.items() if not name.startswith("_")}
        for function, name in {f: n for n, f in public.items() if _is_own(f, module)}.items():
            self.heads.append(self._operation(name, function))
        self.types = list(map(self._name_of, self._types))
        self._add_constants()
        self.takes_world = any(head.world_at is not None for head in self.heads)
        self.least = self._least_depths()
        """For each head, the depth of the shallowest meaning that it heads."""
        self.above = self._distances()
        """For each type, the fewest operations between it and a whole instruction."""

    def fault(self, head: Head, cause: str) -> InputError:
        """An error at the line that defines an operation."""
        code = getattr(inspect.unwrap(head.function or print), "__code__", None)
        line = code.co_firstlineno if code else None
        return InputError(f"the operation '{head.name}' {cause}", self.file, line)

    def depth_needed(self, number: int) -> int:
        """For a whole meaning to hold this head."""
        return self.least[number] + self.above[self.heads[number].type]

    def _operation(self, name: str, function: Callable[..., Any]) -> Head:
        head = Head(name, OUTCOME, first_slot=len(self.slots), function=function)
        signature, hints = inspect.signature(function), []
        for place, (own, parameter) in enumerate(signature.parameters.items()):
            if parameter.kind > parameter.POSITIONAL_OR_KEYWORD:
                raise self.fault(head, f"must take plain parameters, and '{own}' is not one")
            if own == "world":
                head = head._replace(world_at=place)
            else:
                hints.append((parameter.annotation, f"its parameter '{own}'"))
        if len(hints) > MAX_ARGUMENTS:
            raise self.fault(head, f"has more than the limit of {MAX_ARGUMENTS} arguments")
        hints.append((signature.return_annotation, "what it returns"))
        *arguments, result = (self._type(head, hint, what) for hint, what in hints)
        self.slots += arguments
        return head._replace(type=result, arguments=tuple(arguments))

    def _type(self, head: Head, hint: Any, what: str) -> int:
        if hint is inspect.Parameter.empty:
            advice = "if it is only a helper, begin its name with an underscore"
            raise self.fault(head, f"has no type for {what}; annotate it, or {advice}")
        try:
            holder = type("Holder", (), {"__annotations__": {"hint": hint}})
            hint = _unwrapped(typing.get_type_hints(holder, self._names, self._names)["hint"])
        except Exception as error:
            raise self.fault(head, f"has a bad type for {what}: {error}") from None
        is_union = typing.get_origin(hint) in (typing.Union, UnionType)
        kinds = [
            own for own in (typing.get_args(hint) if is_union else [hint]) if own is not NoneType
        ]
        if len(kinds) != 1:
            raise self.fault(head, f"must have just one type for {what}, not {hint}")
        if (kind := _unwrapped(kinds[0])) not in self._types:
            self._types.append(kind)
        return self._types.index(kind)

    def _name_of(self, kind: Any) -> str:
        aliases = (n for n, own in self._names.items() if _is_same(_unwrapped(own), kind))
        return next(aliases, None) or (kind.__name__ if isinstance(kind, type) else str(kind))

    def _add_constants(self) -> None:
        constants = [
            Head(value.name if isinstance(value, Enum) else str(value), number, value=value)
            for number, kind in enumerate(self._types)
            for value in _values(self._names.get(self.types[number], kind))
        ]
        uses = Counter(head.name for head in self.heads + constants)
        for head in constants:
            is_clear = head.name.strip() and uses[head.name] == 1
            longer = f"{self.types[head.type]}.{head.name if head.name.strip() else head.value!r}"
            self.heads.append(head if is_clear else head._replace(name=longer.replace("'", "")))

    def _least_depths(self) -> list[int]:
        of_types, of_heads = [NEVER] * len(self.types), [NEVER] * len(self.heads)
        for _ in self.types:
            for number, head in enumerate(self.heads):
                below = max((of_types[kind] for kind in head.arguments), default=0)
                of_heads[number] = min(below + (head.function is not None), NEVER)
                of_types[head.type] = min(of_types[head.type], of_heads[number])
        made = {head.type for head in self.heads}
        lacking = [(h, kind) for h in self.heads for kind in h.arguments if of_types[kind] == NEVER]
        for head, kind in sorted(lacking, key=lambda pair: pair[1] in made):
            cause = "nothing produces" + " without needing one first" * (kind in made)
            advice = "add an operation that returns it, or list its values as a Literal"
            raise self.fault(head, f"takes the type {self.types[kind]}, which {cause}; {advice}")
        if of_types[OUTCOME] == NEVER:
            raise InputError("no operation returns an Outcome", self.file)
        return [
            max((of_types[kind] for kind in head.arguments), default=0) + bool(head.function)
            for head in self.heads
        ]

    def _distances(self) -> list[int]:
        above = [0] + [NEVER] * (len(self.types) - 1)
        for head in self.heads * len(self.types):
            for kind in head.arguments:
                above[kind] = min(above[kind], above[head.type] + 1)
        return above


def _is_own(value: Any, module: ModuleType) -> bool:
    """Whether it is a function that the file defines, perhaps behind a decorator."""
    is_function = callable(value) and inspect.isfunction(inspect.unwrap(value))
    return is_function and value.__module__ == module.__name__


def _unwrapped(kind: Any) -> Any:
    """What a `type` statement names."""
    while type(kind).__name__ == "TypeAliasType":
        kind = kind.__value__
    return kind


def _is_same(value: Any, kind: Any) -> bool:
    return type(value) is type(kind) and bool(value == kind)


def _values(kind: Any) -> list[Any]:
    kind = _unwrapped(kind)
    while hasattr(kind, "__supertype__"):
        kind = kind.__supertype__
    if typing.get_origin(kind) is Literal:
        return [value for value in typing.get_args(kind) if value is not None]
    return list(kind) if isinstance(kind, type) and issubclass(kind, Enum) else []
