"""Finding the terms that are worth scoring for a sentence."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from crpgram.corpus.kinds import Words
from crpgram.families.terms.notation.names import PARTS, Made, form_of, parts_of
from crpgram.families.terms.notation.pieces import Piece
from crpgram.families.terms.notation.term import MAX_CHAIN, Term
from crpgram.families.terms.prediction.beam import Forest, new_forest, search
from crpgram.families.terms.prediction.expecting import Expected
from crpgram.families.terms.prediction.rules import make_rules, new_openings
from crpgram.families.terms.prior.contexts import Level
from crpgram.families.terms.prior.encoding import Encoding
from crpgram.families.terms.prior.spelling import stem_of
from crpgram.families.terms.sampler.samples import pool
from crpgram.inference.model import Plain
from crpgram.inference.settings import require
from crpgram.kit.compiled.jit import Records
from crpgram.kit.crp.seating import served

SLACKS = (1e-6, 1e-11, 1e-30)
"""The search is repeated with the next of these while it finds no term within the last."""
FAINT = 1e-7
"""A term whose best derivation is this far below the best term's is not scored."""
COMMON_HEADS = 60
"""So many heads are tried in every sentence, as they may be silent or have a new word."""
HEADS_A_WORD = 30
MOST_OPENINGS = 3000
SHORTEST = 5
"""Letters in a word that may be read as another."""
TRIED = 10
"""For each candidate that is wanted, so many trees are looked at. Many may mean the same."""
AT_HAND = 5000
"""What was worked out for so many terms is kept, since sentences share their candidates."""


@dataclass(frozen=True)
class Search:
    beam: int
    candidates: int
    noise: float
    missed: float
    tail: float
    by_use: bool
    pooled: bool
    effort: float
    rare_functions: int
    likeness: float

    def __post_init__(self) -> None:
        require(1 <= self.beam <= 200, "beam", "between 1 and 200", self.beam)
        require(self.candidates >= 1, "candidates", "at least 1", self.candidates)
        require(0 <= self.noise < 1, "noise", "at least 0 and below 1", self.noise)
        require(0 < self.missed < 1, "missed", "above 0 and below 1", self.missed)
        require(0 <= self.tail <= 1, "tail", "between 0 and 1", self.tail)
        require(self.effort >= 0, "effort", "0 or more", self.effort)
        require(self.rare_functions >= 0, "rare_functions", "0 or more", self.rare_functions)
        require(0 < self.likeness <= 1, "likeness", "above 0 and at most 1", self.likeness)


class Candidate(NamedTuple):
    tree: Term
    term: Term
    """As the corpus would write it."""


