"""Answering each item and then learning from it, by a particle filter (Fearnhead 2004).

Each particle is a state of the sampler. A new item is added to all, and multiplies each one's
weight by an unbiased estimate of its probability. When a few hold most of the weight, particles
are drawn anew by weight. Then each redraws some items, which leaves the posterior as it is.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from crpgram.corpus.kinds import Pair, Words
from crpgram.families.terms.outcomes.encoding import Encoding
from crpgram.families.terms.outcomes.posterior import Answering, Answers, OutcomeAnswer
from crpgram.families.terms.outcomes.state import State, visit
from crpgram.inference.settings import require_whole
from crpgram.kit.compiled.arrays import grown
from crpgram.kit.crp.seating import Seating


@dataclass(frozen=True)
class InSequence:
    particles: int
    redraws: int

    def __post_init__(self) -> None:
        require_whole("particles", self.particles, 1, 1_000)
        require_whole("redraws", self.redraws, 0, 100_000)


class Learner(Answering):
    def __init__(
        self,
        data: Encoding,
        states: Sequence[State],
        answers: Answers,
        settings: InSequence,
        seed: int,
    ) -> None:
        super().__init__(data.growing(), answers)
        self._redraws, self._rng = settings.redraws, np.random.default_rng(seed)
        self._states = [self._copy(states[n % len(states)]) for n in range(settings.particles)]
        self._logs = np.zeros(settings.particles)

    def grammar(self) -> dict[str, Any]:
        raise NotImplementedError

    def show(self) -> str:
        raise NotImplementedError

    def _answer(self, given: Words, output: str | None) -> OutcomeAnswer:
        results = self._data.results(given)
        logs = self._scores(given, results, [state.seating for state in self._states])
        answer = self._weighed(given, results, logs + self._logs[:, None])
        self._data.add(Pair(given, (output or answer.best,)), results)
        self._learn(len(self._data.sentences) - 1)
        return answer

    def _learn(self, index: int) -> None:
        rng, count = self._rng, len(self._states)
        for number, state in enumerate(self._states):
            state.parts, state.sizes = grown(state.parts, index + 1), grown(state.sizes, index + 1)
            self._logs[number] += visit(state, np.array([index]), 1.0, rng)
        if not np.isfinite(self._logs.max()):
            self._logs[:] = 0.0
        weights = np.exp(self._logs - self._logs.max())
        if 2 * weights.sum() ** 2 < count * np.sum(weights**2):
            points = (rng.random() + np.arange(count)) / count * weights.sum()
            drawn = np.minimum(np.searchsorted(np.cumsum(weights), points), count - 1)
            self._states, self._logs[:] = [self._copy(self._states[n]) for n in drawn], 0.0
        for state in self._states:
            earlier = rng.choice(index, min(index, self._redraws), replace=False)
            visit(state, np.r_[earlier, index], 1.0, rng)
            state.groups.resample(state.seating, rng, 1.0)

    def _copy(self, state: State) -> State:
        seating = Seating(*(part.copy() for part in state.seating))
        parts, sizes = state.parts.copy(), state.sizes.copy()
        return replace(state, data=self._data, seating=seating, parts=parts, sizes=sizes)
