"""The sampler against enumeration of the generative story, and Geweke's test."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest
from scipy import integrate, stats

from crpgram.checks import geweke, total_variation
from crpgram.families.instructions.exact.meanings import Meaning, outcome_of
from crpgram.families.instructions.language.encoding import Ragged
from crpgram.families.instructions.language.rules import LEXICAL
from crpgram.families.instructions.sampler.chain import Chain
from crpgram.families.instructions.sampler.channel import log_edits
from crpgram.families.instructions.sampler.evidence import draw_from_prior
from crpgram.families.instructions.sampler.likelihood import score, set_ceiling
from crpgram.families.instructions.sampler.moves import ranks
from crpgram.families.instructions.sampler.sweep import move_rules, move_senses
from crpgram.inference.evidence import estimate_evidence
from crpgram.inference.settings import merge
from crpgram.kit.compiled.jit import kernel
from tests.families.instructions.oracle import enumerated, key, sampled, tables_of, worst_word
from tests.thorough import thorough

JOIN = "x1 x2 -> [x1] [x2] (rank 1) (class 1) (head x1)"
TWO_WORDS = ["a > R", "a f > R R", "a > B"]


@pytest.mark.parametrize(
    ("prior", "exclusivity"),
    [
        ("crp", 0),
        ("pitman-yor", 2),
        ("smoothed", 0),
        thorough("crp", 2),
        thorough("pitman-yor", 0),
        thorough("fixed", 0),
        thorough("fixed", 2),
    ],
)
def test_the_whole_posterior(pose, tiny, prior, exclusivity):
    changes = {"prior": prior, "exclusivity": exclusivity, "base.primitive_lengths": [0, 1]}
    changes["smoothed"] = {"senses": 2, "weight": 0.4}
    model, problem = pose(TWO_WORDS, merge(tiny, changes))
    exact = enumerated(problem, keep="af")
    assert total_variation(exact, sampled(model, problem, 30_000, keep="af")) < 0.02


RICH = {
    "templates": (
        ["a f b > B R B"],
        {
            "base": {"postfix": 0, "infix": 1, "template_lengths": [0.1, 0.2, 0.3, 0.4]},
            "clamp": ["a -> R", "b -> B"],
        },
    ),
    "constants": (
        ["a f > R B"],
        {
            "base": {"constant": 0.4, "primitive_lengths": [0.2, 0.4, 0.4], "repetition": 0.3},
            "base.symbol_weights": {"B": 3},
            "clamp": ["a -> R"],
        },
    ),
    "shapes": (
        ["a f a > R R"],
        {
            "base": {"prefix": 1, "infix": 2, "word_slot": 0.3, "ranks": 2},
            "base.template_lengths": [0.2, 0.8],
            "juxtaposition.loosest": True,
            "clamp": ["a -> R"],
        },
    ),
    "juxtaposition and ranks": (
        ["a b f > B B R"],
        {
            "base.ranks": 2,
            "juxtaposition": {"plain": 0.5, "reversed": 0.3, "word_slot": 0.3},
            "clamp": ["a -> R", "b -> B", "x1 f -> [x1] [x1]"],
        },
    ),
    "keywords": (
        ["a f > R R", "b g > B B", "b f > B"],
        {
            "base": {"keywords": ["postfix", "postfix"], "argument_dependence": 0.4, "ranks": 2},
            "base.primitive": 0.2,
            "observation.channel": "right-or-wrong",
            "clamp": ["a -> R", "b -> B"],
        },
    ),
    "conditioning": (
        ["a > R R", "b a > B R R"],
        {"base.primitive_lengths": [0.2, 0.5, 0.3], "observation.exact_primitives": True},
    ),
}


@pytest.mark.parametrize("case", RICH)
def test_every_kind_of_relabelling(pose, tiny, case):
    items, changes = RICH[case]
    model, problem = pose(items, merge(tiny, changes | {"prior": "fixed", "search.proposals": 30}))
    assert worst_word(enumerated(problem), sampled(model, problem, 20_000)) < 0.02


@pytest.mark.parametrize("prior", [thorough("crp"), thorough("pitman-yor")])
def test_dependent_functions_over_the_caches(pose, tiny, prior):
    changes = {"prior": prior, "base.argument_dependence": 0.5, "clamp": ["a -> R", "b -> B"]}
    changes["base.primitive"] = 0.05
    model, problem = pose(["a f > R R", "b g > B", "b f > B"], merge(tiny, changes))
    exact = enumerated(problem, keep="fg")
    assert worst_word(exact, sampled(model, problem, 20_000, keep="fg")) < 0.02


@pytest.mark.parametrize("splits", [False, True])
def test_the_seating_moves_alone(pose, tiny, splits):
    changes = {"prior": "pitman-yor", "exclusivity": 1.0, "base.primitive": 1}
    changes["base.primitive_lengths"] = [0, 1]
    model, problem = pose(["a > R", "a > R", "a > B", "a > R"], merge(tiny, changes))

    def step(chain, rng):
        """Either reseat the tokens, or start past them and only split and merge."""
        chain.heat(1, 1)
        plan = chain.plan._replace(words=np.ones(6 * splits, np.int64))
        if chain.state.grammar.extent["tables"] + 9 > len(chain.state.grammar.tables):
            chain.make_room(9)
        move_senses(chain.state, plan, rng, chain.tokens * splits)

    assert total_variation(enumerated(problem), sampled(model, problem, 30_000, step=step)) < 0.02


def test_reordering_alone(pose, tiny, monkeypatch):
    monkeypatch.setattr(ranks, "WITNESSES", 1)
    monkeypatch.setattr(ranks, "LEAST_STRIDE", 2)
    rules = ["a -> R", "b -> B", "x1 f -> [x1] [x1]", "x1 k x2 -> [x2] [x1]", "x1 x2 -> [x1] [x2]"]
    items = ["a k b f > B B R", "a b f > R B R B", "b k a f > R B R B"]
    changes = {"clamp": rules, "base.ranks": 2, "observation.noise": 0.8}
    model, problem = pose(items, merge(tiny, changes | {"observation.channel": "right-or-wrong"}))

    def step(chain, rng):
        chain.heat(1, 1)
        ranks.reorder(chain.state, rng)

    exact, draws = enumerated(problem), sampled(model, problem, 12_000, step=step)
    orders = defaultdict(float)
    for state, weight in exact.items():
        orders[tuple(meaning.rank for _, meaning, _ in state)] += weight
    assert total_variation(orders, (tuple(m.rank for _, m, _ in state) for state in draws)) < 0.02


@pytest.mark.parametrize(("temper", "prior"), [("likelihood", "crp"), thorough("joint", "fixed")])
def test_tempering(pose, tiny, temper, prior):
    model, problem = pose(TWO_WORDS, merge(tiny, {"prior": prior, "search.temper": temper}))
    exact = enumerated(problem, on_likelihood=0.5, on_prior=0.5 if temper == "joint" else 1.0)
    assert worst_word(exact, sampled(model, problem, 30_000, temperature=2.0)) < 0.025


def test_a_few_sentences_may_veto_a_change(pose, tiny, monkeypatch):
    monkeypatch.setattr("crpgram.families.instructions.sampler.chain.VETO", (1, 1))
    model, problem = pose(TWO_WORDS, merge(tiny, {"base.primitive_lengths": [0, 1]}))
    exact = enumerated(problem, keep="af")
    assert total_variation(exact, sampled(model, problem, 30_000, keep="af")) < 0.02


def test_a_wrong_acceptance_ratio_is_caught(pose, tiny):
    """The classes' moves are given a ratio without the prior, as a search gives them."""
    changes = {"base.primitive": 1, "base.primitive_lengths": [0, 1], "words.concentration": 0}
    changes["extras"] = {"use": "always", "classes": 2, "class_concentration": 0.3}
    changes |= {"clamp": ["a -> R (head word)", "b -> B (head word)", JOIN], "search.guesses": 0}
    model, problem = pose(["a > R"], merge(tiny, changes))

    def distance(on_classes):
        def step(chain, rng):
            chain.heat(1, 1)
            chain.run(move_rules, 0, chain.plan._replace(on_classes=on_classes), rng)

        return total_variation(enumerated(problem), sampled(model, problem, 4000, step=step))

    assert distance(1.0) < 0.1 and distance(0.0) > 0.3


