"""The sections of `models/tsg.toml`, where each setting is explained."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

from crpgram.inference.settings import require, require_probabilities, require_whole
from crpgram.kit.crp.priors import Beta, Cache, Hyperprior, Parameter, Prior


@dataclass(frozen=True)
class TreeSettings:
    keep_traces: bool
    keep_function_tags: bool
    cut_tags: bool
    binarise: bool
    siblings: int
    ancestors: int
    mark_root: bool

    def __post_init__(self) -> None:
        for name in ("siblings", "ancestors"):
            require(0 <= getattr(self, name) <= 3, name, "between 0 and 3", getattr(self, name))


@dataclass(frozen=True)
class LexiconSettings:
    ending: int
    rare: int
    signature_smoothing: float
    word_smoothing: float
    kinship: float
    same_tag: float

    def __post_init__(self) -> None:
        require_whole("ending", self.ending, 0, 20)
        require_whole("rare", self.rare, 1)
        require_probabilities(self, "kinship")
        for name in ("signature_smoothing", "word_smoothing", "same_tag"):
            value = getattr(self, name)
            require(1e-6 <= value <= 1e6, name, "from 0.000001 to 1,000,000", value)


@dataclass(frozen=True)
class BaseSettings:
    kind: Literal["treebank", "backoff", "workbook"]
    stop: Parameter
    children: float
    novelty: float
    bare_word: float
    lexicon: LexiconSettings

    def __post_init__(self) -> None:
        stop = self.stop
        valid = isinstance(stop, Beta) if isinstance(stop, Hyperprior) else 0 < stop < 1
        require(valid, "stop", "above 0 and below 1, or beta(a, b)", str(stop))
        require(0 < self.children < math.inf, "children", "positive and finite", self.children)
        require(0 <= self.novelty < 1, "novelty", "at least 0 and below 1", self.novelty)
        require(0 < self.bare_word < 1, "bare_word", "above 0 and below 1", self.bare_word)


@dataclass(frozen=True)
class ParsingSettings:
    prune: float
    bracket_cost: float
    longest: int

    def __post_init__(self) -> None:
        require(0 <= self.prune < 1, "prune", "at least 0 and below 1", self.prune)
        require(0 <= self.bracket_cost <= 1, "bracket_cost", "between 0 and 1", self.bracket_cost)
        require(1 <= self.longest <= 250, "longest", "between 1 and 250", self.longest)


@dataclass(frozen=True)
class TsgSettings:
    prior: Prior
    sampler: Literal["blocked", "flip", "both"]
    first_cuts: float
    cache: Cache
    base: BaseSettings
    trees: TreeSettings
    parsing: ParsingSettings

    def __post_init__(self) -> None:
        alpha = self.cache.concentration
        require(alpha != 0, "cache.concentration", "above 0 for a grammar", alpha)
        require_probabilities(self, "first_cuts")
