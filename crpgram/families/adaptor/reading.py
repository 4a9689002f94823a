"""Segmenting strings under a run's samples.

Each sample is a PCFG, with its counts held still. Every sample draws the same number of trees for
a string, and a segmentation's probability is its share of all the draws.
"""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from crpgram.corpus.kinds import Node, Words
from crpgram.families.adaptor.cuts import draw_cuts
from crpgram.families.adaptor.data import Data, pack
from crpgram.families.adaptor.layout import Chain, Mode, Work
from crpgram.families.adaptor.state import unpack_sample
from crpgram.families.adaptor.trees import build_tree
from crpgram.families.adaptor.workspace import workspace
from crpgram.inference.model import Plain

BATCH = 50_000_000
"""Units times draws that are held at once."""
TREES = 30
"""How many trees of the best segmentation are drawn, to find the commonest."""

Packed = tuple[np.ndarray, np.ndarray]
Cuts = tuple[int, ...]
"""The units, after the first, at which words start."""


class Reading(NamedTuple):
    log_prob: float
    """Minus infinity if the grammar cannot derive the string."""
    segmentations: dict[Cuts, float]
    """Best first."""


class Reader:
    def __init__(
        self, data: Data, samples: Sequence[Plain], learned: bool, draws: int, seed: int
    ) -> None:
        self._data, self._samples, self._seed = data, samples, seed
        self._mode = Mode(1.0, float(learned), True)
        self._each = math.ceil(draws / len(samples))

    def read(self, lines: Sequence[Sequence[int]], outputs: int) -> list[Reading]:
        distinct = list(dict.fromkeys(map(tuple, lines)))
        readings = {}
        for batch in _batches(distinct, BATCH // (self._each * len(self._samples))):
            text, edges = pack(batch)
            cuts = np.zeros((len(self._samples), self._each, len(text)), bool)
            logs = np.zeros((len(self._samples), len(batch)))
            with workspace(self._data.language, max(map(len, batch))) as work:
                for number in range(len(self._samples)):
                    chain = self._unpack(work, number)
                    self._draw(chain, number, (text, edges), cuts[number], logs[number])
            means = np.logaddexp.reduce(logs) - math.log(len(logs))
            for index, line in enumerate(batch):
                draws = cuts[np.isfinite(logs[:, index]), :, edges[index] + 1 : edges[index + 1]]
                draws = draws.reshape(len(draws) * self._each, len(line) - 1)
                readings[line] = Reading(float(means[index]), _rank(draws, outputs))
        return [readings[tuple(line)] for line in lines]

    def log_probs(self, lines: Sequence[Sequence[int]]) -> np.ndarray:
        """As `read` gives them, but with no trees drawn."""
        text, edges = pack(lines)
        no_cuts, logs = np.zeros((0, len(text)), bool), np.zeros((len(self._samples), len(lines)))
        with workspace(self._data.language, max(map(len, lines))) as work:
            for number, own in enumerate(logs):
                draw_cuts(self._unpack(work, number), text, edges, np.zeros(0), no_cuts, own)
        return np.asarray(np.logaddexp.reduce(logs) - math.log(len(logs)))

    def tree(self, line: Sequence[int], units: Words, wanted: Cuts) -> Node:
        """The commonest tree among draws that `read` made and that cut the line as wanted."""
        with workspace(self._data.language, len(line)) as work:
            trees = itertools.islice(self._trees(work, line, units, wanted), TREES)
            return Counter(trees).most_common(1)[0][0]

    def _trees(self, work: Work, line: Sequence[int], units: Words, wanted: Cuts) -> Iterator[Node]:
        text, edges = pack([line])
        for number in reversed(range(len(self._samples))):
            chain, logs = self._unpack(work, number), np.zeros(1)
            cuts = np.zeros((self._each, len(line)), bool)
            self._draw(chain, number, (text, edges), cuts, logs)
            for index in range(self._each if np.isfinite(logs[0]) else 0):
                if _places(cuts[index, 1:]) == wanted:  # draw again, as far as that one
                    count = self._draw(chain, number, (text, edges), cuts[: index + 1], logs)
                    yield build_tree(self._data.language, chain.forest, work.new[:count], units)

    def _draw(
        self, chain: Chain, number: int, lines: Packed, cuts: np.ndarray, logs: np.ndarray
    ) -> int:
        rng = np.random.default_rng([self._seed, number])
        uniforms = rng.random(self._each * len(chain.work.new))
        return draw_cuts(chain, *lines, uniforms, cuts, logs)

    def _unpack(self, work: Work, number: int) -> Chain:
        return Chain(work, *unpack_sample(self._data, self._samples[number]), self._mode)


def _batches(lines: list[tuple[int, ...]], most: int) -> Iterator[list[tuple[int, ...]]]:
    totals = itertools.accumulate(map(len, lines))
    for _, batch in itertools.groupby(lines, lambda _: next(totals) // (most + 1)):
        yield list(batch)


def _rank(draws: np.ndarray, outputs: int) -> dict[Cuts, float]:
    """The commonest rows. Of equally common ones, as in a long line, the most typical is first."""
    if not len(draws):
        return {}
    counts = Counter(map(bytes, np.packbits(draws, axis=1)))
    packed = np.frombuffer(b"".join(counts), np.uint8).reshape(len(counts), -1 if draws.size else 0)
    rows = np.unpackbits(packed, axis=1, count=draws.shape[1])
    shares = np.array(list(counts.values())) / len(draws)
    order = np.lexsort((rows @ (0.5 - shares @ rows), -shares))[:outputs]
    return {_places(rows[index]): float(shares[index]) for index in order}


def _places(marks: np.ndarray) -> Cuts:
    return tuple((marks.nonzero()[0] + 1).tolist())