def test_the_log_joint_is_the_story_s_probability(pose, tiny, rng):
    changes = {"prior": "fixed", "exclusivity": 2.0, "base.ranks": 2, "base.word_slot": 0.3}
    model, problem = pose(TWO_WORDS, merge(tiny, changes))
    exact, chain = enumerated(problem), model.init(problem, rng)
    for _ in range(200):
        model.sweep(chain, rng, 3.0)
        assert model.log_joint(chain) == pytest.approx(
            math.log(exact[key(tables_of(chain), problem)])
        )


def test_the_noise_against_quadrature(pose, tiny, rng):
    changes = {"clamp": ["a -> R"], "observation.noise": "beta(2, 3)"}
    model, problem = pose(["a > R", "a > R", "a > B"], merge(tiny, changes))

    def density(noise):
        return stats.beta(2, 3).pdf(noise) * noise * (1 - noise + noise * problem.echoes[0]) ** 2

    exact = {part: integrate.quad(density, part / 4, (part + 1) / 4)[0] for part in range(4)}
    chain, draws = model.init(problem, rng), []
    for _ in range(40_000):
        model.sweep(chain, rng, 1.0)
        draws.append(int(4 * chain.state.sentences.observer["noise"]))
    assert total_variation(exact, draws) < 0.02


