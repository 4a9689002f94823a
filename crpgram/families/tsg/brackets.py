"""Labelled brackets, counted as EVALB counts them with COLLINS.prm.

These conventions are the Penn Treebank's. They touch the scores alone, never what is learned.
"""

from __future__ import annotations

from collections import Counter
from itertools import accumulate
from typing import NamedTuple

from crpgram.corpus.kinds import Node
from crpgram.corpus.trees import TRACE, category, is_tag, tagged_leaves

PUNCTUATION = {",", ":", "``", "''", ".", TRACE}
"""Words with these tags in the gold tree take up no room."""
UNCOUNTED = {"TOP", "ROOT", "", *PUNCTUATION}
SAME_AS = {"PRT": "ADVP"}
SHORT = 40
"""The longest sentence in the customary second set of scores."""


class Tally(NamedTuple):
    matched: int
    gold: int
    predicted: int
    tags_right: int
    tags: int


def compare(gold: Node, predicted: Node) -> Tally:
    """Two trees of the same words."""
    tags, guesses = tagged_leaves(gold).tags, tagged_leaves(predicted).tags
    counted = [tag not in PUNCTUATION for tag in tags]
    positions = list(accumulate(counted, initial=0))
    wanted, found = _brackets(gold, positions), _brackets(predicted, positions)
    right = sum(c and tag == guess for c, tag, guess in zip(counted, tags, guesses, strict=True))
    return Tally((wanted & found).total(), wanted.total(), found.total(), right, positions[-1])


def _brackets(tree: Node, positions: list[int]) -> Counter[tuple[str, int, int]]:
    brackets: Counter[tuple[str, int, int]] = Counter()
    waiting: list[Node | str | tuple[str, int]] = [tree]
    word = 0
    while waiting:
        entry = waiting.pop()
        if isinstance(entry, str):
            word += 1
        elif isinstance(entry, Node):
            label = category(entry.label)
            if not is_tag(entry) and label not in UNCOUNTED:
                waiting.append((SAME_AS.get(label, label), positions[word]))
            waiting += reversed(entry.children)
        elif entry[1] < positions[word]:
            brackets[*entry, positions[word]] += 1
    return brackets
