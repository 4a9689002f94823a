"""The Python side of a chain: it builds the arrays, makes room in them, and calls the kernels."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from crpgram.families.instructions import grammar as caches
from crpgram.families.instructions import menu
from crpgram.families.instructions import sweep as kernels
from crpgram.families.instructions.base import HEAD_CHOICES, draw_rank
from crpgram.families.instructions.channel import Channel
from crpgram.families.instructions.encoding import Encoded
from crpgram.families.instructions.grammar import Grammar
from crpgram.families.instructions.interpreter import new_workspace
from crpgram.families.instructions.likelihood import OBSERVER, SENTENCE, Sentences
from crpgram.families.instructions.pacing import is_outsize, shuffle
from crpgram.families.instructions.rules import (
    FUNCTIONS,
    JUXTAPOSITION,
    LEXICAL,
    MAX_CLASSES,
    copy_rule,
)
from crpgram.families.instructions.search.guessing import guess_rules
from crpgram.families.instructions.settings import Observation
from crpgram.families.instructions.sources import Base
from crpgram.families.instructions.state import CONTROL, GROUP, TOKEN, Hyperpriors, Lookup, State
from crpgram.kit.compiled.arrays import carry_on, recast
from crpgram.kit.compiled.jit import Records, kernel
from crpgram.kit.crp.hyperparameters import density, set_up_group
from crpgram.kit.crp.priors import Cache, starting_value
from crpgram.kit.crp.seating import dump_seating, restore_seating

VETO = 40, 300
"""The first so many sentences of a table may veto a change, if it has over so many."""


@dataclass(frozen=True)
class Problem:
    """A corpus under a model's settings: all that chains share."""

    corpus: Encoded
    base: Base
    channel: Channel
    observation: Observation
    exclusivity: float
    caches: tuple[Cache, Cache, Cache, Cache]
    """Of the words' restaurants, the lexical one, juxtaposition's, and the functions'."""
    words: Records
    clamped: Records
    """The rules of the last so many words."""
    inherited: Records
    """Customers of the shared restaurants from before this corpus."""
    echoes: np.ndarray
    subset: int
    guesses: int
    """0 if the chain only samples, and never searches."""


class Chain:
    def __init__(self, problem: Problem, order: np.ndarray, subset: int) -> None:
        """A chain over the items in this order, of which it anneals the first `subset`."""
        self.problem, self.order, self.subset = problem, order, subset
        self.most_while_hot = len(order) - int(is_outsize(problem.corpus).sum()) * (
            problem.guesses > 0
        )
        grammar = caches.empty_grammar(problem.base, problem.words, problem.exclusivity)
        shared, last = len(problem.base.sources), problem.base.sources[-1]
        grammar.seating.restaurants["concentration"][shared - 1] = last["concentration"]
        free = shared + len(problem.words) - len(problem.clamped)
        starts = (shared, LEXICAL, JUXTAPOSITION, FUNCTIONS)
        stops = (free, LEXICAL + 1, JUXTAPOSITION + 1, shared - int(last["serves_classes"]))
        self.groups = list(
            map(partial(set_up_group, grammar.seating), starts, stops, problem.caches)
        )
        self.priors = Hyperpriors(np.array(self.groups, GROUP), density(problem.observation.noise))
        self.state = State(grammar, *_lay_out(problem, order), np.zeros(1, CONTROL)[0])
        self.state.control["has_senses"] = True
        self._terms: tuple[float, float] | None = None

    @classmethod
    def shuffled(cls, problem: Problem, rng: Generator) -> Chain:
        return cls(problem, *shuffle(problem.corpus, problem.subset, problem.guesses > 0, rng))

    def place_given(self, rng: Generator) -> None:
        """Put the clamped and the inherited rules in place, before any sentence is seated."""
        clamped, inherited = self.problem.clamped, self.problem.inherited
        if len(clamped) or len(inherited):
            self._make_room(len(clamped) + len(inherited))
            _place_given(self.state.grammar, clamped, inherited, rng)

    @property
    def seated(self) -> int:
        return int(self.state.sentences.observer["sentences"])

    def unexplained(self) -> np.ndarray:
        """For each seated item, whether its output differs from the one that its seats give."""
        rows = self.state.sentences.rows[: self.seated]
        return rows["score"] != rows["intact"]

    def seat(self, count: int, rng: Generator, tries: int = 1) -> None:
        self._terms = None
        carry_on(
            lambda _: kernels.seat_sentences(
                self.state, count, tries, self.problem.guesses > 0, rng
            ),
            lambda: self._make_room(len(self.state.sentences.work.nodes)),
            0,
            count,
        )

    def guess(self, rng: Generator, guesses: int) -> None:
        """A step of the search, at the temperature that the control has."""
        self._terms = None
        carry_on(
            lambda table: guess_rules(self.state, guesses, table, rng),
            lambda: self._make_room(len(self.problem.words) + MAX_CLASSES),
            caches.FIRST_TABLE,
            self.state.grammar.extent["tables"],
        )

    def sweep(self, rng: Generator, proposals: int, on_likelihood: float, on_prior: float) -> None:
        control, self._terms = self.state.control, None
        control["on_likelihood"], control["on_prior"] = on_likelihood, on_prior
        carry_on(
            lambda token: kernels.sweep(self.state, self.priors, proposals, token, rng),
            lambda: self._make_room(2 * len(self.problem.words) + 2),
            0,
            self.state.sentences.observer["tokens"],
        )

    def log_terms(self) -> tuple[float, float]:
        """The log prior and the log likelihood."""
        if self._terms is None:
            self._terms = kernels.log_terms(self.state, self.priors)
        return self._terms

    def dump(self) -> dict[str, Any]:
        arrays: dict[str, Any] = {name: np.array(array) for name, array in self._changing().items()}
        symbols = self.problem.corpus.symbols
        arrays["seating"] = dump_seating(self.state.grammar.seating)
        return {"order": self.order, "subset": self.subset, "symbols": symbols, **arrays}

    @classmethod
    def restore(cls, problem: Problem, saved: dict[str, Any]) -> Chain:
        chain = cls(problem, saved["order"], saved["subset"])
        empty = chain.state.grammar
        grammar = empty._replace(
            seating=restore_seating(saved["seating"]),
            tables=recast(saved["tables"], empty.tables.dtype),
            rules=recast(saved["rules"], empty.rules.dtype),
            menu=recast(saved["menu"], empty.menu.dtype),
        )
        chain.state = chain.state._replace(grammar=grammar)
        for name, target in chain._changing().items():
            for field in saved[name].dtype.names or [slice(None)]:
                target[field] = saved[name][field]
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

    def _make_room(self, tables: int) -> None:
        self.state = self.state._replace(grammar=caches.with_room(self.state.grammar, tables))


