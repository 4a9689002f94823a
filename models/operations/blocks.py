"""Stacks of coloured blocks, as in the game SHRDLURN (Wang, Liang and Manning 2016).

A world is a list of stacks. A stack is a list of colours, from the bottom up.
"""

from typing import Literal, NewType

World = list[list[int]]
Colour = Literal[0, 1, 2, 3]
Stacks = NewType("Stacks", frozenset[int])
Outcome = NewType("Outcome", tuple[tuple[int, ...], ...])


def every(world: World) -> Stacks:
    return Stacks(frozenset(range(len(world))))


def topped(world: World, colour: Colour) -> Stacks:
    return Stacks(frozenset(n for n, stack in enumerate(world) if stack[-1:] == [colour]))


def others(world: World, stacks: Stacks) -> Stacks:
    return Stacks(every(world) - stacks)


def leftmost(stacks: Stacks) -> Stacks:
    return Stacks(frozenset(sorted(stacks)[:1]))


def rightmost(stacks: Stacks) -> Stacks:
    return Stacks(frozenset(sorted(stacks)[-1:]))


def add(world: World, stacks: Stacks, colour: Colour) -> Outcome:
    return Outcome(tuple((*s, colour) if n in stacks else (*s,) for n, s in enumerate(world)))


def remove(world: World, stacks: Stacks) -> Outcome:
    return Outcome(tuple((*s[:-1],) if n in stacks else (*s,) for n, s in enumerate(world)))
