"""The state of one chain, as the moves see it."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from crpgram.families.instructions.prior.grammar import Grammar, restaurant_row
from crpgram.families.instructions.sampler.likelihood import Sentences
from crpgram.kit.compiled.jit import Record, Records, leaf, record, routine
from crpgram.kit.crp.hyperparameters import Density, Group

Move = IntEnum(
    "Move",
    "REDRAW RANK SLOT ADD_SLOT DROP_SLOT INSERT DELETE REPLACE SWAP REVERSE EXCHANGE "
    "OPEN_TABLE CLOSE_TABLE CHANGE_TABLE SPLIT MERGE REORDER NOISE "
    "NEW_SHAPE NEW_SYMBOLS SLOT_KIND GROUPING VIEW CLOSER CASE CLASS HEAD TRADE",
    start=0,
)

TOKEN = record(word=np.int32, sentence=np.int32)
CONTROL = record(
    on_likelihood=np.float64,  # 1 / T
    on_prior=np.float64,  # the same if the whole joint is tempered, and otherwise 1
    holds_joining=np.bool_,  # for the search alone: juxtaposition stays plain
    is_sparing=np.bool_,  # the fit is hopeless and the corpus large: make few proposals
    accepted=(np.int64, len(Move)),
    proposed=(np.int64, len(Move)),
)


class Lookup(NamedTuple):
    """From tokens to words and sentences, and back."""

    tokens: Records
    by_word: np.ndarray
    """The tokens of word w, in order, are `by_word[word_starts[w] : word_starts[w + 1]]`."""
    word_starts: np.ndarray
    affected: np.ndarray
    """Room for a list of sentences."""
    spare: Records
    """Room for a rule."""


class State(NamedTuple):
    grammar: Grammar
    sentences: Sentences
    lookup: Lookup
    groups: tuple[Group, ...]
    """Of restaurants: the words', the lexical one, juxtaposition's, and the functions'."""
    noise_prior: Density
    control: Record


class Plan(NamedTuple):
    """What a sweep works on. The search narrows it."""

    words: np.ndarray
    ranked: np.ndarray
    """The words of which only the rank may change."""
    proposals: int
    guesses: int
    on_classes: float
    """The power of the classes' prior, which is 1 for a sample."""


@leaf
def seated_part(state: State, word: int) -> slice:
    """Where the word's seated tokens are in `by_word`."""
    start = state.lookup.word_starts[word]
    seated = restaurant_row(state.grammar, word).customers - state.grammar.words[word].is_clamped
    return slice(start, start + seated)


@routine
def list_sentences(state: State, table: int) -> int:
    """Put the sentences that have a token at the table in `affected`, and return how many."""
    affected, count = state.lookup.affected, 0
    for token in state.lookup.by_word[seated_part(state, state.grammar.tables[table].word)]:
        sentence = state.lookup.tokens[token].sentence
        is_new = count == 0 or affected[count - 1] != sentence
        if is_new and state.sentences.readings[token] == table:
            affected[count] = sentence
            count += 1
    return count
