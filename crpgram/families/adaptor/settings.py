"""What an adaptor grammar's settings come to, once its rules have been read and checked."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Literal, NamedTuple

from crpgram.errors import InputError, unknown
from crpgram.families.adaptor.notation import Written
from crpgram.families.adaptor.structure import parts_of_line
from crpgram.inference.settings import require
from crpgram.kit.crp.priors import Cache, Parameter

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


def choose_caches(
    written: Written,
    adapted: Sequence[str],
    default: Cache,
    own: Mapping[str, Mapping[str, Parameter]],
) -> dict[str, Cache]:
    """Each adapted category's cache: the default, then what its rules say, then its section."""
    categories = _categories(written)
    for name in adapted:
        if name not in categories:
            raise unknown("adapted category", name, categories)
    chosen = [name for name in categories if name in adapted or name in written.adapted]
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
            require(alpha not in (0, float("inf")), "concentration", "above 0 and finite", alpha)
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
