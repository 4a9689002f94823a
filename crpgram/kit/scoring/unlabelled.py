"""The scores of brackets that were found in raw text, beside those of branching blindly.

They leave out punctuation, single words and the whole sentence, and count a span once however many
labels it has. That touches the scores alone, never what is learned.
"""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Callable, Iterable
from itertools import accumulate, groupby
from typing import Any

import numpy as np

from crpgram.corpus.kinds import Corpus, Node, Treebank, Words
from crpgram.corpus.trees import clean, has_words, leaves
from crpgram.errors import InputError
from crpgram.inference.posterior import Evaluation, ItemScores, input_of
from crpgram.kit.scoring.brackets import evaluate_brackets, overlap, phrases, ratio

Span = tuple[int, int]

NAMED_BRACKETS = {"-LRB-", "-RRB-", "-LSB-", "-RSB-", "-LCB-", "-RCB-"}
WORD_SIGNS = "%&#@§‰"
"""Unicode calls these punctuation, but they are read aloud."""
SHORT = 20
"""The longest sentence in the second set of scores, without its punctuation."""
BASELINES = (
    "left_branching",
    "right_branching",
    "left_branching_punctuation",
    "right_branching_punctuation",
)


def is_punctuation(word: str) -> bool:
    return word in NAMED_BRACKETS or all(
        (unicodedata.category(sign)[0] == "P" or sign == "`") and sign not in WORD_SIGNS
        for sign in word
    )


def segments(words: Words) -> list[Words]:
    """The stretches of words between punctuation marks."""
    return [tuple(run) for is_mark, run in groupby(words, is_punctuation) if not is_mark]


def spans_of(tree: Node) -> set[Span]:
    """Those of two words or more."""
    return {(start, end) for _, start, end in phrases(tree) if end - start > 1}


def evaluate_unlabelled(
    test: Corpus[Any],
    log_prob: Callable[[Words], float],
    bracket: Callable[[Words], tuple[float, Words, Iterable[Span]]],
) -> Evaluation:
    """The log-likelihood is of the words alone. Only trees have an F1, so the rest get NaN.

    `bracket` gives a sentence's log probability, the words that the model bracketed, which may
    lack the punctuation, and its spans over those.
    """
    if not isinstance(test, Treebank):
        logs = np.array([log_prob(input_of(item)) for item in test])
        return Evaluation("f1", ItemScores(logs, logs * math.nan, np.ones(len(logs))))
    if not (tallies := [_tally(gold, *bracket(leaves(gold))) for gold in clean(test)[0]]):
        raise InputError("there are no words to evaluate on", test.source)
    return evaluate_brackets(tallies, list(map(has_words, test)), _scores)


def _tally(gold: Node, log_prob: float, parsed: Words, spans: Iterable[Span]) -> dict[str, float]:
    """The gold brackets that the model has, and those of each baseline, given the same words."""
    wanted, found = _scored(spans_of(gold), leaves(gold)), _scored(spans, parsed)
    sizes = list(map(len, segments(parsed)))
    blind = (_branching(own, right) for own in ([sum(sizes)], sizes) for right in (False, True))
    return {
        "log_prob": log_prob,
        "length": sum(sizes),
        "wanted": len(wanted),
        "found": len(found),
        "matched": len(wanted & found),
        **{name: len(wanted & own) for name, own in zip(BASELINES, blind, strict=True)},
    }


def _branching(sizes: list[int], is_right: bool) -> set[Span]:
    """The tree that always branches one way, among segments of these sizes and inside each."""
    found = set[Span]()
    for size, end in zip(sizes, accumulate(sizes), strict=True):
        start = end - size
        found.add((start, sum(sizes)) if is_right else (0, end))
        found.update((at, end) if is_right else (start, at + 1) for at in range(start, end))
    return found


def _scored(spans: Iterable[Span], words: Words) -> set[Span]:
    """The spans over the words that count, less those that every tree has."""
    places = list(accumulate((not is_punctuation(word) for word in words), initial=0))
    moved = {(places[start], places[end]) for start, end in spans}
    return {(start, end) for start, end in moved if 1 < end - start < places[-1]}


def _scores(table: np.ndarray) -> dict[str, Any]:
    """From each tree's tally. A binary tree of n words has n - 2 brackets that count."""
    found: dict[str, Any] = {}
    for suffix, own in (("", table), (f"_up_to_{SHORT}", table[table["length"] <= SHORT])):
        found |= {f"items{suffix}": len(own), f"f1{suffix}": overlap(own)["f1"]}
        both = own["wanted"] + np.maximum(own["length"] - 2, 0)
        found |= {f"{name}_f1{suffix}": ratio(2 * own[name], both) for name in BASELINES}
    rule = "unlabelled spans pooled over sentences, without punctuation, single words"
    return found | {"convention": f"{rule} or whole sentences"}
