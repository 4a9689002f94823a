import math
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pytest

import crpgram
from crpgram.checks import enumerate_story, geweke, sample_states, total_variation
from crpgram.families.hmm import sampler
from crpgram.inference.evidence import average
from crpgram.kit.compiled.jit import kernel
from crpgram.kit.crp import seating
from tests.breaking import broken
from tests.thorough import thorough

TEXT = ["a a b a"]
DICTIONARY = {"a": (0, 1), "b": (0,)}
SETTINGS = {
    "dictionary": ["a X Y", "b X"],
    "transitions": {"concentration": 0.4, "discount": 0.7},
    "emissions": {"concentration": 1.5, "discount": 0.3},
}
PRIORS = ["crp", "pitman-yor", "fixed"]
BOUNDARY = 2


def seat(choose, tables, dish, base, cache, prior):
    """Observe one customer's dish, straight from the definition. A table is [dish, size]."""
    alpha, discount = cache["concentration"], cache["discount"] * (prior == "pitman-yor")
    weights = {None: base}
    if prior != "fixed":
        total = alpha + sum(size for _, size in tables)
        weights[None] *= (alpha + discount * len(tables)) / total
        weights |= {i: (n - discount) / total for i, (d, n) in enumerate(tables) if d == dish}
    if (index := choose(weights)) is None:
        tables.append([dish, 1])
    else:
        tables[index][1] += 1


def exact(prior, text=TEXT, settings=SETTINGS):
    """The joint probability of the words with each tagging and number of transition tables."""

    def story(choose):
        moves, emits, path = defaultdict(list), defaultdict(list), []
        for words in map(str.split, text):
            tags = [choose(dict.fromkeys(DICTIONARY[word], 1)) for word in words]
            for before, tag in zip([BOUNDARY, *tags], [*tags, BOUNDARY], strict=True):
                seat(choose, moves[before], tag, 1 / 3, settings["transitions"], prior)
            for tag, word in zip(tags, words, strict=True):
                base = 0.5 / sum(tag in allowed for allowed in DICTIONARY.values())
                seat(choose, emits[tag], word, base, settings["emissions"], prior)
            path += tags
        return tuple(path), sum(map(len, moves.values()))

    return enumerate_story(story)


def tagging(state):
    return tuple(tag for tag in state.tags.tolist() if tag != BOUNDARY)


def by_tagging(weights):
    totals = Counter()
    for (tags, _), weight in weights.items():
        totals[tags] += weight
    return totals


def distance(prior, sweeps):
    states = sample_states(TEXT, "hmm", sweeps, prior=prior, settings=SETTINGS)
    draws = ((tagging(s), int(s.seating.restaurants["tables"][:3].sum())) for s in states)
    return total_variation(exact(prior), draws)


@pytest.mark.parametrize("prior", PRIORS)
def test_tags_and_tables_match_enumeration_when_a_tag_repeats_its_neighbours(prior):
    assert distance(prior, 30_000) < 0.015


def test_a_conditional_that_forgets_the_tokens_own_first_customer_fails(monkeypatch):
    wrong = broken(sampler.sweep_tokens, "== before:\n            leaving", "< 0: leaving")
    monkeypatch.setattr(sampler, "sweep_tokens", wrong)
    assert distance("crp", 5000) > 0.08


@pytest.mark.parametrize("temper", ["joint", "likelihood"])
def test_a_hot_sweep_keeps_the_distribution_that_log_tempered_claims(temper, rng):
    fit = crpgram.start(TEXT, "hmm", settings=SETTINGS | {"search.temper": temper})
    model, terms, draws = fit._model.for_tempering(), {}, []
    state = model.init(fit._data, rng)
    for _ in range(15_000):
        model.sweep(state, rng, 3.0)
        draws.append(tagging(state))
        if draws[-1] not in terms:
            terms[draws[-1]] = model.log_tempered(state)
    joint = by_tagging(exact("crp"))
    if temper == "joint":
        assert terms == pytest.approx({tags: math.log(p) for tags, p in joint.items()})
    hot = {tags: p * math.exp(terms[tags] * (1 / 3 - 1)) for tags, p in joint.items()}
    assert total_variation(hot, draws) < 0.02


def test_parallel_tempering_is_refused_where_it_would_be_wrong():
    for options in ({"settings": {"tags": 2}}, {"settings": SETTINGS, "prior": "pitman-yor"}):
        with pytest.raises(crpgram.InputError, match="parallel tempering"):
            crpgram.start(TEXT, "hmm", **options)._model.for_tempering()


