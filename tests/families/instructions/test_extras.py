"""Closing words, views, own symbols, classes and numbers, against enumeration."""

import math
from collections import defaultdict

import numpy as np
import pytest

import crpgram
from crpgram.checks import total_variation
from crpgram.families.instructions.language.encoding import Ragged
from crpgram.families.instructions.language.integers import limbs
from crpgram.families.instructions.sampler.channel import log_edits
from crpgram.families.instructions.sampler.moves.ranks import respace
from crpgram.families.instructions.search import steps
from crpgram.inference.settings import merge
from crpgram.kit.compiled.jit import kernel
from tests.families.instructions.oracle import enumerated, key, sampled, tables_of

NAMES = "closing_word several_words optional_slot right_grouping views own_symbols itself agreement"
NO_EXTRAS = {"extras": dict.fromkeys(NAMES.split(), 0), "extras.use": "always"}
JOIN = "x1 x2 -> [x1] [x2] (rank 1) (class 1) (head x1)"
LETTERS = ["a -> R", "b -> B", JOIN]
CASES = {
    "closing words": (
        ["f a b > R R"],
        {"extras.closing_word": 0.6, "base.template_lengths": [0.3, 0.7], "clamp": LETTERS},
    ),
    "slots and grouping": (
        ["a f b f a > B", "f a b > B"],
        {
            "base": {"prefix": 1, "infix": 2, "word_slot": 0.4, "template_lengths": [0, 1]},
            "extras": {"several_words": 0.4, "optional_slot": 0.4, "right_grouping": 0.4},
            "observation.noise": 0.6,
            "clamp": LETTERS,
        },
    ),
    "views": (["c f > B R"], {"extras.views": 0.6, "clamp": ["c -> R B", JOIN]}),
    "own symbols": (
        ["a f > R B", "a R > R R"],
        {
            "base": {
                "primitive_lengths": [0.3, 0.7],
                "constant": 0.1,
                "template_lengths": [0, 1, 2],
            },
            "extras": {"own_symbols": 0.7, "itself": 0.3},
            "observation.noise": 0.1,
            "clamp": LETTERS,
        },
    ),
    "classes": (
        ["a f > R", "b f > B"],
        {
            "base": {"primitive": 0.2, "primitive_lengths": [0, 1], "template_lengths": [0, 1]},
            "extras": {"own_symbols": 0.7, "agreement": 0.3, "classes": 2},
            "words": {"concentration": 0, "discount": 0},
            "clamp": ["a -> R (head word)", "b -> B (class 1) (head word)", JOIN],
        },
    ),
}


def worst_field(exact, draws):
    """The largest total variation of a word's pattern, its template and symbols, or its class."""
    views = (
        lambda m: (m.left, m.inner, m.right, m.groups_right, m.closer, m.rank),
        lambda m: (m.template, m.own),
        lambda m: (m.cases, m.word_class, m.head),
    )
    distances, counts = [], defaultdict(int)
    for draw in draws:
        counts[draw] += 1 / len(draws)
    for word in {table[0] for state in exact for table in state}:
        for view in views:
            gaps, total = defaultdict(float), sum(exact.values())
            for states, scale in ((exact, 1 / total), (counts, -1)):
                for state, weight in states.items():
                    seen = sorted((view(m), size) for name, m, size in state if name == word)
                    gaps[tuple(seen)] += weight * scale
            distances.append(sum(map(abs, gaps.values())) / 2)
    return max(distances)


def posed(pose, tiny, case, **more):
    items, changes = CASES[case]
    return pose(items, merge(merge(merge(tiny, NO_EXTRAS), changes), more))


@pytest.mark.parametrize("case", CASES)
def test_the_moves_on_each_extra(pose, tiny, case):
    prior = "pitman-yor" if case in ("own symbols", "classes") else "fixed"
    model, problem = posed(pose, tiny, case, prior=prior, search={"proposals": 40})
    assert worst_field(enumerated(problem), sampled(model, problem, 20_000)) < 0.025


