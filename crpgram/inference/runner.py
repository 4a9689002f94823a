"""The one runner: it owns the chains, their random generators and the schedule."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.random import Generator, SeedSequence

from crpgram.errors import InputError
from crpgram.inference.jobs import count_jobs
from crpgram.inference.model import Model, Plain
from crpgram.inference.sampling import Sampling
from crpgram.inference.settings import require_whole

QUICK_SWEEP = 3e-4
"""Seconds. Quicker sweeps are mostly Python, and threads would only fight over the GIL."""


@dataclass
class Chain:
    rng: Generator
    restore: Callable[[], Any] | None = None
    """Gives the state of a saved chain."""
    trace: dict[str, list[float]] = field(default_factory=lambda: {"log_joint": []})
    """The log joint and the model's statistics after each sweep."""
    samples: list[Plain] = field(default_factory=list)
    best: tuple[float, Plain] | None = None
    """The best sample so far with its log joint, while there are no samples of the posterior."""
    restarts: int = 0
    fallback: Plain = None
    """The best of the stuck attempts, kept in case every restart gets stuck."""

    @cached_property
    def state(self) -> Any:
        """None until the first sweep. A saved one waits to be used, as samples answer queries."""
        return self.restore and self.restore()

    @property
    def sweeps(self) -> int:
        return len(self.trace["log_joint"])


class Sweep(NamedTuple):
    """Where a run stands. `number` counts the sweeps of the chain that has done fewest."""

    number: int
    temperature: float
    log_joint: tuple[float, ...]
    """One for each chain."""


