"""Whether a run that had no right answers to learn from has learned anything at all.

A model with no structure draws each word or letter without regard to the others, so it predicts a
line exactly as well as that line shuffled. The check asks for more than that, on lines that were
held out. Both sides have the same words, so no skill at frequencies or spelling can pass it.

The run has seen every line, so *pilots* stand in for it: single chains on part of the corpus. The
first is small and brief, and real text seldom needs another. The last ones are like the run.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.random import Generator

from crpgram.corpus.kinds import Corpus, Text, Words
from crpgram.errors import InputError
from crpgram.inference.posterior import Posterior, input_of
from crpgram.inference.runner import Run
from crpgram.inference.sampling import Sampling
from crpgram.inference.votes import Votes, count_votes

PIECE = 20
"""Units. Longer lines are tested in pieces, which is quicker and gives more tests."""
FEWEST_PIECES, MOST_PIECES = 50, 200
SHUFFLES = 2
"""Of each piece."""
CLEAR = 2.5
"""Standard errors by which the real order must win."""
ROUNDING = 1e-6
"""Nats."""
QUICK_UNITS, QUICK_SWEEPS = (3_000, 20_000), 20
FOLDS = 5
CANDIDATES = 20_000
"""Items that the quick pilots and all tests are chosen from."""


class Unsupervised:
    """A model that can learn from raw lines alone."""

    def is_unsupervised(self, data: Any) -> bool:
        """Whether it does so on this data."""
        return True

    def raw_lines(self, data: Any, corpus: Corpus[Any]) -> list[list[Words]]:
        """For each item, the stretches of units in whose order the model looks for structure."""
        return [[input_of(item)] for item in corpus]

    def log_probs(self, posterior: Any, lines: Sequence[Words]) -> np.ndarray:
        """Of such stretches. It is minus infinity for one that the model cannot produce."""
        return np.asarray(posterior.evaluate(Text(tuple(lines))).by_item.log_likelihood)

    def hurried(self) -> Self:
        """The model without any slow preparation, for a quick pilot."""
        return self


class _Pilot(NamedTuple):
    model: Any
    sampling: Sampling
    learned: np.ndarray
    """Numbers of items."""


def is_unsupervised(run: Run) -> bool:
    return isinstance(run.model, Unsupervised) and run.model.is_unsupervised(run.data)


def has_structure(run: Run, votes: Votes, corpus: Corpus[Any]) -> bool | None:
    """None if the corpus is too small to tell."""
    model: Any = run.model
    rng = np.random.default_rng(run.seed)
    order = rng.permutation(len(corpus))
    lines = model.raw_lines(run.data, corpus.select(order[:CANDIDATES].tolist()))
    if len(pieces := _pieces(lines)) < FEWEST_PIECES:
        return None
    latest = model.posterior(run.data, [own[-1:] for own in votes.samples.values()], run.seed)
    if len(gains := _gains(model, latest, pieces, rng)) < FEWEST_PIECES:
        return None
    if not _is_clear(gains):  # even on lines that it has seen
        return False

    def try_out(pilot: _Pilot, fold: int) -> np.ndarray:
        held_out = _pieces(lines[fold::FOLDS])
        try:
            data = pilot.model.prepare(corpus.select(sorted(pilot.learned.tolist())))
        except InputError:  # these few items have nothing to learn from
            return np.zeros(0)
        return _gains(model, _train(pilot, data, run.seed), held_out, rng)

    if any(_is_clear(try_out(pilot, 0)) for pilot in _quick_pilots(run, order, lines)):
        return True
    alike = replace(run.sampling, chains=1, replicas=1, anneal=_temperatures(run))
    gains = np.zeros(0)
    for fold in range(FOLDS):
        pilot = _Pilot(model, alike, np.delete(order, np.s_[fold::FOLDS]))
        if _is_clear(gains := np.r_[gains, try_out(pilot, fold)]):
            return True
        if len(gains) >= MOST_PIECES:
            break
    return False if len(gains) >= FEWEST_PIECES else None


def _quick_pilots(run: Run, order: np.ndarray, lines: list[list[Words]]) -> Iterator[_Pilot]:
    """They leave out the first fold."""
    model: Any = run.model
    sampling = Sampling(min(QUICK_SWEEPS, run.sampling.sweeps), chains=1, samples=2)
    others = np.delete(np.arange(len(lines)), np.s_[::FOLDS])
    units = np.cumsum([sum(map(len, lines[index])) for index in others])
    for count in np.unique(np.minimum(np.searchsorted(units, QUICK_UNITS) + 1, len(others))):
        yield _Pilot(model.hurried(), sampling, order[others[:count]])


def _temperatures(run: Run) -> list[float]:
    return list(run.temperatures[: run.sampling.sweeps].tolist())


def _train(pilot: _Pilot, data: Any, seed: int) -> Posterior:
    run = Run(pilot.model, data, pilot.sampling, seed)
    for _ in run.sweeps(jobs=1, seconds=0.2):
        pass
    (samples,) = count_votes(run).samples.values()
    return run.model.posterior(data, [samples[-3:]], seed)


def _pieces(lines: Sequence[Sequence[Words]]) -> list[Words]:
    """The first few that a shuffle can change."""
    whole = (line for own in lines for line in own)
    cut = (line[at : at + PIECE] for line in whole for at in range(0, len(line), PIECE))
    return [piece for piece in cut if len(set(piece)) > 1][:MOST_PIECES]


def _gains(model: Any, posterior: Posterior, pieces: list[Words], rng: Generator) -> np.ndarray:
    """By how many nats each piece beats its shuffles, where the model can produce them all."""
    if not pieces:
        return np.zeros(0)
    shuffled = [tuple(own[at] for at in rng.permutation(len(own))) for own in pieces * SHUFFLES]
    logs = model.log_probs(posterior, pieces + shuffled).reshape(SHUFFLES + 1, -1)
    logs = logs[:, np.isfinite(logs).all(axis=0)]
    return np.asarray(logs[0] - logs[1:].mean(axis=0))


def _is_clear(gains: np.ndarray) -> bool:
    """With no structure each gain has mean 0, so their squares add up to their sum's variance."""
    return bool(gains.sum() > CLEAR * np.sqrt(gains @ gains) + ROUNDING)
