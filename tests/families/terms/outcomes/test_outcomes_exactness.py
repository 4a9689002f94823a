"""The forest, its chart and the sampler, against the oracle."""

import math
from collections import Counter, defaultdict
from contextlib import suppress
from functools import cache
from itertools import product

import numpy as np
import pytest

from crpgram.checks import geweke, total_variation
from crpgram.corpus.kinds import Situated
from crpgram.families.terms.outcomes import blocked
from crpgram.families.terms.outcomes import state as moves
from crpgram.families.terms.outcomes.chart import new_chart
from crpgram.families.terms.prior.caches import section_of
from crpgram.families.terms.prior.contexts import Level
from crpgram.kit.crp import seating as crp
from tests.breaking import broken
from tests.families.terms.bridge import open_table
from tests.families.terms.outcomes import bridge, oracle
from tests.thorough import thorough

pytestmark = pytest.mark.filterwarnings("ignore:.*never used")
ITEMS = [("a a", 0, 0), ("b", 1, -1)]
ALPHA, DISCOUNT = 0.5, 0.3


@cache
def exact(prior):
    """The joint probability of the items with each pair of derivations."""

    def parameters(level):
        is_off = prior == "smoothed" and section_of(level) in ("phrases", "markers")
        alpha = math.inf if is_off or prior == "fixed" else ALPHA
        return alpha, DISCOUNT * (prior == "pitman-yor")

    def by_section(derivation):
        """Sections share no restaurant, and the order of the choices makes no difference."""
        made = oracle.choices(derivation, prior in ("crp", "pitman-yor"))
        own = (choice._replace(chain=tuple(choice.chain)) for choice in made)
        every = sorted(own, key=lambda choice: choice[:2])
        return [tuple(c for c in every if section_of(c.chain[0][0]) == name) for name in names]

    names, known = ("heads", "orders", "phrases", "markers"), {}

    def joint(choices):
        key = tuple(choice[:2] for choice in choices)
        return known.get(key) or known.setdefault(key, oracle.joint(choices, parameters))

    first, second = (
        {own: by_section(own) for own in oracle.derivations(tuple(sentence.split()), *rest, 1)}
        for sentence, *rest in ITEMS
    )
    return {
        (a, b): math.prod(joint(x + y) for x, y in zip(first[a], second[b], strict=True))
        for a, b in product(first, second)
    }


def distance(folder, prior, rng, sweeps=6000):
    """The larger of the two items' distances from their exact posteriors."""
    _, model, data = bridge.started(folder, ITEMS, 1, ALPHA, DISCOUNT, prior=prior)
    state, draws = model.init(data, rng), []
    for _ in range(sweeps):
        moves.visit(state, np.tile([0, 1], 3), 1.0, rng)
        draws.append([own[:n].tolist() for own, n in zip(state.parts, state.sizes, strict=True)])
    model.check_state(data, model.dump(state))
    gaps = []
    for item, (sentence, *_) in enumerate(ITEMS):
        weights, words = Counter(), tuple(sentence.split())
        for both, weight in exact(prior).items():
            weights[both[item]] += weight
        gaps.append(total_variation(weights, (bridge.decoded(d[item], words) for d in draws)))
    return max(gaps)


@pytest.mark.parametrize("prior", ["pitman-yor", *map(thorough, ["crp", "smoothed", "fixed"])])
def test_the_sampler_has_the_enumerated_posterior(prior, tmp_path, rng):
    assert distance(tmp_path, prior, rng) < 0.08


@pytest.mark.thorough
def test_a_sampler_that_accepted_every_proposal_would_fail(tmp_path, rng, monkeypatch):
    wrong = broken(blocked.visit_items, "power * (new_weight - old_weight)", "0.0")
    monkeypatch.setattr(moves, "visit_items", wrong)
    assert distance(tmp_path, "pitman-yor", rng) > 0.16


@pytest.mark.thorough
def test_the_evidence_is_the_enumerated_one(tmp_path, rng):
    _, model, data = bridge.started(tmp_path, ITEMS, 1, ALPHA, DISCOUNT)
    draws = np.exp([model.log_evidence_draw(data, rng, 0) for _ in range(4000)])
    error = draws.std() / math.sqrt(len(draws))
    assert abs(draws.mean() - sum(exact("pitman-yor").values())) < 4 * error < 0.3 * draws.mean()


@pytest.mark.parametrize(
    ("sentence", "world", "depth"),
    [("b a", 0, 2), ("b", 1, 3), ("a b a a b", 1, 1), thorough("a b a a b c a", 0, 1)],
)
def test_the_chart_sums_over_all_meanings_and_wordings(sentence, world, depth, tmp_path, rng):
    taught = [("a b a a b", 1, 0), ("b a", 0, 1), ("a", 1, -1), ("b a", 1, 1)]
    _, model, data = bridge.started(tmp_path, taught, depth)
    seating, words = model.init(data, rng).seating, tuple(sentence.split())
    served = {(r, dish): own for r, dish, *own in zip(*crp.served(seating), strict=True)}

    def frozen(choice):
        prob = choice.base * math.prod(map(frozen, choice.parts))
        for name in reversed(choice.chain):
            key = bridge.numbers(data, name, choice.dish)
            alpha, discount, customers, tables = seating.restaurants[key[0]].tolist()
            eaters, own = served.get(key, (0, 0))
            prob = (eaters - discount * own + (alpha + discount * tables) * prob) / (
                alpha + customers
            )
        return prob

    remembered = {}

    def weigh(choice):
        key = tuple(choice.chain), choice.dish
        return remembered.get(key) or remembered.setdefault(key, frozen(choice))

    results = data.results(Situated(words, str(world)))
    forest = data.forest(results, results.outcomes, len(words))
    items = data.joined([(data.vocabulary.tokens(words), forest)])
    chart = new_chart(data.grammar, items, np.array([0]), 1)
    logs = blocked.score_outcomes(seating, data.grammar, items, chart)
    assert sorted(results.outcomes) == ["-1", "0", "1"]
    for outcome, log in zip(results.outcomes, logs, strict=True):
        every = oracle.derivations(words, world, int(outcome), depth)
        total = sum(math.prod(map(weigh, oracle.choices(own))) for own in every)
        assert math.exp(log) == pytest.approx(total, rel=1e-9)


