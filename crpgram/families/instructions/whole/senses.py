"""The senses of some words in every sample of a posterior, and the readings that they allow."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from crpgram.corpus.kinds import Words
from crpgram.families.instructions.language.rules import (
    MAX_ITEMS,
    OWN_SYMBOLS,
    RULE,
    TEMPLATE,
    copy_rule,
    start_of,
)
from crpgram.families.instructions.prediction.averaging import SampledPosterior
from crpgram.families.instructions.prior import menu
from crpgram.families.instructions.prior.exclusivity import log_exclusivity
from crpgram.families.instructions.prior.grammar import NO_TABLE, Grammar
from crpgram.families.instructions.sampler.snapshots import Samples, set_up
from crpgram.kit.compiled.jit import Records, kernel


class Senses:
    """A word that training never showed has one sense in each sample, drawn from its caches."""

    def __init__(self, posterior: SampledPosterior, words: Sequence[str]) -> None:
        samples, numbers = posterior.samples, posterior.problem.corpus.words
        size, counts = len(samples.summary), samples.counts
        owners = np.repeat(np.arange(size), np.diff(samples.starts))
        rows = {
            w: np.flatnonzero(counts["word"] == numbers.get((0, w), len(numbers))) for w in words
        }
        unseen = tuple(sorted(word for word in rows if not len(rows[word])))
        drawn, weights = _draw_unseen(posterior, unseen)
        self.weights = weights / weights.sum()
        """Of each sample. They differ only if mutual exclusivity bears on an unseen word."""
        rules, shares, self._starts, end = [], [], {}, 0
        for word, own in rows.items():
            if len(own):
                own = own[_by_meaning(samples.rules.take(own), owners[own])]
                rules.append(samples.rules.take(own))
                owner, customers = owners[own], counts["customers"][own]
            else:
                rules.append(drawn[:, unseen.index(word)])
                owner, customers = np.arange(size), np.ones(size)
            shares.append(customers / np.bincount(owner, customers)[owner])
            self._starts[word] = end + np.searchsorted(owner, np.arange(size + 1))
            end += len(owner)
        self.rules: Records = np.frombuffer(b"".join(part.tobytes() for part in rules), RULE)
        self._shares = np.concatenate(shares)
        self._before = np.concatenate([[0], np.cumsum(self._shares)])

    def pick(self, word: str, samples: np.ndarray, u: np.ndarray) -> np.ndarray:
        """For each of these samples, one sense by its share of the word's tokens."""
        starts = self._starts[word]
        rows = np.searchsorted(self._before, self._before[starts[samples]] + u, "right") - 1
        return np.minimum(rows, starts[samples + 1] - 1)

    def readings(
        self, tokens: Sequence[str], most: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Every way to give the tokens senses: its sample, its probability there, and its rules.

        Once there would be over `most` ways a sample, a token takes the sense of its word's first
        token. A first token then draws one, by the same random numbers in every sample. Either
        way, chance does not set apart samples that agree.
        """
        owners, limit = np.arange(len(self.weights)), most * len(self.weights)
        shares, readings = np.ones(len(owners)), np.zeros((len(owners), len(tokens)), np.int32)
        for position, word in enumerate(tokens):
            starts = self._starts[word]
            senses = np.diff(starts)[owners]
            if senses.sum() <= limit:
                parents = np.repeat(np.arange(len(owners)), senses)
                if len(parents) > len(owners):
                    owners, shares, readings = owners[parents], shares[parents], readings[parents]
                readings[:, position] = starts[owners] + _places(parents)
                shares *= self._shares[readings[:, position]]
            elif (first := tokens.index(word)) < position:
                readings[:, position] = readings[:, first]
            else:
                places = _places(owners)
                u = np.random.default_rng(position).random(places.max() + 1)
                readings[:, position] = self.pick(word, owners, u[places])
        return owners, shares, readings


def _by_meaning(rules: Records, owners: np.ndarray) -> np.ndarray:
    """An order for each sample's senses that does not depend on their sizes."""
    keys = []
    for part in (TEMPLATE, OWN_SYMBOLS):
        items = rules["items"][:, start_of(part) :][:, :MAX_ITEMS]
        lengths = rules["lengths"][:, part, None]
        keys += [*np.where(np.arange(MAX_ITEMS) < lengths, items, 0).T, lengths[:, 0]]
    return np.lexsort([*keys, owners])


def _places(groups: np.ndarray) -> np.ndarray:
    """Each entry's place among its equals, which stand together."""
    sizes = np.bincount(groups)
    return np.arange(len(groups)) - (np.cumsum(sizes) - sizes)[groups]


def _draw_unseen(posterior: SampledPosterior, words: Words) -> tuple[Records, np.ndarray]:
    size = len(posterior.samples.summary)
    rules, logs = np.zeros((size, len(words)), RULE), np.zeros(size)
    if words:
        grammar, samples, query = posterior.pose(words, 0, posterior.responses, 0)
        numbers, rng = query.words[-len(words) :], np.random.default_rng(0)
        fill_unseen(grammar, samples, query.renumbering, numbers, rules, logs, rng)
    return rules, np.exp(logs - logs.max())


@kernel
def fill_unseen(
    grammar: Grammar,
    samples: Samples,
    renumbering: np.ndarray,
    words: np.ndarray,
    rules: Records,
    logs: np.ndarray,
    rng: Generator,
) -> None:
    """Seat the words in each sample. `logs` gets the change in the exclusivity factor."""
    for index in range(len(logs)):
        set_up(grammar, samples, index, renumbering, True)
        before = log_exclusivity(grammar, NO_TABLE)
        for position in range(len(words)):
            table = menu.seat_by_prior(grammar, words[position], rng.random(), rng)
            copy_rule(grammar.rules[table], rules[index, position])
        logs[index] = log_exclusivity(grammar, NO_TABLE) - before
