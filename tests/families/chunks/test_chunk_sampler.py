"""The sampler of `chunks`, against enumeration and against the model's own story."""

import itertools
import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import crpgram
from crpgram import catalog
from crpgram.checks import geweke, sample_states, total_variation
from crpgram.corpus.kinds import Text
from crpgram.families.chunks import moves
from crpgram.families.chunks.model import State
from crpgram.fit import parts_of
from crpgram.kit.crp.seating import with_room
from tests.breaking import broken
from tests.families.chunks import oracle
from tests.families.chunks.oracle import ADDED, OPTIONS, SETTINGS, STEPS, by_tables, taggings
from tests.thorough import thorough

TEXT, SEGMENTS = Text((("a", "A", "a", "b", ",", "a", "b"), ("a",))), ["aaab", "ab", "a"]


def tags_of(state):
    return "".join(STEPS[step][0] for step in state.chain.steps)


def distances(prior, sweeps):
    of_tags, of_tables = Counter(), Counter()
    for tags in itertools.product(*(taggings(len(words)) for words in SEGMENTS)):
        for tables, prob in by_tables(tags, SEGMENTS, prior).items():
            of_tags["".join(tags)] += prob
            of_tables[tables] += prob
    drawn = [
        (tags_of(state), int(state.seating.restaurants["tables"].sum()))
        for state in sample_states(TEXT, "chunks", sweeps, prior=prior, settings=SETTINGS)
    ]
    return map(total_variation, (of_tags, of_tables), zip(*drawn, strict=True))


@pytest.mark.parametrize("prior", [thorough("crp"), "pitman-yor", thorough("fixed")])
def test_tags_and_tables_follow_the_exact_posterior(prior):
    assert max(distances(prior, 20_000)) < 0.035


def test_a_ratio_that_accepts_every_proposal_fails(monkeypatch):
    wrong = broken(moves.redraw_segments, "new, log_ratio,", "new, 0.0,")
    monkeypatch.setattr(moves, "redraw_segments", wrong)
    assert max(distances("pitman-yor", 5000)) > 0.1


def test_the_log_joint_is_that_of_the_story():
    """With every word different, the tags settle the tables."""
    fit = crpgram.start(["a b c , d e"], "chunks", prior="pitman-yor", settings=SETTINGS)
    model, data, _ = parts_of(fit)
    for seed in range(20):
        state = model.init(data, rng := np.random.default_rng(seed))
        model.sweep(state, rng, 1.0)
        tags = tags_of(state)
        exact = by_tables([tags[:3], tags[3:]], ["abc", "de"], "pitman-yor")[5]
        assert model.log_joint(state) == pytest.approx(math.log(exact))


def test_answers_sum_over_every_tagging_of_every_sample():
    fit = crpgram.start(TEXT, "chunks", sweeps=6, chains=1, settings=SETTINGS).resume()
    samples, weights = parts_of(fit)[2].chains[0].samples, Counter()
    for sample, tags in itertools.product(samples, taggings(4)):
        eaters = Counter(
            {(STEPS[r], "ab"[d]): n for r, d, n, _ in zip(*sample["served"], strict=True)}
        )
        counts = Counter(dict(zip(STEPS, sample["restaurants"]["customers"], strict=True)))
        counts["^B"] = counts["BI"] - counts["OB"] - counts["IB"]
        counts["^O"] = len(SEGMENTS) - counts["^B"]
        prob = 1 / len(samples)
        for pair in oracle.pairs(tags):
            prob *= (counts[pair] + ADDED) / sum(
                counts[pair[0] + x] + ADDED for x in OPTIONS[pair[0]]
            )
        for step, word in zip(oracle.pairs(tags)[1:], "abza", strict=True):
            base = oracle.UNKNOWN if word == "z" else (1 - oracle.UNKNOWN) / 2
            prob *= (eaters[step, word] + oracle.ALPHA * base) / (counts[step] + oracle.ALPHA)
        weights[tags] += prob
    reading, total = fit.posterior._read(tuple("abza")), weights.total()
    assert reading.log_prob == pytest.approx(math.log(total))
    inside = [sum(p for tags, p in weights.items() if tags[at] == "I") for at in range(4)]
    assert reading.links * total == pytest.approx(inside)
    answer = fit.predict("a b z a")
    assert answer.prob("(S (W a) (X (C (W b) (W z)) (W a)))") * total == pytest.approx(
        weights["OBIO"]
    )
    assert answer.prob("(S (X (W a) (W b)) (X (W z) (W a)))") == 0


def test_sweeps_keep_the_joint_distribution_with_a_sampled_concentration(rng):
    """Worlds are told by the story, and kept if their three segments are short."""
    settings = SETTINGS | {"words": {"concentration": "gamma(2, 1)"}}
    model = catalog.make_model(catalog.choose("chunks", settings)[1])
    blank = model.prepare(TEXT)

    def tell(alpha):
        pairs, draws, bounds = [], [], [0]
        for _ in range(3):
            tag = "^"
            while tag != "$" and len(draws) <= 12:
                weights = np.array([pairs.count(tag + x) + ADDED for x in OPTIONS[tag]]).cumsum()
                pairs.append(
                    tag + OPTIONS[tag][np.searchsorted(weights, rng.random() * weights[-1])]
                )
                if tag != "^":
                    seen = [word for step, word in draws if STEPS[step] == pairs[-1]]
                    is_old = rng.random() * (len(seen) + alpha) < len(seen)
                    word = seen[rng.integers(len(seen))] if is_old else rng.integers(2)
                    draws.append((STEPS.index(pairs[-1]), word))
                tag = pairs[-1][1]
            bounds.append(len(draws))
        return draws, np.array(bounds)

    def forward(rng):
        draws = range(13)
        while len(draws) > 12:
            draws, bounds = tell(alpha := rng.gamma(2, 1))
        steps, tokens = np.array(draws, np.int32).T.copy()
        chain = model._chain(replace(blank, tokens=tokens, bounds=bounds), steps)
        state = State(chain._replace(base=0.5), with_room(model._groups.new_seating(), 12))
        state.seating.restaurants["concentration"] = alpha
        assert moves.seat_words(state.seating, 0, len(steps), state.chain, rng) == len(steps)
        return state

    def step(state, rng):
        model.sweep(state, rng, 1.0)
        return state

    def statistics(state):
        rows, chain = state.seating.restaurants, state.chain
        return {
            "dishes": len(set(zip(chain.steps, chain.tokens, strict=True))),
            "tables": rows["tables"].sum(),
            "concentration": rows["concentration"][0],
            **{tag: tags_of(state).count(tag) for tag in "BI"},
        }

    assert max(map(abs, geweke(forward, step, statistics, rng, 1000, 3).values())) < 4
