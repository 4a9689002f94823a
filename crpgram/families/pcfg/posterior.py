"""What a trained PCFG can be asked. Reach it as `fit.posterior`."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from crpgram.corpus.formats.brackets import parse_trees
from crpgram.corpus.kinds import Corpus, Node, Words
from crpgram.corpus.trees import format_tree, from_nltk, leaves, to_nltk
from crpgram.display.trees import Derivation
from crpgram.errors import InputError
from crpgram.families.pcfg import brackets, display
from crpgram.families.pcfg.average import Average, Chart
from crpgram.families.pcfg.brackets import Splits
from crpgram.families.pcfg.data import Data
from crpgram.families.pcfg.settings import MOST_PARSED, PcfgSettings
from crpgram.inference.model import Plain
from crpgram.inference.posterior import (
    Answer,
    Evaluation,
    Posterior,
    TrainingCheck,
    clip,
    input_of,
)
from crpgram.kit.scoring.spelling import Spelling
from crpgram.kit.scoring.unlabelled import Span, evaluate_unlabelled, is_punctuation, spans_of


class Parse(NamedTuple):
    splits: Splits
    log_probs: np.ndarray
    """Of the sentence, under each chain."""
    spans: np.ndarray
    """By start and end, the probability of a bracket."""
    chart: Chart
    """Of the chain that names the labels."""


class BracketAnswer(Answer):
    """It lists one tree. `prob` gives the probability of any tree's brackets, under any labels."""

    def __init__(self, tree: Node, share: Callable[[Splits], float], notes: Sequence[str]) -> None:
        self._tree, self._share = tree, share
        super().__init__(" ".join(leaves(tree)), {format_tree(tree): self._prob(tree)}, notes)

    def prob(self, output: Any) -> float:
        """The tree is given in brackets, or as an `nltk.Tree`."""
        if not isinstance(output, str):
            return self._prob(from_nltk(output))
        return super().prob(output) or self._prob(parse_trees(output, "").items[0])

    def to_nltk(self) -> Any:
        """The best tree as an `nltk.Tree`."""
        return to_nltk(self._tree)

    def unlabelled(self) -> BracketAnswer:
        def blank(node: Node) -> Node:
            return Node("X", tuple(c if isinstance(c, str) else blank(c) for c in node.children))

        return BracketAnswer(blank(self._tree), self._share, self.notes)

    def _prob(self, tree: Node) -> float:
        words, spans = leaves(tree), spans_of(tree)
        if words != leaves(self._tree) or len(spans) != len(words) - 1:
            return 0.0
        splits = {
            (start, end): next(
                at for at in range(end - 1, start, -1) if (start, at) in spans or at == start + 1
            )
            for start, end in spans
        }
        return min(self._share(splits), 1.0)


