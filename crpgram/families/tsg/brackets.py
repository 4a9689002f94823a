"""Labelled brackets, counted as EVALB counts them with COLLINS.prm.

These conventions are the Penn Treebank's. They touch the scores alone, never what is learned.
"""

from __future__ import annotations

from collections import Counter
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from crpgram.corpus.kinds import Node
from crpgram.corpus.trees import TRACE, category, is_tag, tagged_leaves
from crpgram.kit.scoring.brackets import overlap, phrases, ratio

PUNCTUATION = {",", ":", "``", "''", ".", TRACE}
"""Words with these tags in the gold tree take up no room."""
UNCOUNTED = {"TOP", "ROOT", "", *PUNCTUATION}
SAME_AS = {"PRT": "ADVP"}
SHORT = 40
"""The longest sentence in the customary second set of scores."""


class Tally(NamedTuple):
    matched: int
    wanted: int
    found: int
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
    return Counter(
        (SAME_AS.get(label, label), positions[start], positions[end])
        for node, start, end in phrases(tree)
        if (label := category(node.label)) not in UNCOUNTED
        and not is_tag(node)
        and positions[start] < positions[end]
    )


def scores(table: np.ndarray) -> dict[str, Any]:
    """From a record for each tree: its `Tally`, its `length`, and whether it `fell_back`."""
    trees = table[table["length"] > 0]
    short = trees[trees["length"] <= SHORT]
    return {
        "exact_match": float(np.mean(2 * trees["matched"] == trees["wanted"] + trees["found"])),
        "tagging_accuracy": ratio(trees["tags_right"], trees["tags"]),
        f"items_up_to_{SHORT}": len(short),
        **overlap(short, f"_up_to_{SHORT}"),
        "fallbacks": int(trees["fell_back"].sum()),
        "empty_trees": len(table) - len(trees),
    }
