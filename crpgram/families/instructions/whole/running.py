"""The interpreter, called from Python on many readings of one sentence."""

from __future__ import annotations

import numpy as np

from crpgram.corpus.kinds import Words
from crpgram.families.instructions.language.encoding import with_join
from crpgram.families.instructions.language.interpreter import (
    TOO_LONG,
    Workspace,
    interpret,
    new_workspace,
    output_span,
)
from crpgram.families.instructions.language.parsing import RESERVED_RULES
from crpgram.families.instructions.language.rules import RULE
from crpgram.families.instructions.prior.weights import Base
from crpgram.families.instructions.problem import Problem
from crpgram.kit.compiled.jit import Records, kernel

NO_OUTPUT = 0
"""The digest of a sentence that is ill-formed, or whose output is past the limit."""


class Reader:
    """Some rules, to read sentences by. A reading gives each token the index of one."""

    def __init__(self, problem: Problem, rules: Records) -> None:
        self._base, self._alphabet = problem.base, problem.corpus.alphabet
        self._rules = np.zeros(RESERVED_RULES + len(rules), RULE)
        self._rules[RESERVED_RULES:] = rules

    def output(self, sentence: Words, reading: list[int]) -> Words | None:
        digests, work = self._read(sentence, np.array([reading]))
        if digests[0] == NO_OUTPUT:
            return None
        start, length = work.nodes["offset"][0], work.nodes["length"][0]
        return self._alphabet.for_query(sentence).spell(work.output[start:][:length].tolist())

    def digests(self, sentence: Words, readings: np.ndarray) -> np.ndarray:
        """A number for each reading's output, by which to count how often they agree."""
        return self._read(sentence, readings)[0]

    def _read(self, sentence: Words, readings: np.ndarray) -> tuple[np.ndarray, Workspace]:
        spellings = self._alphabet.for_query(sentence).spellings_of(with_join(sentence))
        work, digests = new_workspace(len(spellings)), np.empty(len(readings), np.int64)
        rows = np.ascontiguousarray(readings + RESERVED_RULES, np.int32)
        fill_digests(self._base, self._rules, rows, spellings, work, digests)
        return digests, work


@kernel
def fill_digests(
    base: Base,
    rules: Records,
    readings: np.ndarray,
    spellings: Records,
    work: Workspace,
    digests: np.ndarray,
) -> None:
    """The last reading's output stays in the workspace."""
    for index in range(len(readings)):
        length, is_well_formed = interpret(base, rules, readings[index], spellings, work)
        bits = length
        for symbol in work.output[output_span(work, 0)]:
            bits = (bits + symbol + 1) * 0x2545F4914F6CDD1D
            bits ^= (bits >> 32) & 0xFFFFFFFF
        digests[index] = 2 * bits + 1 if is_well_formed and length != TOO_LONG else NO_OUTPUT
