"""From the terms that the search finds to a distribution over all terms.

P(sentence) is a sum over every term, which is out of reach. So under each chain's grammar,

    P(term | sentence) = (1 - missed) * P(term, sentence) / Z     if the term is listed,
                       = rest * P(term)                           if it is not.

Z is the sum over the listed terms, plus the weight of the sentence as noise and an estimate for
terms that are known to be left out. `rest` is all that the listed terms leave. Neither depends on
the term that is asked about, and the P(term) sum to at most 1, so these do too.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from crpgram.families.terms.notation.term import MAX_NODES, Term
from crpgram.families.terms.prediction.candidates import FAINT, Candidate, Search
from crpgram.families.terms.prior.encoding import Encoding
from crpgram.families.terms.prior.records import TOKEN, Pairs
from crpgram.families.terms.sampler.blocked import score_terms
from crpgram.families.terms.sampler.chart import Chart, new_chart
from crpgram.kit.compiled.jit import Records
from crpgram.kit.crp.seating import Seating

FLOOR = 1e-12
"""In scoring, a node's spans that are this far below its best are dropped."""
VARYING = 5e5
"""The most work to spend on a sentence's variants, in nodes times words squared."""
SCORING = 3e8
"""The most work to spend on its candidates, in nodes times words cubed."""


class Shares(NamedTuple):
    terms: dict[Term, Candidate]
    """Those that are listed, by their meanings."""
    logs: np.ndarray
    """Their log probabilities."""
    noise: float
    """The probability that the sentence is random words."""
    log_rests: np.ndarray
    """For each chain."""
    fit: float
    """The log weight of the listed terms, over that of the words drawn at random."""


