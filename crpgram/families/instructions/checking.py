"""Whether a saved state or sample is one that the sampler could have made, so is safe to follow."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from crpgram.families.instructions.language import rules as kinds
from crpgram.families.instructions.language.integers import LIMBS
from crpgram.families.instructions.language.rules import CASES, LEXICAL, MAX_CLASSES, NONE, OWN
from crpgram.families.instructions.prior import grammar
from crpgram.families.instructions.prior.grammar import FIRST_TABLE, NO_DISH, NO_TABLE, NO_WORD
from crpgram.families.instructions.problem import Problem
from crpgram.families.instructions.sampler.chain import LAYOUTS, VETO
from crpgram.families.instructions.sampler.snapshots import OF_WORDS, join_samples
from crpgram.inference.model import Plain
from crpgram.kit.compiled.arrays import recast
from crpgram.kit.compiled.jit import Records
from crpgram.kit.compiled.ranges import holds, within
from crpgram.kit.crp.checking import check_seating

ROOM = np.array([kinds.MAX_ITEMS] * CASES + [kinds.MAX_CASE] * MAX_CLASSES)
"""For each of a rule's lists of items."""
PART = np.repeat(np.arange(len(ROOM)), ROOM)
POSITION = np.concatenate([np.arange(room) for room in ROOM])
WIDTH = np.array([kinds.width(slot) for slot in kinds.SLOTS])


def check_samples(problem: Problem, samples: Sequence[Plain]) -> None:
    holds([r.shape == c.shape == (r.size,) and s.shape == (1,) for r, c, s in samples], "samples")
    rules, counts, summary, _ = join_samples(samples)
    most = 2 * (len(problem.corpus.inputs.values) + len(problem.words)) + len(problem.inherited)
    within(counts["word"], NO_WORD, len(problem.words), "words")
    within(counts["customers"], 1, most + 1, "customers")
    within(counts["tables"], 1, counts["customers"] + 1, "tables")
    _check_fields(problem, rules)
    _check_rules(problem, rules, counts["word"])
    _check_parameters(problem, summary["concentration"].T, summary["discount"].T, OF_WORDS)
    holds((summary["noise"] > 0) & (summary["noise"] < 1), "noise")


def check_state(problem: Problem, saved: dict[str, Any]) -> None:
    parts = (recast(saved[name], layout) for name, layout in LAYOUTS.items())
    words, tables, rules, menu, extent, observer, control = parts
    holds(extent.ndim == observer.ndim == control.ndim == 0 and words.ndim == 1, "fields")
    holds(tables.ndim == menu.ndim == 1 and rules.shape == tables.shape, "tables")
    for flag in ("is_juxtaposition", "is_clamped"):
        holds(np.array_equal(words[flag], problem.words[flag]), "words")
    within(extent["tables"], FIRST_TABLE, len(tables) + 1, "tables")
    within(extent["menu"], 0, len(menu) + 1, "dishes")
    _check_fields(problem, np.r_[rules, menu])
    for field, stop in (("word", len(words)), ("next", len(tables)), ("old_rank", 2**7)):
        within(tables[field], -1, stop, "tables")
    for field in ("dish", "own_dish", "class_dish"):
        within(tables[field], NO_DISH, max(len(menu), 1), "dishes")
    within(rules["cache"], 0, len(problem.base.sources), "rules")
    holds((rules["cases"] | rules["lengths"][:, kinds.OWN_SYMBOLS])[: grammar.SPARE] == 0, "rules")

    tables, menu = tables[: extent["tables"]], menu[: extent["menu"]]
    _check_lists(words, tables, extent["first_closed"])
    opened = FIRST_TABLE + np.flatnonzero(tables["word"][FIRST_TABLE:] != NO_WORD)
    live = np.flatnonzero(menu["cache"] != grammar.NO_CACHE)
    owners = tables["word"][opened]
    _check_rules(
        problem, np.r_[rules[opened], menu[live]], np.r_[owners, np.full(len(live), NO_WORD)]
    )
    holds(np.bincount(owners, minlength=len(words))[words["is_clamped"]] == 1, "tables")
    sizes = _table_sizes(problem, saved, observer, tables)[opened] + words["is_clamped"][owners]
    orders = _count_orders(problem, tables[opened], rules[opened], menu)

    shared, (restaurants, *others) = len(problem.base.sources), saved["seating"]
    restaurants = restaurants.copy()
    _check_parameters(problem, restaurants["concentration"], restaurants["discount"], shared)
    restaurants["discount"] = np.maximum(restaurants["discount"], 0)
    holds(restaurants["concentration"][shared:][words["is_clamped"]] == 0, "concentrations")
    where, dish, customers, seats = check_seating([restaurants, *others], shared + len(words))
    is_dish = where < shared
    expected = zip(owners + shared, opened, sizes, strict=True)
    found = np.column_stack([where, dish, customers])[~is_dish]
    holds(np.array_equal(found.ravel(), np.ravel(sorted(expected))), "table sizes")
    holds(np.array_equal(np.sort(dish[is_dish]), live) and np.all(seats[~is_dish] == 1), "dishes")
    holds(where[is_dish] == menu["cache"][dish[is_dish]], "dishes")
    inherited = customers[is_dish] - orders[dish[is_dish]]
    holds(np.all(inherited >= 0) and inherited.sum() == len(problem.inherited), "customers")


