"""The edit channel, through which an output is sometimes observed.

Before each symbol of the output, and after the last, the channel inserts random symbols, each
with probability `insert`. It then deletes the symbol, substitutes a random one, or copies it.
Its probabilities sum to one over all that could be observed.

A number is instead moved up or down, by a distance drawn from the prior over numbers.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from crpgram.families.instructions.language.encoding import Ragged
from crpgram.families.instructions.language.integers import number_prob, read_number
from crpgram.families.instructions.settings import Observation
from crpgram.kit.compiled.jit import kernel, leaf, routine

RESCALE = 1e250


class Channel(NamedTuple):
    log_stop: float
    """That no more symbols are inserted here."""
    log_insert: float
    """That a given symbol is inserted."""
    log_delete: float
    same: float
    """The weight of aligning equal symbols, over that of a deletion and an insertion."""
    different: float
    log_shrink: float
    log_likeliest: float
    """See `log_edit_ceiling` for these two."""
    largest: int
    """Not 0: outputs are numbers up to this."""


def make_channel(settings: Observation, symbols: float, largest: int = 0) -> Channel:
    insert, delete, substitute = settings.insert, settings.delete, settings.substitute
    unaligned = delete * insert / symbols
    different = substitute / symbols / unaligned
    copied = (1 - insert) * (1 - delete - substitute) / (1 - (1 - insert) * delete)
    return Channel(
        log_stop=np.log(1 - insert),
        log_insert=np.log(insert / symbols),
        log_delete=np.log((1 - insert) * delete),
        same=different + (1 - delete - substitute) / unaligned,
        different=different,
        log_shrink=np.log((1 - insert) / (1 - insert / 4) * (delete + (1 - delete) / 4)),
        log_likeliest=np.log(copied + (1 - copied) / symbols),
        largest=largest,
    )


@routine
def log_edit(channel: Channel, meant: np.ndarray, seen: np.ndarray, row: np.ndarray) -> float:
    """log P(seen | meant), summed over alignments. `row` needs len(seen) + 1 entries.

    Each cell is divided by the probability of deleting and inserting everything so far, which
    keeps it at 1 or more and leaves additions alone on the critical path.
    """
    if channel.largest:
        distance = abs(read_number(meant, 0) - read_number(seen, 0))
        return np.log(number_prob(distance, channel.largest) / (2 if distance else 1))
    log_scale = len(meant) * channel.log_delete + len(seen) * channel.log_insert + channel.log_stop
    for column in range(len(seen) + 1):
        row[column] = 1.0
    for symbol in meant:
        diagonal = left = row[0]
        for column in range(len(seen)):
            above = row[column + 1]
            weight = channel.same if seen[column] == symbol else channel.different
            left += above + weight * diagonal
            row[column + 1], diagonal = left, above
        if left > RESCALE:
            log_scale += np.log(left)
            for column in range(len(seen) + 1):
                row[column] /= left
    return np.log(row[len(seen)]) + log_scale


@leaf
def log_edit_ceiling(channel: Channel, meant: int, seen: int) -> float:
    """A bound on `log_edit` from the lengths alone. It is the lesser of two.

    P(length <= seen) <= 4^seen E[4^-length]. And each symbol that is seen is either a copy or
    random, so none has more than a certain probability, whatever came before it.
    """
    if channel.largest:
        return 0.0
    return min(seen * np.log(4.0) + meant * channel.log_shrink, seen * channel.log_likeliest)


def log_edits(channel: Channel, meant: Ragged, seen: Ragged) -> np.ndarray:
    """`log_edit` of each output that is meant, with its own seen output or with the only one."""
    results, row = np.empty(len(meant.spans)), np.empty(len(seen.values) + 1)
    fill_log_edits(channel, meant, seen, row, results)
    return results


@kernel
def fill_log_edits(
    channel: Channel, meant: Ragged, seen: Ragged, row: np.ndarray, logs: np.ndarray
) -> None:
    for pair in range(len(logs)):
        other = pair % len(seen.spans)
        source = meant.values[meant.spans[pair, 0] : meant.spans[pair, 1]]
        target = seen.values[seen.spans[other, 0] : seen.spans[other, 1]]
        logs[pair] = log_edit(channel, source, target, row)
