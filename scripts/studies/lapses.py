"""Two accounts of how a person's response strays from the output that they meant.

people.py scores every model under both, since the choice matters more than the model does.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache

import numpy as np

Words = tuple[str, ...]
Meant = Mapping[Words, float]
"""The probability of each output that a model may mean."""

RATES = np.array([0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.14, 0.2, 0.3, 0.4, 0.6])
INSERT, DELETE, SUBSTITUTE = 0.12, 0.12, 0.08
"""As in models/instructions.toml."""


@cache
def per_token(meant: Words, given: Words, pool: int) -> np.ndarray:
    """P(given | meant) at each rate, if each token of the output, and its end, may lapse.

    A lapse is uniform over the colours and the end, and so is every token beyond the output's end.
    This is the convention of Lake and Baroni (2023).
    """
    chance = 1 / (pool + 1)
    prob = np.full(len(RATES), chance ** max(len(given) - len(meant), 0))
    for wanted, found in zip((*meant, ""), (*given, ""), strict=False):
        prob *= (1 - RATES) * (wanted == found) + RATES * chance
    return prob


@cache
def edits(meant: Words, given: Words, pool: int) -> np.ndarray:
    """The same, if the whole output may pass through the instruction model's edit channel."""
    row = [(INSERT / pool) ** length for length in range(len(given) + 1)]
    for symbol in meant:
        above, row = row, [row[0] * (1 - INSERT) * DELETE]
        for at, found in enumerate(given):
            aligned = SUBSTITUTE / pool + (1 - DELETE - SUBSTITUTE) * (symbol == found)
            consumed = above[at] * aligned + above[at + 1] * DELETE
            row.append(consumed * (1 - INSERT) + row[-1] * INSERT / pool)
    return (1 - RATES) * (meant == given) + RATES * row[-1] * (1 - INSERT)


LAPSES: dict[str, Callable[[Words, Words, int], np.ndarray]] = {
    "per token": per_token,
    "edits": edits,
}


def probabilities(meant: Meant, responses: Sequence[Words], pool: int) -> np.ndarray:
    """Indexed by lapse model, rate and response."""
    shares = np.array(list(meant.values()))
    by_response = [
        [shares @ [lapse(output, given, pool) for output in meant] for given in responses]
        for lapse in LAPSES.values()
    ]
    return np.swapaxes(by_response, 1, 2)
