"""What a trained chunker can be asked. Reach it as `fit.posterior`."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from crpgram.corpus.formats.brackets import parse_trees
from crpgram.corpus.kinds import Corpus, Node, Words
from crpgram.corpus.trees import format_tree, from_nltk, leaves, to_nltk
from crpgram.display.tables import aligned
from crpgram.display.trees import Derivation
from crpgram.families.chunks import tags
from crpgram.families.chunks.data import Data, lowered
from crpgram.families.chunks.surface import Surface
from crpgram.families.chunks.tags import EDGE, FOLLOWS, NEXT, STEPS, TAG
from crpgram.families.chunks.trees import CHUNK, build_tree, links_of, mirrored
from crpgram.inference.model import Plain
from crpgram.inference.posterior import Answer, Evaluation, Posterior, TrainingCheck
from crpgram.kit.crp.formulas import predictives
from crpgram.kit.scoring.brackets import phrases
from crpgram.kit.scoring.unlabelled import (
    Span,
    evaluate_unlabelled,
    is_punctuation,
    segments,
    spans_of,
)

SHOWN, LISTED = 10, 100
"""Words in each place, and chunks."""
SEARCHED = 2_000
"""Training sentences in which the commonest chunks are counted."""
ATTACHED = 0.03
"""The share of words that end in punctuation, from which the text seems not to be tokenised."""


class Reading(NamedTuple):
    """A sentence's words without its marks, in the order in which they are read."""

    numbers: np.ndarray
    bounds: np.ndarray
    log_prob: float
    links: np.ndarray
    """Each word's probability of sharing a chunk with the one before."""


class ChunkAnswer(Answer):
    """It lists one tree. `prob` gives that of any other, in brackets or as an `nltk.Tree`."""

    def __init__(self, tree: Node, share: Callable[[Node], float], notes: Sequence[str]) -> None:
        self._tree, self._share = tree, share
        super().__init__(" ".join(leaves(tree)), {format_tree(tree): share(tree)}, notes)

    def prob(self, output: Any) -> float:
        if not isinstance(output, str):
            return self._share(from_nltk(output))
        return super().prob(output) or self._share(parse_trees(output, "").items[0])

    def to_nltk(self) -> Any:
        """The best tree as an `nltk.Tree`."""
        return to_nltk(self._tree)


