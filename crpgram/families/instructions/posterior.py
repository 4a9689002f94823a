"""Answers and scores of the instruction model, whether its posterior is sampled or exact."""

from __future__ import annotations

import warnings
from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from crpgram.corpus.kinds import Corpus, Pair, Words
from crpgram.corpus.limits import MAX_OUTPUT
from crpgram.errors import CrpgramWarning, InputError
from crpgram.families.instructions.alphabet import Alphabet
from crpgram.families.instructions.chain import Problem
from crpgram.families.instructions.channel import log_edits, make_channel
from crpgram.families.instructions.diagnosis import FEWEST_ITEMS, explain_errors
from crpgram.families.instructions.display import Sense, list_rules, show_rules
from crpgram.families.instructions.encoding import encode_outputs, require_numbers
from crpgram.families.instructions.integers import number_prob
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
LOG_BYTE = -np.log(257)
"""A new symbol is spelt a byte at a time, and each of the 256, or the end, is equally likely."""
LEAST_NOTED = 0.005
PLAUSIBLE = 0.01
"""An output with this probability is one that the grammar means, if not its best."""


class Outcome(NamedTuple):
    output: bytes
    """The numbers of its symbols, as int16."""
    is_well_formed: bool
    is_too_long: bool


class Outcomes(dict[Outcome, list[float]]):
    """The weight of each outcome, and the part of that weight that the noise channel gets."""

    def add(self, outcome: Outcome, weight: float, noise: float) -> None:
        totals = self.setdefault(outcome, [0.0, 0.0])
        totals[0] += weight
        totals[1] += weight * noise


