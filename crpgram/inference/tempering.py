"""Parallel tempering: each chain is a ladder of replicas that trade states."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from crpgram.inference.model import Model, Plain
from crpgram.inference.posterior import Answer, Posterior
from crpgram.inference.sampling import Sampling
from crpgram.inference.settings import require
from crpgram.kit.compiled.ranges import holds, within


def with_replicas(model: Model[Any, Any], sampling: Sampling) -> Model[Any, Any]:
    """The model that the runner sweeps."""
    if sampling.replicas == 1:
        return model
    require(sampling.hottest > 1, "sampling.hottest", "above 1 for replicas", sampling.hottest)
    return Tempered(model.for_tempering(), sampling.replicas, sampling.hottest)


@dataclass
class Ladder:
    states: list[Any]
    """Coldest first."""
    swaps: np.ndarray
    """For each pair of neighbours, the swaps accepted and proposed at T = 1."""


@dataclass(frozen=True)
class Tempered(Model[Any, Ladder]):
    """Replicas at temperatures spaced geometrically from the schedule's up to `hottest`.

    Only the coldest is traced and sampled.
    """

    model: Model[Any, Any]
    replicas: int
    hottest: float

    def init(self, data: Any, rng: Generator) -> Ladder:
        states = [self.model.init(data, rng) for _ in range(self.replicas)]
        return Ladder(states, np.zeros((self.replicas - 1, 2), np.int64))

    def sweep(self, state: Ladder, rng: Generator, temperature: float) -> None:
        """Sweep each replica, then propose a swap to the even pairs and to the odd ones.

        Neighbours i and j swap with probability min(1, exp((1/Ti - 1/Tj) * (Lj - Li))), where L
        is the term of the log joint that is tempered (Geyer 1991).
        """
        states = state.states
        ratio = max(self.hottest / temperature, 1) ** (1 / (self.replicas - 1))
        rungs = [temperature * ratio**rung for rung in range(self.replicas)]
        for replica, rung in zip(states, rungs, strict=True):
            self.model.sweep(replica, rng, rung)
        terms = [float(self.model.log_tempered(replica)) for replica in states]
        for cold in (*range(0, self.replicas - 1, 2), *range(1, self.replicas - 1, 2)):
            hot = cold + 1
            log_ratio = (1 / rungs[cold] - 1 / rungs[hot]) * (terms[hot] - terms[cold])
            accepted = -rng.exponential() < log_ratio
            if accepted:
                states[cold], states[hot] = states[hot], states[cold]
                terms[cold], terms[hot] = terms[hot], terms[cold]
            if temperature == 1:
                state.swaps[cold] += (accepted, 1)

    def acceptance(self, state: Ladder) -> Mapping[str, tuple[int, int]]:
        """The model's moves, summed over the ladder, and the swaps between each two rungs."""
        totals: dict[str, tuple[int, int]] = {}
        for replica in state.states:
            for move, (accepted, proposed) in self.model.acceptance(replica).items():
                before = totals.get(move, (0, 0))
                totals[move] = (before[0] + accepted, before[1] + proposed)
        for rung, (accepted, proposed) in enumerate(state.swaps.tolist(), 1):
            totals[f"swap {rung}-{rung + 1}"] = (accepted, proposed)
        return totals

    def dump(self, state: Ladder) -> Plain:
        return {"states": list(map(self.model.dump, state.states)), "swaps": state.swaps.copy()}

    def restore(self, data: Any, saved: Plain) -> Ladder:
        states = [self.model.restore(data, replica) for replica in saved["states"]]
        return Ladder(states, np.array(saved["swaps"]))

    def check_state(self, data: Any, saved: Plain) -> None:
        holds(len(saved["states"]) == self.replicas, "replicas")
        within(saved["swaps"], 0, np.inf, "swaps", (self.replicas - 1, 2))
        for replica in saved["states"]:
            self.model.check_state(data, replica)

    def check_samples(self, data: Any, samples: Sequence[Plain]) -> None:
        self.model.check_samples(data, samples)

    def prepare(self, corpus: Any) -> Any:
        return self.model.prepare(corpus)

    def posterior(self, data: Any, chains: Sequence[Sequence[Plain]], seed: int) -> Posterior:
        return self.model.posterior(data, chains, seed)

    def log_joint(self, state: Ladder) -> float:
        return self.model.log_joint(state.states[0])

    def sample(self, state: Ladder) -> Plain:
        return self.model.sample(state.states[0])

    def statistics(self, state: Ladder) -> Mapping[str, float]:
        return self.model.statistics(state.states[0])

    def renamed(self, answers: Sequence[Answer], reference: Sequence[Answer]) -> Sequence[Answer]:
        return self.model.renamed(answers, reference)

    def stuck(self, state: Ladder) -> float:
        return self.model.stuck(state.states[0])
