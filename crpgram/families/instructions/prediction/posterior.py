"""Answers and scores of the instruction model, whether its posterior is sampled or exact."""

from __future__ import annotations

import warnings
from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from crpgram.corpus.kinds import Corpus, Words
from crpgram.corpus.limits import MAX_OUTPUT
from crpgram.errors import CrpgramWarning, InputError
from crpgram.families.instructions.language.encoding import require_numbers
from crpgram.families.instructions.prediction.diagnosis import FEWEST_ITEMS, Checked, explain_errors
from crpgram.families.instructions.prediction.display import Sense, list_rules, show_rules
from crpgram.families.instructions.prediction.scoring import Meanings, log_probs
from crpgram.families.instructions.problem import Problem
from crpgram.families.instructions.settings import Responses
from crpgram.inference.posterior import (
    Answer,
    Evaluation,
    ItemScores,
    Posterior,
    TrainingCheck,
    clip,
)

LISTED_WITH_SLIPS = 50
MOST_LISTED = 20_000
"""Possible outputs. A fit that has so many is slow to ask, and fewer of its items are checked."""
LEAST_NOTED = 0.005


class Outcome(NamedTuple):
    output: bytes
    """The numbers of its symbols, as int16."""
    is_well_formed: bool
    is_too_long: bool


Outcomes = dict[Outcome, list[float]]
"""The weight of each outcome, and the part of that weight that the noise channel gets."""


