"""What a trained model can be asked, and the form of its replies."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from crpgram.corpus.decoding import words
from crpgram.corpus.kinds import Corpus, Node, Pair, Tagged, Words
from crpgram.corpus.trees import TRACE, tagged_leaves
from crpgram.display.trees import Derivation
from crpgram.errors import InputError


class Answer:
    """A distribution over the outputs for one input."""

    def __init__(
        self, input: str, probabilities: Mapping[str, float], notes: Iterable[str] = ()
    ) -> None:
        self.input = input
        self.notes = tuple(notes)
        """What to know about this answer, such as that a word was never seen."""
        ranked = sorted(probabilities.items(), key=lambda item: (-item[1], item[0]))
        self._probabilities = {output: min(float(p), 1.0) for output, p in ranked}

    @property
    def best(self) -> str:
        """The most probable output. If there is none, it is empty and a note says why."""
        return next(iter(self._probabilities), "")

    def prob(self, output: str | Sequence[str]) -> float:
        """The probability of an output, given as text or as a list of symbols."""
        return self._probabilities.get(self._spell(output), 0.0)

    def items(self) -> list[tuple[str, float]]:
        """Outputs with their probabilities, best first."""
        return list(self._probabilities.items())

    def records(self) -> list[dict[str, Any]]:
        """The same as rows for a data frame. An answer with no outputs has one empty row."""
        ranked = list(enumerate(self.items(), 1)) or [(0, ("", 0.0))]
        notes = "; ".join(self.notes)
        return [
            {"input": self.input, "rank": rank, "output": output, "probability": p, "notes": notes}
            for rank, (output, p) in ranked
        ]

    def details(self, output: str) -> dict[str, Any]:
        """What the JSON of an output holds beside its text, where that would be ambiguous."""
        return {}

    def _spell(self, output: Any) -> str:
        """An output as `items` writes it."""
        if isinstance(output, str) and output in self._probabilities:
            return output
        symbols = output.split() if isinstance(output, str) else output
        return " ".join(word for symbol in symbols for word in words(symbol))

    def __repr__(self) -> str:
        top = ", ".join(f"{output!r}: {p:.3g}" for output, p in self.items()[:3])
        return f"<Answer to {self.input!r}: {top}{', ...' * (len(self._probabilities) > 3)}>"


class ItemScores(NamedTuple):
    """An evaluation item by item. The headline score is `right.sum() / out_of.sum()`."""

    log_likelihood: np.ndarray
    right: np.ndarray
    out_of: np.ndarray


class Evaluation(dict[str, Any]):
    """Scores on a test corpus, by key or as attributes: `scores["accuracy"]`, `scores.f1`."""

    def __init__(self, score: str, by_item: ItemScores, **others: Any) -> None:
        super().__init__(items=len(by_item.right))
        self["log_likelihood"] = float(np.sum(by_item.log_likelihood))
        self[score] = float(np.sum(by_item.right) / (np.sum(by_item.out_of) or 1))
        self.update(others)
        self.score, self.by_item = score, by_item
        self.inputs: Sequence[Hashable] = range(self["items"])
        """What the model was given for each item. Items with equal inputs are not independent."""
        self.is_seen = np.zeros(self["items"], bool)

    @classmethod
    def joining(cls, parts: Sequence[Evaluation]) -> Evaluation:
        columns = zip(*(part.by_item for part in parts), strict=True)
        return cls(parts[0].score, ItemScores(*map(np.concatenate, columns)))

    def of_rows(self, rows: np.ndarray) -> Evaluation:
        """The scores on some of the items. A family with further scores uses `Evaluation.by`."""
        return Evaluation(self.score, ItemScores(*(column[rows] for column in self.by_item)))

    @staticmethod
    def by(score: Callable[[np.ndarray], Evaluation], items: int) -> Evaluation:
        """`score` sums up the items of the given rows, which have been predicted already."""
        whole = score(np.arange(items))
        vars(whole)["of_rows"] = score
        return whole

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


class TrainingCheck(NamedTuple):
    """How well a fit predicts the items that it learned from, or a sample of them."""

    accuracy: float | None = None
    """The share that it gets wholly right. None if the items have no right answers."""
    items: int = 0
    warnings: Sequence[str] = ()
    scores: Evaluation | None = None
    """On those items, where a family's headline score gives credit for part of one."""


class Posterior(ABC):
    """A family's predictions, averaged over samples. An answer depends on its own input alone."""

    log_evidence: float | None = None
    """The log probability of the training data, where inference was exact."""
    checked_items = 30
    """How many training items `check_training` can afford to predict."""
    low_score = 0.6
    """An evaluation's headline score on training items below which the fit has failed."""

    @abstractmethod
    def predict(self, inputs: Sequence[Words]) -> list[Answer]:
        """One answer for each input, in order."""

    @abstractmethod
    def evaluate(self, test: Any) -> Evaluation:
        """Scores on the items of a corpus."""

    @abstractmethod
    def grammar(self) -> dict[str, Any]:
        """What was learned, as JSON. `size` is the mean number of distinct rules."""

    @abstractmethod
    def show(self) -> str:
        """What was learned, for people."""

    def derivation(self, sentence: Words) -> Derivation:
        """How the best output for a sentence comes about, for people."""
        return self.predict([sentence])[0].best

    def warnings(self) -> list[str]:
        """Reasons, in plain words, not to trust the fit."""
        return []

    def notes(self) -> list[str]:
        """Advice that is no reason for doubt, such as that another model would suit better."""
        return []

    def check_training(self, corpus: Corpus[Any], seed: int) -> TrainingCheck:
        """Score some training items as `evaluate` would. Raw text cannot be got wrong."""
        sample = corpus.select(sample_indices(len(corpus), self.checked_items, seed))
        try:
            scores = self.evaluate(sample) if len(sample) else None
        except InputError:  # a model need not predict at all
            scores = None
        if scores is None or np.isnan(scores.by_item.right).any():
            return TrainingCheck()
        is_right = scores.by_item.right == scores.by_item.out_of
        is_partial = (scores.by_item.out_of != 1).any()
        found = TrainingCheck(
            float(is_right.mean()), len(is_right), (), scores if is_partial else None
        )
        if corpus.kind == "text" or scores[scores.score] >= self.low_score:
            return found
        missed = [
            tuple(input_of(item))
            for item, right in zip(sample, is_right, strict=False)
            if not right
        ]
        examples = ", ".join(
            f"'{clip(words)}'" for words in sorted(dict.fromkeys(missed), key=len)[:3]
        )
        warning = (
            f"the fit is poor: its {scores.score} on {len(is_right)} of its own training items is "
            f"{scores[scores.score]:.0%}, and it gets these wrong, among others: {examples}"
        )
        return found._replace(warnings=[warning])


def sample_indices(size: int, most: int, seed: int) -> list[int]:
    return sorted(np.random.default_rng(seed).choice(size, min(size, most), replace=False).tolist())


def clip(words: Words, most: int = 12) -> str:
    """Words for quoting in a message."""
    return " ".join(words[:most]) + " ..." * (len(words) > most)


def input_of(item: object) -> Words:
    """What `predict` would be given for an item, or nothing if it is not a sentence."""
    if isinstance(item, Pair):
        return item.input
    if isinstance(item, Node):
        return tuple(word for word, tag in zip(*tagged_leaves(item), strict=True) if tag != TRACE)
    return item.words if isinstance(item, Tagged) else item if isinstance(item, tuple) else ()
