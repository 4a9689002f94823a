"""A sweep, hyperparameters included, must leave a draw from the story distributed as it was."""

from collections import defaultdict

import numpy as np
import pytest

from crpgram.checks import geweke
from crpgram.corpus.kinds import Node, Treebank
from crpgram.families.tsg.fragments import collect, number
from crpgram.families.tsg.state import Hyperparameters, State
from crpgram.kit.compiled.jit import kernel
from crpgram.kit.crp.seating import seat, with_room
from tests.families.tsg import oracle

RULES = {"S": {("S", "A"): 0.3, ("S",): 0.45, ("A",): 0.25}, "A": {"a": 0.7, "b": 0.3}}
HYPERPRIORS = {
    "cache__concentration": "gamma(2, 1)",
    "cache__discount": "beta(2, 3)",
    "base__stop": "beta(3, 2)",
}


class TooLarge(Exception):
    pass


def tell(rng, values):
    """A tree, the cut of each node, and whether each fragment opened a table."""
    rooms, cuts, opened = defaultdict(list), [], []

    def from_base(label):
        options = list(RULES[label])
        below = options[rng.choice(len(options), p=list(RULES[label].values()))]
        if isinstance(below, str):
            return label, below
        return label, [(c, None) if rng.random() < values[c][2] else from_base(c) for c in below]

    def from_restaurant(label):
        room, (alpha, discount, _) = rooms[label], values[label]
        weights = np.array([*(n - discount for _, n in room), alpha + discount * len(room)])
        table = rng.choice(len(weights), p=weights / weights.sum())
        opened.append(table == len(room))
        if opened[-1]:
            room.append([from_base(label), 0])
        room[table][1] += 1
        return room[table][0]

    def derive(label, below):
        cuts.append(below is None)
        if len(cuts) > 40:
            raise TooLarge
        below = below or from_restaurant(label)[1]
        return Node(label, (below,) if isinstance(below, str) else tuple(derive(*c) for c in below))

    return Treebank((derive("S", None),)), cuts, opened


@kernel
def seat_as_told(seating, roots, opened, uniforms):
    for index in range(len(roots)):
        seat(seating, roots[index].label, roots[index].fragment, opened[index], uniforms[index])


def forward(model, rng):
    values = {label: (rng.gamma(2), rng.beta(2, 3), rng.beta(3, 2)) for label in RULES}
    try:
        trees, cuts, opened = tell(rng, values)
    except TooLarge:  # a condition on the data alone, which leaves each posterior as it is
        return forward(model, rng)
    data = model.prepare(trees)
    named = [(a.name, b if isinstance(b, str) else tuple(c.name for c in b)) for a, b in data.rules]
    nodes = data.trees.nodes
    nodes["log_rule"] = np.log([RULES[label][below] for label, below in named])[nodes["rule"]]
    state = State(data, Hyperparameters(*np.array([values[a.name] for a in data.labels]).T))
    state.nodes["cut"], state.seated = cuts, len(trees)
    number(state.nodes, state.labels)
    state.fragments, state.seating = collect(state.nodes, 200), with_room(state.seating, 200)
    roots = state.nodes[state.nodes["cut"]]
    seat_as_told(state.seating, roots, np.array(opened), rng.random(len(roots)))
    return state


@pytest.mark.parametrize("sampler", ["flip", "blocked"])
def test_geweke(sampler, rng):
    model = oracle.model(prior="pitman-yor", sampler=sampler, base__children=0.1, **HYPERPRIORS)

    def step(state, rng):
        model.sweep(state, rng, 1.0)
        return state

    def statistics(state):
        found = {f"{name} of S": xs[0] for name, xs in state.hyperparameters._asdict().items()}
        found |= {**model.statistics(state), "log_joint": model.log_joint(state)}
        return found | {"repeats": found["customers"] - found["fragments"]}

    scores = geweke(lambda rng: forward(model, rng), step, statistics, rng, draws=1000, steps=4)
    assert max(map(abs, scores.values())) < 4, scores
