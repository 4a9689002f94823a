"""Beakers of coloured chemicals, as in SCONE's Alchemy (Long, Pasupat and Liang 2016).

A world lists the states so far, the present one last. A state is seven beakers, and a beaker has
a letter for the colour of each unit in it, from the bottom up.
"""

from typing import Literal, NewType

World = list[list[str]]
Colour = Literal["r", "o", "y", "g", "p", "b"]
Rank = Literal[1, 2, 3, 4, 5, 6, 7, -1, -2, -3]  # from the left, or from the right
Units = Literal[1, 2, 3, 4]
Beaker = NewType("Beaker", int)
Outcome = NewType("Outcome", tuple[str, ...])


def at(world: World, rank: Rank) -> Beaker | None:
    return _pick(list(range(len(world[-1]))), rank)


def coloured(world: World, colour: Colour) -> Beaker | None:
    found = _holding(world, colour)
    return Beaker(found[0]) if len(found) == 1 else None


def nth_coloured(world: World, rank: Rank, colour: Colour) -> Beaker | None:
    found = _holding(world, colour)
    return _pick(found, rank) if len(found) > 1 else None


def coloured_at(world: World, colour: Colour, rank: Rank) -> Beaker | None:
    beaker = at(world, rank)
    return beaker if beaker in _holding(world, colour) else None


def last_used(world: World) -> Beaker | None:
    """The beaker that the last step changed. After pouring, it is the one that was filled."""
    return _changed(world, -1)


def last_emptied(world: World) -> Beaker | None:
    return _changed(world, 0) if _changed(world, 0) != _changed(world, -1) else None


def drain(world: World, units: Units, beaker: Beaker) -> Outcome | None:
    held = world[-1][beaker]
    return _with(world, {beaker: held[:-units]}) if units <= len(held) else None


def halve(world: World, beaker: Beaker) -> Outcome | None:
    size = len(world[-1][beaker])
    return drain(world, 1 if size == 2 else 2, beaker) if size in (2, 4) else None


def empty(world: World, beaker: Beaker) -> Outcome | None:
    return _with(world, {beaker: ""}) if world[-1][beaker] else None


def pour(world: World, source: Beaker, target: Beaker) -> Outcome | None:
    poured, held = world[-1][source], world[-1][target]
    if source == target or not poured or len(poured + held) > 4:
        return None
    return _with(world, {source: "", target: held + poured[::-1]})


def mix(world: World, beaker: Beaker) -> Outcome | None:
    held = world[-1][beaker]
    return _with(world, {beaker: "b" * len(held)}) if len(set(held)) > 1 else None


def repeat(world: World, beaker: Beaker) -> Outcome | None:
    """Do to this beaker what the last step did to another."""
    source, target = _changed(world, 0), _changed(world, -1)
    if source is None or target is None:
        return None
    if source != target:
        return pour(world, beaker, target)
    held, units = world[-1][beaker], len(world[-2][source]) - len(world[-1][source])
    return _with(world, {beaker: held[:-units]}) if 0 < units <= len(held) else None


def _holding(world: World, colour: str) -> list[int]:
    return [n for n, held in enumerate(world[-1]) if set(held) == {colour}]


def _pick(beakers: list[int], rank: int) -> Beaker | None:
    return Beaker(beakers[rank - (rank > 0)]) if abs(rank) <= len(beakers) else None


def _changed(world: World, which: int) -> Beaker | None:
    """Of the beakers that the last step changed, the emptiest (0) or the fullest (-1)."""
    before, now = world[-2:][0], world[-1]
    changed = sorted((len(held), n) for n, held in enumerate(now) if held != before[n])
    return Beaker(changed[which][1]) if changed else None


def _with(world: World, changes: dict[int, str]) -> Outcome:
    return Outcome(tuple(changes.get(n, held) for n, held in enumerate(world[-1])))
