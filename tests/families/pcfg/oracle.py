"""The latent PCFG written out naively. It shares no code with the sampler or the chart."""

import itertools
from collections import Counter, defaultdict

CATEGORIES, CLASSES = 2, 2
SETTINGS = {
    "categories": CATEGORIES,
    "classes": CLASSES,
    "unknown_words": 0.2,
    "rules": {"concentration": 0.6, "discount": 0.5},
    "words": {"concentration": 1.5, "discount": 0.3},
    "search.edits": 0,
}


def trees(words, category):
    """Each tree of the words under a category, as its (restaurant, dish) draws in preorder."""
    if len(words) == 1:
        for tag in range(CLASSES):
            yield (category, CATEGORIES**2 + tag), (CATEGORIES + 1 + tag, words[0])
    for split in range(1, len(words)):
        for left, right in itertools.product(range(CATEGORIES), repeat=2):
            for first in trees(words[:split], left):
                for second in trees(words[split:], right):
                    yield (category, left * CATEGORIES + right), *first, *second


def rooted(words):
    return [((CATEGORIES, a), *tree) for a in range(CATEGORIES) for tree in trees(words, a)]


def base(restaurant, dish, types):
    if restaurant > CATEGORIES:
        return 0.8 / types
    if restaurant == CATEGORIES:
        return 1 / CATEGORIES
    return 0.5 / CATEGORIES**2 if dish < CATEGORIES**2 else 0.5 / CLASSES


def by_tables(draws, prior, types):
    """P(the draws, and this many tables in all)."""
    states = {frozenset(): 1.0}
    for where, dish in draws:
        cache = SETTINGS["words" if where > CATEGORIES else "rules"]
        alpha, discount = cache["concentration"], cache["discount"] * (prior == "pitman-yor")
        later = defaultdict(float)
        for frozen, prob in states.items():
            counts = Counter(dict(frozen))
            total = counts["n", where] + alpha
            joining = (counts["n", where, dish] - discount * counts["t", where, dish]) / total
            opening = (alpha + discount * counts["t", where]) / total
            joining, opening = (0, 1) if prior == "fixed" else (joining, opening)
            counts.update([("n", where), ("n", where, dish)])
            if joining:
                later[frozenset(counts.items())] += prob * joining
            counts.update([("t", where), ("t", where, dish), "tables"])
            later[frozenset(counts.items())] += prob * opening * base(where, dish, types)
        states = later
    found = defaultdict(float)
    for frozen, prob in states.items():
        found[dict(frozen)["tables"]] += prob
    return found


def shape(draws):
    """The brackets in preorder: True for a pair, and False for a word."""
    return tuple(dish < CATEGORIES**2 for where, dish in draws if where < CATEGORIES)