class Scorer:
    """Each chain's mean grammar gives a distribution, and those are averaged."""

    def __init__(self, data: Encoding, grammars: Sequence[Seating], settings: Search) -> None:
        self._data, self._grammars, self._settings = data, grammars, settings
        self._heads: dict[tuple[str, ...] | None, list[str]] = defaultdict(list)
        self.notation = data.notation
        for head, frame in sorted(data.uses, key=lambda u: (-data.head_counts[u[0]], u[0])):
            self._heads[frame].append(head)

    def shares(
        self, found: Mapping[Term, Candidate], tokens: Records, names: Mapping[str, float]
    ) -> Shares:
        terms, settings = self._affordable(found, len(tokens)), self._settings
        trees = [candidate.tree for candidate in terms.values()]
        logs = self._score(trees, tokens, names)
        left_out = np.full(len(logs), -np.inf)
        if self._is_cut_short(trees, logs):
            terms, logs, left_out = self._widen(terms, logs, tokens, names)
        at_random = np.log(tokens["frequency"][:-1]).sum()
        fit = float(_mean(np.logaddexp.reduce(logs, axis=1)) - at_random)
        noise = at_random + (math.log(settings.noise) if settings.noise else -math.inf)
        logs = np.c_[logs + math.log1p(-settings.noise), left_out, np.full(len(logs), noise)]
        logs = _normalised(logs)
        listed = logs[:, :-2] + math.log1p(-settings.missed)
        rests = np.maximum(1 - np.exp(listed).sum(axis=1), settings.missed)
        return Shares(terms, _mean(listed), float(np.exp(logs[:, -1]).mean()), np.log(rests), fit)

    def log_unlisted(self, term: Term, log_rests: np.ndarray, names: Sequence[str]) -> float:
        """A head or frame that training lacks pays for its spelling, since there are endless ones.

        Half of the base for new heads goes to the `names` that the sentence could spell.
        """
        data, new, log_spelt = self._data, {}, 0.0
        for node in term.walk():
            if node.head not in data.heads:
                new[node.head] = data.base.new_heads / 2
                as_name = -math.log(len(names)) if node.head in names else -math.inf
                log_spelt += np.logaddexp(as_name, _log_spelling(node.head))
            if node.roles not in data.frames:
                log_spelt += _log_spelling("".join(f"{r}," for r in node.roles or ()))
                log_spelt += math.log(1 if node.roles else 0.5)  # as `f` or as `f()`
        priors = self._score([term], np.zeros(0, TOKEN), new)[:, 0]
        return float(_mean(log_rests + priors) + log_spelt)

    def _affordable(self, found: Mapping[Term, Candidate], size: int) -> dict[Term, Candidate]:
        """A very long sentence has fewer of its candidates scored."""
        if len(found) * MAX_NODES * size**3 * len(self._grammars) <= SCORING:
            return dict(found)
        kept, work = dict[Term, Candidate](), 0
        for meaning, candidate in found.items():
            work += sum(1 for _ in candidate.tree.walk()) * size**3 * len(self._grammars)
            if kept and self._settings.effort and work > SCORING:
                break
            kept[meaning] = candidate
        return kept

    def _is_cut_short(self, terms: Sequence[Term], logs: np.ndarray) -> bool:
        """Whether the list is full of terms that differ only in heads, and all of them count."""
        if len(terms) < self._settings.candidates:
            return False
        shares = np.exp(_mean(_normalised(logs)))
        if 2 * np.count_nonzero(shares > self._settings.tail) <= len(terms):
            return False
        shapes = [[node.roles for node in term.walk()] for term in terms]
        alike = [shape == shapes[shares.argmax()] for shape in shapes]
        return 2 * sum(alike) > len(terms) and shares[alike].min() > self._settings.tail

    def _widen(
        self,
        found: dict[Term, Candidate],
        logs: np.ndarray,
        tokens: Records,
        names: Mapping[str, float],
    ) -> tuple[dict[Term, Candidate], np.ndarray, np.ndarray]:
        """List the best term's variants in one head. Also returns the weight of those in several.

        That is estimated as if the nodes were independent.
        """
        best = int(_mean(_normalised(logs)).argmax())
        term = list(found.values())[best].tree
        most = int(VARYING / (len(list(term.walk())) * len(tokens)) ** 2)
        groups = [self._by_meaning(group) for group in self._variants(term, most)]
        new = {key: v for group in groups for key, v in group.items() if key not in found}
        trees = [candidate.tree for candidate in new.values()]
        terms, logs = found | new, np.c_[logs, self._score(trees, tokens, names)]
        places, own = {key: place for place, key in enumerate(terms)}, logs[:, best]
        one = several = np.full(len(logs), -np.inf)
        for group in groups:
            total = np.logaddexp.reduce(logs[:, [places[key] for key in group]], axis=1)
            gain = total - np.nan_to_num(own, neginf=0.0)
            several = np.logaddexp(several, np.logaddexp(one, several) + gain)
            one = np.logaddexp(one, gain)
        shares = _mean(_normalised(logs))
        is_kept = shares > shares.max() + math.log(FAINT)
        kept = {key: terms[key] for key, keeps in zip(terms, is_kept, strict=True) if keeps}
        return kept, logs[:, is_kept], own + several

    def _by_meaning(self, trees: Sequence[Term]) -> dict[Term, Candidate]:
        found = {}
        for tree in trees:
            with suppress(LookupError):
                meaning, term = self.notation.term(tree)
                found[meaning] = Candidate(tree, term)
        return found

    def _variants(self, term: Term, most: int) -> Iterator[list[Term]]:
        """For each node, the term with other heads there that training has in its frame."""
        heads = self._heads.get(term.roles, [])[:most]
        yield [term._replace(head=head) for head in heads if head != term.head]
        for place, argument in enumerate(term.arguments):
            before, after = term.arguments[:place], term.arguments[place + 1 :]
            for group in self._variants(argument, most):
                yield [term._replace(arguments=(*before, other, *after)) for other in group]

    def _score(self, terms: list[Term], tokens: Records, names: Mapping[str, float]) -> np.ndarray:
        """[chain, term]: log P(term, sentence)."""
        if not terms:
            return np.zeros((len(self._grammars), 0))
        pairs = self._data.candidates(terms, tokens, names)
        chart = chart_for(pairs)
        return np.array([score_terms(grammar, pairs, FLOOR, chart) for grammar in self._grammars])


def chart_for(pairs: Pairs) -> Chart:
    most_nodes, arity = np.diff(pairs.items["node"]).max(), pairs.nodes["arity"].max()
    return new_chart(int(most_nodes), len(pairs.tokens) - 1, int(arity))


def _normalised(logs: np.ndarray) -> np.ndarray:
    return logs - np.nan_to_num(np.logaddexp.reduce(logs, axis=1, keepdims=True), neginf=0.0)


def _mean(logs: np.ndarray) -> np.ndarray:
    """Over the chains."""
    return np.logaddexp.reduce(logs, axis=0) - math.log(len(logs))


def _log_spelling(text: str) -> float:
    """Each byte, and then the end, is one of 257 choices."""
    return -(len(text.encode()) + 1) * math.log(257)
