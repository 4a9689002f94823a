"""The sampler of `pcfg`, against enumeration and against the model's own story."""

import functools
import itertools
import math
from collections import Counter

import numpy as np
import pytest

from crpgram import catalog
from crpgram.checks import geweke, sample_states, total_variation
from crpgram.corpus.kinds import Text
from crpgram.families.pcfg import model as pcfg
from crpgram.families.pcfg.blocked import seat_trees
from crpgram.families.pcfg.data import Data
from crpgram.families.pcfg.grammar import CUSTOMER, fill_chart, make_grammar
from crpgram.kit.crp.seating import with_room
from tests.breaking import broken
from tests.families.pcfg.oracle import CATEGORIES, CLASSES, SETTINGS, base, by_tables, rooted, shape
from tests.thorough import thorough

TEXT, NUMBERED = Text((("a", "a", "b"), ("a",))), [(0, 0, 1), (0,)]


def views(draws, tables):
    """Statistics that do not depend on how the categories are numbered."""
    rules = {draw for draw in draws if draw[0] < CATEGORIES}
    return (shape(draws), len(rules)), (len(set(draws)), tables)


@functools.cache
def posterior(prior):
    exact = Counter(), Counter()
    for first, second in itertools.product(*map(rooted, NUMBERED)):
        if first[0][1] == 0:  # the other half are these with the categories exchanged
            for tables, prob in by_tables(first + second, prior, 2).items():
                for weights, view in zip(exact, views(first + second, tables), strict=True):
                    weights[view] += prob
    return exact


def distances(prior, sweeps):
    drawn = [
        views(state.trees.customers.tolist(), int(state.seating.restaurants["tables"].sum()))
        for state in sample_states(TEXT, "pcfg", sweeps, prior=prior, settings=SETTINGS)
    ]
    return map(total_variation, posterior(prior), zip(*drawn, strict=True))


@pytest.mark.parametrize(
    ("prior", "sweeps"),
    [thorough("crp", 50_000), ("pitman-yor", 12_000), thorough("fixed", 12_000)],
)
def test_trees_and_tables_follow_the_exact_posterior(prior, sweeps):
    of_trees, of_tables = distances(prior, sweeps)
    assert of_trees < 0.025 and (prior == "fixed" or of_tables < 0.03)


def test_a_ratio_that_accepts_every_tree_fails(monkeypatch):
    wrong = broken(pcfg.redraw_trees, "new, log_ratio,", "new, 0.0,")
    monkeypatch.setattr(pcfg, "redraw_trees", wrong)
    assert min(distances("pitman-yor", 3000)) > 0.1


def test_the_chart_sums_over_every_tree(rng):
    cached = rng.random((CATEGORIES,) * 3) * (rng.random((CATEGORIES,) * 3) < 0.5)
    any_pair, roots = rng.random((2, CATEGORIES))
    to_class, emissions = rng.random((CATEGORIES, CLASSES)), rng.random((4, CLASSES))
    rules = np.hstack([cached.reshape(CATEGORIES, -1) + any_pair[:, None], to_class])
    weights = [*rules, roots, *emissions.T]
    total = sum(math.prod(weights[at][dish] for at, dish in tree) for tree in rooted(range(4)))
    grammar = make_grammar(cached, any_pair, roots, to_class)
    assert fill_chart(grammar, emissions)[1] == pytest.approx(math.log(total))
    tiny = fill_chart(grammar, emissions * 1e-200)[1]
    assert tiny == pytest.approx(math.log(total) + 4 * math.log(1e-200))


def test_sweeps_keep_the_joint_distribution_with_sampled_concentrations(rng):
    """Worlds are told by the story, and kept if their three sentences are short."""
    hyperprior = {"concentration": "gamma(2, 1)"}
    settings = SETTINGS | {"rules": hyperprior, "words": hyperprior}
    model = catalog.make_model(catalog.choose("pcfg", settings)[1])

    def tell(alphas):
        draws = []

        def draw(where, options):
            seen = [dish for at, dish in draws if at == where]
            is_old = rng.random() * (len(seen) + alphas[where]) < len(seen)
            weights = np.cumsum([base(where, dish, 2) for dish in range(options)])
            new = int(np.searchsorted(weights, rng.random() * weights[-1]))
            draws.append((where, seen[rng.integers(len(seen))] if is_old else new))
            return draws[-1][1]

        for _ in range(3):
            waiting = [draw(CATEGORIES, CATEGORIES)]
            while waiting and len(draws) <= 36:
                dish = draw(waiting.pop(), CATEGORIES**2 + CLASSES)
                if dish < CATEGORIES**2:
                    waiting += divmod(dish, CATEGORIES)[::-1]
                else:
                    draw(CATEGORIES + 1 + dish - CATEGORIES**2, 2)
        return draws

    def forward(rng):
        while True:
            of_rules, *of_words = rng.gamma(2, 1, 1 + CLASSES)
            if len(draws := tell(alphas := [of_rules] * (CATEGORIES + 1) + of_words)) <= 36:
                break
        tokens = np.array([dish for where, dish in draws if where > CATEGORIES], np.int32)
        starts = [at // 3 for at, (where, _) in enumerate(draws) if where == CATEGORIES]
        data = Data(("a", "b"), {}, tokens, np.array([*starts, len(tokens)]), 0)
        state = model._unseated(data, np.array(draws, CUSTOMER))
        state.base = state.base._replace(of_word=0.5)  # this story has no unknown words
        state.seating.restaurants["concentration"] = alphas
        state.seating = with_room(state.seating, 36)
        assert seat_trees(state.seating, 0, len(draws), state.trees, state.base, rng) == len(draws)
        return state

    def step(state, rng):
        model.sweep(state, rng, 1.0)
        return state

    def statistics(state):
        customers, rows = state.trees.customers.tolist(), state.seating.restaurants
        return {
            "dishes": len(set(customers)),
            "tables": rows["tables"].sum(),
            "left branches": sum(a and b for a, b in itertools.pairwise(shape(customers))),
            "rules' concentration": rows["concentration"][0],
            "words' concentration": rows["concentration"][-1],
        }

    assert max(map(abs, geweke(forward, step, statistics, rng, 800, 3).values())) < 4
