"""The tree substitution grammar's part of the runner's protocol."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import ClassVar, Self

import numpy as np
from numpy.random import Generator

from crpgram.corpus.kinds import Treebank
from crpgram.errors import InputError
from crpgram.families.tsg import checking
from crpgram.families.tsg.customers import log_orders
from crpgram.families.tsg.data import Data
from crpgram.families.tsg.exact import enumerate_samples, log_derivations
from crpgram.families.tsg.grammar import Sample
from crpgram.families.tsg.posterior import TreePosterior
from crpgram.families.tsg.settings import BaseSettings, TreeSettings, TsgSettings
from crpgram.families.tsg.state import LEAST_STOP, Hyperparameters, State
from crpgram.inference.model import Meanings, Migration, Model, Plain
from crpgram.inference.sampling import Sampling
from crpgram.inference.settings import Settings
from crpgram.kit.crp.groups import Group, Groups
from crpgram.kit.crp.hyperparameters import density, log_hyperpriors
from crpgram.kit.crp.priors import Beta, Hyperprior, Parameter, draw_parameter, starting_value
from crpgram.kit.crp.seating import gather_seating, log_seating
from crpgram.runs.findings import StoresData

LIMITS = np.inf, 1.0, 1.0
"""Of a concentration, a discount and a stop probability."""


def _settings_from_format_2(old: Settings) -> Settings:
    """Those runs cut a word's tag whenever they cut a phrase's label."""
    return old | {"trees": old["trees"] | {"cut_tags": not old["trees"]["keep_function_tags"]}}


@dataclass(frozen=True)
class TreeSubstitutionGrammar(TsgSettings, Model[Data, State], StoresData):
    """The fields are described in `models/tsg.toml`."""

    kinds: ClassVar = ("treebank",)
    adjustable: ClassVar = ("parsing",)
    migrations: ClassVar = {
        1: Migration(state=gather_seating),
        2: Migration(settings=_settings_from_format_2),
    }
    meanings: ClassVar = Meanings(
        crp="a grammar that reuses whole fragments of trees",
        fixed="the base alone, a bare PCFG",
        smoothed="a PCFG whose labels remember their parent and the sibling before",
    )

    def prepare(self, corpus: Treebank) -> Data:
        return Data.of(corpus, *self._grammar)

    def dump_data(self, data: Data) -> Plain:
        return data.dump()

    def restore_data(self, saved: Plain) -> Data:
        checking.check_data(saved)
        data = Data.restore(saved, *self._grammar)
        checking.check_links(data)
        return data

    def vocabulary(self, data: Data) -> Collection[str]:
        return data.base.words

    def sampling(self, data: Data) -> Sampling:
        """On real text, chains find different fragments, so many short ones predict best."""
        if self.prior == "smoothed":  # the counts say everything
            return Sampling(sweeps=30, chains=1, samples=1)
        nodes = len(data.trees.nodes)
        sweeps, samples = np.clip([2_000_000 // nodes, 100_000 // nodes], [100, 6], [1000, 100])
        chains = 8 if 20_000 < nodes < 500_000 else 4
        # The workbook's P0 is so small that two trees rarely give up a fragment that they share.
        sticky = self.base.kind == "workbook" and self._parameters[1] == 0 and nodes < 2000
        replicas = 4 if sticky and self.prior != "fixed" else 1
        return Sampling(sweeps=int(sweeps), chains=chains, samples=int(samples), replicas=replicas)

    def init(self, data: Data, rng: Generator) -> State:
        state = State(data, self._starting_values(data))
        state.start_from(rng.random(len(state.nodes)) < self.first_cuts, rng)
        return state

    def sweep(self, state: State, rng: Generator, temperature: float) -> None:
        if self.sampler != "flip":
            state.redraw(rng, temperature)
        if self.sampler != "blocked":
            state.flip(rng, temperature)
        if any(isinstance(p, Hyperprior) for p in self._parameters):
            self._resample(state, rng, temperature)

    def log_joint(self, state: State) -> float:
        """Of the trees, their derivations, the seating and the hyperparameters."""
        total = state.data.log_roots + log_seating(state.seating)
        total += log_orders(state.seating, state.nodes)
        for parameter, values in zip(self._parameters, state.hyperparameters, strict=True):
            total += log_hyperpriors(density(parameter), values[state.data.is_site])
        return total

    def sample(self, state: State) -> Plain:
        values, none = state.hyperparameters, np.zeros(0, np.int32)
        tables = state.extra_tables() if values.discount.any() else (none, none)
        return tuple(Sample(np.packbits(state.nodes["cut"]), *values, *tables))

    def posterior(self, data: Data, chains: Sequence[Sequence[Plain]], seed: int) -> TreePosterior:
        samples = [sample for chain in chains for sample in chain]
        return TreePosterior(data, self.parsing, samples, np.ones(len(samples)))

    def dump(self, state: State) -> Plain:
        return state.dump()

    def restore(self, data: Data, saved: Plain) -> State:
        return State.restore(data, saved)

    def check_state(self, data: Data, saved: Plain) -> None:
        checking.check_state(data, saved)

    def check_sample(self, data: Data, sample: Plain) -> None:
        checking.check_sample(data, sample)

    def check_average(self, data: Data, saved: Plain) -> None:
        checking.check_average(data, saved)

    def statistics(self, state: State) -> Mapping[str, float]:
        """Each hyperparameter that is sampled is given by its median over the labels."""
        rows = state.seating.restaurants
        found = {
            "fragments": np.count_nonzero(state.seating.servings["customers"]),
            "tables": rows["tables"].sum(),
            "customers": rows["customers"].sum(),
        }
        named = zip(Hyperparameters._fields, self._parameters, state.hyperparameters, strict=True)
        sampled = {name: values for name, given, values in named if isinstance(given, Hyperprior)}
        return found | {name: np.median(xs[state.data.is_site]) for name, xs in sampled.items()}

    def acceptance(self, state: State) -> Mapping[str, tuple[int, int]]:
        """For `flip`, a Gibbs move, the share of visits that changed the node."""
        return state.moves

    def exact(self, data: Data) -> TreePosterior:
        names = ("cache.concentration", "cache.discount", "base.stop")
        for name, parameter in zip(names, self._parameters, strict=True):
            if isinstance(parameter, Hyperprior):
                raise InputError(
                    f"exact inference needs a number for {name}, not {parameter}; "
                    "train with one, or with the model tsg-workbook"
                )
        samples, log_weights = enumerate_samples(data, self._starting_values(data))
        weights = np.exp(log_weights - log_weights.max())
        posterior = TreePosterior(data, self.parsing, samples, weights)
        posterior.log_evidence = float(np.logaddexp.reduce(log_weights))
        return posterior

    def log_evidence_draw(self, data: Data, rng: Generator, steps: int) -> float:
        """Sequential importance sampling: derive the trees in turn, with `steps` sweeps between.

        A sweep keeps the posterior given the trees so far, so the weight stays unbiased.
        """
        drawn = map(partial(_draw, len(data.labels), rng), self._parameters, LIMITS)
        state, total = State(data, Hyperparameters(*drawn)), data.log_roots
        for step in range(1, steps + 2):
            seated = -(-len(data.trees) * step // (steps + 1))
            total += state.seat_trees(seated, rng)
            if seated == len(data.trees):
                break
            self.sweep(state, rng, 1.0)
        return total

    def for_tempering(self) -> Self:
        if self._parameters[1] != 0:
            raise InputError(
                "parallel tempering is not exact with a discount (cache.discount): "
                "use the crp or fixed prior"
            )
        return _Tempered(**{f.name: getattr(self, f.name) for f in fields(self)})  # type: ignore[return-value]

    def log_tempered(self, state: State) -> float:
        """The derivations' probability, summed over seatings, is what a temperature flattens."""
        return log_derivations(state.nodes, state.hyperparameters)

    @property
    def _grammar(self) -> tuple[TreeSettings, BaseSettings]:
        """`smoothed` is the treebank's PCFG over labels with context: a fragment is one rule."""
        if self.prior != "smoothed":
            return self.trees, self.base
        ancestors, siblings = max(self.trees.ancestors, 1), max(self.trees.siblings, 1)
        trees = replace(self.trees, binarise=True, ancestors=ancestors, siblings=siblings)
        return trees, replace(self.base, kind="backoff", stop=1 - LEAST_STOP)

    @property
    def _parameters(self) -> tuple[Parameter, Parameter, Parameter]:
        cache = self.cache.under(self.prior)
        return cache.concentration, cache.discount, self._grammar[1].stop

    def _starting_values(self, data: Data) -> Hyperparameters:
        values = map(starting_value, self._parameters, LIMITS)
        return Hyperparameters(*(np.full(len(data.labels), float(value)) for value in values))

    def _resample(self, state: State, rng: Generator, temperature: float) -> None:
        """The parameters do not wait: an annealed run then predicts held-out trees better."""
        if self.sampler == "flip":
            state.seat(rng, again=True)  # these moves read the tables, which flips seldom change
        if isinstance(stop := self._parameters[2], Beta):
            state.resample_stop(stop.a, stop.b, rng)
        sites = Group("", self.cache.under(self.prior), np.flatnonzero(state.data.is_site), False)
        Groups(sites).resample(state.seating, rng, temperature=1.0)


class _Tempered(TreeSubstitutionGrammar):
    """The moves on hyperparameters ignore the temperature, so only the cold replica makes them."""

    def _resample(self, state: State, rng: Generator, temperature: float) -> None:
        if temperature == 1.0:
            super()._resample(state, rng, temperature)


def _draw(count: int, rng: Generator, parameter: Parameter, limit: float) -> np.ndarray:
    """One value a label. Those from a hyperprior keep clear of 0 and of the limit."""
    values = np.array([draw_parameter(parameter, rng, limit) for _ in range(count)], float)
    is_drawn = isinstance(parameter, Hyperprior)
    return np.clip(values, LEAST_STOP, limit - LEAST_STOP) if is_drawn else values
