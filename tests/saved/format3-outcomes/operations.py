from typing import Literal, NewType

Step = Literal[1, 2]
Outcome = NewType("Outcome", int)


def up(world, step: Step) -> Outcome:
    return world + step


def down(world, step: Step) -> Outcome:
    return world - step
