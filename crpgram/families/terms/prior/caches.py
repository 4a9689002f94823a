"""What the settings and the prior make of each level of restaurants."""

from __future__ import annotations

from typing import Any

from crpgram.families.terms.prior.contexts import Contexts, Level
from crpgram.inference.settings import require
from crpgram.kit.crp.groups import Group, Groups
from crpgram.kit.crp.priors import Cache

CACHES = ("phrases", "markers")
"""The sections whose dishes are whole phrases. The others choose among a few fixed things."""
MILD = 2.0
"""Above this temperature the parameters wait: fitted to noise, they would turn the caches off."""


def section_of(level: Level) -> str:
    return level.name.partition("_")[0].lower()


def check_concentrations(model: Any) -> None:
    for name, section in vars(model).items():
        if isinstance(section, Cache):
            alpha = section.concentration
            require(alpha != 0, f"{name}.concentration", "above 0", alpha)


def is_cached(model: Any) -> bool:
    return model.prior in ("crp", "pitman-yor")


def groups_of(model: Any, contexts: Contexts) -> Groups:
    """One group for each level that has restaurants. The model has a `Cache` for its section."""
    starts = contexts.starts
    groups = [Group("", Cache(1.0, 0.0), range(starts[0]), tied=True)]
    for level in Level:
        if restaurants := range(starts[level], starts[level + 1]):
            section = section_of(level)
            is_counted = model.prior == "smoothed" and section not in CACHES
            cache = getattr(model, section).under("crp" if is_counted else model.prior)
            groups.append(Group(level.name.lower(), cache, restaurants, tied=True))
    return Groups(*groups)
