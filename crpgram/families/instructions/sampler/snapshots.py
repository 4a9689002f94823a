"""What is kept of a sweep: enough to set up its restaurants again for prediction."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from crpgram.families.instructions.language.rules import FUNCTIONS, RULE, copy_rule
from crpgram.families.instructions.prior import grammar as caches
from crpgram.families.instructions.prior import menu
from crpgram.families.instructions.prior.grammar import FIRST_TABLE, NO_CACHE, NO_WORD, Grammar
from crpgram.families.instructions.sampler.state import State
from crpgram.inference.model import Plain
from crpgram.kit.compiled.arrays import recast
from crpgram.kit.compiled.jit import Records, kernel, record, routine
from crpgram.kit.crp import seating as crp

COUNT = record(word=np.int32, customers=np.int32, tables=np.int32)
SUMMARY = record(
    noise=np.float64,
    # For the three kinds of shared restaurant, and then for the words'.
    concentration=(np.float64, FUNCTIONS + 2),
    discount=(np.float64, FUNCTIONS + 2),
)
OF_WORDS = FUNCTIONS + 1


class Samples(NamedTuple):
    """Samples laid end to end. One alone is kept as its first three arrays."""

    rules: Records
    counts: Records
    """For each rule: a word's table, or with NO_WORD a dish of a shared restaurant."""
    summary: Records
    starts: np.ndarray


def join_samples(samples: Sequence[Plain]) -> Samples:
    rules, counts, summary = map(_join, zip(*samples, strict=True), (RULE, COUNT, SUMMARY))
    return Samples(rules, counts, summary, np.cumsum([0, *(len(each[0]) for each in samples)]))


def _join(arrays: Sequence[Records], layout: np.dtype[np.void]) -> Records:
    """`np.concatenate` alone is slow to compare the types of many arrays of records."""
    runs = (list(run) for _, run in groupby(arrays, lambda array: array.dtype.names))
    joined = (np.frombuffer(b"".join(map(np.ndarray.tobytes, run)), run[0].dtype) for run in runs)
    return np.concatenate([recast(part, layout) for part in joined])


def take_sample(state: State) -> tuple[Records, Records, Records]:
    extent = state.grammar.extent
    rows = extent["tables"] + extent["menu"]
    rules, counts, summary = np.zeros(rows, RULE), np.zeros(rows, COUNT), np.zeros(1, SUMMARY)
    used = fill_sample(state.grammar, rules, counts, summary)
    summary["noise"] = state.sentences.observer["noise"]
    return rules[:used], counts[:used], summary


@kernel
def fill_sample(grammar: Grammar, rules: Records, counts: Records, summary: Records) -> int:
    used = 0
    for table in range(FIRST_TABLE, grammar.extent.tables):
        if grammar.tables[table].word != NO_WORD:
            copy_rule(grammar.rules[table], rules[used])
            count = counts[used]
            count.word, count.tables = grammar.tables[table].word, 1
            count.customers = caches.size_of(grammar, table)
            used += 1
    for dish in range(grammar.extent.menu):
        cache = grammar.menu[dish].cache
        if cache != NO_CACHE and grammar.seating.restaurants[cache].concentration < np.inf:
            copy_rule(grammar.menu[dish], rules[used])
            count, eaten = counts[used], crp.serving(grammar.seating, cache, dish)
            count.word, count.customers, count.tables = NO_WORD, eaten.customers, eaten.tables
            used += 1
    for kind in range(OF_WORDS + 1):
        restaurant = kind if kind < OF_WORDS else caches.restaurant_of(grammar, 0)
        summary[0].concentration[kind] = grammar.seating.restaurants[restaurant].concentration
        summary[0].discount[kind] = grammar.seating.restaurants[restaurant].discount
    return used


@routine
def set_up(grammar: Grammar, samples: Samples, index: int, words: np.ndarray, dishes: bool) -> None:
    """Replace whatever the grammar held by a sample. `words` renumbers the sample's words.

    A word that becomes NO_WORD is left out, and so may the shared `dishes` be. Their tables' sizes
    are not restored, since prediction reads only a dish's customers and tables.
    """
    seating, summary, shared = grammar.seating, samples.summary[index], len(grammar.base.sources)
    crp.clear(seating)
    grammar.extent.tables, grammar.extent.menu = FIRST_TABLE, 0
    grammar.extent.first_closed = caches.NO_TABLE
    for restaurant in range(len(seating.restaurants)):
        kind = min(restaurant, FUNCTIONS) if restaurant < shared else OF_WORDS
        own = seating.restaurants[restaurant]
        own.concentration, own.discount = summary.concentration[kind], summary.discount[kind]
    if grammar.base.sources[-1].serves_classes:
        own = seating.restaurants[menu.class_cache(grammar)]
        own.concentration, own.discount = grammar.base.sources[-1].concentration, 0.0
    for word in range(len(grammar.words)):
        grammar.words[word].first_table = caches.NO_TABLE
        if grammar.words[word].is_clamped:
            own = caches.restaurant_row(grammar, word)
            own.concentration, own.discount = 0.0, 0.0
    for row in range(samples.starts[index], samples.starts[index + 1]):
        rule, count = samples.rules[row], samples.counts[row]
        if count.word == NO_WORD and dishes:
            dish = grammar.extent.menu
            grammar.extent.menu += 1
            copy_rule(rule, grammar.menu[dish])
            for table in range(count.tables):
                size = 1 if table else count.customers - count.tables + 1
                crp.resize_table(seating, rule.cache, dish, 0, size)
        elif count.word != NO_WORD and words[count.word] != NO_WORD:
            table = caches.open_table(grammar, words[count.word])
            copy_rule(rule, grammar.rules[table])
            restaurant = caches.restaurant_of(grammar, words[count.word])
            crp.resize_table(seating, restaurant, table, 0, count.customers)
