"""What a sentence may mean, and how probable that makes each observed output."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from crpgram.corpus.kinds import Words
from crpgram.families.instructions.language.alphabet import Alphabet
from crpgram.families.instructions.language.encoding import Ragged, encode_outputs
from crpgram.families.instructions.language.integers import number_prob
from crpgram.families.instructions.problem import Problem
from crpgram.families.instructions.sampler.channel import log_edits, make_channel

LOG_BYTE = -np.log(257)
"""A new symbol is spelt a byte at a time, and each of the 256, or the end, is equally likely."""


class Meanings(NamedTuple):
    """What a sentence may mean, given that it is well-formed."""

    outputs: list[bytes]
    """The numbers of each one's symbols, as int16."""
    probabilities: np.ndarray
    noisy: np.ndarray
    """The part of each probability that is observed through the channel."""
    lost: np.ndarray
    """The same two for outputs that are too long to write."""
    trust: float
    """What the answer's probabilities are multiplied by, if the input may be unreadable."""
    notes: list[str]
    alphabet: Alphabet

    @property
    def is_too_long(self) -> bool:
        return bool(self.lost[0] > 0.5)

    def prob(self, output: Words) -> float:
        encoded = np.fromiter(self.alphabet.encode(output), np.int16).tobytes()
        return self.probabilities[self.outputs.index(encoded)] if encoded in self.outputs else 0.0


def log_probs(
    problem: Problem, new_symbol: float, meanings: Meanings, seen: Sequence[Words]
) -> np.ndarray:
    """The log probability of observing each output.

    Over all strings of all symbols, those that training never showed too, they sum to at most
    one. The noise's symbols depend on the run and on the input, but not on what is seen.
    """
    alphabet, copies = meanings.alphabet, problem.base.copies
    known = len(alphabet.symbols) + len(alphabet.borrowed) * copies
    choices = max(known, 1) / (1 - new_symbol)
    channel = make_channel(problem.observation, choices, alphabet.largest)
    symbols = np.frombuffer(b"".join(meanings.outputs), np.int16).copy()
    meant = Ragged.cut(symbols, [len(output) // 2 for output in meanings.outputs])
    intact = dict(zip(meanings.outputs, meanings.probabilities - meanings.noisy, strict=True))
    results = np.empty(len(seen))
    for index, output in enumerate(seen):
        observed = encode_outputs([output], alphabet)
        if alphabet.largest:
            anything, new = np.log(number_prob(int(output[0]), alphabet.largest)), []
        else:  # each symbol, and the end, is equally likely
            anything = len(output) * np.log(known / choices) - (len(output) + 1) * np.log(known + 1)
            new = [symbol for symbol in output if alphabet.is_new(symbol, copies)]
        is_edited = problem.observation.channel == "edit"
        slips = log_edits(channel, meant, observed) if is_edited else anything
        with np.errstate(divide="ignore"):
            exact = np.log(max(intact.get(observed.values.tobytes(), 0.0), 0.0))
            terms = np.append(np.log(meanings.noisy) + slips, np.log(meanings.lost[1]) + anything)
            # So far each new symbol has had the probability of a known one, 1 / choices.
            spelt = (np.log(choices * new_symbol) + (len(s.encode()) + 1) * LOG_BYTE for s in new)
            results[index] = np.logaddexp(exact, np.logaddexp.reduce(terms) + sum(spelt))
    return results
