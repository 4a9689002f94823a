"""All meanings that apply in one world, packed into a forest.

The operations are applied from the bottom up, each once to each combination of values. Results of
equal type and value are merged, so the forest is far smaller than the number of meanings.
"""

from __future__ import annotations

import json
import math
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from crpgram.corpus.decoding import excerpt
from crpgram.corpus.worlds import NO_WORLD, outcome_text
from crpgram.errors import InputError
from crpgram.families.terms.outcomes.operations import NEVER, OUTCOME, ROOT, Head, Operations
from crpgram.inference.settings import require
from crpgram.kit.compiled.jit import Records, record

MAX_DEPTH = 12
MAX_NODES = 1_000
"""In one meaning."""
REMEMBERED = 200_000_000
"""Bytes, roughly, of the results that are kept for worlds that may come again."""
NO_ARGUMENT = -1
UNHASHABLE = (
    "returned {}, which is not hashable; use a tuple for a list, a frozenset for a set, and a "
    "frozen dataclass for a dict"
)

CELL = record(slot=np.int32, first=np.int32, stop=np.int32)
"""The meanings that put one value in one slot. They are headed by a range of edges."""


class Forest(NamedTuple):
    """Each cell comes after all that it is made of. The last ones are whole instructions."""

    cells: Records
    heads: np.ndarray
    """Of each edge."""
    arguments: np.ndarray
    """[edge, place]: a cell."""


class Results(NamedTuple):
    """What the operations gave in one world. Each way to make a value has an entry in an array."""

    values: np.ndarray
    heads: np.ndarray
    depths: np.ndarray
    """The least at which its arguments are to be had, plus one for an operation."""
    arguments: np.ndarray
    """[way, place]: a value."""
    outcomes: dict[str, int]
    """The value of each outcome, by its JSON text."""


@dataclass(frozen=True)
class Limits:
    depth: int
    calls: int

    def __post_init__(self) -> None:
        require(1 <= self.depth <= MAX_DEPTH, "depth", f"from 1 to {MAX_DEPTH}", self.depth)
        require(self.calls >= 1, "calls", "at least 1", self.calls)


