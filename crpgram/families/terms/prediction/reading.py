"""From a sentence to the terms that it may mean, each with its probability."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from crpgram.corpus.kinds import Words
from crpgram.families.terms.notation.term import Term
from crpgram.families.terms.prediction.candidates import AT_HAND, Candidate, Finder, Search
from crpgram.families.terms.prediction.expecting import Expected, Part, parts_in
from crpgram.families.terms.prediction.loose import LooseReader
from crpgram.families.terms.prediction.novelty import Novelty
from crpgram.families.terms.prediction.shares import Scorer, Shares
from crpgram.families.terms.prediction.weighing import Evidence, Weights
from crpgram.families.terms.prior.encoding import Encoding
from crpgram.families.terms.sampler.samples import pool
from crpgram.inference.model import Plain
from crpgram.kit.compiled.jit import Records

WORST = 30.0
"""Nats. To the weights, a term that the tree puts further below its best is only this far."""


class Reading(NamedTuple):
    """All that is worked out about one sentence."""

    spelt: Words
    words: Words
    """As the grammar knows them."""
    tokens: Records
    names: dict[str, float]
    """New heads that the sentence could spell, with their base probabilities."""
    shares: Shares
    scorer: Scorer
    evidence: Evidence | None

    def listed(self) -> list[tuple[Candidate, float]]:
        """Best first, and equals in the order in which they were found."""
        pairs = zip(self.shares.terms.values(), np.exp(self.shares.logs).tolist(), strict=True)
        return sorted(pairs, key=lambda pair: -pair[1])

    def best(self) -> Candidate | None:
        listed = list(self.shares.terms.values())
        return listed[self.shares.logs.argmax()] if listed else None

    def place_of(self, term: Term) -> int | None:
        meaning, listed = self.scorer.notation.meaning(term), self.shares.terms
        return list(listed).index(meaning) if meaning in listed else None

    def log_prob(self, term: Term) -> float:
        if (place := self.place_of(term)) is not None:
            return float(self.shares.logs[place])
        notation = self.scorer.notation
        tree = notation.tree_of_meaning(notation.meaning(term), self.words)
        return self.scorer.log_unlisted(tree, self.shares.log_rests, list(self.names))


class Reader:
    """Without a loose reader, the answer is the tree's alone. So it is without weights."""

    def __init__(
        self,
        data: Encoding,
        chains: Sequence[Sequence[Plain]],
        search: Search,
        loose: LooseReader | None = None,
        weights: Weights | None = None,
    ) -> None:
        self._data, self._search, self._loose, self._weights = data, search, loose, weights
        samples = [sample for chain in chains for sample in chain]
        self._finder = Finder(data, samples, search)
        grammars = [pool(data, own) for own in ([samples] if search.pooled else chains)]
        self._scorer = Scorer(data, grammars, search)
        self._described = lru_cache(AT_HAND)(self._describe)

    def read(self, sentence: Words) -> Reading:
        data, folding = self._data, self._data.notation.folding
        spelt = folding.spelt(sentence)
        words = tuple(map(self._finder.known_form, folding.folded(sentence)))
        tokens, names = data.tokens(words), self._finder.new_names(words, spelt)
        expected = self._loose.expected(words) if self._loose else None
        found = self._finder.find(words, tokens, names, expected)
        for meaning in self._loose.remembered(words) if self._loose else ():
            if meaning not in found:
                tree = data.notation.tree_of_meaning(meaning, words)
                found[meaning] = Candidate(tree, data.notation.usual[meaning])
        shares, evidence = self._scorer.shares(found, tokens, names), None
        if self._loose and expected and shares.terms:
            evidence = self._evidence(self._loose, expected, words, shares)
        if evidence and self._weights:
            logs = self._weights.logs(evidence, self._search.missed)
            rest = max(1 - np.exp(logs).sum(), self._search.missed)
            shares = shares._replace(
                logs=logs, log_rests=np.full_like(shares.log_rests, np.log(rest))
            )
        return Reading(spelt, words, tokens, names, shares, self._scorer, evidence)

    def _evidence(
        self, loose: LooseReader, expected: Expected, words: Words, shares: Shares
    ) -> Evidence:
        trees = (candidate.tree for candidate in shares.terms.values())
        parts, counted = zip(*map(self._described, shares.terms, trees), strict=True)
        logs = np.maximum(shares.logs, -1e4)
        gaps, total = np.minimum(logs.max() - logs, WORST), np.logaddexp.reduce(logs)
        loosely = loose.read(words, list(shares.terms), parts)
        clues = np.column_stack(
            [-gaps, -np.log1p(gaps), loosely, expected.closeness(parts), counted]
        )
        unseen = sum(word not in self._data.words for word in words)
        log_odds = total - math.log(max(-math.expm1(total), self._search.missed))
        pairs = sum(pair not in loose.pairs for pair in pairwise(("", *words, "")))
        is_seen = words in loose.sentences
        return Evidence(clues, float(log_odds), len(words), unseen, pairs, shares.fit, is_seen)

    def _describe(self, meaning: Term, tree: Term) -> tuple[list[Part], tuple[float, ...]]:
        """What is known of a term in any sentence: its parts, and its last few clues."""
        is_seen = self._loose is not None and meaning in self._loose.terms
        return parts_in(tree), (is_seen, *self._novelty.of(meaning, tree))

    @cached_property
    def _novelty(self) -> Novelty:
        return Novelty(self._data)