class Finder:
    """Searches under the mean grammar of all the samples."""

    def __init__(self, data: Encoding, samples: Sequence[Plain], settings: Search) -> None:
        self._data, self._settings = data, settings
        self._seating = pool(data, samples, settings.by_use)
        self._meaning_and_term = lru_cache(AT_HAND)(data.notation.term)
        self._rules = make_rules(data, samples, settings.rare_functions)
        self._names, frames = list(data.heads), [None, *data.frames]
        self._patterns = [
            (frames[own["frame"]], own["outward"][: own["arity"]].tolist()[::-1])
            for own in self._rules.patterns
        ]
        """Each one's frame, and its arguments from the last that is taken."""
        self._nodes = data.alone(self._names, {})
        counts = np.array([data.head_counts[head] for head in self._names])
        self._frequencies, self._rarest = counts / counts.sum(), 1 / counts.sum()
        orders = np.concatenate([sample["orders"] for sample in samples])
        silences = np.bincount(
            orders["head"] - 1, orders["uses"] * orders["is_silent"], len(counts)
        )
        self._common = np.lexsort((-counts, -silences))[:COMMON_HEADS].tolist()
        self._by_word: dict[int, list[int]] = defaultdict(list)
        owners = data.contexts.of_level(Level.WORDS_OWN_BY_HEAD)
        where, words, eaters, _ = served(self._seating)
        ranks = np.argsort(-eaters, kind="stable")
        for restaurant, word in zip(where[ranks].tolist(), words[ranks].tolist(), strict=True):
            if restaurant in owners:
                self._by_word[word].append(owners[restaurant].b - 1)
        self._by_form: dict[str, list[int]] = defaultdict(list)
        self._by_stem: dict[str, list[int]] = defaultdict(list)
        for index, head in enumerate(self._names):
            for part in parts_of(head):
                self._by_form[form_of(part)].append(index)
                self._by_stem[stem_of(part)].append(index)
        long_names = (
            head.strip("'\"").split() for head in data.names if not isinstance(head, Made)
        )
        leaves = {
            (node.head, isinstance(part.head, Piece))
            for tree in set(data.terms)
            for node in tree.walk()
            for part in node.arguments
            if not part.arguments
        }
        self._closed = {head for head, _ in leaves if (head, False) not in leaves}
        """Heads whose leaves are all pieces, as `city(oslo)` is. They take no bare new name."""
        is_open = data.notation.options.infer
        self._in_names = {form_of(w) for name in long_names if is_open and name[1:] for w in name}

    def known_form(self, word: str) -> str:
        """A word of training in place of an unseen one that differs in case, or by a little.

        Names are often much alike, so it takes a closer likeness to be read as one.
        """
        known, likeness = self._data.words, self._settings.likeness
        if same := [w for w in (word, word.lower(), word.capitalize()) if w in known]:
            return same[0]
        if (
            likeness == 1
            or len(word) < SHORTEST
            or not word.isalpha()
            or form_of(word) in self._by_form
        ):
            return word
        rivals = [other for other in known if other[0] == word[0]]
        for other in get_close_matches(word, rivals, 3, likeness):
            heads = (self._names[index] for index in self._by_form.get(form_of(other), ()))
            is_name = any(
                head in self._data.names and (head, None) in self._data.uses for head in heads
            )
            if not is_name or get_close_matches(word, [other], 1, (1 + likeness) / 2):
                return other
        return word

    def new_names(self, words: Words, spelt: Words) -> dict[str, float]:
        """Heads that could be spelt from stretches of the sentence, with their bases.

        A stretch has an unseen word, or is made of the words of names that have several.
        """
        data, names = self._data, {}
        for style in data.styles:
            for length in range(2, PARTS + 1) if style.joint else [1]:
                for start in range(len(words) - length + 1):
                    stretch = words[start : start + length]
                    is_unseen = any(word not in data.words for word in stretch)
                    if is_unseen or all(form_of(word) in self._in_names for word in stretch):
                        name = style.name(spelt[start : start + length])
                        if name not in data.heads and data.notation.is_name(name):
                            names[name] = data.name_base(length, style)
        return names

    def find(
        self, words: Words, tokens: Records, names: dict[str, float], expected: Expected | None
    ) -> dict[Term, Candidate]:
        """The best few terms, by their meanings."""
        known = self._heads_for(words)
        heads = [self._names[index] for index in known] + list(names)
        nodes, frequencies = self._nodes[known], self._frequencies[known]
        if names:
            nodes = np.concatenate([nodes, self._data.alone(list(names), names)])
            frequencies = np.r_[frequencies, [self._rarest] * len(names)]
        rows = min(len(heads) * len(self._rules.slots) + 2, MOST_OPENINGS)
        common, beam = self._data.common, self._settings.beam
        favours = expected.favours(heads) if expected else np.ones(len(heads))
        for slack in SLACKS:
            forest = new_forest(
                nodes, frequencies, favours, tokens, common, beam, slack, self._settings.effort
            )
            openings = new_openings(self._rules, len(heads), len(words), rows)
            weights = search(self._seating, self._data.table, self._rules, openings, forest)
            if weights.max(initial=0) > slack * forest.cover[0, -1]:
                break
        found: dict[Term, Candidate] = {}
        least, built = FAINT * weights.max(initial=0), dict[int, Term]()
        most = min((weights > least).sum(), TRIED * self._settings.candidates)
        for index in np.argsort(-weights)[:most].tolist():
            try:
                tree = self._term(forest, heads, index, built, 1)
                meaning, term = self._meaning_and_term(tree)
                found.setdefault(meaning, Candidate(tree, term))
            except LookupError:
                continue
            if len(found) == self._settings.candidates:
                break
        return found

    def _heads_for(self, words: Words) -> list[int]:
        heads = set(self._common)
        for word in set(words):
            heads.update(self._by_form.get(form_of(word), ())[:HEADS_A_WORD])
            if word in self._data.words:
                heads.update(self._by_word.get(self._data.words[word], ())[:HEADS_A_WORD])
            else:
                heads.update(self._by_stem.get(stem_of(word), ())[:HEADS_A_WORD])
        return sorted(heads)

    def _term(
        self, forest: Forest, heads: list[str], index: int, built: dict[int, Term], depth: int
    ) -> Term:
        if depth > MAX_CHAIN:
            raise LookupError("too deep to write")
        if index not in built:
            edge, arguments = forest.edges[index], dict[int, Term]()
            head, (frame, inward) = heads[edge["head"]], self._patterns[edge["pattern"]]
            for place in inward:
                arguments[place] = self._term(
                    forest, heads, int(edge["argument"]), built, depth + 1
                )
                edge = forest.edges[edge["earlier"]]
            names = (part.head for part in arguments.values() if not part.arguments)
            if head in self._closed and not all(name in self._data.heads for name in names):
                raise LookupError("a new name without its class")
            built[index] = Term(head, frame, tuple(map(arguments.__getitem__, sorted(inward))))
        return built[index]