class PcfgPosterior(Posterior):
    """Each chain has an equal say in the brackets. The likeliest chain names them."""

    def __init__(
        self, settings: PcfgSettings, data: Data, chains: Sequence[Sequence[Plain]]
    ) -> None:
        self._settings, self._data = settings, data
        self._chains = sorted(chains, key=lambda own: -np.mean([s["log_joint"] for s in own]))

    def predict(self, inputs: Sequence[Words]) -> list[Answer]:
        return [self._answer(words, self._parse(words)) for words in inputs]

    def evaluate(self, test: Corpus[Any]) -> Evaluation:
        for index, words in enumerate(map(input_of, test)):
            if len(words) > MOST_PARSED:
                raise test.error(index, _too_long(words))
        return evaluate_unlabelled(test, self._log_likelihood, self._bracket)

    def _bracket(self, words: Words) -> tuple[float, Words, Splits]:
        parse = self._parse(parsed := self._as_trained(words))
        log_prob = self._log_likelihood(words, parse.log_probs if parsed == words else None)
        return log_prob, parsed, parse.splits

    def check_training(self, corpus: Corpus[Any], seed: int) -> TrainingCheck:
        """Training reads no brackets, so there is nothing that it could have failed to fit."""
        return TrainingCheck()

    def derivation(self, sentence: Words) -> Derivation:
        """The tree, and the probability of each of its brackets."""
        parse = self._parse(sentence)
        tree = self._labelled(sentence, parse)
        spans = sorted(parse.splits, key=lambda span: (span[0], -span[1]))[1:]
        lines = [f"  {parse.spans[a, b]:.2f}  {' '.join(sentence[a:b])}" for a, b in spans]
        return [tree, "\n".join(lines)] if lines else [tree]

    def grammar(self) -> dict[str, Any]:
        """The rules of the likeliest chain. `size` counts a word of a class as a rule."""
        size = np.mean([len(sample["served"][0]) for chain in self._chains for sample in chain])
        return {"size": float(size), **display.listed(self._averages[0], self._data.types)}

    def show(self) -> str:
        return display.shown(self.grammar())

    def notes(self) -> list[str]:
        return [] if self._is_mostly_too_long else self._left_out()

    def warnings(self) -> list[str]:
        found = self._left_out() if self._is_mostly_too_long else []
        if np.diff(self._data.bounds).max() < 3:
            found.append("no sentence has three words, so the corpus says nothing about brackets")
        return found

    @property
    def _is_mostly_too_long(self) -> bool:
        return self._data.too_long >= len(self._data.bounds)

    def _left_out(self) -> list[str]:
        count, longest = self._data.too_long, self._settings.longest
        which = f"{count:,} sentence{'s' * (count > 1)} of over {longest} words"
        return [f"training left out {which}; 'longest' sets that bound"] * bool(count)

    @cached_property
    def _averages(self) -> list[Average]:
        return [Average(self._settings, len(self._data.types), own) for own in self._chains]

    @cached_property
    def _spelling(self) -> Spelling:
        return Spelling(self._data.types)

    def _log_likelihood(self, words: Words, logs: np.ndarray | None = None) -> float:
        """Of all the words as they are. Every class spells an unknown word in the same way."""
        if logs is None:
            logs = np.array([average.fill(self._numbered(words))[1] for average in self._averages])
        letters = sum(self._spelling.log_new(w) for w in words if w not in self._data.numbers)
        return float(np.logaddexp.reduce(logs)) - math.log(len(logs)) + letters

    @cached_property
    def _knows_punctuation(self) -> bool:
        return any(map(is_punctuation, self._data.types))

    def _as_trained(self, words: Words) -> Words:
        """A test sentence is bracketed without its punctuation if the corpus had none."""
        if self._knows_punctuation:
            return words
        return tuple(word for word in words if not is_punctuation(word)) or words

    def _numbered(self, words: Words) -> np.ndarray:
        return np.array([self._data.numbers.get(word, len(self._data.types)) for word in words])

    def _parse(self, words: Words) -> Parse:
        if len(words) > MOST_PARSED:
            raise InputError(_too_long(words))
        numbers, logs, spans = self._numbered(words), [], np.zeros((len(words), len(words) + 1))
        for average in reversed(self._averages):
            chart = average.chart(numbers)
            logs.append(chart.log_prob)
            spans += chart.labels.sum(axis=2) / len(self._averages)
        return Parse(brackets.best_splits(spans), np.array(logs[::-1]), spans, chart)

    def _answer(self, words: Words, parse: Parse) -> BracketAnswer:
        numbers, logs = self._numbered(words), parse.log_probs

        def share(splits: Splits) -> float:
            joint = [average.log_bracketed(numbers, splits) for average in self._averages]
            return float(np.exp(joint - logs).mean())

        unknown = [word for word in dict.fromkeys(words) if word not in self._data.numbers]
        notes = [f"words not in the corpus: {' '.join(unknown)}"] * bool(unknown)
        return BracketAnswer(self._labelled(words, parse), share, notes)

    def _labelled(self, words: Words, parse: Parse) -> Node:
        """A phrase gets its likeliest category, and a word its likeliest class."""
        best, chart = self._averages[0], parse.chart
        nodes: dict[Span, Node] = {}
        for at, emissions in enumerate(best.emissions[self._numbered(words)]):
            outside = chart.labels[at, at + 1] / chart.inside[at, at + 1]
            tag = np.argmax((outside @ best.to_class) * emissions)
            nodes[at, at + 1] = Node(f"W{tag}", (words[at],))
        for (start, end), split in reversed(parse.splits.items()):
            probs = chart.labels[start, end]
            if not probs.any():  # only other chains find a phrase here
                probs = chart.inside[start, end] * best.rule_counts.sum(axis=1)
            nodes[start, end] = Node(f"C{probs.argmax()}", (nodes[start, split], nodes[split, end]))
        root = nodes[0, len(words)]
        return root if parse.splits else Node(f"C{chart.labels[0, 1].argmax()}", (root,))


def _too_long(words: Words) -> str:
    return f"'{clip(words)}' has {len(words)} words, over the limit of {MOST_PARSED} for parsing"
