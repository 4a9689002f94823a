"""The moves against enumeration, on strings where a derivation can reuse its own tables."""

import math

import numpy as np
import pytest

from crpgram.checks import total_variation
from crpgram.families.adaptor import model as adaptor
from crpgram.families.adaptor import moves
from tests.breaking import broken
from tests.families.adaptor.oracle import Oracle, trace_of

NESTED = Oracle(
    {
        "S": {("C",): 1.0, ("C", "S"): 0.7},
        "C": {("Ws",): 1.0},
        "Ws": {("W",): 0.5, ("W", "Ws"): 1.0},
        "W": {("Ls",): 1.0},
        "Ls": {("L",): 1.0, ("L", "Ls"): 0.6},
        "L": {("a",): 1.5, ("b",): 0.6},
    },
    {"C": (0.3, 0.8), "W": (0.5, 0.4)},
)
ODD = Oracle(  # an adapted start, left recursion, a long rule, and a word with two analyses
    {
        "S": {("Ws",): 1.0},
        "Ws": {("W",): 1.0, ("Ws", "W"): 2.0},
        "W": {("a",): 1.0, ("M",): 0.5, ("M", "a", "M"): 3.0, ("a", "M"): 1.0},
        "M": {("a",): 1.0, ("b",): 2.0},
    },
    {"S": (0.2, 2.0), "W": (0.0, 0.7), "M": (0.6, 0.3)},
    learned=False,
)
DRAWS, REPEATS = 3000, 50


@pytest.fixture(autouse=True)
def repeat_each_move(monkeypatch):
    """Inside the kernel that costs little, and it makes the draws nearly independent."""
    redraw = adaptor._redraw
    monkeypatch.setattr(
        adaptor,
        "_redraw",
        lambda state, labels, *rest: redraw(state, np.repeat(labels, REPEATS), *rest),
    )


def chain(oracle, lines, move, rng, start=lambda trace: True, **changes):
    model, data = oracle.model(lines, **changes)
    state = model.init(data, rng)
    while not start(trace_of(state)):
        model.sweep(state, rng, 1.0)
    traces = []
    for _ in range(DRAWS):
        getattr(model, move)(state, rng, 1.0)
        traces.append(trace_of(state))
    return traces, model.log_joint(state)


def excess(exact, traces, rng):
    """The distance from the posterior, as a multiple of that of as many independent draws."""
    keys, weights = list(exact), np.array(list(exact.values()))
    ideal = rng.choice(len(keys), (5, len(traces)), p=weights / weights.sum())
    noise = np.mean([total_variation(exact, (keys[n] for n in row)) for row in ideal])
    assert set(traces) <= set(keys)
    return total_variation(exact, traces) / noise


@pytest.mark.parametrize(
    ("oracle", "lines", "move"),
    [
        (NESTED, ["aaa"], "redraw_lines"),
        (NESTED, ["abab"], "redraw_lines"),
        (NESTED, ["aa", "aa", "a"], "sweep"),
        (ODD, ["aab", "aab"], "sweep"),
    ],
)
def test_the_chain_and_its_log_joint_match_enumeration(oracle, lines, move, rng):
    exact = oracle.posterior(lines)
    traces, log_joint = chain(oracle, lines, move, rng)
    assert excess(exact, traces, rng) < 1.8
    assert log_joint == pytest.approx(math.log(exact[traces[-1]]))


def test_table_labels_alone_match_their_conditional(rng):
    def is_shared(trace):
        return [node for node in trace if node[0] == "C"] == [("C", 0, 4, 0)] * 2

    lines = ["aaaa", "aaaa"]
    once = [w for w in NESTED.worlds(lines[:1]) if w.trace[1] == ("C", 0, 4, 0)]
    twice = (after for world in once for after in NESTED.derive(world, "S", lines[1], 0))
    exact = {world.trace: world.prob for world in twice if is_shared(world.trace)}
    traces, _ = chain(NESTED, lines, "redraw_tables", rng, is_shared)
    assert len(exact) > 20 and excess(exact, traces, rng) < 1.8


def test_the_fixed_prior_is_the_grammar_without_caches(rng):
    exact = NESTED._replace(caches={}).posterior(["aab", "ab"])
    traces, log_joint = chain(NESTED, ["aab", "ab"], "sweep", rng, prior="fixed")
    assert excess(exact, traces, rng) < 1.8
    assert log_joint == pytest.approx(math.log(exact[traces[-1]]))


def test_the_smoothed_prior_matches_enumeration(rng):
    """A letter's counts depend on the letter before it, and on whether it ends its word."""

    class InContext(Oracle):
        def derive(self, world, symbol, text, at):
            if symbol not in ("Inner", "Last"):
                yield from super().derive(world, symbol, text, at)
            elif len(text) == 1:
                context = symbol, f"^{line}"[at]
                before = [letter for where, letter in world.uses if where == context]
                weight = 0.5 * NESTED.rules["L"][text,]
                p = (before.count(text) + weight) / (len(before) + 0.5 * 2.1)
                trace, uses = (
                    (*world.trace, ("L", at, at + 1, None)),
                    (*world.uses, (context, text)),
                )
                yield world._replace(trace=trace, uses=uses, prob=world.prob * p)

    line, lists = "aabab", {("Last",): 1.0, ("Inner", "Ls"): 0.6}
    exact = InContext(NESTED.rules | {"Ls": lists}, {}).posterior([line])
    smoothing = {"seen": 1, "add": 0.5, "context": 1}
    traces, log_joint = chain(NESTED, [line], "sweep", rng, prior="smoothed", smoothing=smoothing)
    assert excess(exact, traces, rng) < 1.8
    assert log_joint == pytest.approx(math.log(exact[traces[-1]]))


def test_a_sampler_that_never_joins_its_own_tables_would_be_far_off():
    """A proposal from counts held still cannot seat two customers of one line at a new table."""
    worlds = NESTED.worlds(["aaa"])
    apart = sum(world.prob for world in worlds if len(world.seats) == len(world.tables))
    assert apart / sum(world.prob for world in worlds) < 0.6


def test_a_ratio_that_forgets_the_derivations_own_customers_fails(rng, monkeypatch):
    wrong = broken(moves.redraw_labels, "(cached + new) / chart.inside[place]", "1.0")
    monkeypatch.setattr(moves, "redraw_labels", wrong)
    traces, _ = chain(NESTED, ["aaa"], "redraw_lines", rng)
    assert excess(NESTED.posterior(["aaa"]), traces, rng) > 4
