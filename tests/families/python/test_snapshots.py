import enum
import io
import threading
from collections import Counter, defaultdict, deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest

from crpgram import InputError, Restaurant
from crpgram.families.python.snapshots import pour, take
from crpgram.runs.archive import read_archive, write_archive


class Side(enum.Enum):
    LEFT = 1


class Point(NamedTuple):
    x: int
    y: list


@dataclass(frozen=True, slots=True)
class Rule:
    name: str


class Model:
    # Classes are found in a model's module or in its class; pytest does not register this module.
    side, point, rule = Side, Point, Rule

    def base(self, dish):
        return 0.25


MODEL, DATA = Model(), object()


def through_a_file(state, fresh=None):
    file = io.BytesIO()
    write_archive(take(state, MODEL, DATA), file)
    file.seek(0)
    return pour(read_archive(file), fresh, MODEL, DATA)


@pytest.mark.parametrize(
    "value",
    [
        [1, 2.5, None, True, "x", -np.inf, 10**30],
        {("a", 1): {2, 3}, frozenset({1}): deque([1, [2]])},
        Counter("abca"),
        defaultdict(list, a=[1]),
        Point(1, [Rule("r"), Side.LEFT]),
        np.float32(0.1),
        [MODEL, DATA, MODEL.base],
        ["array", ["again", 0]],
    ],
)
def test_values_come_back_equal_and_of_their_type(value):
    restored = through_a_file(value)
    assert restored == value and type(restored) is type(value)


def test_what_was_shared_is_shared_and_what_was_not_is_not():
    row, cycle = [1], []
    cycle.append(cycle)
    one = np.zeros(2)
    fresh = [[0], [0], [0], [], one, one]
    state = through_a_file([row, row, [1], cycle, np.ones(2), np.arange(2.0)], fresh)
    assert state[0] is state[1] and state[0] is not state[2] and state[3][0] is state[3]
    assert state[4].tolist() == [1, 1] and state[5].tolist() == [0, 1]


def test_restoring_never_overwrites_the_data():
    data = {"lines": [["a"], ["b"]]}
    shuffled = data["lines"][::-1]
    assert pour(take(shuffled, MODEL, data), list(data["lines"]), MODEL, data) == [["b"], ["a"]]
    assert data == {"lines": [["a"], ["b"]]}


def test_restaurants_opened_during_a_run_come_back_under_their_parent(rng):
    def init():
        parent = Restaurant(lambda dish: 0.1, "gamma(1, 1)")
        return {"after": defaultdict(lambda: Restaurant(parent, 2, 0.5)), "others": {}}

    state = init()
    state["others"]["x"] = Restaurant(MODEL.base)
    for first, second in zip("abab", "baba", strict=True):
        state["after"][first].add(Rule(second), rng)
    restored = through_a_file(state, init())
    for context in "abc":  # "c" is opened by the fresh state's closure
        assert restored["after"][context].prob(Rule("a")) == state["after"][context].prob(Rule("a"))
    assert restored["others"]["x"].prob("y") == 0.25


@pytest.mark.parametrize(
    "value", [threading.Lock(), np.random.default_rng(0), np.array([None]), iter([]), b"x"]
)
def test_what_cannot_be_saved_is_refused(value):
    with pytest.raises(InputError, match="cannot be saved"):
        take({"part": value}, MODEL, DATA)


def test_a_snapshot_cannot_name_code_outside_the_model():
    with pytest.raises(InputError, match="cannot be found again"):
        pour(["object", "Popen", [], {}], None, MODEL, DATA)
