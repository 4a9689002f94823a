"""Running a kernel that stops whenever its seating is full."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

from crpgram.kit.compiled.arrays import carry_on
from crpgram.kit.crp.seating import Seating, with_room


class Seated(Protocol):
    seating: Seating


def in_room(state: Seated, room: int, span: range, kernel: Callable[..., Any], *rest: Any) -> Any:
    """`carry_on` with `kernel(seating, start, stop, *rest)`, which needs `room` unused bins."""

    def make_room() -> None:
        state.seating = with_room(state.seating, room)

    return carry_on(
        lambda at: kernel(state.seating, at, span.stop, *rest), make_room, span.start, span.stop
    )
