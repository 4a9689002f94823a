"""Which comparisons of ranks can change an output.

Ranks matter only where two rules fit one span. Even then they do not if the span is ill-formed
whichever wins, because the loser is left without its arguments.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

from crpgram.families.instructions.language.rules import (
    MOST_ARGUMENTS,
    OPTIONAL,
    PHRASE,
    width,
)

LONGEST = 4 * MOST_ARGUMENTS + 2
"""Words in a span. That is room for two rules with all their arguments."""


class Slots(NamedTuple):
    left: int
    right: int
    size: int
    """How many words stand between those: 1, or 0 for juxtaposition."""


@cache
def can_compete(earlier: Slots, later: Slots) -> bool:
    """Whether the winner can matter in some span that both fit, in this order."""
    for words in range(2, LONGEST + 1):
        for first, second in product(_places(earlier, words), _places(later, words)):
            between, sizes = second - first - earlier.size, earlier.size + later.size
            if between < (sizes < 2):  # no gap is beside a word that has a slot on that side
                continue
            if _survives(later, earlier.right, between, words - second - later.size):
                return True
            if _survives(earlier, later.left, first, between):
                return True
    return False


def _places(slots: Slots, words: int) -> Iterator[int]:
    """How many words may come before a rule that fits a span."""
    for before in range(words - slots.size + 1):
        if _takes(slots.left, before) and _takes(slots.right, words - before - slots.size):
            yield before


def _takes(slot: int, words: int) -> bool:
    return words >= _least(slot) if slot in (PHRASE, OPTIONAL) else words == width(slot)


def _least(slot: int) -> int:
    return 0 if slot == OPTIONAL else width(slot)


def _survives(loser: Slots, slot: int, before: int, after: int) -> bool:
    """Whether a rule may still apply in the winner's slot, with so many words on each side."""
    if slot not in (PHRASE, OPTIONAL):  # each word there is an argument by itself
        before = after = 0
    return not loser.size or (before >= _least(loser.left) and after >= _least(loser.right))
