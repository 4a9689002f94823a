import pytest

import crpgram
from crpgram import catalog


@pytest.fixture
def pose():
    """A model and its problem, from 'input > output' items and changes to the default settings."""

    def make(items, settings=None, model="instructions"):
        pairs = [tuple(item.split(">")) for item in items]
        made = catalog.make_model(catalog.choose(model, settings or {})[1])
        return made, made.prepare(crpgram.read(pairs))

    return make


@pytest.fixture(scope="session")
def miniscan():
    return crpgram.train("miniscan", jobs=1)


@pytest.fixture
def tiny():
    """Settings under which a corpus of two words can be enumerated."""
    return {
        "extras": {"use": "never"},
        "base": {
            "primitive_lengths": [0.2, 0.8],
            "template_lengths": [0, 0.4, 0.6],
            "postfix": 1,
            "prefix": 0,
            "infix": 0,
            "word_slot": 0,
            "ranks": 1,
            "constant": 0,
        },
        "juxtaposition": {"plain": 1, "reversed": 0, "word_slot": 0},
        "words": {"concentration": 0.8, "discount": 0.3},
        "lexicon": {"concentration": 1.5, "discount": 0.4},
        "functions": {"concentration": 0.7, "discount": 0.2},
        "observation": {"noise": 0.3},
    }
