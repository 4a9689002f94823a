import hashlib

import pytest

from crpgram.corpus.reading import read


def test_meanings_follow_the_grammar():
    meanings = {" ".join(given): " ".join(meant) for given, meant in read("scan")}
    assert len(meanings) == 20_910
    assert meanings["turn opposite left"] == "I_TURN_LEFT I_TURN_LEFT"
    assert meanings["look twice after run right"] == "I_TURN_RIGHT I_RUN I_LOOK I_LOOK"
    assert meanings["jump around left and walk"] == "I_TURN_LEFT I_JUMP " * 4 + "I_WALK"


@pytest.mark.parametrize(
    ("split", "sizes"),
    [
        ("simple", (16_728, 4_182)),
        ("length", (16_990, 3_920)),
        ("add-jump", (14_670, 7_706)),
        ("around-right", (15_225, 4_476)),
    ],
)
def test_splits_have_the_published_sizes(split, sizes):
    both, train, test = (read(f"scan-{split}{part}") for part in ("", ".train", ".test"))
    assert (len(train), len(test)) == sizes
    assert (both.items, both.queries) == (train.items, test.items)
    assert set(train).isdisjoint(test)


def test_the_simple_split_never_changes():
    commands = "\n".join(" ".join(item.input) for item in read("scan-simple.test"))
    assert hashlib.sha256(commands.encode()).hexdigest().startswith("9e8cf2973d3e90a8")
