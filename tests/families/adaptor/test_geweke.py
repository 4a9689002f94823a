"""Whole sweeps, with the hyperparameters sampled, leave the model's own draws as they were."""

from collections import Counter

import numpy as np

from crpgram.checks import geweke
from crpgram.corpus.kinds import Text
from crpgram.families.adaptor.data import make_data
from crpgram.families.adaptor.layout import LABEL, NODE, NONE, Forest
from crpgram.families.adaptor.state import empty_state, unpack_sample
from tests.families.adaptor.oracle import Oracle, World, trace_of

RULES = {
    "S": {("C",): 2.0, ("C", "S"): 1.5},
    "C": {("W",): 1.0, ("W", "W"): 1.5},
    "W": {("L",): 1.0, ("L", "L"): 0.7},
    "L": {("a",): 2.0, ("b",): 0.5},
}
LINES, LONGEST = 3, 12
HYPERPRIORS = {
    f"caches.{name}": {"concentration": "gamma(2, 1)", "discount": "beta(2, 3)"} for name in "CW"
}


def tell(oracle, rng):
    """Lines drawn from the story, as trees. A customer is (table, yield), and a node has a rule."""
    world, labels = World(), {}

    def choose(probs):
        return list(probs)[rng.choice(len(probs), p=list(probs.values()))]

    def expand(symbol):
        nonlocal world
        children = choose(oracle.rule_probs(world, symbol))
        world = world._replace(uses=(*world.uses, (symbol, children)))
        parts = [draw(child) for child in children if child in RULES]
        return (symbol, children), "".join(part[1] for part in parts) or children[0], parts

    def draw(symbol):
        nonlocal world
        if symbol not in oracle.caches:
            return expand(symbol)
        table = choose(oracle.seat_probs(world, symbol))
        world = world._replace(seats=(*world.seats, table))
        if table == len(world.tables):
            world = world._replace(tables=(*world.tables, (symbol, None)))
            labels[table] = expand(symbol)
        return table, labels[table][1], []

    lines = [draw("S") for _ in range(LINES)]
    return world, lines, [labels[table] for table in range(len(labels))]


def plant(model, oracle, world, lines, tables):
    """A chain in that state."""
    data = make_data(Text(tuple((line[1],) for line in lines)), model.specification, "tokens")
    compiled, whole = data.language.compiled, "".join(line[1] for line in lines)
    names, symbols = list(compiled.names), compiled.grammar.symbols
    for adapted in np.flatnonzero(symbols["restaurant"] != NONE):
        names[symbols["base"][adapted]] = names[adapted]
    rules = compiled.grammar.rules[["parent", "left", "right", "unit"]]
    numbers = {
        (names[parent], tuple(names[c] for c in (left, right) if c != NONE) or ("ab"[unit],)): n
        for n, (parent, left, right, unit) in enumerate(rules.tolist())
    }

    def flatten(tree, at):
        choice, text, parts = tree
        yield -choice - 1 if isinstance(choice, int) else numbers[choice], at, at + len(text)
        for part in parts:
            yield from flatten(part, at)
            at += len(part[1])

    trees = [(("", ("S",)), line[1], [line]) for line in lines] + tables
    nodes, labels = [(0, 0, 0)], []
    for tree in trees:
        own = list(flatten(tree, 0))
        labels.append((whole.index(tree[1]), len(tree[1]), len(nodes), len(own)))
        nodes += own
    labels, nodes = np.array(labels, LABEL), np.array(nodes, NODE)
    discounts, alphas = zip(*oracle.caches.values(), strict=True)
    sample = {
        "uses": np.bincount(nodes["choice"][1:][nodes["choice"][1:] >= 0], None, len(numbers)),
        "restaurants": {"concentration": alphas, "discount": discounts},
        "tables": {
            "restaurant": ["CW".index(name) for name, _ in world.tables],
            "size": np.bincount(world.seats),
        },
        "labels": {name: labels[name][LINES:] for name in ("start", "length")},
        "nodes": {"choice": []},
    }
    state = empty_state(data)
    state.grammar, state.caches, _ = unpack_sample(data, sample)
    nodes["choice"][0] = len(nodes)
    state.forest = Forest(data.text, np.insert(labels, LINES, 0), nodes, LINES)
    state.make_room()
    return state


def test_no_statistic_drifts(rng):
    model, _ = Oracle(RULES, {"C": (0.5, 1), "W": (0.5, 1)}).model(["ab"], **HYPERPRIORS)

    def forward(rng):
        while True:  # a condition on the data alone leaves each posterior as it is
            oracle = Oracle(RULES, {name: (rng.beta(2, 3), rng.gamma(2)) for name in "CW"})
            world, lines, tables = tell(oracle, rng)
            if max(len(line[1]) for line in lines) <= LONGEST:
                return plant(model, oracle, world, lines, tables)

    def step(state, rng):
        model.sweep(state, rng, 1.0)
        return state

    def statistics(state):
        nodes = Counter(name for name, *_ in trace_of(state))
        rows = state.caches.seating.restaurants
        counts = {f"{name} {n}": rows[name][n] for name in rows.dtype.names for n in (0, 1)}
        return counts | {"log joint": model.log_joint(state), "letters": nodes["L"]}

    scores = geweke(forward, step, statistics, rng, draws=1000, steps=3)
    assert max(map(abs, scores.values())) < 4, scores
