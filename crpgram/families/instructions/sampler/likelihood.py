"""The sentences of one chain, and how well the rules explain them.

    P(seen | meant) = (1 - noise) [seen = meant, and well-formed] + noise * slip(seen | meant)

`slip` is the edit channel. Under right-or-wrong observation it is 1 for any wrong output.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from crpgram.families.instructions.language import interpreter
from crpgram.families.instructions.language.interpreter import TOO_LONG, Workspace, interpret
from crpgram.families.instructions.prior.grammar import Grammar
from crpgram.families.instructions.sampler.channel import Channel, log_edit, log_edit_ceiling
from crpgram.kit.compiled.jit import Record, Records, leaf, record, routine

IMPOSSIBLE = -1e6
"""Stands for log 0, so that a chain which starts there can tell when it is getting closer."""

SENTENCE = record(
    score=np.float64,  # the log likelihood
    trial=np.float64,  # the same, under the proposal in hand
    ceiling=np.float64,  # no reading scores more
    intact=np.float64,  # the score of an exact match
    echo=np.float64,  # the probability that a slip changes nothing
    start=np.int32,  # its tokens
    stop=np.int32,
    seen_start=np.int32,  # its observed output
    seen_stop=np.int32,
    item=np.int32,  # its place in the corpus
    is_conditioned=np.bool_,  # observed without noise
)

OBSERVER = record(
    noise=np.float64,
    log_noise=np.float64,
    is_graded=np.bool_,
    few=np.int64,  # see `deciding.accepts`
    many=np.int64,
    sentences=np.int64,  # only the first so many are seated
    tokens=np.int64,
)


class Sentences(NamedTuple):
    rows: Records
    readings: np.ndarray
    """The table of each token."""
    spellings: Records
    seen: np.ndarray
    observer: Record
    channel: Channel
    work: Workspace
    row: np.ndarray


@leaf
def read(grammar: Grammar, sentences: Sentences, sentence: Record) -> tuple[int, bool]:
    """Interpret the sentence as it now sits."""
    tokens = slice(sentence.start, sentence.stop)
    reading, spellings = sentences.readings[tokens], sentences.spellings[tokens]
    return interpret(grammar.base, grammar.rules, reading, spellings, sentences.work)


@routine
def score(grammar: Grammar, sentences: Sentences, sentence: Record, floor: float) -> float:
    """The sentence's log likelihood as it now sits, or -inf if that is surely below floor."""
    length, well_formed = read(grammar, sentences, sentence)
    meant = sentences.work.output[interpreter.output_span(sentences.work, 0)]
    seen, observer = sentences.seen[sentence.seen_start : sentence.seen_stop], sentences.observer
    if well_formed and length != TOO_LONG and is_same(meant, seen):
        return sentence.intact
    if not (observer.is_graded or sentence.is_conditioned):
        return observer.log_noise
    if length == TOO_LONG:
        return 2 * IMPOSSIBLE
    log_slip = IMPOSSIBLE if sentence.is_conditioned else observer.log_noise
    if log_slip + log_edit_ceiling(sentences.channel, length, len(seen)) < floor:
        return -np.inf
    return log_slip + log_edit(sentences.channel, meant, seen, sentences.row)


@leaf
def is_explained(sentence: Record) -> bool:
    return sentence.score == sentence.intact


@leaf
def log_intact(sentence: Record, noise: float) -> float:
    return 0.0 if sentence.is_conditioned else np.log(1 - noise + noise * sentence.echo)


@routine
def set_ceiling(sentence: Record, observer: Record) -> None:
    sentence.intact = log_intact(sentence, observer.noise)
    sentence.ceiling = max(sentence.intact, observer.log_noise)


@routine
def admit(grammar: Grammar, sentences: Sentences) -> None:
    """Count and score the next sentence, whose tokens have just been seated."""
    observer, sentence = sentences.observer, sentences.rows[sentences.observer.sentences]
    observer.sentences, observer.tokens = observer.sentences + 1, sentence.stop
    set_ceiling(sentence, observer)
    sentence.score = score(grammar, sentences, sentence, -np.inf)


@routine
def headroom(sentences: Sentences, affected: np.ndarray) -> float:
    """The most that any change could add to these sentences' log likelihood."""
    total = 0.0
    for index in affected:
        total += sentences.rows[index].ceiling - sentences.rows[index].score
    return total


@leaf
def is_same(output: np.ndarray, seen: np.ndarray) -> bool:
    position = 0 if len(output) == len(seen) else len(seen) + 1
    while position < len(seen) and output[position] == seen[position]:
        position += 1
    return position == len(seen)