class InstructionPosterior(Posterior):
    checked_items = 200
    voters = 1
    """How many chains reached this fit."""

    def __init__(self, problem: Problem, responses: Responses) -> None:
        self.problem, self.responses = problem, responses
        self.alphabet = problem.corpus.alphabet

    @abstractmethod
    def outcomes(self, sentence: Words, episode: int) -> Outcomes: ...

    @abstractmethod
    def senses(self) -> Iterable[Sense]: ...

    @abstractmethod
    def size(self) -> float: ...

    def predict(self, inputs: Sequence[Words]) -> list[Answer]:
        if self.problem.corpus.episodes > 1:
            raise InputError(
                "this run has a lexicon for each of its episodes; "
                "evaluate it on them, or train one episode with --set inherit=RUN"
            )
        answers = []
        for sentence in inputs:
            if (meanings := self._meanings(sentence, 0)).is_too_long:
                raise InputError(f"the output of '{clip(sentence)}' is {self._over_limit}")
            answers.append(self._answer(sentence, meanings))
        return answers

    def evaluate(self, test: Any) -> Evaluation:
        episodes = list(test) if test.kind == "episodes" else [test]
        if len(episodes) != self.problem.corpus.episodes:
            cause = f"the run has {self.problem.corpus.episodes} episodes, this has {len(episodes)}"
            raise InputError(cause, test.source)
        for episode in episodes:
            require_numbers(episode, self.alphabet)
        answered = self.as_answered
        items = [(n, p.input, answered(p.output)) for n, each in enumerate(episodes) for p in each]
        self._warn_of_strange_symbols(items)
        queries: dict[tuple[int, Words], Counter[Words]] = defaultdict(Counter)
        for episode, sentence, output in items:
            queries[episode, sentence][output] += 1
        scores, by_query, too_long = {}, {}, []
        for (episode, sentence), given in queries.items():
            meanings = self._meanings(sentence, episode)
            best, logs = self._best(sentence, meanings), self.log_probs(meanings, list(given))
            if meanings.is_too_long:
                too_long.append(sentence)
            for output, log in zip(given, logs, strict=True):
                scores[episode, sentence, output] = log, " ".join(output) == best
            if len(queries) < len(items):
                by_query[episode, sentence] = _agreement(sentence, best, given, logs)
        if too_long:
            message = f"{len(too_long)} answers count as wrong because they are {self._over_limit}"
            message += f", as is that to '{clip(too_long[0])}'"
            warnings.warn(message, CrpgramWarning, stacklevel=3)
        logs, right = np.array([scores[item] for item in items]).reshape(-1, 2).T

        def of_rows(rows: np.ndarray) -> Evaluation:
            found = Evaluation("accuracy", ItemScores(logs[rows], right[rows], np.ones(len(rows))))
            if by_query:
                own = [by_query[key] for key in dict.fromkeys(items[row][:2] for row in rows)]
                found.update(agreement=float(np.mean([x["agreement"] for x in own])), queries=own)
            return found

        return Evaluation.by(of_rows, len(items))

    def check_training(self, corpus: Corpus[Any], seed: int) -> TrainingCheck:
        episodes = list(corpus) if corpus.kind == "episodes" else [corpus]
        items = [(n, pair) for n, episode in enumerate(episodes) for pair in episode]
        meanings, answered, listed = cache(self._meanings), self.as_answered, 0
        checked: list[Checked] = []
        for index in np.random.default_rng(seed).permutation(len(items))[: self.checked_items]:
            if listed > MOST_LISTED and len(checked) >= FEWEST_ITEMS:
                break
            episode, (words, output) = items[index]
            found = meanings(words, episode)
            best, listed = tuple(self._best(words, found).split()), listed + len(found.outputs)
            checked.append(Checked(episode, words, answered(output), best, found))
        right, said = [item for item in checked if item.output == item.answer], []
        if len(right) < len(checked):
            attested = {(n, pair.input, answered(pair.output)) for n, pair in items}
            said = explain_errors(checked, attested, self._senses, self.voters)
        if lucky := [item.input for item in right if item.meanings.trust < 0.5]:
            said.append(
                f"the grammar cannot read {len(lucky)} of {len(checked)} training inputs, such as "
                f"'{clip(lucky[0])}', although joining their parts gives the right answers"
            )
        return TrainingCheck(len(right) / len(checked) if checked else None, len(checked), said)

    def grammar(self) -> dict[str, Any]:
        return {"size": self.size(), "rules": self._rules()}

    def show(self) -> str:
        return show_rules(self._rules())

    def log_probs(self, meanings: Meanings, seen: Sequence[Words]) -> np.ndarray:
        return log_probs(self.problem, self.responses.new_symbol, meanings, seen)

    def _meanings(self, sentence: Words, episode: int) -> Meanings:
        outcomes, vocabulary = self.outcomes(sentence, episode), self.problem.corpus.words
        notes = [
            f"'{word}' was never seen, so its meaning is drawn from the prior"
            for word in dict.fromkeys(sentence)
            if (episode, word) not in vocabulary and word not in self._given_closers
        ]
        outputs, *flags = zip(*outcomes, strict=True)
        (is_read, is_long), weights = np.array(flags), np.array([*outcomes.values()])
        read, is_known = weights[is_read, 0].sum() / weights[:, 0].sum(), not notes
        is_counted = is_read if read else ~is_read
        weights /= weights[is_counted, 0].sum()
        noise, trust = weights[is_counted, 1].sum(), 1.0
        if self.responses.slip:
            weights[:, 1] = weights[:, 0] * self.responses.slip
        lost, kept = weights[is_counted & is_long].sum(axis=0), is_counted & ~is_long
        if lost[0] > LEAST_NOTED:
            notes.append(f"with probability {lost[0]:.2f} the output is {self._over_limit}")
        if not read:
            notes.append("the grammar cannot read this input; the answer only joins its parts")
            trust = 0.0
        elif read < 0.5 and is_known and not self.problem.exclusivity:
            notes.append("the grammar probably cannot read this input; the answer assumes it can")
            if self.problem.observation.channel == "edit":  # only noise yields an unreadable input
                trust = read / (read + noise * (1 - read))
        (shares, noisy), alphabet = weights[kept].T, self.alphabet.for_query(sentence)
        return Meanings([*compress(outputs, kept)], shares, noisy, lost, trust, notes, alphabet)

    def _answer(self, sentence: Words, meanings: Meanings) -> Answer:
        spell = meanings.alphabet.spell
        spelt = (" ".join(spell(memoryview(output).cast("h"))) for output in meanings.outputs)
        scale = 1.0 if self.responses.slip else meanings.trust or 1.0
        outputs = dict(zip(spelt, (meanings.probabilities * scale).tolist(), strict=True))
        meant = Answer(" ".join(sentence), outputs, meanings.notes)
        if self.responses.slip:
            return _AnswerWithSlips(self, meant, meanings)
        return meant if meanings.trust else Answer(meant.input, {meant.best: 0.0}, meant.notes)

    def _best(self, sentence: Words, meanings: Meanings) -> str:
        if meanings.is_too_long:
            return "(too long)"
        if not self.responses.slip:  # spell only the outputs that could be best
            tops = meanings.probabilities == meanings.probabilities.max()
            outputs, shares = [*compress(meanings.outputs, tops)], meanings.probabilities[tops]
            meanings = meanings._replace(outputs=outputs, probabilities=shares)
        return self._answer(sentence, meanings).best

    def as_answered(self, output: Words) -> Words:
        """With a number written as an answer writes it."""
        if not self.alphabet.largest:
            return output
        return self.alphabet.spell(list(self.alphabet.encode(output)))

    @property
    def _over_limit(self) -> str:
        if self.alphabet.largest:
            return f"larger than the limit of {self.alphabet.largest:,}"
        return f"longer than the limit of {MAX_OUTPUT:,} symbols"

    @cached_property
    def _given_closers(self) -> set[str]:
        given = self.problem.clamped
        return {self.alphabet.spellings[word] for word in given["closer"][given["inner"] != 0]}

    @cached_property
    def _senses(self) -> list[Sense]:
        return list(self.senses())

    def _rules(self) -> list[dict[str, Any]]:
        """A word that only ever closes other words' slots has a rule that nothing has used."""
        corpus, closings = self.problem.corpus, defaultdict[str, float](float)
        tokens = np.bincount(corpus.inputs.values, minlength=len(corpus.words))
        counts = dict(zip(corpus.words, tokens.tolist(), strict=True))
        for sense in self._senses:
            closings[sense.rule.closer] += sense.probability * counts[sense.episode, sense.word]
        senses = self._senses
        used = (s for s in senses if not s.word or closings[s.word] <= 0.9 * counts[s[:2]])
        return list_rules(used if corpus.episodes == 1 else senses, corpus.episodes)

    def _warn_of_strange_symbols(self, items: Sequence[tuple[int, Words, Words]]) -> None:
        if self.alphabet.largest:
            return
        copied = self.problem.base.copies
        shown = set().union(*({*output} - {*sentence * copied} for _, sentence, output in items))
        if strange := shown - set(self.alphabet.symbols):
            some = ", ".join(sorted(strange)[:5])
            message = (
                f"the test has output symbols that training lacked ({some}), "
                "so no answer can hold them; declare them with --symbols when training"
            )
            warnings.warn(message, CrpgramWarning, stacklevel=4)


