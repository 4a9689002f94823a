"""The Python side of a chain: it builds the arrays, makes room in them, and calls the kernels."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from crpgram.families.instructions.language import rules
from crpgram.families.instructions.language.interpreter import new_workspace
from crpgram.families.instructions.language.rules import FUNCTIONS, JUXTAPOSITION, LEXICAL, RULE
from crpgram.families.instructions.prior import grammar as caches
from crpgram.families.instructions.prior.given import place_given
from crpgram.families.instructions.problem import Problem
from crpgram.families.instructions.sampler.joint import log_terms
from crpgram.families.instructions.sampler.likelihood import OBSERVER, SENTENCE, Sentences
from crpgram.families.instructions.sampler.state import CONTROL, TOKEN, Lookup, Plan, State
from crpgram.kit.compiled.arrays import carry_on, recast
from crpgram.kit.crp.hyperparameters import density, set_up_group
from crpgram.kit.crp.priors import starting_value
from crpgram.kit.crp.seating import dump_seating, restore_seating

GROUPS = ("words", "lexicon", "juxtaposition", "functions")
LAYOUTS = {"words": caches.WORD, "tables": caches.TABLE, "rules": RULE, "menu": RULE}
LAYOUTS |= {"extent": caches.EXTENT, "observer": OBSERVER, "control": CONTROL}
VETO = 40, 300
"""The first so many sentences of a table may veto a change, if it has over so many."""


class Chain:
    def __init__(self, problem: Problem, order: np.ndarray, subset: int) -> None:
        """A chain over the items in this order, of which it anneals the first `subset`."""
        self.problem, self.order, self.subset = problem, order, subset
        self.usable = len(order) - int(problem.waits.sum())
        grammar = caches.empty_grammar(problem.base, problem.words, problem.exclusivity)
        shared, last = len(problem.base.sources), problem.base.sources[-1]
        grammar.seating.restaurants["concentration"][shared - 1] = last["concentration"]
        free = shared + len(problem.words) - len(problem.clamped)
        starts = (shared, LEXICAL, JUXTAPOSITION, FUNCTIONS)
        stops = (free, LEXICAL + 1, JUXTAPOSITION + 1, shared - int(last["serves_classes"]))
        groups = tuple(map(partial(set_up_group, grammar.seating), starts, stops, problem.caches))
        self.traced = [
            (f"{name}.{field}", field, group.start)
            for name, group in zip(GROUPS, groups, strict=True)
            for field in ("concentration", "discount")
            if getattr(group, field).shape and group.start < group.stop
        ]
        noise_prior, control = density(problem.observation.noise), np.zeros(1, CONTROL)[0]
        self.state = State(grammar, *_lay_out(problem, order), groups, noise_prior, control)
        self._words = np.arange(free - shared), np.flatnonzero(problem.words["needs_rank"])
        self._terms: tuple[float, float] | None = None

    @property
    def seated(self) -> int:
        return int(self.state.sentences.observer["sentences"])

    @property
    def tokens(self) -> int:
        return int(self.state.sentences.observer["tokens"])

    @property
    def plan(self) -> Plan:
        search = self.problem.search
        if self.state.control["is_sparing"]:
            return Plan(*self._words, 1, min(search.guesses, 1), 1.0)
        return Plan(*self._words, search.proposals, search.guesses, 1.0)

    def heat(self, on_likelihood: float, on_prior: float) -> None:
        control = self.state.control
        control["on_likelihood"], control["on_prior"] = on_likelihood, on_prior

    def run(self, work: Callable[..., int], stop: int, *given: Any) -> None:
        """Have a kernel work until it reaches `stop`. It takes the state, and last its start."""
        self._terms = None
        carry_on(lambda start: work(self.state, *given, start), self.make_room, 0, stop)

    def make_room(self, tables: int = 0) -> None:
        """Enough for any kernel to go on: for each word, each table, or the longest sentence."""
        grammar, longest = self.state.grammar, len(self.state.sentences.work.places)
        tables += len(grammar.words) + grammar.extent["tables"] + longest + rules.MAX_CLASSES
        self.state = self.state._replace(grammar=caches.with_room(grammar, int(tables)))

    def place_given(self, rng: Generator) -> None:
        """Put the clamped and the inherited rules in place, before any sentence is seated."""
        clamped, inherited = self.problem.clamped, self.problem.inherited
        self.make_room(len(inherited))
        if len(clamped) or len(inherited):
            place_given(self.state.grammar, clamped, inherited, rng)

    def unexplained(self) -> np.ndarray:
        """For each seated item, whether its output differs from the one that its seats give."""
        rows = self.state.sentences.rows[: self.seated]
        return rows["score"] != rows["intact"]

    def log_terms(self) -> tuple[float, float]:
        """The log prior and the log likelihood."""
        self._terms = self._terms or log_terms(self.state)
        return self._terms

    def dump(self) -> dict[str, Any]:
        arrays: dict[str, Any] = {name: np.array(array) for name, array in self._changing().items()}
        symbols = self.problem.corpus.symbols
        arrays["seating"] = dump_seating(self.state.grammar.seating)
        return {"order": self.order, "subset": self.subset, "symbols": symbols, **arrays}

    @classmethod
    def restore(cls, problem: Problem, saved: dict[str, Any]) -> Chain:
        chain = cls(problem, saved["order"], saved["subset"])
        parts: Any = {x: recast(saved[x], LAYOUTS[x]) for x in ("tables", "rules", "menu")}
        grammar = chain.state.grammar._replace(seating=restore_seating(saved["seating"]), **parts)
        chain.state = chain.state._replace(grammar=grammar)
        for name, target in chain._changing().items():
            source = recast(saved[name], target.dtype) if name in LAYOUTS else saved[name]
            for field in source.dtype.names or [slice(None)]:
                target[field] = source[field]
        return chain

    def _changing(self) -> dict[str, Any]:
        """Everything that sweeps change, as views."""
        grammar, sentences = self.state.grammar, self.state.sentences
        return {
            **{name: getattr(grammar, name) for name in ("words", "tables", "rules", "menu")},
            "extent": grammar.extent,
            "observer": sentences.observer,
            "control": self.state.control,
            "readings": sentences.readings,
            **{name: sentences.rows[name] for name in ("score", "ceiling", "intact")},
        }


def _lay_out(problem: Problem, order: np.ndarray) -> tuple[Sentences, Lookup]:
    corpus, observation = problem.corpus, problem.observation
    inputs = corpus.inputs.reordered(order)
    rows = np.zeros(len(order), SENTENCE)
    rows["start"], rows["stop"] = inputs.spans.T
    rows["seen_start"], rows["seen_stop"] = corpus.outputs.spans[order].T
    rows["item"], rows["echo"] = order, problem.echoes[order]
    rows["is_conditioned"] = observation.exact_primitives & (inputs.lengths == 1)

    noise = starting_value(observation.noise, 1.0)
    is_graded = observation.channel == "edit"
    observer = np.array([(noise, np.log(noise), is_graded, *VETO, 0, 0)], OBSERVER)[0]
    readings = np.zeros(len(inputs.values), np.int32)
    work = new_workspace(inputs.lengths.max(initial=1))
    row = np.zeros(corpus.outputs.lengths.max(initial=0) + 1)
    spellings = corpus.alphabet.spellings_of(word for _, word in corpus.words)[inputs.values]
    seen, channel = corpus.outputs.values, problem.channel
    sentences = Sentences(rows, readings, spellings, seen, observer, channel, work, row)

    tokens = np.zeros(len(readings), TOKEN)
    tokens["word"] = inputs.values
    tokens["sentence"] = np.repeat(np.arange(len(order)), inputs.lengths)
    narrow = inputs.values.astype(np.min_scalar_type(len(problem.words)))  # sorts by radix
    by_word = np.argsort(narrow, kind="stable").astype(np.int32)
    starts = np.searchsorted(inputs.values[by_word], np.arange(len(problem.words)))
    affected = np.zeros(len(order) + 1, np.int32)
    return sentences, Lookup(tokens, by_word, starts, affected, np.zeros(1, RULE))
