"""How well a run predicts: its scores, its errors, and its answer to every held-out item."""

from __future__ import annotations

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Any, NamedTuple

import numpy as np

from crpgram.corpus.kinds import Corpus, Episodes, Instructions, Pair, Words
from crpgram.corpus.worlds import NO_WORLD, world_of
from crpgram.display import tags
from crpgram.display.summaries import describe_baselines, describe_seen, score_label
from crpgram.display.tags import Html, faint, number, section, table, tag
from crpgram.errors import InputError
from crpgram.fit import Fit, items_to_score, read_test
from crpgram.inference.posterior import Answer, Evaluation, input_of, sample_indices
from crpgram.inference.records import gold_of, scored_items
from crpgram.report import dots

MOST_ERRORS, MOST_INPUTS, MOST_OUTPUTS = 12, 10_000, 3
LEAST_SHOWN = 0.01
LONGEST_WORLD = 500
TERM_TOKEN = r"([^\s()\[\],=]+|\S)"
"""A name or a sign, so that the spacing of a term makes no difference."""


class Trial(NamedTuple):
    """Some items, and how the run did on them."""

    name: str
    items: list[Any]
    scores: Evaluation

    @property
    def has_gold(self) -> bool:
        return not np.isnan(self.scores.by_item.right).any()

    @property
    def is_right(self) -> np.ndarray:
        return self.scores.by_item.right == self.scores.by_item.out_of


