"""The settings of `hmm`. The fields are described in `models/hmm.toml`."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Literal

from crpgram.families.hmm.lexicon import Labels, read_dictionary
from crpgram.families.hmm.posterior import Decoding
from crpgram.inference.settings import Settings, require
from crpgram.kit.crp.priors import Cache, Prior


@dataclass(frozen=True)
class Search:
    temper: Literal["joint", "likelihood"]


@dataclass(frozen=True)
class TaggerSettings:
    prior: Prior
    labels: Labels
    dictionary: tuple[str, ...]
    tags: int
    cut_tags: bool
    unknown_words: float
    transitions: Cache
    emissions: Cache
    search: Search
    decoding: Decoding

    def __post_init__(self) -> None:
        require(self.tags >= 0, "tags", "0 or more", self.tags)
        chance = self.unknown_words
        require(0 < chance < 1, "unknown_words", "above 0 and below 1", chance)
        for name in ("transitions", "emissions"):
            alpha = getattr(self, name).concentration
            require(alpha != 0, f"{name}.concentration", "above 0", alpha)

    @classmethod
    def inline(cls, settings: Settings, encoding: str | None) -> Settings:
        if not isinstance(name := settings["dictionary"], str | os.PathLike):
            return settings
        lines = read_dictionary(os.fspath(name), settings["cut_tags"], encoding) if name else []
        return settings | {"dictionary": lines}

    def in_force(self, settings: Cache) -> Cache:
        """Over a uniform base, a restaurant without a discount adds the same to every count."""
        return settings.under("crp" if self.prior == "smoothed" else self.prior)