@pytest.mark.parametrize("prior", PRIORS)
def test_log_joint_is_the_probability_of_the_seating(prior):
    text = ["a b"]  # no dish is eaten twice except in one way, so the tables say everything
    fit = crpgram.start(text, "hmm", prior=prior, settings=SETTINGS)
    joint = by_tagging(exact(prior, text))
    states = sample_states(text, "hmm", 50, prior=prior, settings=SETTINGS)
    for state in states:
        assert fit._model.log_joint(state) == pytest.approx(math.log(joint[tagging(state)]))


@pytest.mark.parametrize("prior", PRIORS)
def test_the_evidence_matches_enumeration(prior, rng):
    text = ["a a", "b a", "a"]
    fit = crpgram.start(text, "hmm", prior=prior, settings=SETTINGS)
    found = average([fit._model.log_evidence_draw(fit._data, rng, 3) for _ in range(1500)])
    assert found.standard_error < 0.15
    expected = math.log(sum(exact(prior, text).values()))
    assert found.log_evidence == pytest.approx(expected, abs=4 * found.standard_error + 1e-9)


def test_the_evidence_integrates_over_a_hyperprior(rng):
    def with_alpha(alpha):
        return SETTINGS | {"transitions": {"concentration": alpha, "discount": 0}}

    text = ["b b b", "b b"]
    points, weights = np.polynomial.laguerre.laggauss(12)  # integrates against gamma(1, 1)
    expected = weights @ [sum(exact("crp", text, with_alpha(a)).values()) for a in points]
    fit = crpgram.start(text, "hmm", settings=with_alpha("gamma(1, 1)"))
    found = average([fit._model.log_evidence_draw(fit._data, rng, 4) for _ in range(2000)])
    assert found.log_evidence == pytest.approx(math.log(expected), abs=4 * found.standard_error)


@kernel
def serve(room, restaurant, dishes, u, v):
    """Draw the next customer's dish, and seat them."""
    for dish in range(dishes):
        u -= seating.prob(room, restaurant, dish, 1 / dishes)
        if u < 0:
            break
    seating.add(room, restaurant, dish, 1 / dishes, v)
    return dish


@pytest.mark.parametrize("prior", [thorough("crp"), "pitman-yor", thorough("smoothed")])
def test_geweke_with_sampled_hyperparameters(prior, rng):
    cache = {"concentration": "gamma(2, 2)", "discount": "beta(3, 2)"}
    settings = {"tags": 2, "transitions": cache, "emissions": cache, "unknown_words": 1e-12}
    fit = crpgram.start(["a b"], "hmm", prior=prior, settings=settings)
    model, lexicon = fit._model, fit._data
    under = model.in_force(model.transitions)

    def forward(rng):
        state = model._empty(lexicon)
        state.seating = seating.with_room(state.seating, 32)
        room, tokens, tags = state.seating, [(-1, 0, 0)], [BOUNDARY]
        for group in (room.restaurants[:3], room.restaurants[3:4], room.restaurants[4:]):
            group["concentration"], group["discount"] = under.drawn_values(rng)
        if prior == "smoothed":
            room.restaurants["concentration"][4] = room.restaurants["concentration"][3]

        def draw(restaurant, dishes):
            return serve(room, restaurant, dishes, rng.random(), rng.random())

        for left in reversed(range(7)):  # the story cut off after seven transitions is a model too
            tags.append(draw(tags[-1], 3))
            is_word = left and tags[-1] != BOUNDARY  # the last tag has no word, and stays as it is
            tokens.append((draw(3 + tags[-1], 2), 0, 2) if is_word else (-1, 0, 0))
        text = lexicon.text._replace(tokens=np.array(tokens, lexicon.text.tokens.dtype))
        state.lexicon, state.tags = replace(lexicon, text=text), np.array(tags, np.int32)
        return state

    def step(state, rng):
        model.sweep(state, rng, 1.0)
        return state

    def statistics(state):
        return {
            "repeats": (state.tags[1:] == state.tags[:-1]).sum(),
            "tables": state.seating.restaurants["tables"].sum(),
            "joint": model.log_joint(state),
            **model.statistics(state),
        }

    assert max(map(abs, geweke(forward, step, statistics, rng, 1000, 6).values())) < 4
