"""Scoring brackets, pooled over the sentences. Which brackets count is each family's choice."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from crpgram.corpus.kinds import Node
from crpgram.inference.posterior import Evaluation, ItemScores


def phrases(tree: Node) -> Iterator[tuple[Node, int, int]]:
    """Each node, with the positions at which its words start and end."""
    waiting: list[tuple[Node | str, int | None]] = [(tree, None)]
    position = 0
    while waiting:
        node, start = waiting.pop()
        if isinstance(node, str):
            position += 1
        elif start is None:
            waiting += [(node, position), *((child, None) for child in reversed(node.children))]
        else:
            yield node, start, position


def evaluate_brackets(
    tallies: Sequence[Mapping[str, float]],
    has_words: Sequence[bool],
    others: Callable[[np.ndarray], dict[str, Any]],
) -> Evaluation:
    """F1, precision and recall, and the family's `others`, from a tally of each tree with words.

    A tally has the tree's `log_prob`, and counts its `wanted`, `found` and `matched` brackets.
    `others` gets the tallies as records, in which a tree of traces alone has zeros.
    """
    table = np.zeros(len(has_words), [(name, float) for name in tallies[0]])
    table[np.flatnonzero(has_words)] = [tuple(tally.values()) for tally in tallies]
    return Evaluation.by(partial(_scores, table, others), len(table))


def _scores(
    table: np.ndarray, others: Callable[[np.ndarray], dict[str, Any]], rows: np.ndarray
) -> Evaluation:
    own = table[rows]
    by_item = ItemScores(own["log_prob"], 2 * own["matched"], own["wanted"] + own["found"])
    return Evaluation("f1", by_item, **(overlap(own) | others(own)))


def overlap(table: np.ndarray, suffix: str = "") -> dict[str, float]:
    return {
        f"f1{suffix}": ratio(2 * table["matched"], table["wanted"] + table["found"]),
        f"precision{suffix}": ratio(table["matched"], table["found"]),
        f"recall{suffix}": ratio(table["matched"], table["wanted"]),
    }


def ratio(part: np.ndarray, whole: np.ndarray) -> float:
    return float(part.sum() / (whole.sum() or 1))