class Meanings(NamedTuple):
    """What a sentence may mean, given that it is well-formed."""

    outputs: list[bytes]
    probabilities: np.ndarray
    noisy: np.ndarray
    """The part of each probability that is observed through the channel."""
    notes: list[str]
    alphabet: Alphabet
    trust: float
    """What the answer's probabilities sum to. The rest is unreadable, or too long to write."""
    lost: float = 0.0
    """The probability of an output too long to write, which `probabilities` leaves out."""
    lost_noisy: float = 0.0

    @property
    def is_too_long(self) -> bool:
        return self.lost > 0.5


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
        items = [
            (n, pair.input, self.as_answered(pair.output))
            for n, episode in enumerate(episodes)
            for pair in episode
        ]
        self._warn_of_strange_symbols(items)
        queries: dict[tuple[int, Words], Counter[Words]] = defaultdict(Counter)
        for episode, sentence, output in items:
            queries[episode, sentence][output] += 1
        scores, by_query, too_long = {}, [], []
        for (episode, sentence), given in queries.items():
            meanings = self._meanings(sentence, episode)
            best, logs = self._best(sentence, meanings), self.log_probs(meanings, list(given))
            if meanings.is_too_long:
                too_long.append(sentence)
            for output, log in zip(given, logs, strict=True):
                scores[episode, sentence, output] = log, " ".join(output) == best
            if len(queries) < len(items):
                by_query.append(_agreement(sentence, best, given, logs))
        if too_long:
            message = f"{len(too_long)} answers count as wrong because they are {self._over_limit}"
            warnings.warn(
                f"{message}, as is that to '{clip(too_long[0])}'", CrpgramWarning, stacklevel=3
            )
        logs, right = np.array([scores[item] for item in items]).reshape(-1, 2).T
        others: dict[str, Any] = {}
        if by_query:
            others = {"agreement": float(np.mean([query["agreement"] for query in by_query]))}
            others["queries"] = by_query
        return Evaluation("accuracy", ItemScores(logs, right, np.ones(len(items))), **others)

    def check_training(self, corpus: Corpus[Any], seed: int) -> TrainingCheck:
        episodes = list(corpus) if corpus.kind == "episodes" else [corpus]
        items = [(n, pair) for n, episode in enumerate(episodes) for pair in episode]
        chosen: list[tuple[int, Pair]] = []
        meanings, listed = {}, 0
        for index in np.random.default_rng(seed).permutation(len(items))[: self.checked_items]:
            if listed > MOST_LISTED and len(chosen) >= FEWEST_ITEMS:
                break
            episode, pair = items[index]
            chosen.append(items[index])
            if (pair.input, episode) not in meanings:
                meanings[pair.input, episode] = self._meanings(pair.input, episode)
                listed += len(meanings[pair.input, episode].outputs)
        if not chosen:
            return TrainingCheck()
        best = {key: tuple(self._best(key[0], found).split()) for key, found in meanings.items()}
        pairs = [Pair(pair.input, self.as_answered(pair.output)) for _, pair in chosen]
        keys = [(pair.input, n) for n, pair in chosen]
        answers, ambiguous = [best[key] for key in keys], self._ambiguous_words(items)
        is_excused = np.array(
            [
                not ambiguous.isdisjoint((key[1], word) for word in pair.input)
                and _means(meanings[key], pair.output)
                for key, pair in zip(keys, pairs, strict=True)
            ]
        )
        is_right = [pair.output == answer for pair, answer in zip(pairs, answers, strict=True)]
        attested = {(pair.input, n, self.as_answered(pair.output)) for n, pair in items}
        is_rivalled = np.array([(*key, best[key]) in attested for key in keys])
        found = explain_errors(pairs, answers, is_rivalled, is_excused, self.voters)
        if lucky := [
            key[0]
            for key, right in zip(keys, is_right, strict=True)
            if right and meanings[key].trust < 0.5
        ]:
            found.append(
                f"the grammar cannot read {len(lucky)} of {len(keys)} training inputs, such as "
                f"'{clip(lucky[0])}', although joining their parts gives the right answers"
            )
        return TrainingCheck(float(np.mean(is_right)), len(pairs), found)

    def grammar(self) -> dict[str, Any]:
        return {"size": self.size(), "rules": self._rules()}

    def show(self) -> str:
        return show_rules(self._rules())

    def log_probs(self, meanings: Meanings, seen: Sequence[Words]) -> np.ndarray:
        """The log probability of observing each output.

        Over all strings of all symbols, those that training never showed too, they sum to at most
        one. The noise's symbols depend on the run and on the input, but not on what is seen.
        """
        alphabet, observation = meanings.alphabet, self.problem.observation
        known = len(alphabet.symbols) + len(alphabet.borrowed) * self._copies
        choices = max(known, 1) / (1 - self.responses.new_symbol)
        channel = make_channel(observation, choices, alphabet.largest)
        observed = encode_outputs(seen, alphabet)
        sizes = np.array([len(output) // 2 for output in meanings.outputs], np.int64)
        meant = np.frombuffer(b"".join(meanings.outputs), np.int16).copy()
        spans = np.column_stack([np.cumsum(sizes) - sizes, np.cumsum(sizes)])
        written = 1 - meanings.lost
        intact = dict(zip(meanings.outputs, meanings.probabilities - meanings.noisy, strict=True))
        results = np.empty(len(seen))
        for index, (output, span) in enumerate(zip(seen, observed.spans, strict=True)):
            if alphabet.largest:
                new, anything = [], np.log(number_prob(int(output[0]), alphabet.largest))
            else:  # each symbol, and the end, is equally likely
                new = [symbol for symbol in output if self._is_new(symbol, alphabet)]
                anything = len(output) * np.log(known / choices)
                anything -= (len(output) + 1) * np.log(known + 1)
            slips = anything
            if observation.channel == "edit":
                spans_seen = np.repeat(span[None], len(spans), axis=0)
                slips = log_edits(channel, meant, spans, observed.values, spans_seen)
            with np.errstate(divide="ignore"):
                exact = np.log(written * max(intact.get(observed[index].tobytes(), 0.0), 0.0))
                noisy = np.log(written * meanings.noisy) + slips
                noisy = np.logaddexp.reduce([*noisy, np.log(meanings.lost_noisy) + anything])
                # So far each new symbol has had the probability of a known one, 1 / choices.
                for symbol in new:
                    noisy += np.log(choices * self.responses.new_symbol)
                    noisy += (len(symbol.encode()) + 1) * LOG_BYTE
            results[index] = np.logaddexp(exact, noisy)
        return results

    @cached_property
    def _copies(self) -> bool:
        """Whether a word may stand for itself."""
        return bool(self.problem.base.sources["itself"].any())

    def _is_new(self, symbol: str, alphabet: Alphabet) -> bool:
        number, stranger = alphabet.number(symbol), len(alphabet.symbols)
        return number == stranger or (number > stranger and not self._copies)

    def _meanings(self, sentence: Words, episode: int) -> Meanings:
        outcomes, vocabulary = self.outcomes(sentence, episode), self.problem.corpus.words
        notes = [
            f"'{word}' was never seen, so its meaning is drawn from the prior"
            for word in dict.fromkeys(sentence)
            if (episode, word) not in vocabulary and word not in self._given_closers
        ]
        readable = {key: value for key, value in outcomes.items() if key.is_well_formed}
        kept = {key: value for key, value in (readable or outcomes).items() if not key.is_too_long}
        whole, read, written = (
            sum(w for w, _ in part.values()) for part in (outcomes, readable, kept)
        )
        alphabet, trust = self.alphabet.for_query(sentence), written / (read or whole)
        too_long = [value for key, value in (readable or outcomes).items() if key.is_too_long]
        lost = sum(w for w, _ in too_long) / (read or whole)
        lost_noisy = lost * self.responses.slip or sum(n for _, n in too_long) / (read or whole)
        if not kept:
            return Meanings([], np.zeros(0), np.zeros(0), notes, alphabet, 0.0, 1.0, lost_noisy)
        weights, noisy = np.array(list(kept.values())).T
        remarks = [f"with probability {1 - trust:.2f} the output is {self._over_limit}"] * (
            1 - trust > LEAST_NOTED
        )
        if not readable:
            remarks.append("the grammar cannot read this input; the answer only joins its parts")
            trust = 0.0
        elif read < whole / 2 and not (notes or self.problem.exclusivity):
            remarks.append("the grammar probably cannot read this input; the answer assumes it can")
            if self.problem.observation.channel == "edit":  # only noise yields an unreadable input
                trust *= read / (read + noisy.sum() / written * (whole - read))
        if self.responses.slip:
            noisy = weights * self.responses.slip
        outputs = [outcome.output for outcome in kept]
        return Meanings(
            outputs,
            weights / written,
            noisy / written,
            notes + remarks,
            alphabet,
            trust,
            lost,
            lost_noisy,
        )

    def _answer(self, sentence: Words, meanings: Meanings) -> Answer:
        shares = zip(meanings.outputs, meanings.probabilities.tolist(), strict=True)
        outputs = {" ".join(meanings.alphabet.spell(memoryview(o).cast("h"))): p for o, p in shares}
        meant = Answer(" ".join(sentence), outputs, meanings.notes)
        if self.responses.slip:
            return _AnswerWithSlips(self, meant, meanings)
        listed = meant.items() if meanings.trust else meant.items()[:1]
        return Answer(
            meant.input, {output: p * meanings.trust for output, p in listed}, meant.notes
        )

    def _best(self, sentence: Words, meanings: Meanings) -> str:
        return "(too long)" if meanings.is_too_long else self._answer(sentence, meanings).best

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
        counts = dict(
            zip(
                corpus.words,
                np.bincount(corpus.inputs.values, minlength=len(corpus.words)),
                strict=True,
            )
        )
        for sense in self._senses:
            closings[sense.rule.closer] += sense.probability * counts[sense.episode, sense.word]
        used = (
            s
            for s in self._senses
            if not s.word or closings[s.word] <= 0.9 * counts[s.episode, s.word]
        )
        return list_rules(used if corpus.episodes == 1 else self._senses, corpus.episodes)

    def _ambiguous_words(self, items: Sequence[tuple[int, Pair]]) -> set[tuple[int, str]]:
        """Those with two senses that occur in an input which the corpus gives two outputs."""
        outputs = Counter((n, pair.input) for n, pair in set(items))
        attested = {
            (n, w) for (n, sentence), count in outputs.items() if count > 1 for w in sentence
        }
        shares: dict[tuple[int, str], Counter[str]] = defaultdict(Counter)
        for episode, word, rule, _, probability, _ in self._senses if attested else ():
            shares[episode, word][rule.meaning(word, "123")] += probability  # type: ignore[assignment]
        return {key for key in attested if max(shares[key].values(), default=1) < 0.9}

    def _warn_of_strange_symbols(self, items: Sequence[tuple[int, Words, Words]]) -> None:
        if self.alphabet.largest:
            return
        strange = {
            symbol
            for _, sentence, output in items
            for symbol in {*output} - {*sentence * self._copies}
        }
        if strange := strange - set(self.alphabet.symbols):
            some = ", ".join(sorted(strange)[:5])
            message = (
                f"the test has output symbols that training lacked ({some}), "
                "so no answer can hold them; declare them with --symbols when training"
            )
            warnings.warn(message, CrpgramWarning, stacklevel=4)


def _means(meanings: Meanings, output: Words) -> bool:
    encoded = np.fromiter(meanings.alphabet.encode(output), np.int16).tobytes()
    return (
        dict(zip(meanings.outputs, meanings.probabilities, strict=True)).get(encoded, 0) > PLAUSIBLE
    )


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
