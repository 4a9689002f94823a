"""Answering each item and then learning from it, without starting again.

Several chains go on from the run's. Each adds the new item, and redraws it and some earlier ones,
so it follows the posterior as the corpus grows. The chains stay independent: drawing them anew by
weight, as a particle filter would, lets one early wrong guess take over all of them.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from crpgram.corpus.kinds import Pair, Words
from crpgram.families.terms.outcomes.encoding import Encoding
from crpgram.families.terms.outcomes.posterior import Answering, Answers, OutcomeAnswer
from crpgram.families.terms.outcomes.state import State, visit
from crpgram.inference.settings import require_whole
from crpgram.kit.compiled.arrays import grown
from crpgram.kit.crp.seating import Seating

PARAMETER_PACE = 5
"""The parameters are sampled after one item in so many, as that costs more than the redraws."""


@dataclass(frozen=True)
class InSequence:
    chains: int
    redraws: int

    def __post_init__(self) -> None:
        require_whole("chains", self.chains, 1, 1_000)
        require_whole("redraws", self.redraws, 0)


class OutcomeLearner(Answering):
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
        self._states = [self._copy(states[n % len(states)]) for n in range(settings.chains)]

    def _answer(self, given: Words, output: str | None) -> OutcomeAnswer:
        results, index, rng = self._data.results(given), len(self._data.sentences), self._rng
        answer = self._weigh(given, results, [state.seating for state in self._states])
        self._data.add(Pair(given, (output or answer.best,)), results)
        for state in self._states:
            state.parts, state.sizes = grown(state.parts, index + 1), grown(state.sizes, index + 1)
            earlier = rng.choice(index, min(index, self._redraws), replace=False)
            visit(state, np.r_[index, earlier, index], 1.0, rng)
            if index % PARAMETER_PACE == 0:
                state.groups.resample(state.seating, rng, 1.0)
        return answer

    def _copy(self, state: State) -> State:
        seating = Seating(*(part.copy() for part in state.seating))
        parts, sizes = state.parts.copy(), state.sizes.copy()
        return replace(state, data=self._data, seating=seating, parts=parts, sizes=sizes)
