"""The chunker written out naively. It shares no code with the sampler or the chart."""

import itertools
import re
from collections import Counter, defaultdict

OPTIONS = {"^": "OB", "O": "OB$", "B": "I", "I": "OBI$"}
STEPS = [tag + following for tag in "OBI" for following in OPTIONS[tag]]
ADDED, ALPHA, DISCOUNT, UNKNOWN = 0.4, 0.7, 0.4, 0.2
SETTINGS = {
    "direction": "right",
    "added": ADDED,
    "unknown_words": UNKNOWN,
    "words": {"concentration": ALPHA, "discount": DISCOUNT},
}


def taggings(length):
    every = map("".join, itertools.product("OBI", repeat=length))
    return [tags for tags in every if re.fullmatch("(O|BI+)+", tags)]


def pairs(tags):
    return list(map("".join, itertools.pairwise(f"^{tags}$")))


def of_tags(segments):
    counts, prob = Counter(), 1.0
    for pair in (pair for tags in segments for pair in pairs(tags)):
        prob *= (counts[pair] + ADDED) / (counts[pair[0]] + ADDED * len(OPTIONS[pair[0]]))
        counts.update([pair, pair[0]])
    return prob


def by_tables(segments, text, prior):
    """P(the tags, the words, and this many tables in all)."""
    words, discount = [w for own in text for w in own], DISCOUNT * (prior == "pitman-yor")
    base, states = (1 - UNKNOWN) / len(set(words)), [(of_tags(segments), [])]
    for draw in zip((step for tags in segments for step in pairs(tags)[1:]), words, strict=True):
        later = []
        for prob, tables in states:
            here = [size for (step, _), size in tables if step == draw[0]]
            opening = (ALPHA + discount * len(here)) / (ALPHA + sum(here))
            later.append((prob * base * (1 if prior == "fixed" else opening), [*tables, (draw, 1)]))
            for at, (served, size) in enumerate(tables):
                if served == draw and prior != "fixed":
                    joined = [*tables[:at], (draw, size + 1), *tables[at + 1 :]]
                    later.append((prob * (size - discount) / (ALPHA + sum(here)), joined))
        states = later
    found = defaultdict(float)
    for prob, tables in states:
        found[len(tables)] += prob
    return found