class Run:
    """Independent chains of one model on one corpus.

    Each chain has a generator of its own, so the result depends on the seed alone, and not on
    the threads or on where the run paused.
    """

    def __init__(
        self, model: Model[Any, Any], data: Any, sampling: Sampling, seed: int, saved: Plain = None
    ) -> None:
        self.model, self.data, self.seed = model, data, seed
        if saved is None:
            self._follow(*sampling.settled())
            seeds = SeedSequence(seed).spawn(sampling.chains)
            self.chains = [Chain(np.random.default_rng(child)) for child in seeds]
        else:
            self._follow(sampling, saved["temperatures"])
            self.chains = [self._restore(*numbered) for numbered in enumerate(saved["chains"])]

    @property
    def finished(self) -> bool:
        return all(chain.sweeps == self.sampling.sweeps for chain in self.chains)

    def set_total(self, sweeps: int) -> None:
        """Change the total number of sweeps. Further ones keep the last temperature."""
        require_whole("sweeps", sweeps, 0)
        done = max(chain.sweeps for chain in self.chains)
        if sweeps < done:
            raise InputError(f"the run has done {done} sweeps, so its total cannot be {sweeps}")
        sampling = replace(self.sampling, sweeps=int(sweeps))
        sampling.check_size()
        more = max(sweeps - len(self.temperatures), 0)
        self._follow(sampling, np.pad(self.temperatures, (0, more), mode="edge"))

    def sweeps(self, jobs: int | None = None, seconds: float = 0.0) -> Iterator[Sweep]:
        """Sweep every chain once, or for about `seconds`, then yield; and so on to the end.

        Nothing runs while the caller has control. Sweeps never run on the main thread, where
        Ctrl-C could strike in the middle of one.
        """
        lanes = jobs = min(count_jobs(jobs), len(self.chains))
        with ThreadPoolExecutor(jobs) as threads:
            while not self.finished:
                waiting = [chain for chain in self.chains if chain.sweeps < self.sampling.sweeps]
                waiting.sort(key=lambda chain: chain.sweeps)
                shares = [waiting[lane::lanes] for lane in range(min(lanes, len(waiting)))]
                pace = max(threads.map(self._advance, shares, [seconds] * len(shares)))
                lanes = jobs if pace > QUICK_SWEEP else 1
                number = min(chain.sweeps for chain in self.chains)
                latest = ((chain.trace["log_joint"] or [np.nan])[-1] for chain in self.chains)
                yield Sweep(number, float(self.temperatures[max(number - 1, 0)]), tuple(latest))

    def dump(self) -> Plain:
        """All that changes as the run goes on."""
        chains = [self._dump(chain) for chain in self.chains]
        return {
            "sampling": asdict(self.sampling),
            "temperatures": self.temperatures,
            "chains": chains,
        }

    def _follow(self, sampling: Sampling, temperatures: np.ndarray) -> None:
        self.sampling, self.temperatures = sampling, temperatures
        self._kept = sampling.kept_sweeps(temperatures)
        cold = np.flatnonzero(temperatures == 1.0)
        self._cooled = int(cold[0]) if len(cold) else 0

    def _advance(self, chains: Sequence[Chain], seconds: float) -> float:
        """Share the time among the chains. Returns the CPU seconds that a sweep took."""
        started, done = time.thread_time(), 0
        for chain in chains:
            deadline = time.perf_counter() + seconds / len(chains)
            while chain.sweeps < self.sampling.sweeps:
                self._sweep(chain)
                done += 1
                if time.perf_counter() >= deadline:
                    break
        return (time.thread_time() - started) / done

    def _sweep(self, chain: Chain) -> None:
        model, number = self.model, chain.sweeps
        if number == 0 and chain.restarts:
            chain.state = model.init_again(self.data, chain.rng, chain.restarts)
        elif number == 0:
            chain.state = model.init(self.data, chain.rng)
        model.sweep(chain.state, chain.rng, float(self.temperatures[number]))
        log_joint = float(model.log_joint(chain.state))
        for name, value in {**model.statistics(chain.state), "log_joint": log_joint}.items():
            chain.trace.setdefault(name, []).append(float(value))
        if self._kept[number]:
            chain.samples.append(model.sample(chain.state))
            chain.best = None
        elif not chain.samples and (chain.best is None or log_joint > chain.best[0]):
            chain.best = (log_joint, model.sample(chain.state))
        if chain.sweeps == self._cooled and self.sampling.restarts:
            self._restart_if_stuck(chain, log_joint)

    def _restart_if_stuck(self, chain: Chain, log_joint: float) -> None:
        """Start a stuck chain again, or when restarts run out, go on from its best attempt."""
        doubt = float(self.model.stuck(chain.state))
        if not doubt:
            chain.fallback = None
            return
        if chain.fallback is None or log_joint > chain.fallback["trace"]["log_joint"][-1]:
            chain.fallback = self._dump_attempt(chain)
        if chain.restarts < doubt * self.sampling.restarts:
            chain.restarts += 1
            chain.trace = {"log_joint": []}
        else:
            self._restore_attempt(chain, chain.fallback)
            chain.fallback = None

    def _dump_attempt(self, chain: Chain) -> Plain:
        state = None if chain.state is None else self.model.dump(chain.state)
        return {"state": state, "trace": {name: np.array(xs) for name, xs in chain.trace.items()}}

    def _restore_attempt(self, chain: Chain, saved: Plain) -> None:
        if saved["state"] is not None:
            vars(chain).pop("state", None)
            chain.restore = partial(self.model.restore, self.data, saved["state"])
        chain.trace = {name: values.tolist() for name, values in saved["trace"].items()}

    def _dump(self, chain: Chain) -> Plain:
        return self._dump_attempt(chain) | {
            "rng": chain.rng.bit_generator.state,
            "spawned": cast(SeedSequence, chain.rng.bit_generator.seed_seq).n_children_spawned,
            "samples": list(chain.samples),
            "best": chain.best,
            "restarts": chain.restarts,
            "fallback": chain.fallback,
        }

    def _restore(self, index: int, saved: Plain) -> Chain:
        # A generator's state leaves out the seeds from which it spawns others.
        seeds = SeedSequence(
            self.seed, spawn_key=[index], n_children_spawned=saved.get("spawned", 0)
        )
        chain = Chain(np.random.default_rng(seeds), samples=[*saved["samples"]], best=saved["best"])
        chain.restarts, chain.fallback = saved["restarts"], saved["fallback"]
        chain.rng.bit_generator.state = saved["rng"]
        self._restore_attempt(chain, saved)
        return chain
