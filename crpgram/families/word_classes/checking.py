"""Checking what a saved run of `word-classes` holds, before a kernel follows its indices."""

from __future__ import annotations

import numpy as np

from crpgram.families.word_classes.settings import ClassSettings
from crpgram.families.word_classes.state import Text
from crpgram.inference.model import Plain
from crpgram.kit.compiled.ranges import holds, within
from crpgram.kit.crp.checking import check_seating
from crpgram.kit.crp.counting import check_customers, check_restaurants, check_served


def check_state(settings: ClassSettings, text: Text, saved: Plain) -> None:
    classes, size, starts = saved["classes"], settings.tags + 1, _starts(settings)
    where, words, customers, _ = check_seating(saved["emissions"], settings.tags, len(text.words))
    _check_words(settings, text, saved, saved["emissions"][0])
    holds(np.array_equal(words, np.argsort(classes, kind="stable")), "words")
    holds((where == classes[words]) & (customers == text.words["tokens"][words]), "words")
    within(saved["moves"], 0, np.inf, "counts of moves", 2)

    where, dishes, customers, tables = check_seating(saved["transitions"], starts[-1], size)
    path = np.append(classes, settings.tags).astype(np.int64)[text.tokens]
    last, following = path[:-1], path[1:]
    contexts = np.where(last == settings.tags, last, np.roll(last, 1)) * size + last
    for level in reversed(range(settings.order)):  # each table is a customer of the level below
        own = (starts[level] <= where) & (where < starts[level + 1])
        here = where[own] - starts[level], dishes[own], customers[own]
        check_customers(here, contexts % size**level, following)
        contexts, following = (np.repeat(column, tables[own]) for column in here[:2])


def check_sample(settings: ClassSettings, text: Text, sample: Plain) -> None:
    _check_words(settings, text, sample, sample["emissions"])
    dishes = np.full(_starts(settings)[-1], settings.tags + 1)
    check_served(sample["transitions"], sample["served"], dishes)


def _check_words(settings: ClassSettings, text: Text, saved: Plain, rows: np.ndarray) -> None:
    classes, count, added = saved["classes"], settings.tags, saved["added"]
    within(classes, 0, count, "classes", len(text.words))
    check_restaurants(rows, count)
    holds(rows["tables"] == np.bincount(classes, minlength=count), "tables")
    holds(rows["customers"] == np.bincount(classes, text.words["tokens"], count), "customers")
    holds(added == 0 if settings.caches_words else float(added) > 0, "values of lambda")


def _starts(settings: ClassSettings) -> list[int]:
    """The first restaurant of each level of the transitions, and then their number."""
    return np.cumsum([0, *(settings.tags + 1) ** np.arange(settings.order)]).tolist()
