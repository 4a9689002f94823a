"""A corpus under a model's settings: all that chains share."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crpgram.families.instructions.language.encoding import Encoded
from crpgram.families.instructions.prior.weights import Base
from crpgram.families.instructions.sampler.channel import Channel
from crpgram.families.instructions.settings import Observation, Search
from crpgram.kit.compiled.jit import Records
from crpgram.kit.crp.priors import Cache

LONG_ITEM = 200
"""Tokens and symbols."""


@dataclass(frozen=True)
class Problem:
    corpus: Encoded
    base: Base
    channel: Channel
    observation: Observation
    exclusivity: float
    caches: tuple[Cache, Cache, Cache, Cache]
    """Of the words' restaurants, the lexical one, juxtaposition's, and the functions'."""
    words: Records
    clamped: Records
    """The rules of the last so many words."""
    inherited: Records
    """Customers of the shared restaurants from before this corpus."""
    echoes: np.ndarray
    """For each item, the probability that the channel leaves its output as it is."""
    search: Search
    """With the subset's true size, and no guesses if a hot chain only samples."""

    @cached_property
    def waits(self) -> np.ndarray:
        """Which items are so outsize that a search leaves them until T = 1."""
        lengths = self.corpus.inputs.lengths + self.corpus.outputs.lengths
        longest = max(LONG_ITEM, 5 * np.median(lengths) if len(lengths) else 0)
        return (lengths > longest) & (self.search.guesses > 0)
