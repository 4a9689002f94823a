"""Noticing that a test corpus is labelled in another scheme than the training corpus."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any

from crpgram.corpus.kinds import Corpus, Node, Tagged
from crpgram.corpus.notices import warn


def warn_of_other_labels(trained: Corpus[Any], test: Corpus[Any]) -> None:
    """Two tag sets may share a few names, such as SYM, so nearly all unknown is enough."""
    unknown = Counter(label for item in test for label in _labels(item))
    total, is_labelled = unknown.total(), False
    for item in trained:
        for label in _labels(item):
            is_labelled = True
            del unknown[label]
        if unknown.total() <= 0.8 * total:
            return
    if is_labelled:
        share = "none" if unknown.total() == total else "few"
        examples = ", ".join(label for label, _ in unknown.most_common(3))
        warn(
            f"the run knows {share} of this test's labels, such as {examples}, so its scores "
            "mean little; if the file has other labels too, the 'columns' option picks them",
            test.source,
        )


def _labels(item: object) -> Iterator[str]:
    if isinstance(item, Tagged):
        yield from item.tags
    elif isinstance(item, Node):
        if item.label:
            yield item.label
        for child in item.children:
            yield from _labels(child)
