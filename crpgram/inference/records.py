"""An evaluation item by item, as rows for a spreadsheet or a data frame."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from crpgram.corpus.kinds import Corpus, Episodes, Node, Pair, Tagged, Treebank, Words
from crpgram.corpus.trees import clean, format_tree
from crpgram.inference.posterior import Answer, Evaluation, input_of


def item_records(
    test: Corpus[Any], scores: Evaluation, predict: Callable[[list[Words]], list[Answer]]
) -> list[dict[str, Any]]:
    """Several episodes have no one language to answer in, so their rows lack the best answer."""
    items = scored_items(test)
    inputs = [] if isinstance(test, Episodes) else list(dict.fromkeys(map(input_of, items)))
    answers = dict(zip(inputs, predict(inputs), strict=True)) if inputs else {}
    rows = []
    for item, is_seen, log, right, out_of in zip(
        items, scores.is_seen, *scores.by_item, strict=True
    ):
        answer = answers.get(input_of(item))
        best, probability = next(iter(answer.items() if answer else ()), (None, None))
        has_gold = not math.isnan(right)
        rows.append(
            {
                "input": " ".join(input_of(item)),
                "right_answer": gold_of(item) if has_gold else None,
                "best_answer": best,
                "probability": probability,
                "seen": bool(is_seen),
                "is_right": bool(right == out_of) if has_gold else None,
                "log_likelihood": float(log),
            }
        )
    return rows


def scored_items(corpus: Corpus[Any]) -> list[Any]:
    """Those that an evaluation scores, in its order."""
    if isinstance(corpus, Episodes):
        return [pair for episode in corpus for pair in episode]
    if isinstance(corpus, Treebank):
        return [next(iter(clean(Treebank((tree,)))[0]), tree) for tree in corpus]
    return list(corpus)


def gold_of(item: Any) -> str:
    if isinstance(item, Node):
        return format_tree(item)
    if isinstance(item, Tagged):
        return " ".join(map("/".join, zip(*item, strict=True)))
    return " ".join(item.output if isinstance(item, Pair) else item)
