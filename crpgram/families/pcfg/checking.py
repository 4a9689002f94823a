"""Checking what a saved run of `pcfg` holds, before a kernel follows its indices."""

from __future__ import annotations

import math

import numpy as np

from crpgram.families.pcfg.data import Data
from crpgram.families.pcfg.settings import PcfgSettings
from crpgram.inference.model import Plain
from crpgram.kit.compiled.ranges import holds, within
from crpgram.kit.crp.checking import check_seating
from crpgram.kit.crp.counting import check_customers, check_served


def check_state(settings: PcfgSettings, data: Data, saved: Plain) -> None:
    where, dish = saved["trees"]["restaurant"], saved["trees"]["dish"]
    dishes = _dishes(settings, data)
    within(where, 0, len(dishes), "restaurants", 3 * len(data.tokens))
    within(dish, 0, dishes[where], "dishes")
    holds(np.array_equal(dish[where > settings.categories], data.tokens), "words")
    holds(
        np.array_equal(np.flatnonzero(where == settings.categories), 3 * data.bounds[:-1]), "roots"
    )
    check_customers(check_seating(saved["seating"], len(dishes), dishes), where, dish)
    within(saved["moves"], 0, np.inf, "counts of moves", 2)


def check_sample(settings: PcfgSettings, data: Data, sample: Plain) -> None:
    check_served(sample["restaurants"], sample["served"], _dishes(settings, data))
    holds(not math.isnan(sample["log_joint"]), "log joints")


def _dishes(settings: PcfgSettings, data: Data) -> np.ndarray:
    """How many each restaurant may serve."""
    count, classes = settings.categories, settings.classes
    return np.repeat([count**2 + classes, count, len(data.types)], [count, 1, classes])
