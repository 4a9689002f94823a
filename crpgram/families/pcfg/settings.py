"""The settings of `pcfg`. The fields are described in `models/pcfg.toml`."""

from __future__ import annotations

from dataclasses import dataclass

from crpgram.inference.settings import require, require_whole
from crpgram.kit.crp.priors import Cache, Hyperprior, Prior

MOST_LABELS = 64
"""Of categories, and of word classes."""
MOST_LEARNED, MOST_PARSED = 100, 300
"""Words in a sentence."""
LEAST, MOST = 1e-6, 1e9
"""Of a fixed concentration."""


@dataclass(frozen=True)
class SearchSettings:
    edits: int
    restarts: int
    harmony: float

    def __post_init__(self) -> None:
        require_whole("edits", self.edits, 0, 100_000)
        require_whole("restarts", self.restarts, 0, 1000)
        require(0 <= self.harmony <= 100, "harmony", "from 0 to 100", self.harmony)


@dataclass(frozen=True)
class PcfgSettings:
    prior: Prior
    categories: int
    classes: int
    longest: int
    unknown_words: float
    rules: Cache
    words: Cache
    search: SearchSettings

    def __post_init__(self) -> None:
        require_whole("categories", self.categories, 1, MOST_LABELS)
        require_whole("classes", self.classes, 1, MOST_LABELS)
        require_whole("longest", self.longest, 2, MOST_LEARNED)
        share = self.unknown_words
        require(LEAST <= share < 1, "unknown_words", f"at least {LEAST:g} and below 1", share)
        for name, cache in (("rules", self.rules), ("words", self.words)):
            value = cache.concentration
            is_usable = isinstance(value, Hyperprior) or LEAST <= value <= MOST
            require(is_usable, f"{name}.concentration", f"from {LEAST:g} to {MOST:g}", value)

    def in_force(self, cache: Cache) -> Cache:
        """Over a uniform base, a restaurant with no discount adds lambda to every count."""
        return cache.under("crp" if self.prior == "smoothed" else self.prior)
