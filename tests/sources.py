"""Made-up text from a known source, and every short sentence, for taggers and parsers."""

import itertools
import random

from crpgram.corpus.kinds import Text

PRIORS = ("crp", "pitman-yor", "smoothed", "fixed")
TINY = Text((("A",), ("a", "b"), ("A", "."), ("ab",), ("b", "a"), ("Ab",), ("b",)))
WORDS = ["".join(own) for n in (1, 2, 3) for own in itertools.product("abA.", repeat=n)]
SHORT = Text((*((word,) for word in WORDS), *itertools.product(WORDS[:8], repeat=2)))


def sentences(count, seed, syllables=("ba", "di", "ko", "lu", "me", "na", "pi", "to")):
    """Triples of a determiner, a noun and a verb. Nearly every noun and verb is a new word."""
    rng = random.Random(seed)

    def word(ending):
        return "".join(rng.choices(syllables, k=rng.randint(3, 5))) + ending

    return [(rng.choice(["the", "a"]), word("n"), word("s")) for _ in range(count)]


def is_harmless(forgery):
    """Counts of moves, and the fields of an unused bin, are all that nothing follows."""
    return forgery.startswith("state.moves") or forgery.endswith((".2.restaurant", ".2.tables"))


def check_learning(log_likelihood):
    """More data scores better, and the source beats gibberish, given a function of two lists."""
    test, gibberish = sentences(20, 1), sentences(20, 1, [a + b for a in "zq" for b in "wxyz"])
    curve = [log_likelihood(sentences(size, 0), [test, gibberish]) for size in (3, 15, 100)]
    assert curve[0][0] < curve[1][0] < curve[2][0]
    assert all(real > made_up for real, made_up in curve)
