"""People on a stage, as in SCONE's Scene (Long, Pasupat and Liang 2016).

A world lists the states so far, the present one last. A state is ten places. Each has a letter
for the colour of a shirt and one for that of a hat, with `_` for none.
"""

from typing import Literal, NewType

World = list[list[str]]
Colour = Literal["r", "o", "y", "g", "b", "p"]
Side = Literal[-1, 1]  # left and right
Person = NewType("Person", int)  # known by where they stand
Place = NewType("Place", int)  # an empty one
Outcome = NewType("Outcome", tuple[str, ...])
EMPTY = "__"


def in_shirt(world: World, shirt: Colour) -> Person | None:
    return _only([n for n, who in enumerate(world[-1]) if who[0] == shirt])


def in_hat(world: World, hat: Colour) -> Person | None:
    return _only([n for n, who in enumerate(world[-1]) if who[1] == hat])


def in_both(world: World, shirt: Colour, hat: Colour) -> Person | None:
    return _only([n for n, who in enumerate(world[-1]) if who == shirt + hat])


def hatless(world: World, shirt: Colour) -> Person | None:
    return _only([n for n, who in enumerate(world[-1]) if who == shirt + "_"])


def last_actor(world: World) -> Person | None:
    """Who came, moved or took a hat in the last step."""
    now, changed = world[-1], _changed(world)
    present = [n for n in changed if now[n] != EMPTY]
    return _only(present) if len(present) < 2 else _only([n for n in present if now[n][1] != "_"])


def last_giver(world: World) -> Person | None:
    return _only([n for n in _changed(world) if world[-1][n] == world[-2][n][0] + "_" != EMPTY])


def beside(world: World, side: Side, person: Person) -> Place | None:
    return _free(world, person + side)


def next_to(world: World, person: Person) -> Place | None:
    left, right = beside(world, -1, person), beside(world, 1, person)
    return right if left is None else left if right is None else None


def end(world: World, side: Side) -> Place | None:
    return _free(world, 0 if side < 0 else len(world[-1]) - 1)


def last_left(world: World) -> Place | None:
    return next((Place(n) for n in _changed(world) if world[-1][n] == EMPTY), None)


def enter(world: World, shirt: Colour, place: Place) -> Outcome:
    return _with(world, {place: shirt + "_"})


def leave(world: World, person: Person) -> Outcome:
    return _with(world, {person: EMPTY})


def move(world: World, person: Person, place: Place) -> Outcome:
    return _with(world, {person: EMPTY, place: world[-1][person]})


def step(world: World, person: Person, side: Side) -> Outcome | None:
    place = beside(world, side, person)
    return None if place is None else move(world, person, place)


def swap_hats(world: World, one: Person, other: Person) -> Outcome | None:
    ours, theirs = world[-1][one], world[-1][other]
    if ours[1] == theirs[1]:
        return None
    return _with(world, {one: ours[0] + theirs[1], other: theirs[0] + ours[1]})


def undo(world: World) -> Outcome | None:
    return Outcome(tuple(world[-2])) if len(world) > 1 else None


def _only(places: list[int]) -> Person | None:
    return Person(places[0]) if len(places) == 1 else None


def _free(world: World, place: int) -> Place | None:
    return Place(place) if 0 <= place < len(world[-1]) and world[-1][place] == EMPTY else None


def _changed(world: World) -> list[int]:
    return [n for n, who in enumerate(world[-1]) if who != world[-2:][0][n]]


def _with(world: World, changes: dict[int, str]) -> Outcome:
    return Outcome(tuple(changes.get(n, who) for n, who in enumerate(world[-1])))
