"""What the shape and the last letters of an unknown word say about its tag.

Each shape, and each suffix within a shape, has a restaurant of tags. Its base is the restaurant
of the suffix one letter shorter, and its customers are the known word types that end so. An
unknown word is observed as its longest known suffix, whose probability given a tag follows by
Bayes' rule. Brants (2000) interpolates suffixes in much the same way.
"""

from __future__ import annotations

from array import array
from collections.abc import Sequence

import numpy as np

from crpgram.kit.crp.formulas import predictives
from crpgram.kit.crp.seating import RESTAURANT
from crpgram.kit.scoring.spelling import SHAPE, shape

Ending = str
"""A word's shape, padded with spaces to `SHAPE` marks, then its letters from the last one back."""


class Endings:
    def __init__(
        self, types: Sequence[tuple[str, int]], tags: int, suffix: int, concentration: float
    ) -> None:
        """`types` are the distinct pairs of a word and the number of its tag."""
        self._suffix = suffix
        self._numbers: dict[Ending, int] = {"": 0}
        parents, rooms, dishes = [0], array("q"), array("q")
        for word, tag in types:
            room = 0
            for part in _parts(self._ending(word)):
                parent, room = room, self._numbers.setdefault(part, len(parents))
                if room == len(parents):
                    parents.append(parent)
                rooms.append(room)
                dishes.append(tag)
        keys, eaters = np.unique(np.array(rooms) * tags + np.array(dishes), return_counts=True)
        where, self._dishes = np.divmod(keys, tags)
        rows = np.zeros(len(parents), RESTAURANT)
        rows["concentration"], rows["customers"] = concentration, np.bincount(rooms)
        # Without a discount, the number of tables does not matter.
        self._cached, self._new = predictives(rows, where, eaters, np.ones_like(eaters))
        self._starts = np.searchsorted(where, np.arange(len(parents) + 1))
        self._customers = rows["customers"]

        # The sum over endings of customers times P(tag | ending). An ending's new tables pass
        # their share of its weight on to its parent, which comes before it.
        weights, new = self._customers.astype(float).tolist(), self._new.tolist()
        for room in range(len(parents) - 1, 0, -1):
            weights[parents[room]] += weights[room] * new[room]
        from_tables = np.bincount(self._dishes, np.array(weights)[where] * self._cached, tags)
        self._totals = from_tables + weights[0] * new[0] / tags

    def probs(self, word: str) -> np.ndarray:
        """For each tag, the probability that an unknown word ends as this one does."""
        return self.probs_of_ending(self._ending(word))

    def probs_of_ending(self, ending: Ending) -> np.ndarray:
        """As `probs`, for the longest part of the ending that a known word has."""
        of_tag, room = np.full(len(self._totals), 1 / len(self._totals)), 0
        for part in _parts(ending):
            if part not in self._numbers:
                break
            room = self._numbers[part]
            own = slice(self._starts[room], self._starts[room + 1])
            of_tag *= self._new[room]
            of_tag[self._dishes[own]] += self._cached[own]
        return of_tag * self._customers[room] / self._totals

    def _ending(self, word: str) -> Ending:
        return shape(word).ljust(SHAPE) + word.lower()[::-1][: self._suffix]


def _parts(ending: Ending) -> list[Ending]:
    """Nothing, the shape, and then the shape with one more letter each time."""
    return ["", *(ending[:length] for length in range(SHAPE, len(ending) + 1))]
