"""The base generators, P0.

All grow a fragment from its root: expand the label by one rule, then at each child that is not a
word either stop, leaving a substitution site, or go on in the same way. They differ in the rule.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from crpgram.errors import InputError
from crpgram.families.tsg.binarising import Label, Role, Rule
from crpgram.families.tsg.lexicon import Lexicon
from crpgram.families.tsg.settings import BaseSettings
from crpgram.kit.compiled.weights import draw_from_array
from crpgram.kit.crp.priors import Hyperprior
from crpgram.kit.scoring.spelling import Spelling

Children = Sequence[Label | str]


class Base(ABC):
    """P(rule | label). A rule that ends in a word is P(a word | label) P(that word | label)."""

    def __init__(
        self, settings: BaseSettings, rules: Mapping[Rule, int], roots: Counter[Label]
    ) -> None:
        self.novelty, self.roots = settings.novelty, roots
        self.sites = list(dict.fromkeys(rule.label for rule in rules if rule.label.is_site))
        self.words = dict.fromkeys(r.children for r in rules if isinstance(r.children, str))
        self.tags = list(dict.fromkeys(r.label for r in rules if isinstance(r.children, str)))
        """The labels that were seen above a word."""
        self._known = set(self.sites)
        self._names = Spelling(dict.fromkeys(label.name for label in self.sites))

    @abstractmethod
    def log_rule(self, rule: Rule) -> float:
        """The log probability that the rule's label expands in this way."""

    @abstractmethod
    def sample_rule(self, label: Label, rng: Generator) -> Children:
        """The children of a label, given that they are nothing novel."""

    def log_tagging(self, word: str) -> np.ndarray:
        """`log_rule` for the word under each of `tags`."""
        return np.array([self.log_rule(Rule(tag, word)) for tag in self.tags])

    def dump(self) -> Any:
        """What was slow to work out."""
        return None

    def branching(self) -> float:
        """A number that is below 1 if whole trees have a finite expected size."""
        return 0.0

    def log_root(self, label: Label) -> float:
        """A tree starts from a label in proportion to the treebank's roots."""
        seen = (1 - self.novelty) * self.roots[label] / self.roots.total()
        return _log(seen) if seen else _log(self.novelty) + self._log_label(label)

    def _log_label(self, label: Label) -> float:
        """Uniform over the known labels, with a little left for the name of a new one.

        A new one is a tag, a phrase or the rest of a phrase. Its context follows from the tree.
        """
        if label in self._known:
            return math.log((1 - self.novelty) / len(self.sites))
        return _log(self.novelty / 3) + self._names.log_prob(label.name)


class WorkbookBase(Base):
    """A Poisson number of children, at least one, each uniform over the labels and words."""

    def __init__(
        self, settings: BaseSettings, rules: Mapping[Rule, int], roots: Counter[Label]
    ) -> None:
        super().__init__(settings, rules, roots)
        self._rate, self._spelling = settings.children, Spelling(self.words)
        self._symbols: list[Label | str] = [*self.sites, *self.words]
        self._label_share = len(self.sites) / len(self._symbols)
        going_on = 1.0 if isinstance(settings.stop, Hyperprior) else 1 - settings.stop
        if going_on * self.branching() >= 1:
            raise InputError(
                f"base.children = {settings.children} with base.stop = {settings.stop} gives "
                f"fragments of infinite expected size, since each node expands "
                f"{going_on * self.branching():.3g} more; lower base.children or raise base.stop"
            )

    def branching(self) -> float:
        return self._label_share * self._rate / -math.expm1(-self._rate)

    def log_rule(self, rule: Rule) -> float:
        label, below = rule
        if label.role == Role.TAIL:
            return 0.0
        if isinstance(below, str):
            as_only_child = self._log_width(1) + math.log1p(-self._label_share)
            return self._log_word(below) + (as_only_child if label.is_site else 0.0)
        children = _without_tail(below)
        return self._log_width(len(children)) + sum(map(self._log_child, children))

    def sample_rule(self, label: Label, rng: Generator) -> Children:
        # Given that there is a child, the first arrives at this time and the rest are Poisson.
        first = -math.log1p(rng.random() * math.expm1(-self._rate))
        width = 1 + rng.poisson(self._rate - first)
        return [self._symbols[index] for index in rng.integers(len(self._symbols), size=width)]

    def _log_width(self, width: int) -> float:
        poisson = width * math.log(self._rate) - self._rate - math.lgamma(width + 1)
        return poisson - math.log(-math.expm1(-self._rate))

    def _log_child(self, child: Label) -> float:
        if child.role == Role.SLOT:
            return math.log1p(-self._label_share)
        return math.log(self._label_share) + self._log_label(child)

    def _log_word(self, word: str) -> float:
        if word in self.words:
            return math.log((1 - self.novelty) / len(self.words))
        return _log(self.novelty) + self._spelling.log_new(word)