class ChunkPosterior(Posterior):
    """Each sample is an HMM, and has a say in proportion to the probability it gives a sentence."""

    def __init__(self, data: Data, samples: Sequence[Plain], added: float, unknown: float) -> None:
        self._data, self._samples = data, samples
        types = len(data.numbers)
        self._bases = np.append(np.full(types, (1 - unknown) / types), unknown)
        counts = np.array([tags.count_transitions(s["restaurants"]["customers"]) for s in samples])
        counts = counts + added * FOLLOWS
        transitions = counts / counts.sum(axis=2, keepdims=True)
        self._firsts, self._of_steps = transitions[:, EDGE].copy(), transitions[:, TAG, NEXT]
        cached, new, words, columns = [], [], [], []
        for number, sample in enumerate(samples):
            where, dish, customers, tables = sample["served"]
            joining, opening = predictives(sample["restaurants"], where, customers, tables)
            cached.append(joining)
            new.append(opening)
            words.append(dish)
            columns.append(number * STEPS + where)
        self._new, places = np.ravel(new), (np.concatenate(words), np.concatenate(columns))
        self._cached = csr_array((np.concatenate(cached), places), (types + 1, len(self._new)))

    def predict(self, inputs: Sequence[Words]) -> list[Answer]:
        answers: list[Answer] = []
        for words in inputs:
            reading, known = self._read(words), self._data.numbers
            new = dict.fromkeys(w for own in segments(words) for w in own if w.lower() not in known)
            notes = [f"words not in the corpus: {' '.join(new)}"] * bool(new)
            share = partial(self._share, words, reading)
            answers.append(ChunkAnswer(self._tree(words, reading), share, notes))
        return answers

    def evaluate(self, test: Corpus[Any]) -> Evaluation:
        def log_prob(words: Words, reading: Reading | None = None) -> float:
            of_rest = self._surface.log_prob(self._data.turned(words)) if words else 0.0
            return (reading or self._read(words)).log_prob + of_rest

        def bracket(words: Words) -> tuple[float, Words, set[Span]]:
            reading = self._read(words)
            return log_prob(words, reading), words, spans_of(self._tree(words, reading))

        return evaluate_unlabelled(test, log_prob, bracket)

    def check_training(self, corpus: Corpus[Any], seed: int) -> TrainingCheck:
        """Training reads no brackets, so there is nothing that it could have failed to fit."""
        return TrainingCheck()

    def derivation(self, sentence: Words) -> Derivation:
        """The tree, and the probability that each word shares a chunk with its neighbour."""
        reading, turned = self._read(sentence), self._data.turned
        words = tuple(word for own in segments(turned(sentence)) for word in own)
        lines = [
            f"  {reading.links[at]:.2f}  {' '.join(turned(words[at - 1 : at + 1]))}"
            for at in sorted(set(range(len(words))) - set(reading.bounds))
        ]
        tree = self._tree(sentence, reading)
        return [tree, "\n".join(turned(tuple(lines)))] if lines else [tree]

    def grammar(self) -> dict[str, Any]:
        """`size` counts each word of each restaurant as a rule."""
        return {
            "size": float(np.mean([len(sample["served"][0]) for sample in self._samples])),
            "direction": "left" if self._data.is_mirrored else "right",
            "lean": self._data.lean,
            "places": self._places,
            "chunks": [{"chunk": text, "count": n} for text, n in self._chunks.most_common(LISTED)],
        }

    def show(self) -> str:
        found = self.grammar()
        rows = [("place", "tokens", "commonest words")]
        for name, own in found["places"].items():
            rows.append((name, f"{own['tokens']:6.0f}", " ".join(list(own["words"])[:SHOWN])))
        chunks = ", ".join(own["chunk"] for own in found["chunks"][:SHOWN]) or "none"
        direction = f"Trees branch to the {found['direction']}; the text's lean is"
        return f"{direction} {found['lean']:+.2f}.\n\n{aligned(rows)}\n\nCommon chunks: {chunks}"

    def warnings(self) -> list[str]:
        known, tokens, found = self._data.numbers, self._data.tokens, []
        has_mark = np.array([is_punctuation(word[-1]) and word[:-1] in known for word in known])
        if has_mark[tokens].mean() > ATTACHED:
            example = list(known)[np.bincount(tokens[has_mark[tokens]]).argmax()]
            found.append(
                f"punctuation seems to be attached to words, as in '{example}', where it marks no "
                "boundary; put spaces around it"
            )
        if np.diff(self._data.bounds).max() < 3:
            found.append("no three words stand together, so the corpus says nothing about brackets")
        return found

    def _read(self, words: Words) -> Reading:
        """Two words share a chunk in the answer if that is likelier than not."""
        known, read = self._data.numbers, segments(self._data.turned(words))
        numbers = np.array([known.get(w, len(known)) for own in read for w in lowered(own)], int)
        bounds, count = np.cumsum([0, *map(len, read)]), len(self._samples)
        logs, links = np.zeros(count), np.zeros((count, len(numbers)))
        tags.read_segments(self._firsts, self._weights(numbers), bounds, logs, links)
        total = np.logaddexp.reduce(logs)
        return Reading(numbers, bounds, total - math.log(count), np.exp(logs - total) @ links)

    def _weights(self, numbers: np.ndarray) -> np.ndarray:
        """By sample, word and step: P(next tag | tag) P(word | step)."""
        probs = self._cached[numbers].toarray() + np.outer(self._bases[numbers], self._new)
        weights = probs.reshape(len(numbers), *self._of_steps.shape) * self._of_steps
        return np.ascontiguousarray(weights.swapaxes(0, 1))

    def _tree(self, words: Words, reading: Reading) -> Node:
        return self._turned(build_tree(self._data.turned(words), reading.links > 0.5))

    def _turned(self, tree: Node) -> Node:
        return mirrored(tree) if self._data.is_mirrored else tree

    def _share(self, words: Words, reading: Reading, tree: Node) -> float:
        """The probability of a tree, which is that of its chunks."""
        links = links_of(read := self._turned(tree))
        if leaves(tree) != words or build_tree(leaves(read), links) != read:
            return 0.0
        steps = tags.steps_of(np.array(links, bool), reading.bounds)
        logs = np.log(self._weights(reading.numbers)[:, np.arange(len(steps)), steps]).sum(axis=1)
        logs += np.log(self._firsts[:, TAG[steps[reading.bounds[:-1]]]]).sum(axis=1)
        return min(float(np.exp(logs - reading.log_prob).mean()), 1.0)

    @cached_property
    def _surface(self) -> Surface:
        return Surface(self._data)

    @cached_property
    def _places(self) -> dict[str, Any]:
        """The words in each place of a chunk as it is written, with their mean counts."""
        words, counts = list(self._data.numbers), np.zeros((STEPS, len(self._data.numbers)))
        for where, dish, customers, _ in (sample["served"] for sample in self._samples):
            counts[where, dish] += customers / len(self._samples)
        begins, is_inside, goes_on = TAG == tags.BEGINS, TAG == tags.INSIDE, NEXT == tags.INSIDE
        ends = is_inside & ~goes_on
        first, last = (ends, begins) if self._data.is_mirrored else (begins, ends)
        places = {"first": first, "middle": is_inside & goes_on, "last": last}
        found = {}
        for name, steps in (places | {"outside": TAG == tags.OUTSIDE}).items():
            own = counts[steps].sum(axis=0)
            ranked = np.argsort(-own, kind="stable")[:LISTED]
            listed = {words[number]: float(own[number]) for number in ranked if own[number]}
            found[name] = {"tokens": float(own.sum()), "words": listed}
        return found

    @cached_property
    def _chunks(self) -> Counter[str]:
        every = math.ceil(len(self._data.sentences) / SEARCHED)
        sentences = map(self._data.turned, self._data.sentences[::every])
        trees = (self._tree(words, self._read(words)) for words in sentences)
        nodes = (node for tree in trees for node, _, _ in phrases(tree))
        return Counter(" ".join(lowered(leaves(node))) for node in nodes if node.label == CHUNK)
