"""Answering instructions with outcomes."""

from __future__ import annotations

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from crpgram.corpus.kinds import Words
from crpgram.corpus.worlds import outcome_text, value_of
from crpgram.display.trees import Derivation
from crpgram.errors import InputError
from crpgram.families.terms.outcomes import display
from crpgram.families.terms.outcomes.blocked import score_outcomes
from crpgram.families.terms.outcomes.chart import new_chart
from crpgram.families.terms.outcomes.encoding import Encoding, at_item, unchanged
from crpgram.families.terms.outcomes.forest import Results
from crpgram.families.terms.sampler.samples import pooled
from crpgram.inference.model import Plain
from crpgram.inference.posterior import Answer, Evaluation, ItemScores, Posterior, clip
from crpgram.inference.settings import require
from crpgram.kit.crp.seating import Seating

BYTES = 257
"""An outcome that no meaning gives is spelt from so many signs: the bytes, and an end."""


@dataclass(frozen=True)
class Answers:
    lapse: float
    missed: float
    idle: float

    def __post_init__(self) -> None:
        require(0 < self.lapse < 1, "lapse", "above 0 and below 1", self.lapse)
        require(0 < self.missed < 1, "missed", "above 0 and below 1", self.missed)
        require(0 < self.idle <= 1, "idle", "above 0 and at most 1", self.idle)


class OutcomeAnswer(Answer):
    """Outputs are JSON text. `prob` also takes the value itself, and `outcome` is the best one."""

    def __init__(
        self, words: Words, probabilities: dict[str, float], missed: float, notes: Iterable[str]
    ) -> None:
        super().__init__(" ".join(words), probabilities, notes)
        self._missed = missed

    @property
    def outcome(self) -> Any:
        return json.loads(self.best or "null")

    def prob(self, output: Any) -> float:
        text = outcome_text(value_of(output) if isinstance(output, str) else output)
        return self._probabilities.get(text) or math.exp(self.log_prob(text))

    def log_prob(self, text: str) -> float:
        if text in self._probabilities:
            return math.log(self._probabilities[text])
        size = len(text.encode(errors="surrogatepass")) + 1
        return math.log(self._missed) - size * math.log(BYTES)

    def details(self, output: str) -> dict[str, Any]:
        return {"output": json.loads(output)}


class Answering(ABC):
    """What a finished run shares with one that goes on learning."""

    def __init__(self, data: Encoding, settings: Answers) -> None:
        self._data, self._settings = data, settings

    @abstractmethod
    def _answer(self, given: Words, output: str | None) -> OutcomeAnswer:
        """The right `output`, if it is known, may be learned from afterwards."""

    def predict(self, inputs: Sequence[Words]) -> list[Answer]:
        answers: list[Answer] = []
        for given in inputs:
            try:
                answers.append(self._answer(given, None))
            except InputError as error:
                cause = f"for '{clip(given)}', {error.cause}"
                raise InputError(cause, error.source, error.line) from error.__cause__
        return answers

    def evaluate(self, test: Any) -> Evaluation:
        """`unexplained` counts the items whose outcome no meaning gives. They count as wrong."""
        right, logs, unexplained = np.zeros((3, len(test)))
        for index, (given, (output,)) in enumerate(test):
            try:
                answer = self._answer(given, output)
            except InputError as error:
                raise at_item(error, test, index) from error.__cause__
            right[index], logs[index] = answer.best == output, answer.log_prob(output)
            unexplained[index] = output not in dict(answer.items())

        def score(rows: np.ndarray) -> Evaluation:
            by_item = ItemScores(logs[rows], right[rows], np.ones(len(rows)))
            return Evaluation("accuracy", by_item, unexplained=int(unexplained[rows].sum()))

        return Evaluation.by(score, len(test))

    def _weigh(self, given: Words, results: Results, seatings: Sequence[Seating]) -> OutcomeAnswer:
        """P(outcome, sentence) is summed over the grammars, and then made to sum to 1.

        So a grammar that expects the sentence counts for more, as Bayes' rule has it. Many idle
        meanings all change nothing, which people seldom ask for, so that outcome is weighed down.
        """
        data, (lapse, missed, idle) = self._data, astuple(self._settings)
        words, grammar = data.words(given), data.grammar
        unseen = (word for word in dict.fromkeys(words) if word not in data.vocabulary.words)
        notes = [f"'{word}' was never seen" for word in unseen]
        if not results.outcomes:
            return OutcomeAnswer(given, {}, missed, [*notes, "no meaning applies in this world"])
        forest = data.forest(results, results.outcomes, len(words))
        items = data.joined([(data.vocabulary.tokens(words), forest)])
        chart = new_chart(grammar, items, np.array([0]), 1)
        logs = np.array([score_outcomes(seating, grammar, items, chart) for seating in seatings])
        if (same := unchanged(given)) in results.outcomes:
            odds = (data.idle_items + 1) / (len(data.sentences) - data.idle_items + 1)
            logs[:, list(results.outcomes).index(same)] += np.log(np.clip(odds, idle, 1.0))
        if np.isfinite(best := logs.max()):
            shares = np.exp(logs - best).sum(axis=0)
        else:
            shares = np.ones(len(results.outcomes))
            notes.append("the sentence is too long to weigh, so every outcome is as likely")
        shares = (1 - missed) * ((1 - lapse) * shares / shares.sum() + lapse / len(shares))
        return OutcomeAnswer(given, dict(zip(results.outcomes, shares, strict=True)), missed, notes)


class OutcomePosterior(Answering, Posterior):
    """Each chain's samples are averaged into one grammar."""

    checked_items = 100

    def __init__(
        self, data: Encoding, chains: Sequence[Sequence[Plain]], settings: Answers
    ) -> None:
        super().__init__(data, settings)
        self._chains, self._samples = chains, [sample for chain in chains for sample in chain]

    def grammar(self) -> dict[str, Any]:
        return display.describe_grammar(self._data, self._samples)

    def show(self) -> str:
        return display.print_grammar(self.grammar())

    def derivation(self, sentence: Words) -> Derivation:
        return display.likeliest_meaning(self._data, self._seatings, sentence, self.predict)

    def warnings(self) -> list[str]:
        left_out = self._samples[-1]["unexplained"].tolist()
        return [display.describe_unexplained(self._data.corpus, left_out)] if left_out else []

    def _answer(self, given: Words, output: str | None) -> OutcomeAnswer:
        return self._weigh(given, self._data.results(given), self._seatings)

    @cached_property
    def _seatings(self) -> list[Seating]:
        return [
            pooled(self._data.contexts, chain, np.concatenate([own["served"] for own in chain]))
            for chain in self._chains
        ]