def _table_sizes(problem: Problem, saved: Plain, observer: Records, tables: Records) -> np.ndarray:
    """Check the sentences, and count the tokens at each table."""
    corpus, order, size = problem.corpus, saved["order"], len(problem.corpus.pairs)
    within(order, 0, size, "items", size)
    holds(len(np.unique(order)) == size and tuple(saved["symbols"]) == corpus.symbols, "items")
    within([saved["subset"], observer["sentences"]], min(size, 1), size + 1, "items")
    for name in ("score", "ceiling", "intact"):
        holds(saved[name].shape == (size,) and np.isfinite(saved[name]).all(), "scores")
    holds(0 < observer["noise"] < 1, "noise")
    within([observer["few"], observer["many"]], 0, max(VETO) + 1, "settings")
    within(saved["readings"], 0, len(tables), "readings", len(corpus.inputs.values))
    tokens = corpus.inputs.reordered(order[: observer["sentences"]]).values
    readings = saved["readings"][: len(tokens)]
    holds(observer["tokens"] == len(tokens), "readings")
    holds((readings >= FIRST_TABLE) & (tables["word"][readings] == tokens), "readings")
    return np.bincount(readings, minlength=len(tables))


def _check_lists(words: Records, tables: Records, first_closed: Any) -> None:
    """Each table is in its own word's list, or in that of the closed ones, and no list loops."""
    used = tables[FIRST_TABLE:]
    links = np.r_[used["next"], words["first_table"], first_closed]
    holders = np.r_[used["word"], np.arange(len(words)), NO_WORD][links != NO_TABLE]
    links = links[links != NO_TABLE]
    holds(np.array_equal(np.sort(links), np.arange(FIRST_TABLE, len(tables))), "lists of tables")
    holds(tables["word"][links] == holders, "lists of tables")
    ahead = np.r_[[NO_TABLE] * FIRST_TABLE, used["next"]]
    for _ in range(len(ahead).bit_length()):
        ahead = ahead[ahead]
    holds(ahead == NO_TABLE, "lists of tables")


