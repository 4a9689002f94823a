"""The settings of `word-classes`. The fields are described in `models/word-classes.toml`."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from crpgram.families.word_classes.state import Text
from crpgram.inference.settings import require, require_whole
from crpgram.kit.crp.priors import Cache, Hyperprior, Parameter, Prior

MOST_CLASSES = {2: 500, 3: 100}
"""By the order of the transitions."""
LEAST, MOST = 1e-6, 1e9
"""Of a fixed concentration or lambda."""


@dataclass(frozen=True)
class SpellingSettings:
    letters: int
    shapes: float
    endings: float
    fold_capitals: bool

    def __post_init__(self) -> None:
        require_whole("letters", self.letters, 0, 6)
        for name in ("shapes", "endings"):
            value = getattr(self, name)
            require(value >= LEAST, name, f"at least {LEAST}", value)


@dataclass(frozen=True)
class ClassSettings:
    prior: Prior
    tags: int
    order: int
    added: Parameter
    transitions: Cache
    words: Cache
    spelling: SpellingSettings

    def __post_init__(self) -> None:
        require(self.order in MOST_CLASSES, "order", "2 for bigrams or 3 for trigrams", self.order)
        most = MOST_CLASSES[self.order]
        require(
            1 <= self.tags <= most, "tags", f"from 1 to {most} at order {self.order}", self.tags
        )
        for name, value in (
            ("added", self.added),
            ("transitions.concentration", self.transitions.concentration),
            ("words.concentration", self.words.concentration),
        ):
            is_usable = isinstance(value, Hyperprior) or LEAST <= value <= MOST
            require(is_usable, name, f"from {LEAST:g} to {MOST:g}", value)

    @property
    def caches_words(self) -> bool:
        return self.prior in ("crp", "pitman-yor")

    @property
    def added_to_words(self) -> Parameter:
        """Lambda. It is 0 where words are cached, and infinite where their counts are ignored."""
        return {"smoothed": self.added, "fixed": math.inf}.get(self.prior, 0.0)

    def level(self, level: int) -> Cache:
        """Under `smoothed` only the top level counts, so its base is uniform: it adds lambda."""
        adds_lambda = self.prior == "smoothed" and level == self.order
        return self.transitions.under("crp" if adds_lambda else self.prior)

    def spelling_concentration(self, is_shape: bool) -> float:
        own = self.spelling.shapes if is_shape else self.spelling.endings
        return math.inf if self.prior == "fixed" or own > MOST else own

    def spelling_concentrations(self, text: Text) -> np.ndarray:
        return np.where(text.features["is_shape"], *map(self.spelling_concentration, (True, False)))