class Results:
    """The sections of a page that need the model to predict, which not every model does."""

    def __init__(self, fit: Fit, test: Any) -> None:
        self._fit, self._colours = fit, _palette(fit.corpus)
        self._answers: dict[Words, Answer] = {}
        self._trials: list[Trial] = []
        self._held_out: Trial | None = None
        self._obstacle = ""
        corpus = fit.corpus
        episodes = corpus if isinstance(corpus, Episodes) else [corpus]
        if test is not None:
            self._held_out = self._on_test(read_test(fit, test))
        try:
            if test is None and all(getattr(episode, "queries", None) for episode in episodes):
                self._held_out = self._on_test(corpus)
            self._trials += self._on_training()
        except InputError as error:
            self._obstacle = f"There are no scores: {error}."
        self._trials += [self._held_out] if self._held_out else []
        self.warnings = self._held_out.scores.warnings if self._held_out else fit.warnings

    def accuracy(self) -> Html:
        if not self._trials:
            return section("Accuracy", faint(self._obstacle or "There is nothing to score."))
        score = self._trials[0].scores.score
        rows: list[list[object]] = [
            ["items", "scored", score_label(score), "wholly right", "log-likelihood an item"]
        ]
        tested = self._trials[-1].scores
        unseen = (
            [Trial("unseen", [], tested.unseen)] if tested.is_seen.any() and tested.unseen else []
        )
        for trial in self._trials + unseen:
            count, scores = len(trial.is_right), trial.scores
            right = int(trial.is_right.sum()) if trial.has_gold else None
            rows.append(
                [trial.name, count, scores[scores.score], right, scores.log_likelihood / count]
            )
        notes = ["A log-likelihood nearer to 0 is better."]
        if tested.is_seen.any():
            notes.insert(0, f"{describe_seen(tested)}.")
        if (self._trials[0].scores.by_item.out_of != 1).any():
            notes.append(f"The {score_label(score)} gives credit for part of an item.")
        if len(self._trials[0].items) < len(self._fit.corpus):
            notes.append(f"The training items are a sample of the {len(self._fit.corpus):,}.")
        if not all(trial.has_gold for trial in self._trials):
            notes.append("Items without right answers have no accuracy.")
        if not self._held_out:
            notes.append("Nothing was held out; the option --test FILE scores new items.")
        rivals = tag("p", f"{describe_baselines(tested)}.") if "baselines" in tested else ""
        return section("Accuracy", table(rows), rivals, faint(" ".join(notes)))

    def errors(self) -> Html:
        parts = []
        for trial in reversed([trial for trial in self._trials if trial.has_gold]):
            wrong = [trial.items[index] for index in np.flatnonzero(~trial.is_right)]
            count = f"{len(wrong):,}" if wrong else "None"
            verb = "have" if len(wrong) > 1 else "has"
            text = f"{count} of {len(trial.items):,} {trial.name} items {verb} an error."
            shown = sorted(dict.fromkeys(wrong), key=lambda x: len(input_of(x)))[:MOST_ERRORS]
            text += " The shortest are:" * (len(shown) < len(set(wrong)))
            parts += [tag("p", text), self._table(shown, True, 1) if wrong else Html()]
        return section("Errors", *parts)

    def predictions(self) -> Html:
        if not self._trials:
            return Html()
        trial = self._trials[-1]
        items = trial.items if trial is self._held_out else trial.items[:MOST_ERRORS]
        listed = set(list(dict.fromkeys(map(input_of, items)))[:MOST_INPUTS])
        shown = [item for item in items if input_of(item) in listed]
        origin = f"Every {trial.name} item." if trial is self._held_out else "Some training items."
        if len(shown) < len(items):
            origin = f"The first {MOST_INPUTS:,} test inputs; crpgram predict gives the rest."
        explained = f"{origin} Each answer follows its probability."
        return section(
            "Predictions", faint(explained), self._table(shown, trial.has_gold, MOST_OUTPUTS)
        )

    def _on_test(self, test: Corpus[Any]) -> Trial:
        scores = self._fit.evaluate(items := items_to_score(self._fit, test))
        return Trial("test" if scores.seen_items else "held-out", scored_items(items), scores)

    def _on_training(self) -> list[Trial]:
        corpus, posterior = self._fit.corpus, self._fit.posterior
        if not isinstance(corpus, Episodes):
            seed = self._fit.summary()["seed"]
            corpus = corpus.select(sample_indices(len(corpus), posterior.checked_items, seed))
        items = scored_items(corpus)
        return [Trial("training", items, posterior.evaluate(corpus))] if items else []

    def _table(self, items: Sequence[Any], has_gold: bool, most: int) -> Html:
        """One row for each input, with what the file says beside the answers."""
        given: dict[Words, dict[str, None]] = {}
        for item in items:
            given.setdefault(input_of(item), {})[gold_of(item)] = None
        try:
            self._ask([words for words in given if words not in self._answers])
        except InputError as error:
            return faint(f"The answers cannot be listed: {error}.")
        has_input = isinstance(items[0], Pair)  # other answers spell their inputs out
        rows: list[list[object]] = [
            ["input", "answers" if most > 1 else "its answer", "in the file"]
        ]
        for words, outputs in given.items():
            answer, golds = self._answers[words], list(outputs)[:MOST_OUTPUTS]
            expected = (tag("div", self._output(gold, answer.best)) for gold in golds)
            answers = self._outputs(answer, golds[0] if has_gold else None, most)
            world = [] if world_of(words) == NO_WORLD else [faint(world_of(words)[:LONGEST_WORLD])]
            rows.append(
                [
                    tags.join([answer.input, *world]) if world else answer.input,
                    answers,
                    tags.join(expected),
                ]
            )
        return table([row[not has_input : 2 + has_gold] for row in rows])

    def _ask(self, inputs: list[Words]) -> None:
        if isinstance(self._fit.corpus, Episodes):
            raise InputError("each episode has a language of its own")
        self._answers |= zip(inputs, self._fit.posterior.predict(inputs), strict=True)

    def _outputs(self, answer: Answer, gold: str | None, most: int) -> Html:
        listed = answer.items()[:most]
        lines = (
            tag("div", tag("span", number(p), class_="faint"), " ", self._output(output, gold))
            for output, p in listed[:1] + [item for item in listed[1:] if item[1] >= LEAST_SHOWN]
        )
        return tags.join([*lines, *(tag("div", note, class_="faint") for note in answer.notes)])

    def _output(self, output: str, other: str | None) -> Html:
        """As dots, or as text with a mark on the parts that the other output lacks."""
        if self._colours or other is None or not output:
            return dots.draw(output, self._colours)
        is_pair = isinstance(self._fit.corpus, Instructions)
        pieces = re.split(TERM_TOKEN if is_pair else r"(\S+)", output)  # gaps and tokens by turns
        own, theirs = pieces[1::2], re.findall(TERM_TOKEN if is_pair else r"\S+", other)
        blocks = SequenceMatcher(None, own, theirs, autojunk=False).get_matching_blocks()
        shared = {start + step for start, _, size in blocks for step in range(size)}
        if not (shared or is_pair):  # as with classes that the model named itself
            return tags.join([output])
        return tags.join(
            tag("mark", x) if at % 2 and at // 2 not in shared else x for at, x in enumerate(pieces)
        )


def _palette(corpus: Corpus[Any]) -> dict[str, str]:
    if not isinstance(corpus, Instructions):
        return {}
    pairs = (*corpus.items, *(corpus.queries or ()))
    return dots.palette({symbol for pair in pairs for symbol in pair.output}.union(corpus.symbols))
