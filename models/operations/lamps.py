"""Lamps in a house, for the bundled corpus `lamps`. A world is a list of lamps."""

from typing import Any, Literal, NewType

World = list[dict[str, Any]]
Room = Literal["hall", "attic", "kitchen"]
Colour = Literal["red", "green", "blue"]
Lamps = NewType("Lamps", frozenset[int])
Outcome = NewType("Outcome", tuple[bool, ...])  # which lamps are on afterwards


def every(world: World) -> Lamps:
    return Lamps(frozenset(range(len(world))))


def in_room(world: World, lamps: Lamps, room: Room) -> Lamps | None:
    return Lamps(frozenset(n for n in lamps if world[n]["room"] == room)) or None


def coloured(world: World, lamps: Lamps, colour: Colour) -> Lamps | None:
    return Lamps(frozenset(n for n in lamps if world[n]["colour"] == colour)) or None


def switch_on(world: World, lamps: Lamps) -> Outcome:
    return Outcome(tuple(lamp["on"] or n in lamps for n, lamp in enumerate(world)))


def switch_off(world: World, lamps: Lamps) -> Outcome:
    return Outcome(tuple(lamp["on"] and n not in lamps for n, lamp in enumerate(world)))