def _lay_out(problem: Problem, order: np.ndarray) -> tuple[Sentences, Lookup]:
    corpus, observation = problem.corpus, problem.observation
    inputs = corpus.inputs.reordered(order)
    rows = np.zeros(len(order), SENTENCE)
    rows["start"], rows["stop"] = inputs.spans.T
    rows["seen_start"], rows["seen_stop"] = corpus.outputs.spans[order].T
    rows["item"], rows["echo"] = order, problem.echoes[order]
    rows["is_conditioned"] = observation.exact_primitives & (inputs.lengths == 1)

    noise = starting_value(observation.noise, 1.0)
    observer = np.array(
        [(noise, np.log(noise), observation.channel == "edit", *VETO, 0, 0)], OBSERVER
    )[0]
    readings = np.zeros(len(inputs.values), np.int32)
    work = new_workspace(inputs.lengths.max(initial=1))
    row = np.zeros(corpus.outputs.lengths.max(initial=0) + 1)
    spellings = corpus.alphabet.spellings_of(word for _, word in corpus.words)[inputs.values]
    sentences = Sentences(
        rows, readings, spellings, corpus.outputs.values, observer, problem.channel, work, row
    )

    tokens = np.zeros(len(readings), TOKEN)
    tokens["word"] = inputs.values
    tokens["sentence"] = np.repeat(np.arange(len(order)), inputs.lengths)
    narrow = inputs.values.astype(np.min_scalar_type(len(problem.words)))  # sorts by radix
    by_word = np.argsort(narrow, kind="stable").astype(np.int32)
    starts = np.searchsorted(inputs.values[by_word], np.arange(len(problem.words)))
    return sentences, Lookup(tokens, by_word, starts, np.zeros(len(order) + 1, np.int32))


@kernel
def _place_given(grammar: Grammar, clamped: Records, inherited: Records, rng: Generator) -> None:
    for number in range(len(clamped)):
        table = caches.open_table(grammar, len(grammar.words) - len(clamped) + number)
        rule = grammar.rules[table]
        copy_rule(clamped[number], rule)
        if grammar.words[grammar.tables[table].word].needs_rank:
            rule.rank = draw_rank(grammar.base.sources[rule.cache], rng.random())
        word, classes = grammar.words[grammar.tables[table].word], grammar.base.sources[0].classes
        if classes > 1 and word.needs_class:
            menu.draw_class(grammar, rule, rng)
            menu.order_class(grammar, table, rng)
        if classes > 1 and word.needs_head:
            rule.head = int(rng.random() * HEAD_CHOICES)
        caches.sit(grammar, table)
    for rule in inherited:
        menu.order_dish(grammar, rule, rule.cache, rng.random())
