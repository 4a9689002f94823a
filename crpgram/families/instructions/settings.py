"""The sections of `models/instructions.toml`, which explains each setting."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Literal

from crpgram.families.instructions.language.rules import MAX_CLASSES, MAX_ITEMS
from crpgram.inference.settings import require, require_probabilities
from crpgram.kit.crp.priors import Cache, Hyperprior, Parameter

Shape = Literal["postfix", "prefix", "infix"]
MAX_RANKS = 100
MAX_NUMBER = 10**18


def _require_weights(settings: object, name: str, most: int) -> None:
    weights = getattr(settings, name)
    valid = all(0 <= weight < math.inf for weight in weights) and sum(weights) > 0
    require(valid and len(weights) <= most, name, f"1 to {most} weights, not all 0", list(weights))


@dataclass(frozen=True)
class BaseGenerator:
    primitive: float
    primitive_lengths: tuple[float, ...]
    repetition: float
    postfix: float
    prefix: float
    infix: float
    keywords: tuple[Shape, ...]
    word_slot: float
    ranks: int
    template_lengths: tuple[float, ...]
    constant: float
    argument_dependence: float
    symbol_weights: dict[str, float]
    largest_number: int
    multiplier_after: float

    def __post_init__(self) -> None:
        names = ("primitive", "repetition", "word_slot", "constant", "argument_dependence")
        require_probabilities(self, *names, "multiplier_after")
        largest = self.largest_number
        require(0 <= largest <= MAX_NUMBER, "largest_number", f"from 0 to {MAX_NUMBER:,}", largest)
        for name in ("primitive_lengths", "template_lengths"):
            _require_weights(self, name, MAX_ITEMS + 1)
        for name in ("postfix", "prefix", "infix"):
            require(0 <= getattr(self, name) < math.inf, name, "0 or more", getattr(self, name))
        require(self.postfix + self.prefix + self.infix > 0, "infix", "above 0", self.infix)
        require(1 <= self.ranks <= MAX_RANKS, "ranks", f"from 1 to {MAX_RANKS}", self.ranks)
        require(len(self.keywords) <= 100, "keywords", "at most 100", len(self.keywords))
        for symbol, weight in self.symbol_weights.items():
            require(0 < weight < math.inf, f"symbol_weights.{symbol}", "above 0", weight)


@dataclass(frozen=True)
class Extras:
    use: Literal["always", "never"]
    closing_word: float
    several_words: float
    optional_slot: float
    right_grouping: float
    views: float
    own_symbols: float
    itself: float
    agreement: float
    classes: int
    class_concentration: float

    def __post_init__(self) -> None:
        require_probabilities(self, *vars(self).keys() - {"use", "classes", "class_concentration"})
        alpha = self.class_concentration
        require(alpha > 0, "class_concentration", "above 0", alpha)
        require(self.several_words < 1, "several_words", "below 1", self.several_words)
        classes = self.classes
        require(1 <= classes <= MAX_CLASSES, "classes", f"from 1 to {MAX_CLASSES}", classes)


@dataclass(frozen=True)
class Juxtaposition:
    plain: float
    reversed: float
    word_slot: float
    loosest: bool

    def __post_init__(self) -> None:
        require_probabilities(self, "plain", "reversed", "word_slot")
        require(self.plain + self.reversed <= 1, "reversed", "at most 1 - plain", self.reversed)


@dataclass(frozen=True)
class Smoothed:
    senses: int
    weight: float

    def __post_init__(self) -> None:
        require(1 <= self.senses <= 1000, "senses", "from 1 to 1,000", self.senses)
        require(1e-9 <= self.weight <= 1e3, "weight", "from 1e-9 to 1,000", self.weight)

    def as_restaurant(self) -> Cache:
        return _FiniteMixture(self.senses * self.weight, -self.weight)


class _FiniteMixture(Cache):
    def __post_init__(self) -> None:
        """Its discount is negative, which no setting may be."""


@dataclass(frozen=True)
class Observation:
    channel: Literal["edit", "right-or-wrong"]
    noise: Parameter
    insert: float
    delete: float
    substitute: float
    exact_primitives: bool

    def __post_init__(self) -> None:
        is_valid = isinstance(self.noise, Hyperprior) or 0 < self.noise < 1
        require(is_valid, "noise", "above 0 and below 1", self.noise)
        for name in ("insert", "delete", "substitute"):
            value = getattr(self, name)
            require(1e-4 <= value <= 0.5, name, "between 0.0001 and 0.5", value)


@dataclass(frozen=True)
class Responses:
    forget: float
    one_to_one: float
    concatenate: float
    flip: float
    word_for_word: float
    slip: float
    new_symbol: float
    draws: int

    def __post_init__(self) -> None:
        require_probabilities(self, *vars(self).keys() - {"draws"})
        require(self.new_symbol < 1, "new_symbol", "below 1", self.new_symbol)
        require(1 <= self.draws <= 10_000_000, "draws", "from 1 to 10,000,000", self.draws)

    def readings(self) -> list[tuple[Responses, float]]:
        """The lapses of single tokens under each way to read a sentence, with its probability."""
        ways = (self, 1 - self.word_for_word), (replace(self, one_to_one=1.0), self.word_for_word)
        return [(lapses, share) for lapses, share in ways if share]


@dataclass(frozen=True)
class Search:
    temper: Literal["likelihood", "joint"]
    proposals: int
    subset: int
    guesses: int

    def __post_init__(self) -> None:
        require(self.proposals >= 1, "proposals", "at least 1", self.proposals)
        require(self.subset >= 0, "subset", "0 or more", self.subset)
        require(self.guesses >= 0, "guesses", "0 or more", self.guesses)
