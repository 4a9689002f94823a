"""The Metropolis-Hastings decision, which every move ends with."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from crpgram.families.instructions.sampler.likelihood import headroom, score
from crpgram.families.instructions.sampler.state import State
from crpgram.kit.compiled.jit import Record, leaf, routine

LARGE_TABLE = 300
"""Beyond this many sentences a table gets fewer proposals: nearly all fail, at a high cost."""


@leaf
def needed_gain(control: Record, u: float, log_prior: float, log_proposal: float) -> float:
    """The gain in log likelihood at which Metropolis-Hastings accepts, given a uniform `u`.

    `log_prior` is log P(new) / P(old), and `log_proposal` is log Q(old | new) / Q(new | old).
    """
    return (np.log(u) - control.on_prior * log_prior - log_proposal) / control.on_likelihood


@routine
def gains(state: State, affected: np.ndarray, slack: float, needed: float) -> bool:
    """Whether the change just made adds at least `needed` to these sentences' log likelihood.

    If so, the new scores are kept. `slack` is the sentences' `headroom`. Scoring stops as soon
    as even perfect scores on the rest could not make up the difference, which changes no decision.
    """
    if not _would_gain(state, affected, slack - needed):
        return False
    for index in affected:
        state.sentences.rows[index].score = state.sentences.rows[index].trial
    return True


@routine
def accepts(
    state: State, affected: np.ndarray, slack: float, needed: float, rng: Generator
) -> bool:
    """As `gains`, but if there are many sentences, a few of them may veto the change first.

    The acceptance ratio is a product: the few sentences' likelihood ratio, and all the rest. Each
    factor gets a Metropolis test of its own, which is exact (delayed acceptance). In a noisy
    corpus the headroom is so large that a bad change would otherwise be scored almost in full.
    """
    observer = state.sentences.observer
    few = affected[: observer.few if len(affected) > observer.many else 0]
    if len(few):
        of_few = headroom(state.sentences, few)
        if not _would_gain(state, few, of_few - needed_gain(state.control, rng.random(), 0.0, 0.0)):
            return False
        slack -= of_few
    if not gains(state, affected[len(few) :], slack, needed):
        return False
    for index in few:
        state.sentences.rows[index].score = state.sentences.rows[index].trial
    return True


@routine
def _would_gain(state: State, affected: np.ndarray, spare: float) -> bool:
    """Whether the new scores fall short of their ceilings by no more than `spare`."""
    for index in affected:
        if not spare >= 0:
            return False
        sentence = state.sentences.rows[index]
        sentence.trial = score(state.grammar, state.sentences, sentence, sentence.ceiling - spare)
        spare -= sentence.ceiling - sentence.trial
    return spare >= 0


@leaf
def tally(control: Record, move: int, accepted: bool) -> bool:
    control.proposed[move + 0] += 1
    control.accepted[move + 0] += accepted
    return accepted
