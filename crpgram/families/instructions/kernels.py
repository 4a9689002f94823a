"""The large kernels that a run calls, so that they can be compiled side by side."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from crpgram.families.instructions.prediction.answering import OUTCOME, answer
from crpgram.families.instructions.prediction.averaging import SampledPosterior
from crpgram.families.instructions.problem import Problem
from crpgram.families.instructions.sampler.chain import Chain
from crpgram.families.instructions.sampler.snapshots import take_sample
from crpgram.families.instructions.sampler.sweep import move_rules, move_senses
from crpgram.families.instructions.search.guessing import guess_rules
from crpgram.families.instructions.search.seating import seat_plainly
from crpgram.families.instructions.settings import Responses


def usual_calls(problem: Problem, responses: Responses) -> Iterator[tuple[Any, ...]]:
    chain, rng = Chain(problem, np.arange(0), 0), np.random.default_rng(0)
    yield move_rules, chain.state, chain.plan, rng, 0
    yield move_senses, chain.state, chain.plan, rng, 0
    posterior = SampledPosterior(problem, responses, [[take_sample(chain.state)]], 0)
    yield (
        answer,
        *posterior.pose(("",), 0, responses, 0),
        np.zeros(1, OUTCOME),
        np.zeros(1, np.int16),
        rng,
    )
    if problem.search.guesses:
        yield guess_rules, chain.state, chain.plan, rng, 0
    yield seat_plainly, chain.state, 0, rng, 0
