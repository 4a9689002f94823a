"""What a trained tree substitution grammar can be asked. Reach it as `fit.posterior`."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from crpgram.corpus.formats.brackets import parse_trees
from crpgram.corpus.kinds import Treebank, Words
from crpgram.corpus.reading import read
from crpgram.corpus.trees import format_tree, has_words, is_tree, leaves, to_nltk
from crpgram.display.trees import Derivation
from crpgram.errors import InputError
from crpgram.families.tsg import brackets, exporting
from crpgram.families.tsg.data import Data
from crpgram.families.tsg.exact import derive, log_derivations, log_mixture
from crpgram.families.tsg.generating import Story
from crpgram.families.tsg.grammar import Grammar, Sample
from crpgram.families.tsg.notation import format_derivations, format_fragment, read_derivations
from crpgram.families.tsg.parser import Parse, Parser
from crpgram.families.tsg.settings import ParsingSettings
from crpgram.families.tsg.state import Hyperparameters, State
from crpgram.inference.model import Plain
from crpgram.inference.posterior import Answer, Evaluation, Posterior
from crpgram.inference.settings import require
from crpgram.kit.scoring.brackets import evaluate_brackets
from crpgram.runs.findings import StoresAverage

SHOWN = 12
"""Fragments in each list of `show`."""
LISTED = 100
"""Fragments in the JSON of `grammar`."""
QUICK_AVERAGE = 5_000_000
"""Nodes times samples. A larger run keeps its mean grammar."""
COOLING = np.geomspace(1, 0.05, 30).tolist()
"""The temperatures of the search for the best derivations."""


class ParseAnswer(Answer):
    """It lists one tree, but `prob` knows the probability of any tree given the sentence."""

    def __init__(self, words: Words, parse: Parse, log_tree: float, grammar: Grammar) -> None:
        self._parse, self._grammar = parse, grammar
        notes = [f"fallback tree, joined from pieces: {parse.fallback}"] * bool(parse.fallback)
        if unknown := [
            word for word in dict.fromkeys(words) if word not in grammar.data.base.words
        ]:
            notes.append(f"words not in the treebank: {' '.join(unknown)}")
        super().__init__(" ".join(words), {format_tree(parse.tree): self._share(log_tree)}, notes)

    def prob(self, output: Any) -> float:
        """The probability of a tree, given in brackets or as an `nltk.Tree`."""
        if isinstance(output, str) and output == self.best:
            return super().prob(output)
        tree = _treebank(output).items[0]
        if leaves(tree) != leaves(self._parse.tree):
            return 0.0
        return self._share(self._grammar.log_probs(self._grammar.data.encode([tree]))[0])

    def to_nltk(self) -> Any:
        """The best tree as an `nltk.Tree`."""
        return to_nltk(self._parse.tree)

    def _share(self, log_tree: float) -> float:
        return (
            0.0 if self._parse.fallback else math.exp(min(log_tree - self._parse.log_sentence, 0))
        )


class TreePosterior(Posterior, StoresAverage):
    def __init__(
        self, data: Data, parsing: ParsingSettings, samples: Sequence[Plain], shares: np.ndarray
    ) -> None:
        self._data, self._parsing, self._samples, self._shares = data, parsing, samples, shares

    def dump_average(self) -> Plain:
        is_slow = len(self._samples) * len(self._data.trees.nodes) > QUICK_AVERAGE
        return self._grammar.dump() if is_slow else None

    def restore_average(self, saved: Plain) -> None:
        self._grammar = Grammar(self._data, self._samples, self._shares, saved)

    @cached_property
    def _grammar(self) -> Grammar:
        return Grammar(self._data, self._samples, self._shares)

    @cached_property
    def _parser(self) -> Parser:
        return Parser(self._grammar, self._parsing)

    # Parsing

    def predict(self, inputs: Sequence[Words]) -> list[Answer]:
        parses = [self._parser.parse(words) for words in inputs]
        whole = [parse.tree for parse in parses if not parse.fallback]
        scores = iter(self._grammar.log_probs(self._data.encode(whole)) if whole else ())
        return [
            ParseAnswer(words, parse, -math.inf if parse.fallback else next(scores), self._grammar)
            for words, parse in zip(inputs, parses, strict=True)
        ]

    def evaluate(self, test: Treebank) -> Evaluation:
        """Bracket scores from raw words, for all sentences and for those of at most 40 words."""
        gold, tallies = self._data.clean(test)[0], []
        for tree, log in zip(gold, self._grammar.log_probs(self._data.encode(gold)), strict=True):
            parse = self._parser.parse(words := leaves(tree))
            found = parse.tree._replace(label="") if parse.fallback else parse.tree
            tally = {"log_prob": log, "length": len(words), "fell_back": bool(parse.fallback)}
            tallies.append(tally | brackets.compare(tree, found)._asdict())
        return evaluate_brackets(tallies, self._have_words(test), brackets.scores)

    def derivation(self, sentence: Words) -> Derivation:
        return [self._parser.parse(sentence).tree]

    def log_likelihoods(self, trees: Any) -> np.ndarray:
        """The log probability of each tree, without parsing. `trees` is anything `read` takes."""
        test = _treebank(trees)
        logs, encoded = np.zeros(len(test)), self._data.encode(self._data.clean(test)[0])
        logs[self._have_words(test)] = self._grammar.log_probs(encoded)
        return logs

    def _have_words(self, test: Treebank) -> list[bool]:
        """Cleaning takes away a tree of traces alone."""
        return [self._data.settings.keep_traces or has_words(tree) for tree in test]

    # The workbook's questions. P(treebank) is `log_evidence`, or `crpgram.evidence`.

    def log_probability(self, derivations: Any, beta: float | None = None) -> float:
        """The log probability of `*`-marked derivations, drawn in turn from empty caches.

        Hyperparameters stand at their posterior means. With `beta`, the base has that constant
        weight in place of alpha / (alpha + H).
        """
        _check_beta(beta)
        trees, cuts = read_derivations(self._data, _treebank(derivations).items)
        more = len(trees.labels) - len(self._data.labels)
        values = Hyperparameters(*(np.r_[xs, [xs.mean()] * more] for xs in self._grammar.means))
        nodes = derive(trees, cuts, values.stop)
        total = log_derivations(nodes, values) if beta is None else log_mixture(nodes, beta)
        return total + float(self._data.log_root(trees).sum())

    def best_derivations(self) -> list[str]:
        """The most probable derivations of the treebank that were found, as `*`-marked trees.

        Unless inference was exact, the search starts from the best sample and cools towards 0.
        """
        trees, values = self._data.trees, self._grammar.means

        def score(cuts: np.ndarray) -> float:
            return log_derivations(derive(trees, cuts, values.stop), values)

        packed = {Sample(*sample).cuts.tobytes(): Sample(*sample).cuts for sample in self._samples}
        marks = (np.unpackbits(bits, count=len(trees.nodes)) > 0 for bits in packed.values())
        best = max(marks, key=score)
        if self.log_evidence is None:
            state, rng = State(self._data, values), np.random.default_rng(0)
            state.start_from(best, rng)
            for temperature in COOLING:
                state.redraw(rng, temperature)
            best = max(best, state.nodes["cut"], key=score)
        return list(format_derivations(trees, best))

    def expected_counts(self, top: int | None = None) -> dict[str, float]:
        """How often the treebank's derivations use each fragment, on average. Most used first."""
        require(top is None or top >= 1, "top", "at least 1", top)
        counts = self._grammar.counts
        listed: Counter[str] = Counter()
        for fragment in _most_used(counts, top):
            listed[format_fragment(self._grammar.unfold(fragment))] += float(counts[fragment])  # type: ignore[assignment]
        return dict(listed)

    # Using the grammar

    def generate(self, count: int = 1, seed: int = 0, beta: float | None = None) -> Treebank:
        """New trees. With `beta`, each fragment comes from the base with that probability."""
        require(count >= 1, "count", "at least 1", count)
        require(seed >= 0, "seed", "0 or more", seed)
        _check_beta(beta)
        story = Story(self._grammar, beta, np.random.default_rng(seed))
        return Treebank(tuple(story.tree() for _ in range(count)), "generated")

    def to_nltk(self, top: int | None = None) -> list[tuple[Any, float]]:
        """Fragments as `nltk.Tree`s with their probabilities, most used first.

        A substitution site is a tree without children.
        """
        require(top is None or top >= 1, "top", "at least 1", top)
        return exporting.fragment_trees(self._grammar, top)

    def to_pcfg(self) -> Any:
        """An `nltk.PCFG` with one rule for each fragment, from its root to its frontier."""
        return exporting.flat_pcfg(self._grammar)

    def grammar(self) -> dict[str, Any]:
        listed = [{"fragment": f, "count": n} for f, n in self.expected_counts(LISTED).items()]
        found = {"size": self._grammar.size, "fragments": listed, "removed": self._data.removed}
        return found | ({} if self.log_evidence is None else {"log_evidence": self.log_evidence})

    def show(self) -> str:
        grammar, data = self._grammar, self._data
        lines = [
            f"{len(data.trees):,} trees use {grammar.size:,.0f} distinct fragments on average."
        ]
        if removed := [f"{n:,} {k.replace('_', ' ')}" for k, n in data.removed.items() if n]:
            lines.append(f"Removed from the trees: {', '.join(removed)}.")
        if self.log_evidence is not None:
            lines.append(f"log P(treebank) = {self.log_evidence:.6f}")
        is_large = (grammar.parts["left"] > 0) | (grammar.parts["right"] > 0)
        for title, chosen in (("one rule", ~is_large), ("several rules", is_large)):
            counts = grammar.counts * chosen
            ranked = _most_used(counts, SHOWN)
            if ranked:
                lines += ["", f"Most used fragments of {title}, with expected counts:"]
            lines += [f"{counts[f]:9.2f}  {format_fragment(grammar.unfold(f))}" for f in ranked]
        return "\n".join(lines)

    def warnings(self) -> list[str]:
        empty = self._data.removed["empty_trees"]
        return [f"{empty} trees had nothing but traces, and were left out"] * bool(empty)


def _treebank(source: Any) -> Treebank:
    """From whatever `read` takes, from one tree, or from brackets in a string or a list of them."""
    if is_tree(source):
        source = [source]
    if isinstance(source, list | tuple) and source and all(isinstance(s, str) for s in source):
        source = "\n".join(source)
    is_text = isinstance(source, str) and source.lstrip().startswith("(")
    corpus = parse_trees(source, "") if is_text else read(source)
    if not isinstance(corpus, Treebank):
        raise InputError(f"expected trees, but this is {corpus.kind}", corpus.source)
    return corpus


def _most_used(counts: np.ndarray, top: int | None) -> list[int]:
    return np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)][:top].tolist()


def _check_beta(beta: float | None) -> None:
    require(beta is None or 0 < beta <= 1, "beta", "above 0 and at most 1", beta)
