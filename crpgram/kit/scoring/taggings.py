"""A sentence's taggings as an answer, and the matching of two chains' invented tags."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, cast

import numpy as np

from crpgram.corpus.kinds import Words
from crpgram.inference.posterior import Answer


class Taggings(Answer):
    """An output reads `word/TAG word/TAG`."""

    def __init__(
        self, words: Words, taggings: Mapping[Words, float], notes: Iterable[str] = ()
    ) -> None:
        self.words = words
        self.tags = {" ".join(map("{}/{}".format, words, tags)): tags for tags in taggings}
        """By output."""
        outputs = {output: taggings[tags] for output, tags in self.tags.items()}
        super().__init__(" ".join(words), outputs, notes)

    def details(self, output: str) -> dict[str, Any]:
        """The tags as a list, since a word or a tag may itself hold a slash."""
        return {"tags": list(self.tags[output])} if output in self.tags else {}


def likeliest(names: Sequence[str], probs: np.ndarray) -> str:
    """Up to three tags with their probabilities, for people."""
    ranked = np.argsort(-probs, kind="stable")[:3]
    return "  ".join(f"{names[at]} {probs[at]:.2f}" for at in ranked if probs[at] >= 0.005)


def relabelled(
    answers: Sequence[Answer], reference: Sequence[Answer], always: bool = False
) -> Sequence[Answer]:
    """Taggings whose tags mostly differ from the reference's, renamed to match them.

    Tags that were induced from raw text have arbitrary names, which each chain gives its own way.
    With `always`, they are renamed even if most already match.
    """
    ours, theirs = (cast(Sequence[Taggings], side) for side in (answers, reference))
    pairs: Counter[tuple[str, str]] = Counter()
    for own, other in zip(ours, theirs, strict=True):
        pairs.update(zip(own.tags[own.best], other.tags[other.best], strict=True))
    matching = sum(count for (tag, name), count in pairs.items() if tag == name)
    if 2 * matching > pairs.total() and not always:
        return answers
    names: dict[str, str] = {}
    for (tag, name), _ in pairs.most_common():
        if tag not in names and name not in names.values():
            names[tag] = name

    def renamed(tags: Words) -> Words:
        return tuple(names.get(tag, f"{tag}?") for tag in tags)

    return [Taggings(a.words, {renamed(a.tags[o]): p for o, p in a.items()}) for a in ours]