def _count_orders(problem: Problem, tables: Records, rules: Records, menu: Records) -> np.ndarray:
    """Check what the open tables order, and count the orders of each dish."""
    holds((tables["dish"] == NO_DISH) == problem.words["is_clamped"][tables["word"]], "dishes")
    orders, sources = np.zeros(len(menu), np.int64), problem.base.sources
    of_classes = len(sources) - 1 if sources[-1]["serves_classes"] else len(sources)
    served_by = {"dish": rules["cache"], "own_dish": LEXICAL, "class_dish": of_classes}
    for field, cache in served_by.items():
        dishes, has = tables[field], tables[field] != NO_DISH
        holds(menu["cache"][dishes[has]] == np.broadcast_to(cache, has.shape)[has], "dishes")
        orders += np.bincount(dishes[has], minlength=len(menu))
    return orders


def _check_parameters(problem: Problem, alphas: Any, discounts: Any, first_word: int) -> None:
    """Only the words of a finite mixture have a negative discount."""
    least = min(problem.caches[0].starting_values()[1], 0)
    holds(discounts[:first_word] >= 0, "discounts")
    holds((discounts >= least) & (discounts < 1), "discounts")
    holds(np.all(alphas >= -discounts) and np.isfinite(alphas[first_word:]).all(), "concentrations")


def _check_fields(problem: Problem, rules: Records) -> None:
    """What holds even of a row that is not in use."""
    sources, spellings = problem.base.sources, problem.corpus.alphabet.spellings
    stops = dict.fromkeys(("left", "inner", "right"), len(kinds.SLOTS))
    stops |= {"closer": max(len(spellings), 1), "groups_right": 2, "head": len(kinds.HEADS)}
    stops |= {"word_class": MAX_CLASSES, "cases": 1 << MAX_CLASSES}
    stops |= {"rank": max(sources["ranks"]) + 1, "seed": 2 ** (31 * any(sources["dependence"]))}
    for field, stop in stops.items():
        within(rules[field], 0, stop, "rules")
    within(rules["lengths"], 0, ROOM + 1, "rules")
    within(rules["cache"], grammar.NO_CACHE, len(sources), "rules")


def _check_rules(problem: Problem, rules: Records, owners: np.ndarray) -> None:
    """Of rules in use. `owners` has each one's word, or NO_WORD for a shared dish."""
    sources, alphabet = problem.base.sources, problem.corpus.alphabet
    left, inner, right, cache = (rules[field] for field in ("left", "inner", "right", "cache"))
    holds((cache != grammar.NO_CACHE) & ((inner == NONE) | (inner == kinds.PHRASE)), "rules")
    arity, is_class = WIDTH[left] + WIDTH[inner] + WIDTH[right], sources["serves_classes"][cache]
    holds(arity <= kinds.MOST_ARGUMENTS, "rules")
    holds((arity == 0) == (is_class | (cache == LEXICAL)), "rules")
    joins, is_table = cache == kinds.JUXTAPOSITION, owners != NO_WORD
    holds(~joins | ((arity == 2) & (left != NONE) & (right != NONE)), "rules")
    holds(~is_table | (~is_class & (joins == problem.words["is_juxtaposition"][owners])), "rules")

    bits = (rules["cases"][:, None].astype(np.int64) << CASES) | ((1 << CASES) - 1)
    lengths = rules["lengths"] * (bits >> np.arange(len(ROOM)) & 1).astype(np.int8)
    row, at = np.nonzero(lengths[:, PART] > POSITION)
    item, part = rules["items"][row, at], PART[at]
    is_argument = (item > OWN) & (item < 0) & (kinds.argument_of(item) < arity[row])
    is_valid = (part == kinds.TEMPLATE) & (is_argument | (item == OWN))
    is_own = part == kinds.OWN_SYMBOLS
    if alphabet.largest:
        holds(np.isin(lengths[:, kinds.OWN_SYMBOLS], (0, LIMBS)), "numbers")
        holds(is_valid | (is_own & (item >= 0)), "numbers")
    else:
        is_valid |= is_own & (item == kinds.ITSELF)
        holds(is_valid | ((item >= 0) & (item < len(alphabet.symbols))), "symbols")