class Grower:
    """Makes the forests of some operations, within some limits."""

    def __init__(self, operations: Operations, limits: Limits) -> None:
        self.operations, self.limits, heads = operations, limits, operations.heads
        self.width = max(len(head.arguments) for head in heads)
        needed = min(operations.least[n] for n, head in enumerate(heads) if head.type == OUTCOME)
        require(needed <= limits.depth, "forest.depth", f"at least {needed} here", limits.depth)
        sizes, heights = [0] * len(operations.types), [0] * len(operations.types)
        for depth in range(limits.depth + 1):
            below, lower = list(sizes), list(heights)
            for head in (head for n, head in enumerate(heads) if operations.least[n] <= depth):
                size = 1 + sum(below[kind] for kind in head.arguments)
                height = bool(head.function) + max((lower[k] for k in head.arguments), default=0)
                sizes[head.type] = max(sizes[head.type], size)
                heights[head.type] = max(heights[head.type], height)
        self.most_nodes = sizes[OUTCOME]
        if self.most_nodes > MAX_NODES:
            cause = f"a meaning could have {self.most_nodes:,} nodes, more than the limit"
            raise InputError(f"{cause} of {MAX_NODES:,}; lower forest.depth", operations.file)
        self._heights = np.array(heights)[operations.slots]
        self._first_slots = np.array([head.first_slot for head in heads])

    def results(self, world: str | None) -> Results:
        """With None for the world, nothing is run, and all values of a type count as one."""
        operations, key = self.operations, (world, self.limits)
        if (found := operations.forests.get(key)) is None:
            found = self._apply(world, False)
            if operations.remembered < REMEMBERED:
                operations.forests[key] = found
                operations.remembered += sum(part.nbytes for part in found[:-1])
                operations.remembered += sum(120 + len(text) for text in found.outcomes)
        return found

    def forest(self, results: Results, outcomes: Sequence[int]) -> Forest:
        """Of the meanings that give these values, which ascend. Each has one of the last cells.

        Going down, a value becomes a node for each depth that is left to it, so nothing loops.
        A cell's key counts by that depth, then by the value, and then by the slot.
        """
        count, slots = len(results.values), len(self.operations.slots)
        wanted = (self.limits.depth * count + np.array(outcomes, np.int64)) * slots + ROOT
        nodes, ways, arguments = [], [], []
        for depth in range(self.limits.depth, -1, -1):
            is_wanted = np.zeros(count, bool)
            is_wanted[wanted[wanted // slots // count == depth] // slots % count] = True
            own = np.flatnonzero(is_wanted[results.values] & (results.depths <= depth))
            values = results.arguments[own]
            slot = self._first_slots[results.heads[own], None] + np.arange(self.width)
            left = np.minimum(depth - 1, self._heights.take(slot, mode="clip"))
            keys = np.where(values == NO_ARGUMENT, -1, (left * count + values) * slots + slot)
            wanted = np.concatenate([wanted, keys[keys >= 0]])
            nodes.append(depth * count + results.values[own].astype(np.int64))
            ways.append(own)
            arguments.append(keys)
        node, way, key = (np.concatenate(parts[::-1]) for parts in (nodes, ways, arguments))
        wanted = np.unique(wanted)
        cells = np.zeros(len(wanted), CELL)
        cells["slot"] = wanted % slots
        cells["first"] = node.searchsorted(wanted // slots, "left")
        cells["stop"] = node.searchsorted(wanted // slots, "right")
        return Forest(cells, results.heads[way], wanted.searchsorted(key).astype(np.int32))

    def _apply(self, world: str | None, is_watching: bool) -> Results:
        """If the world is changed meanwhile, it goes again, watching for the one at fault."""
        operations, text = self.operations, world or NO_WORLD
        state, calls, made = json.loads(text), 0, _Made(operations, self.width)
        now = [0] * len(operations.types)
        for depth in range(self.limits.depth + 1):
            before, now = now, list(map(len, made.values))
            for number, head in enumerate(operations.heads):
                if not operations.least[number] <= depth <= self._deepest(head):
                    continue
                for pools in _new_combinations(head, made.values, before, now):
                    if (calls := calls + math.prod(map(len, pools))) > self.limits.calls:
                        raise self._too_large(head)
                    given = [[value for _, value in pool] for pool in pools]
                    values = [head.type] if world is None else self._call(head, given, state)
                    if is_watching and state != json.loads(text):
                        raise operations.fault(head, "changes the world; it must change a copy")
                    made.add(number, depth, pools, values)
        if not is_watching and state != json.loads(text):
            self._apply(world, True)
        return made.results()

    def _deepest(self, head: Head) -> int:
        """Past this depth, a head has no new arguments, or no room for the operations above it."""
        room = self.limits.depth - self.operations.above[head.type]
        return min(room, NEVER if head.arguments else bool(head.function))

    def _call(self, head: Head, pools: list[list[Any]], world: Any) -> list[Any]:
        if (function := head.function) is None:
            return [head.value]
        if head.world_at is not None:
            pools.insert(head.world_at, [world])
        made, given = [], tuple[Any, ...]()
        try:
            for given in product(*pools):
                made.append(function(*given))
        except Exception as error:
            shown = ("world" if n == head.world_at else repr(x)[:60] for n, x in enumerate(given))
            call = f"{head.name}({', '.join(shown)})"
            fault = self.operations.fault(head, f"raised {error!r} in the call {call}")
            frames = traceback.extract_tb(error.__traceback__)
            lines = [fault.line, *(f.lineno for f in frames if f.filename == fault.source)]
            raise InputError(fault.cause, fault.source, lines[-1]) from error
        return made

    def _too_large(self, head: Head) -> InputError:
        return InputError(
            f"the forest is too large: with '{head.name}', it needs more than the limit of "
            f"{self.limits.calls:,} calls of operations; give their arguments narrower types, "
            "lower forest.depth, or raise forest.calls"
        )


class _Made:
    """The results in one world so far. A value's number is that of the first way to make it."""

    def __init__(self, operations: Operations, width: int) -> None:
        self.values: list[list[tuple[int, Any]]] = [[] for _ in operations.types]
        """Each type's, with their numbers."""
        self._numbers: list[dict[Any, int]] = [{} for _ in operations.types]
        self._ways: list[tuple[int, ...]] = []
        self._operations, self._width, self._outcomes = operations, width, dict[str, int]()

    def add(self, number: int, depth: int, pools: list[list[Any]], values: list[Any]) -> None:
        """What a head gave for each combination of arguments from these pools."""
        head = self._operations.heads[number]
        known, padding = self._numbers[head.type], [NO_ARGUMENT] * (self._width - len(pools))
        combinations = product(*([key for key, _ in pool] for pool in pools))
        for arguments, value in zip(combinations, values, strict=False):
            if value is None:
                continue
            try:
                key = known.get(value)
            except TypeError:
                raise self._operations.fault(head, UNHASHABLE.format(excerpt(value))) from None
            if key is None:
                key = known[value] = self._number_new(head, value)
            self._ways.append((key, number, depth, *arguments, *padding))

    def results(self) -> Results:
        table = np.array(self._ways, np.int32).reshape(-1, 3 + self._width)
        table = table[np.argsort(table[:, 0], kind="stable")]
        values, heads, depths = table[:, :3].T
        return Results(values, heads, depths, table[:, 3:], self._outcomes)

    def _number_new(self, head: Head, value: Any) -> int:
        key = len(self._ways)
        if head.type == OUTCOME:  # those that are equal as JSON are one
            try:
                key = self._outcomes.setdefault(outcome_text(value), key)
            except InputError as error:
                cause = f"returned an outcome, but {error.cause}"
                raise self._operations.fault(head, cause) from None
        if key == len(self._ways):
            self.values[head.type].append((key, value))
        return key


def _new_combinations(
    head: Head, found: list[list[Any]], before: list[int], now: list[int]
) -> Iterator[list[list[Any]]]:
    """Lists of arguments, whose products are the combinations with something from the last round.

    `before` and `now` count each type's values at the start of that round, and at its end.
    """
    kinds = head.arguments
    if not kinds:
        yield []
    for place, kind in enumerate(kinds):
        earlier = [found[own][: before[own]] for own in kinds[:place]]
        later = [found[own][: now[own]] for own in kinds[place + 1 :]]
        yield [*earlier, found[kind][before[kind] : now[kind]], *later]