@pytest.mark.parametrize(
    ("prior", "exclusivity"), [thorough("crp", 0), ("pitman-yor", 2), thorough("fixed", 3)]
)
def test_the_evidence(pose, tiny, prior, exclusivity):
    model, problem = pose(TWO_WORDS, merge(tiny, {"prior": prior, "exclusivity": exclusivity}))
    estimate = estimate_evidence(model, problem, draws=200, steps=40, seed=0, jobs=1)
    assert estimate.standard_error < 0.12
    gap = estimate.log_evidence - model.exact(problem).log_evidence
    assert abs(gap) < 3.5 * estimate.standard_error


def draw_through_channel(meant, observation, symbols, rng):
    seen = []
    for symbol in [*meant, None]:
        while rng.random() < observation.insert:
            seen.append(rng.integers(symbols))
        u = rng.random() - observation.delete
        if symbol is not None and u >= 0:
            seen.append(rng.integers(symbols) if u < observation.substitute else symbol)
    return seen


def drift(model, problem, temperature, draws=800):
    """Geweke's z-scores for the full base generator, with every hyperparameter sampled."""

    def outputs_of(chain, rng):
        """None if a sentence is ill-formed and not noisy, and so yields no output."""
        sentences, outputs = chain.state.sentences, {}
        for row in sentences.rows:
            rules = chain.state.grammar.rules[sentences.readings[row["start"] : row["stop"]]]
            spellings = sentences.spellings[row["start"] : row["stop"]].tobytes()
            outcome, _ = outcome_of(tuple(map(Meaning.of, rules)), spellings, 0)
            meant = np.frombuffer(outcome.output, np.int16).tolist()
            if rng.random() < sentences.observer["noise"]:
                meant = draw_through_channel(meant, problem.observation, 3, rng)
            elif not outcome.is_well_formed:
                return None
            outputs[row["item"]] = meant
        return [outputs[item] for item in range(len(outputs))]

    def forward(rng):
        outputs = None
        while outputs is None:
            chain = draw_from_prior(problem, rng)
            outputs = outputs_of(chain, rng)
        seen = Ragged.cut(
            np.array([s for output in outputs for s in output], np.int16), [*map(len, outputs)]
        )
        echoes = np.exp(log_edits(problem.channel, seen, seen))
        observed = replace(problem, corpus=replace(problem.corpus, outputs=seen), echoes=echoes)
        moved = Chain.restore(observed, chain.dump())
        rescore(moved.state)
        return moved

    def step(chain, rng):
        model.sweep(chain, rng, temperature)
        return chain

    def statistics(chain):
        meanings = [meaning for _, meaning, _ in tables_of(chain)]
        return {
            **model.statistics(chain),
            "tables": len(meanings),
            "distinct": len({meaning._replace(rank=0) for meaning in meanings}),
            "primitives": sum(meaning.cache == LEXICAL for meaning in meanings),
            "items": sum(len(meaning.template) for meaning in meanings),
            "constants": sum(item >= 0 for meaning in meanings for item in meaning.template),
            "ranks": sum(meaning.rank for meaning in meanings),
            "own": sum(len(meaning.own) for meaning in meanings),
            "views": sum(-25 < item < -3 for meaning in meanings for item in meaning.template),
            "closers": sum(meaning.inner + meaning.closer for meaning in meanings),
            "grouping": sum(meaning.groups_right for meaning in meanings),
            "cases": sum(len(meaning.cases) for meaning in meanings),
            "classes": len({meaning.word_class for meaning in meanings}),
            "heads": sum(meaning.head for meaning in meanings),
            "slots": sum(meaning.left + meaning.right for meaning in meanings),
        }

    scores = geweke(forward, step, statistics, np.random.default_rng(0), draws=draws, steps=6)
    return max(map(abs, scores.values()))


@kernel
def rescore(state):
    for sentence in state.sentences.rows:
        set_ceiling(sentence, state.sentences.observer)
        sentence.score = score(state.grammar, state.sentences, sentence, -np.inf)


SPELT = ["a f b a > a", "b a > b", "a f > f"]
"""Every word is also a symbol, so that the channel can yield whatever a word stands for."""
GEWEKE = {
    "words": {"concentration": "gamma(2, 3)", "discount": "beta(2, 5)"},
    "lexicon.concentration": "gamma(2, 1)",
    "functions.concentration": "normal(1, 1)",
    "observation.noise": "beta(6, 3)",
    "base.constant": 0.2,
    "exclusivity": 1.0,
    "extras": dict.fromkeys(
        ["closing_word", "optional_slot", "views", "own_symbols", "itself"], 0.3
    ),
    "extras.agreement": 0.2,
    "extras.classes": 3,
    "search.guesses": 0,
}


@pytest.mark.parametrize("prior", [thorough("crp"), "pitman-yor", thorough("fixed")])
def test_geweke(pose, prior):
    assert drift(*pose(SPELT, GEWEKE | {"prior": prior}), 1.0) < 4


def test_geweke_catches_a_wrong_acceptance_ratio(pose):
    assert drift(*pose(SPELT, GEWEKE), 3.0, draws=100) > 4