class _AnswerWithSlips(Answer):
    """With slips any response is possible: `prob` knows them all, and `items` the likeliest."""

    def __init__(self, posterior: InstructionPosterior, meant: Answer, meanings: Meanings) -> None:
        self._posterior, self._meanings = posterior, meanings
        listed = [output for output, _ in meant.items()[:LISTED_WITH_SLIPS]]
        logs = posterior.log_probs(meanings, [tuple(output.split()) for output in listed])
        super().__init__(meant.input, dict(zip(listed, np.exp(logs), strict=True)), meant.notes)

    def prob(self, output: str | Sequence[str]) -> float:
        symbols = self._posterior.as_answered(tuple(self._spell(output).split()))
        return float(np.exp(self._posterior.log_probs(self._meanings, [symbols])[0]))


def _agreement(
    sentence: Words, best: str, given: Counter[Words], logs: np.ndarray
) -> dict[str, Any]:
    """How one query's responses compare with the model. Agreement is 1 - total variation."""
    counts = np.array(list(given.values()))
    return {
        "input": " ".join(sentence),
        "responses": given.total(),
        "commonest": " ".join(given.most_common(1)[0][0]),
        "best": best,
        "accuracy": given[tuple(best.split())] / given.total(),
        "agreement": float(np.minimum(counts / counts.sum(), np.exp(logs)).sum()),
        "log_likelihood": float(counts @ logs),
    }