def test_a_word_trades_its_rule_with_juxtaposition(pose, tiny):
    """With one proposal a table, most changes of reading are trades."""
    changes = {
        "base": {"postfix": 0, "infix": 1, "word_slot": 0.3, "template_lengths": [0, 0, 1]},
        "base.primitive_lengths": [0.2, 0.8],
        "extras": {"optional_slot": 0.2, "right_grouping": 0.3},
        "juxtaposition": {"plain": 0.5, "reversed": 0.4, "word_slot": 0.4},
        "words": {"concentration": 0, "discount": 0},
        "clamp": ["a -> R", "b -> B"],
        "search.proposals": 1,
    }
    model, problem = pose(
        ["a k b > B R"],
        merge(merge(tiny, NO_EXTRAS), changes | {"prior": "pitman-yor", "exclusivity": 1.0}),
    )
    assert worst_field(enumerated(problem), sampled(model, problem, 30_000)) < 0.025


@pytest.mark.parametrize("case", ["closing words", "views", "classes"])
def test_the_log_joint_with_extras(pose, tiny, case, rng):
    model, problem = posed(pose, tiny, case, prior="fixed")
    exact, chain = enumerated(problem), model.init(problem, rng)
    for _ in range(100):
        model.sweep(chain, rng, 3.0)
        expected = math.log(exact[key(tables_of(chain), problem)])
        assert model.log_joint(chain) == pytest.approx(expected)


def test_a_search_stops_at_temperature_one(monkeypatch):
    temperatures, step = [], steps.step

    def spy(chain, rng, temperature):
        temperatures.append(temperature)
        step(chain, rng, temperature)

    monkeypatch.setattr(steps, "step", spy)
    once = {"sampling.restarts": 0}
    crpgram.start("miniscan", anneal=[3, 2, 1], sweeps=10, chains=1, settings=once).resume()
    assert temperatures == [3, 2]


@pytest.mark.thorough
def test_answers_with_extras_match_enumeration(tiny):
    items, changes = CASES["classes"]
    settings = merge(merge(merge(tiny, NO_EXTRAS), changes), {"extras.itself": 0.3})
    fit = crpgram.start([item.split(">") for item in items], settings=settings, sweeps=3000)
    exact = fit.resume().using({"responses.draws": 40_000}).exact()
    for query in ("a f", "new"):
        expected, answer = exact.predict(query), fit.predict(query)
        assert max(abs(answer.prob(output) - p) for output, p in expected.items()) < 0.03


@kernel
def respace_ranks(state, rng):
    respace(state.grammar, rng)


def test_respacing_keeps_the_order_and_is_uniform(pose, tiny, rng):
    rules = ["a -> R", "x1 f -> [x1]", "x1 g -> [x1]", "x1 x2 -> [x1] [x2]"]
    model, problem = pose(["a f g > R"], merge(tiny, {"clamp": rules, "base.ranks": 4}))
    chain, draws = model.init(problem, rng), []
    ranks = chain.state.grammar.rules["rank"][4:7]
    ranks[:] = 1, 0, 1
    for _ in range(6000):
        respace_ranks(chain.state, rng)
        draws.append(tuple(ranks.tolist()))
    uniform = {(high, low, high): 1 for high in range(4) for low in range(high)}
    assert total_variation(uniform, draws) < 0.025


NUMBERS = {
    "base": {"largest_number": 6, "ranks": 1, "word_slot": 0, "primitive": 0.5},
    "extras": {"optional_slot": 0.6, "right_grouping": 0},
    "words": {"concentration": 0, "discount": 0},
    "lexicon.concentration": 1.0,
    "functions.concentration": 1.0,
    "observation.noise": 0.4,
    "search.proposals": 40,
    "clamp": ["a -> 2"],
}


def test_numbers(pose):
    model, problem = pose(["a f > 6", "g > 3"], NUMBERS, "numbers")
    assert worst_field(enumerated(problem), sampled(model, problem, 20_000)) < 0.025


def test_the_channel_for_numbers_sums_to_one(pose):
    channel = pose(["a > 1"], NUMBERS, "numbers")[1].channel
    numbers = [Ragged.cut(np.array(limbs(number), np.int16), [4]) for number in range(13)]
    total = sum(math.exp(log_edits(channel, numbers[6], seen)[0]) for seen in numbers)
    assert total == pytest.approx(1)
