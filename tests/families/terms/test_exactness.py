"""The chart against brute force, and the sampler against enumeration."""

import math
from collections import Counter
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

from crpgram.checks import total_variation
from crpgram.families.terms.model import visit
from crpgram.families.terms.notation.syntax import Syntax
from crpgram.families.terms.sampler.blocked import Task, score_terms
from crpgram.families.terms.sampler.chart import new_chart
from crpgram.families.terms.sampler.tables import reshare_tables
from crpgram.inference.evidence import average
from crpgram.kit.crp import seating as crp
from tests.families.terms import oracle
from tests.families.terms.bridge import counts_of, decoded, open_table, saids_of, set_up
from tests.families.terms.oracle import Parameters

PRIORS = ["crp", "pitman-yor", "smoothed", "fixed"]
CORPUS = [
    ("see a cat", "see(cat)"),
    ("a cat sees a dog", "sees(cat, dog)"),
    ("dog dog", "sees(dog, see(dog))"),
    ("a dog to a cat", "give(to=cat, what=dog, by=dog)"),
    ("a a a a a cat", "cat"),
]
TINY = [("a a", "a(a)"), ("a", "a")]
"""Each pair draws the same things twice, so a move must count its own draws."""


def sampled_state(prior, rng):
    parameters = Parameters(prior, 0.7, 0.4)
    model, data, language = set_up(CORPUS, parameters)
    state = model.init(data, rng)
    for _ in range(5):
        model.sweep(state, rng, 1.0)
    return state, language, parameters


def frozen_weights(state, language, parameters, term, words):
    counts, chances, weights = counts_of(state), {}, {}
    for said in oracle.wordings(term, words):
        choices = language.choices(term, said)
        for choice in choices:
            if choice not in chances:
                chances[choice] = oracle.frozen(counts, choice, parameters)
        weights[said] = math.prod(map(chances.get, choices))
    return weights


@pytest.mark.parametrize("prior", PRIORS)
def test_the_chart_sums_over_every_wording(prior, rng):
    state, language, parameters = sampled_state(prior, rng)
    for sentence, text in [
        ("a a a a a cat a a a a", "cat"),  # markers of several phrases
        ("a cat sees a dog", "see(cat)"),
        ("dog see cat", "sees(dog, see(cat))"),
        ("to cat", "give(to=cat, what=dog, by=dog)"),
        ("cat a cat", "cat(dog, give)"),  # contexts and phrases that training lacks
    ]:
        words, term = tuple(sentence.split()), Syntax().read(text)
        pairs = state.data.candidates([term], state.data.tokens(words), {})
        (log,) = score_terms(state.seating, pairs, 0.0, new_chart(4, len(words), 3))
        weights = frozen_weights(state, language, parameters, term, words)
        assert log == pytest.approx(math.log(sum(weights.values())), abs=1e-9)


@pytest.mark.parametrize("temperature", [1.0, 2.0])
def test_proposals_follow_the_frozen_grammar_at_any_temperature(temperature, rng):
    state, language, parameters = sampled_state("pitman-yor", rng)
    term, words = state.data.terms[0], state.data.sentences[0]
    weights = frozen_weights(state, language, parameters, term, words)

    def propose():
        visit(state, 0, 1, Task.PROPOSE, temperature, rng)
        return decoded(term, words, state.wordings[:2].tolist())

    exact = {said: weight ** (1 / temperature) for said, weight in weights.items()}
    assert total_variation(exact, (propose() for _ in range(10_000))) < 0.035


@pytest.mark.parametrize("prior", PRIORS)
def test_derivations_and_tables_match_enumeration(prior, rng):
    parameters = Parameters(prior, 1.5, 0.3)
    model, data, language = set_up(TINY, parameters)
    joint, mean_tables = oracle.posterior(language, data.sentences, data.terms, parameters)
    state, saids, tables = model.init(data, rng), [], []
    for _ in range(15_000):
        model.sweep(state, rng, 1.0)
        saids.append(saids_of(state))
        tables.append(state.seating.restaurants["tables"].sum())
    assert total_variation(joint, saids) < 0.06
    assert np.mean(tables) == pytest.approx(mean_tables, abs=0.15)
    draws = [model.log_evidence_draw(data, rng, 1) for _ in range(300)]
    assert average(draws)[0] == pytest.approx(math.log(sum(joint.values())), abs=0.25)


def test_enumeration_catches_an_acceptance_ratio_raised_to_the_wrong_power(rng):
    parameters = Parameters("crp", 1.5, 0.3)
    model, data, language = set_up(TINY, parameters)
    joint, _ = oracle.posterior(language, data.sentences, data.terms, parameters)
    state, saids = model.init(data, rng), []
    for _ in range(15_000):
        visit(state, 0, len(TINY), Task.REDRAW, 1.3, rng)
        saids.append(saids_of(state))
    assert total_variation(joint, saids) > 0.06


def test_resharing_tables_matches_enumeration(rng):
    """Three tables of one dish, with eight customers between them."""
    discount, state = 0.4, SimpleNamespace(seating=crp.with_room(crp.new_seating(2, 1.0), 100))
    state.seating.restaurants["discount"] = discount
    for size in (2, 3, 3):
        open_table(state.seating, 1, 0, size)
    exact = Counter()
    for sizes in (s for s in product(range(1, 7), repeat=3) if sum(s) == 8):
        ways = (math.gamma(size - discount) / math.factorial(size) for size in sizes)
        exact[tuple(sorted(sizes))] += math.prod(ways)

    def step():
        reshare_tables(state, rng)
        bins = state.seating.bins[state.seating.bins["size"] > 0]
        return tuple(sorted(np.repeat(bins["size"], bins["tables"]).tolist()))

    assert total_variation(exact, (step() for _ in range(6000))) < 0.025


def test_the_log_joint_keeps_track_of_what_the_bases_served(rng):
    state, language, _ = sampled_state("pitman-yor", rng)
    counts, bases = counts_of(state), Counter()
    for term, said in zip(state.data.terms, saids_of(state), strict=True):
        for choice in language.choices(term, said):
            for part in choice.base if isinstance(choice.base, tuple) else [choice]:
                bases[part.chain[-1], part.dish] = math.log(part.base)
    assert state.log_base == pytest.approx(sum(counts["serving", *k] * b for k, b in bases.items()))
