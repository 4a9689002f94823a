"""The state of one chain, as the moves see it."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from crpgram.families.instructions.grammar import Grammar, restaurant_row
from crpgram.families.instructions.likelihood import Sentences, is_explained
from crpgram.kit.compiled.jit import Record, Records, leaf, record, routine
from crpgram.kit.crp.hyperparameters import Density, Group

Move = IntEnum(
    "Move",
    "REDRAW RANK SLOT ADD_SLOT DROP_SLOT INSERT DELETE REPLACE SWAP REVERSE EXCHANGE "
    "OPEN_TABLE CLOSE_TABLE CHANGE_TABLE SPLIT MERGE REORDER NOISE "
    "NEW_SHAPE NEW_SYMBOLS SLOT_KIND GROUPING VIEW CLOSER CASE CLASS HEAD TRADE",
    start=0,
)

RARE = 20

TOKEN = record(word=np.int32, sentence=np.int32)
DENSITY = record(shape=np.int64, first=np.float64, second=np.float64)
GROUP = record(start=np.int64, stop=np.int64, concentration=DENSITY, discount=DENSITY)
CONTROL = record(
    on_likelihood=np.float64,  # 1 / T
    on_prior=np.float64,  # the same if the whole joint is tempered, and otherwise 1
    has_senses=np.bool_,  # False only while searching, when a word keeps to one table
    holds_copies=np.bool_,  # likewise True: a rare word that stands for itself is left alone
    rests_copies=np.bool_,  # likewise: so is such a word, while all its sentences are right
    holds_joining=np.bool_,  # likewise: juxtaposition stays plain, and only its rank moves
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


class Hyperpriors(NamedTuple):
    """As arrays, which cost a call far less than a nest of tuples would."""

    groups: Records
    """Of restaurants: the words', the lexical one, juxtaposition's, and the functions'."""
    noise: Density


class State(NamedTuple):
    grammar: Grammar
    sentences: Sentences
    lookup: Lookup
    control: Record


@leaf
def as_group(row: Record) -> Group:
    alpha, discount = row.concentration, row.discount
    return Group(
        row.start,
        row.stop,
        Density(alpha.shape, alpha.first, alpha.second),
        Density(discount.shape, discount.first, discount.second),
    )


@leaf
def seated_part(state: State, word: int) -> slice:
    """Where the word's seated tokens are in `by_word`."""
    start = state.lookup.word_starts[word]
    seated = restaurant_row(state.grammar, word).customers - state.grammar.words[word].is_clamped
    return slice(start, start + seated)


@routine
def is_held(state: State, word: int) -> bool:
    """Heat would melt the many rare words that stand for themselves, and hide the functions."""
    control, is_rare = state.control, restaurant_row(state.grammar, word).customers < RARE
    if not (control.rests_copies and is_rare and state.grammar.words[word].is_symbol):
        return False
    for token in state.lookup.by_word[seated_part(state, word)]:
        sentence = state.sentences.rows[state.lookup.tokens[token].sentence]
        if not (control.holds_copies or is_explained(sentence)):
            return False
    return True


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


@leaf
def needed_gain(control: Record, u: float, log_prior: float, log_proposal: float) -> float:
    """The gain in log likelihood at which Metropolis-Hastings accepts, given a uniform `u`.

    `log_prior` is log P(new) / P(old), and `log_proposal` is log Q(old | new) / Q(new | old).
    """
    return (np.log(u) - control.on_prior * log_prior - log_proposal) / control.on_likelihood


@leaf
def tally(control: Record, move: int, accepted: bool) -> bool:
    control.proposed[move + 0] += 1
    control.accepted[move + 0] += accepted
    return accepted
