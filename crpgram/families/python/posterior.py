"""A user's `predict` and `log_prob`, which see one state, averaged over the samples."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from crpgram.corpus.kinds import Node, Pair, Tagged, Words
from crpgram.corpus.trees import format_tree, leaves
from crpgram.errors import InputError
from crpgram.families.python.source import Methods, blaming
from crpgram.inference.model import Plain
from crpgram.inference.posterior import Answer, Evaluation, ItemScores, Posterior

SHOWN_RULES = 30


def needs_code() -> InputError:
    return InputError(
        "this needs the code of the run's Python model, which is never run unasked; "
        "name it again with --model FILE, or load(run, model=FILE)"
    )


class PlainPosterior(Posterior):
    def __init__(
        self,
        chains: Sequence[Sequence[Plain]],
        model: Methods | None,
        restore: Callable[[Plain], Any],
    ) -> None:
        self._samples = [sample for chain in chains for sample in chain]
        self._loaded, self._restore = model, restore

    @cached_property
    def states(self) -> list[Any]:
        """The sampled states, as the model's own objects."""
        return [self._restore(sample["state"]) for sample in self._samples]

    def predict(self, inputs: Sequence[Words]) -> list[Answer]:
        if not self._model.has("predict"):
            raise InputError("the model has no method predict(state, words)", self._model.file)
        answers = {words: self._answer(words) for words in dict.fromkeys(inputs)}
        return [answers[words] for words in inputs]

    def evaluate(self, test: Any) -> Evaluation:
        """Accuracy is the share of items that `predict` gets wholly right; NaN without it."""
        model = self._model
        if not (model.has("log_prob") or model.has("predict")):
            cause = "the model needs a method log_prob(state, item) or predict(state, words)"
            raise InputError(cause, model.file)
        right, logs = np.full(len(test), math.nan), np.zeros(len(test))
        if model.has("predict"):
            inputs, outputs = zip(*map(_question, test), strict=True)
            for index, answer in enumerate(self.predict(inputs)):
                right[index] = answer.best == outputs[index]
                probability = answer.prob(outputs[index])
                logs[index] = math.log(probability) if probability else -math.inf
        if model.has("log_prob"):
            each = [[model.number("log_prob", s, item) for s in self.states] for item in test]
            logs = np.logaddexp.reduce(each, axis=1) - math.log(len(self.states))
        return Evaluation("accuracy", ItemScores(logs, right, np.ones(len(test))))

    def grammar(self) -> dict[str, Any]:
        counts: dict[str, float] = defaultdict(float)
        for sample in self._samples:
            for rule, count in sample["rules"].items():
                counts[rule] += count / len(self._samples)
        ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
        return {
            "size": float(np.mean([len(sample["rules"]) for sample in self._samples])),
            "rules": [{"rule": rule, "count": count} for rule, count in ranked],
        }

    def show(self) -> str:
        rules = self.grammar()["rules"]
        if not rules:
            return "No grammar to show: the model has no restaurant and no method grammar(state)."
        lines = [f"{rule['count']:10.1f}  {rule['rule']}" for rule in rules[:SHOWN_RULES]]
        more = [f"and {len(rules) - SHOWN_RULES} more"] * (len(rules) > SHOWN_RULES)
        return "\n".join(["mean count  rule", *lines, *more])

    @property
    def _model(self) -> Methods:
        if self._loaded is None:
            raise needs_code()
        return self._loaded

    def _answer(self, words: Words) -> Answer:
        totals: dict[str, float] = defaultdict(float)
        for state in self.states:
            with blaming(self._model.file):
                reply = self._model.model.predict(state, words)
                pairs = reply.items() if isinstance(reply, Mapping) else [(reply, 1.0)]
                outputs = [(_spell(output), float(p)) for output, p in pairs]
                weights = [p for _, p in outputs]
                if reply is None or not (weights and min(weights) >= 0 and sum(weights) < 1.0001):
                    raise InputError("predict must return an output, or {output: probability}")
            for output, probability in outputs:
                totals[output] += probability / len(self.states)
        return Answer(" ".join(words), totals)


def _question(item: Any) -> tuple[Words, str]:
    """An item's input and its right output. A line of text is its own output."""
    if isinstance(item, Pair):
        return item.input, _spell(item.output)
    if isinstance(item, Node):
        return leaves(item), _spell(item)
    return (item.words if isinstance(item, Tagged) else item), _spell(item)


def _spell(output: Any) -> str:
    if isinstance(output, Node):
        return format_tree(output)
    if isinstance(output, Tagged):
        return " ".join(map("/".join, zip(*output, strict=True)))
    return " ".join(map(str, output)) if isinstance(output, list | tuple) else str(output)
