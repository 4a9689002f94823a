"""What an adaptor grammar's settings come to, once its rules have been read and checked."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

from crpgram.errors import InputError, unknown
from crpgram.families.adaptor.notation import Written, read_py_cfg, read_rules
from crpgram.families.adaptor.structure import check, parts_of_line
from crpgram.inference.settings import require
from crpgram.kit.crp.priors import Cache, Parameter, Prior

Repeats = Literal["tokens", "log", "types"]


@dataclass(frozen=True)
class Weights:
    default: float
    learned: bool

    def __post_init__(self) -> None:
        require(0 < self.default < float("inf"), "default", "above 0 and finite", self.default)


@dataclass(frozen=True)
class Smoothing:
    add: float
    context: int
    seen: int

    def __post_init__(self) -> None:
        require(1e-6 <= self.add <= 1e6, "add", "between 1e-6 and 1e6", self.add)
        require(0 <= self.context <= 8, "context", "between 0 and 8", self.context)
        require(self.seen >= 1, "seen", "at least 1", self.seen)


@dataclass(frozen=True)
class Decoding:
    draws: int
    outputs: int

    def __post_init__(self) -> None:
        require(1 <= self.draws <= 100_000, "draws", "between 1 and 100,000", self.draws)
        require(self.outputs >= 1, "outputs", "at least 1", self.outputs)


class Specification(NamedTuple):
    written: Written
    caches: dict[str, Cache]
    """Of the adapted categories, under the prior. `fixed` and `smoothed` leave none."""
    cut: tuple[str, ...]
    weight: float
    vowels: str
    smoothing: Smoothing | None
    """None unless the prior is `smoothed`."""


@dataclass(frozen=True)
class AdaptorSettings:
    prior: Prior
    rules: str
    notation: Literal["crpgram", "py-cfg"]
    adapted: tuple[str, ...]
    cut: tuple[str, ...]
    vowels: str
    repeats: Repeats
    weights: Weights
    cache: Cache
    caches: dict[str, dict[str, Parameter]]
    smoothing: Smoothing
    decoding: Decoding

    def __post_init__(self) -> None:
        _ = self.specification

    @cached_property
    def specification(self) -> Specification:
        read = read_py_cfg if self.notation == "py-cfg" else read_rules
        written = read(self.rules, self.weights.default)
        if not written.rules:
            raise InputError("the grammar has no rules")
        caches = self._caches(written)
        is_cached = self.prior not in ("fixed", "smoothed")
        used = {name: cache.under(self.prior) for name, cache in caches.items() if is_cached}
        check(written.rules, used)
        cut = choose_cut(written, self.cut, caches)
        smoothing = self.smoothing if self.prior == "smoothed" else None
        return Specification(written, used, cut, self.weights.default, self.vowels, smoothing)

    def _caches(self, written: Written) -> dict[str, Cache]:
        """Each adapted category's cache: the default, then what its rules say, then its section."""
        categories, default, own = _categories(written), self.cache, self.caches
        for name in self.adapted:
            if name not in categories:
                raise unknown("adapted category", name, categories)
        chosen = [name for name in categories if name in self.adapted or name in written.adapted]
        for name, parameters in own.items():
            if name not in chosen:
                raise InputError(f"caches.{name} is set, but '{name}' is not an adapted category")
            for key in parameters.keys() - asdict(default):
                raise unknown("setting", f"caches.{name}.{key}", asdict(default))
        caches = {}
        for name in chosen:
            try:
                cache = replace(default, **{**written.adapted.get(name, {}), **own.get(name, {})})
                alpha = cache.concentration
                require(
                    alpha not in (0, float("inf")), "concentration", "above 0 and finite", alpha
                )
            except InputError as error:
                section = f"caches.{name}" if name in own else "cache"
                raise InputError(f"{section}.{error.cause}") from None
            caches[name] = cache
        return caches


def choose_cut(written: Written, cut: Sequence[str], adapted: Collection[str]) -> tuple[str, ...]:
    """The categories named; or else `Word`; or else the only adapted one.

    If that always spans the whole line, it would never cut, and the line's parts take its place.
    """
    categories = _categories(written)
    for name in cut:
        if name not in categories:
            raise unknown("category to cut at", name, categories)
    if cut:
        return tuple(cut)
    if "Word" not in categories and len(adapted) != 1:
        raise InputError(
            "the grammar has no category 'Word'; name the one to cut at with the setting 'cut', "
            f"such as cut={next(iter(adapted), categories[-1])}"
        )
    name = "Word" if "Word" in categories else next(iter(adapted))
    whole, parts = parts_of_line(written, adapted)
    return parts if name in whole and parts else (name,)


def _categories(written: Written) -> list[str]:
    parents = dict.fromkeys(rule.parent for rule in written.rules)
    return [name for name in parents if name not in written.hidden]