class TreebankBase(Base):
    """The treebank's own PCFG, with a smoothed lexicon and a little mass for any other rule."""

    def __init__(
        self,
        settings: BaseSettings,
        rules: Mapping[Rule, int],
        roots: Counter[Label],
        saved: Any = None,
    ) -> None:
        super().__init__(settings, rules, roots)
        self._tag_numbers = {tag: number for number, tag in enumerate(self.tags)}
        self._counts: dict[Label, Counter[tuple[Label, ...]]] = defaultdict(Counter)
        """The children of each label. Any word counts as no children."""
        words: dict[str, dict[int, int]] = defaultdict(dict)
        for (label, below), count in rules.items():
            self._counts[label][() if isinstance(below, str) else below] += count
            if isinstance(below, str):
                words[below][self._tag_numbers[label]] = count
        self._totals = {label: counts.total() for label, counts in self._counts.items()}
        self._lexicon = Lexicon(dict(words), len(self.tags), settings.lexicon, saved)
        self._bare_word = settings.bare_word
        self._log_lexical = np.array([self._log_shape(tag, ()) for tag in self.tags])

    def log_rule(self, rule: Rule) -> float:
        label, below = rule
        if not isinstance(below, str):
            return self._log_shape(label, below)
        if label not in self._tag_numbers:
            return self._log_shape(label, ()) + self._lexicon.spelling.log_prob(below)
        return self._log_shape(label, ()) + float(
            self._lexicon.log_probs(below)[self._tag_numbers[label]]
        )

    def dump(self) -> Any:
        return self._lexicon.dump()

    def log_tagging(self, word: str) -> np.ndarray:
        return self._log_lexical + self._lexicon.log_probs(word)

    def sample_rule(self, label: Label, rng: Generator) -> Children:
        counts = self._counts[label]
        children = list(counts)[draw_from_array(np.fromiter(counts.values(), float), rng.random())]
        if children:
            return children
        words, by_tag = self._word_choices
        return [words[draw_from_array(by_tag[self._tag_numbers[label]], rng.random())]]

    def _log_shape(self, label: Label, children: tuple[Label, ...]) -> float:
        if label.role == Role.TAIL or label.role == Role.SLOT:
            return 0.0
        novel = self._log_novel(children)
        if label not in self._totals:
            return novel
        seen = (1 - self.novelty) * self._counts[label][children] / self._totals[label]
        return float(np.logaddexp(_log(seen), _log(self.novelty) + novel))

    def _log_novel(self, children: tuple[Label, ...]) -> float:
        """A novel rule is a word with probability 1/2, one label with 1/4, two with 1/8..."""
        symbols = _without_tail(children)
        novel = -(len(symbols) + 1) * math.log(2)
        for child in symbols:
            novel += (
                math.log(self._bare_word)
                if child.role == Role.SLOT
                else math.log1p(-self._bare_word) + self._log_label(child)
            )
        return novel

    @cached_property
    def _word_choices(self) -> tuple[list[str], np.ndarray]:
        """The known words, and for each tag their probabilities."""
        probabilities = np.exp([self._lexicon.log_probs(word) for word in self.words])
        return list(self.words), probabilities.T.copy()


class BackoffBase(TreebankBase):
    """A PCFG that falls back on what a label does with less context.

        P(children | label) = (n(children) + k P(children | label with less context)) / (n + k)

    Here k is the number of different ways in which the label was seen to expand. A child's own
    context follows from its parent's, so it is left out of the counts.
    """

    def __init__(
        self,
        settings: BaseSettings,
        rules: Mapping[Rule, int],
        roots: Counter[Label],
        saved: Any = None,
    ) -> None:
        self._seen: dict[Label, Counter[Any]] = defaultdict(Counter)
        for (label, below), count in rules.items():
            for context in _contexts(label):
                self._seen[context][() if isinstance(below, str) else _bare(below)] += count
        super().__init__(settings, rules, roots, saved)

    def _log_shape(self, label: Label, children: tuple[Label, ...]) -> float:
        known = [self._seen[context] for context in _contexts(label) if context in self._seen]
        if not (label.is_site and known):
            return super()._log_shape(label, children)
        bare = _bare(children)
        chance = known[0][bare] / known[0].total()
        for counts in known[1:]:
            chance = (counts[bare] + len(counts) * chance) / (counts.total() + len(counts))
        novel = _log(self.novelty) + self._log_novel(children)
        return float(np.logaddexp(_log((1 - self.novelty) * chance), novel))


def _contexts(label: Label) -> list[Label]:
    """The label with no context, then with one more sibling or ancestor each time."""
    siblings, ancestors = label.siblings, label.ancestors
    found = [
        label._replace(ancestors=(), siblings=siblings[len(siblings) - size :])
        for size in range(len(siblings) + 1)
    ]
    return found + [label._replace(ancestors=ancestors[: n + 1]) for n in range(len(ancestors))]


def _bare(children: tuple[Label, ...]) -> tuple[Any, ...]:
    """Children without their context. A phrase has ancestors and a tag has none."""
    return tuple((child.name, child.role, bool(child.ancestors), child.tail) for child in children)


def _without_tail(children: tuple[Label, ...]) -> tuple[Label, ...]:
    return children[:1] + children[1].tail if children and children[-1].tail else children


def _log(probability: float) -> float:
    return math.log(probability) if probability > 0 else -math.inf
