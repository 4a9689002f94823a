"""An estimate of the evidence by sequential importance sampling, one item at a time."""

from __future__ import annotations

from collections.abc import Callable


def weigh_in_turn(
    items: int, steps: int, sweep: Callable[[int], object], seat: Callable[[int], float]
) -> float:
    """The log weight of seating all items, with `steps` sweeps spread between them.

    `seat(n)` seats item n given those before it, and returns its log importance weight.
    `sweep(n)` keeps the posterior of the first n invariant, so the weight stays unbiased
    (Neal 2001). Hyperparameters must start as a draw from their hyperpriors.
    """
    log_weight = 0.0
    for item in range(items):
        for _ in range(steps * (item + 1) // items - steps * item // items):
            sweep(item)
        log_weight += seat(item)
    return log_weight