class Rejected(Exception):
    pass


class Story:
    """Draws items from the oracle's restaurants, and keeps each one's tables as [dish, size]."""

    def __init__(self, rng):
        self.rng, self.tables = rng, defaultdict(list)
        self.parameters = defaultdict(lambda: (rng.gamma(4, 1 / 4), rng.beta(2, 4)))

    def pick(self, weights):
        point = self.rng.random()
        for option, weight in weights:
            if (point := point - weight) < 0:
                return option
        raise Rejected  # a word that the corpus lacks

    def draw(self, chain, make):
        if not chain:
            return make()
        tables, (alpha, discount) = self.tables[chain[0]], self.parameters[chain[0][0]]
        total = alpha + sum(size for _, size in tables)
        table = self.pick([*((t, (t[1] - discount) / total) for t in tables), (None, 1.0)])
        if table is None:
            tables.append(table := [self.draw(chain[1:], make), 0])
        table[1] += 1
        return table[0]

    def choose(self, choice_of, context, options):
        listed = [choice_of(*context, option) for option in options]
        return self.draw(listed[0].chain, lambda: self.pick((c.dish, c.base) for c in listed))

    def phrase(self, *context):
        def make():
            length = self.choose(oracle.length_choice, context, range(oracle.LONGEST + 1))
            return sum((self.choose(oracle.word_choice, context, "ab") for _ in range(length)), ())

        return self.draw(oracle.phrase_choice(*context, ()).chain, make)

    def filler(self, kind, head=None):
        words = self.phrase(kind, head)
        if len(words) == oracle.LONGEST and len(words := words + self.phrase(kind, head)) == 8:
            raise Rejected  # as all sentences of that length are
        return words

    def node(self, slot, depth):
        head = self.choose(oracle.head_choice, [slot], oracle.BITS if slot else oracle.WHOLES)
        if oracle.SLOTS[head] and not depth:
            raise Rejected
        own = self.phrase(oracle.OWN, head)
        order, left = [], list(range(len(oracle.SLOTS[head]) + bool(own)))
        while len(left) > 1:
            order.append(self.choose(oracle.order_choice, [head, not own, order], left))
            left.remove(order[-1])
        arguments = tuple(self.node(own_slot, depth - 1) for own_slot in oracle.SLOTS[head])
        filler = self.filler(oracle.LATER, head) if own else ()
        return oracle.Said(head, own, filler, (*order, *left), arguments)

    def item(self, world):
        first, said = self.filler(oracle.FIRST), self.node(0, 3)
        words, outcome = first + oracle.words_of(said), oracle.run(said, world)
        if outcome is None or not 0 < len(words) < 8:
            raise Rejected
        return (first, said), (" ".join(words), world, outcome)


def test_sweeps_keep_the_joint_distribution_with_sampled_parameters(tmp_path, rng):
    """Geweke's test. What is rejected depends on the data alone, or has probability 0."""
    _, model, _ = bridge.started(tmp_path, ITEMS, 3, "gamma(4, 4)", "beta(2, 4)")

    def tell():
        while True:
            with suppress(Rejected):
                story = Story(rng)
                derivations, items = zip(story.item(0), story.item(1), strict=True)
                if {word for item in items for word in item[0].split()} == set(oracle.WORDS):
                    return story, derivations, items

    def forward(rng):
        story, derivations, items = tell()
        state = model._empty(data := model.prepare(bridge.corpus_of(items)))
        state.seating, starts = crp.with_room(state.seating, 300), data.contexts.starts
        for index, rows in enumerate(map(bridge.encoded, derivations)):
            state.parts[index, : len(rows)], state.sizes[index] = rows, len(rows)
        for level in Level:
            rows = state.seating.restaurants[starts[level] : starts[level + 1]]
            rows["concentration"], rows["discount"] = story.parameters[level]
        for name, tables in story.tables.items():
            for dish, size in tables:
                open_table(state.seating, *bridge.numbers(data, name, dish), size)
        return state

    def step(state, rng):
        model.sweep(state, rng, 1.0)
        return state

    def statistics(state):
        parts, starts = state.used_parts, state.data.contexts.starts
        found = dict.fromkeys(map(section_of, Level), 0)
        for level in Level:
            rows = state.seating.restaurants[starts[level] : starts[level + 1]]
            found[section_of(level)] += rows["tables"].sum()
        own, fillers = parts["stop"] - parts["start"], parts["tail"] - parts["stop"]
        found |= {"nodes": len(parts), "own": own.sum(), "silent": (own == 0).sum()}
        found |= {"fillers": fillers.sum(), "flips": (parts["head"] == oracle.FLIP).sum()}
        return found | {name: math.log(value) for name, value in model.statistics(state).items()}

    scores = geweke(forward, step, statistics, rng, draws=200, steps=2)
    assert max(map(abs, scores.values())) < 4, scores
