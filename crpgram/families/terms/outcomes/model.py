"""The settings of `terms` for outcomes, and its part of the runner's protocol."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from crpgram.corpus.kinds import Situated, Words
from crpgram.corpus.notices import warn
from crpgram.corpus.worlds import NEEDS_OPERATIONS, as_json
from crpgram.errors import InputError
from crpgram.families.terms.notation.sentences import PUNCTUATION, Folding
from crpgram.families.terms.outcomes import checking
from crpgram.families.terms.outcomes.chart import PART
from crpgram.families.terms.outcomes.encoding import MAX_WORDS, Encoding
from crpgram.families.terms.outcomes.forest import Grower, Limits
from crpgram.families.terms.outcomes.guessing import Guess, guess_meanings
from crpgram.families.terms.outcomes.learner import InSequence, OutcomeLearner
from crpgram.families.terms.outcomes.operations import NEVER
from crpgram.families.terms.outcomes.posterior import Answers, OutcomePosterior
from crpgram.families.terms.outcomes.state import State, seat, visit
from crpgram.families.terms.prior.caches import MILD, check_concentrations, groups_of, is_cached
from crpgram.families.terms.sampler.samples import count_orders, counts_of
from crpgram.families.terms.sampler.seated import SeatedModel
from crpgram.inference.model import Meanings, Plain
from crpgram.inference.sampling import Sampling
from crpgram.inference.sequential import weigh_in_turn
from crpgram.inference.settings import require
from crpgram.kit.crp.priors import Cache, Prior

EFFORT = 4e7
"""The work that a default run aims at, in the units of `_work_of_sweep`."""
FEWEST_CHAINS, MOST_CHAINS = 4, 8
FEWEST_SWEEPS, MOST_SWEEPS = 16, 150
FEW_ITEMS = 5
"""If more than so many items are all unexplained, the operations do not suit the corpus."""


@dataclass(frozen=True)
class OutcomeModel(SeatedModel[Encoding, State]):
    """The fields are described in `models/outcomes.toml`."""

    kinds: ClassVar = ("outcomes",)
    adjustable: ClassVar = ("answers", "sequence")
    meanings: ClassVar = Meanings(
        crp="a grammar that stores whole phrases and reuses them",
        fixed="the base alone, which learns nothing and so guesses among the possible outcomes",
        smoothed="a grammar with the same smoothed counts, which builds each phrase word by word",
    )

    prior: Prior
    fold: bool
    one_word: float
    forest: Limits
    guess: Guess
    heads: Cache
    orders: Cache
    phrases: Cache
    markers: Cache
    lengths: Cache
    words: Cache
    answers: Answers
    sequence: InSequence
    code: Any = None
    """The `Operations`. A run holds only their digests."""

    def __post_init__(self) -> None:
        check_concentrations(self)
        require(0 <= self.one_word < 1, "one_word", "at least 0 and below 1", self.one_word)

    def usable(self, corpus: Any) -> Any:
        sizes = enumerate(len(self._folding.folded(tuple(pair.input))) for pair in corpus)
        limit = f"more than the limit of {MAX_WORDS} for outcomes"
        broken = {
            n: f"the input has {size} words, {limit}" for n, size in sizes if size > MAX_WORDS
        }
        return corpus.without(broken)

    def asked(self, text: Any, world: Any, words_of: Callable[[Any], Words]) -> Words:
        if isinstance(text, Mapping) and "input" in text:
            text, world = text["input"], text.get("world") if world is None else world
        own = text.world if isinstance(text, Situated) and world is None else as_json(world)
        return Situated(words_of(text), own)

    def given(self, words: Words) -> Hashable:
        """A sentence counts as seen, whatever the world in which it was."""
        return Folding(self.fold).folded(tuple(words))

    def prepare(self, corpus: Any) -> Encoding:
        if self.code is None:
            raise InputError(NEEDS_OPERATIONS, corpus.source)
        grower = Grower(self.code, self.forest)
        return Encoding(corpus, grower, self._folding, self.one_word, is_cached(self))

    def sampling(self, data: Encoding) -> Sampling:
        """Only a new run asks, so this is where the operations meet every item."""
        _check_operations(data)
        affordable = EFFORT / _work_of_sweep(data)
        chains = int(np.clip(affordable / MOST_SWEEPS, FEWEST_CHAINS, MOST_CHAINS))
        sweeps = int(np.clip(affordable / chains, FEWEST_SWEEPS, MOST_SWEEPS))
        return Sampling(sweeps, chains, "linear", hottest=MILD, cooling=0.4, samples=10)

    def init(self, data: Encoding, rng: Generator) -> State:
        """Some items get guessed meanings, and the others are added one by one."""
        order, guessed = rng.permutation(len(data.sentences)), self._empty(data)
        count = 0 if self.prior == "fixed" else self.guess.items
        guess_meanings(guessed, order[:count], self.guess, rng)
        state = replace(self._empty(data), parts=guessed.parts, sizes=guessed.sizes)
        seat(state, rng)
        visit(state, order[count:], 1.0, rng)
        return state

    def sweep(self, state: State, rng: Generator, temperature: float) -> None:
        visit(state, np.arange(len(state.sizes)), temperature, rng)
        state.move_tables(rng, temperature)

    def sample(self, state: State) -> Plain:
        parts, data = state.used_parts, state.data
        arities = data.grammar.heads["arity"][parts["head"]]
        keys = parts["head"], arities, parts["start"] == parts["stop"], parts["order"]
        others = {"orders": count_orders(keys), "unexplained": np.flatnonzero(state.sizes == 0)}
        return counts_of(data.contexts, state.seating) | others

    def posterior(
        self, data: Encoding, chains: Sequence[Sequence[Plain]], seed: int
    ) -> OutcomePosterior:
        return OutcomePosterior(data, chains, self.answers)

    def in_sequence(self, data: Encoding, states: Iterable[State], seed: int) -> OutcomeLearner:
        return OutcomeLearner(data, list(states), self.answers, self.sequence, seed)

    def dump(self, state: State) -> Plain:
        return state.dump() | {"parts": state.used_parts, "sizes": state.sizes.copy()}

    def restore(self, data: Encoding, saved: Plain) -> State:
        state = self._empty(data)
        state.restore(saved)
        state.sizes[:] = saved["sizes"]
        state.parts[np.arange(state.parts.shape[1]) < state.sizes[:, None]] = saved["parts"]
        return state

    def check_state(self, data: Encoding, saved: Plain) -> None:
        checking.check_state(data, saved, is_cached(self))

    def check_sample(self, data: Encoding, sample: Plain) -> None:
        checking.check_sample(data, sample)

    def log_evidence_draw(self, data: Encoding, rng: Generator, steps: int) -> float:
        """Of the sentences and outcomes of the items that some meaning explains."""
        state = self._empty(data, rng)

        def sweep(count: int) -> None:
            visit(state, np.arange(count), 1.0, rng)
            state.groups.resample(state.seating, rng, 1.0)

        def seat(item: int) -> float:
            return visit(state, np.array([item]), 1.0, rng)

        return weigh_in_turn(len(data.sentences), steps, sweep, seat)

    @property
    def _folding(self) -> Folding:
        return Folding(self.fold, frozenset(PUNCTUATION))

    def _empty(self, data: Encoding, rng: Generator | None = None) -> State:
        """With `rng`, the parameters are a draw from their hyperpriors."""
        groups, count = groups_of(self, data.contexts), len(data.sentences)
        parts, sizes = np.zeros((count, data.grower.most_nodes), PART), np.zeros(count, np.int32)
        return State(groups.new_seating(rng), groups, data, parts, sizes)


def _check_operations(data: Encoding) -> None:
    operations, depth = data.grower.operations, data.grower.limits.depth
    for number, head in enumerate(data.heads):
        if head.function and (needed := operations.depth_needed(number)) > depth:
            cause = f"forest.depth is below {needed}"
            cause = cause if needed < NEVER else "what it returns leads to no Outcome"
            warn(str(operations.fault(head, f"is never used, since {cause}")))
    if len(data.unexplained) == len(data.corpus) > FEW_ITEMS:
        given, (output,) = data.corpus.items[0]
        example = next(iter(data.results(given).outcomes), "nothing at all")
        cause = f"here it is {output[:80]}, and the operations give {example[:80]}, for instance"
        raise data.corpus.error(0, f"no meaning gives any item's output: {cause}")


def _work_of_sweep(data: Encoding) -> float:
    """Very roughly in microseconds: each head weighs phrases, and each edge joins spans."""
    starts = data.items.starts[: len(data.sentences) + 1]
    size, edges = np.diff(starts["token"]), np.diff(starts["edge"])
    return 1000 + float(np.sum(size * len(data.heads) / 10 + edges * (size / 10 + size**3 / 1000)))
