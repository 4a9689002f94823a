"""What trained word classes can be asked. Reach it as `fit.posterior`."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from crpgram.corpus.kinds import Corpus, Words
from crpgram.display.tables import aligned
from crpgram.families.word_classes.data import Data, first_word
from crpgram.families.word_classes.lattice import UNKNOWN, read_sentences
from crpgram.families.word_classes.predictive import Predictive, UnknownWords, match_classes
from crpgram.families.word_classes.settings import ClassSettings
from crpgram.inference.model import Plain
from crpgram.inference.posterior import Answer, Evaluation, Posterior, TrainingCheck
from crpgram.kit.scoring.taggings import Taggings, likeliest
from crpgram.kit.scoring.tags import Pairs, evaluate_tags, sentences_to_score

OUTPUTS, SHOWN_WORDS, LISTED_WORDS = 5, 10, 100
BATCH = 500
"""Sentences that are read together."""
MOST_KEPT = 20_000_000
"""Numbers in all the samples' HMMs. With more, they are laid out anew for each batch."""


class Reading(NamedTuple):
    log_prob: float
    shares: np.ndarray
    """By word and class, the probability that the word has the class."""
    types: list[int]


class ClassPosterior(Posterior):
    def __init__(
        self, settings: ClassSettings, data: Data, chains: Sequence[Sequence[Plain]]
    ) -> None:
        self._settings, self._data = settings, data
        self._samples = [sample for chain in chains for sample in chain]
        self._names = [f"C{number}" for number in range(settings.tags)]

    def classes(self) -> dict[str, str]:
        """The class of each word of the corpus."""
        best = self._votes.argmax(axis=1).tolist()
        return {word: self._names[best[number]] for word, number in self._data.numbers.items()}

    def predict(self, inputs: Sequence[Words]) -> list[Answer]:
        answers: list[Answer] = []
        for words, (_, shares, types) in zip(inputs, self._read(inputs), strict=True):
            taggings = {self._named(tags): prob for tags, prob in _best_taggings(shares)}
            unseen = dict.fromkeys(w for w, own in zip(words, types, strict=True) if own == UNKNOWN)
            notes = [
                f"'{w}' was never seen, so spelling and context give its class" for w in unseen
            ]
            answers.append(Taggings(words, taggings, notes))
        return answers

    def evaluate(self, test: Any) -> Evaluation:
        text = sentences_to_score(test)
        inputs, numbers = [sentence.words for sentence in text], self._data.numbers
        logs, found, types, guessed = np.zeros(len(text)), [], [], []
        for index, (words, reading) in enumerate(zip(inputs, self._read(inputs), strict=True)):
            logs[index] = reading.log_prob if words else 0.0
            found.append(self._named(reading.shares.argmax(axis=1).tolist()))
            types += reading.types
            if reading.types.count(UNKNOWN) < sum(word not in numbers for word in words):
                guessed.append(index)
        # A new "Cat" gets the class of "cat", but it is another string, and pays as a new word.
        logs[guessed] = [r.log_prob for r in self._read([inputs[n] for n in guessed], fold=False)]
        return evaluate_tags(text, found, logs, np.array(types) == UNKNOWN, self._pairs)

    def check_training(self, corpus: Corpus[Any], seed: int) -> TrainingCheck:
        """Training reads no tags, so there is nothing that it could have failed to fit."""
        return TrainingCheck()

    def derivation(self, sentence: Words) -> str:
        """Each word's likely classes, and the commonest words of the likeliest."""
        rows = []
        for word, shares in zip(sentence, next(self._read([sentence])).shares, strict=True):
            examples = " ".join(self._data.types[own] for own in self._members[shares.argmax()][:5])
            rows.append((word, likeliest(self._names, shares).ljust(30), examples))
        return aligned(rows)

    def grammar(self) -> dict[str, Any]:
        """A rule is a word, or a transition that some token uses."""
        tokens, types = self._data.text.words["tokens"], self._data.types
        classes = {
            name: {
                "tokens": int(tokens[members].sum()),
                "types": len(members),
                "words": {types[own]: int(tokens[own]) for own in members[:LISTED_WORDS]},
            }
            for name, members in zip(self._names, self._members, strict=True)
        }
        contexts = (len(classes) + 1) ** (self._settings.order - 1)
        top = len(self._samples[0]["transitions"]) - contexts
        used = np.mean([np.count_nonzero(sample["served"][0] >= top) for sample in self._samples])
        return {"size": float(len(types) + used), "classes": classes}

    def show(self) -> str:
        rows = [("class", "tokens", "types", "commonest words")]
        for name, own in self.grammar()["classes"].items():
            if own["types"]:
                words = " ".join(list(own["words"])[:SHOWN_WORDS])
                rows.append((name, f"{own['tokens']:6}", f"{own['types']:5}", words))
        lines = [aligned(rows)]
        if empty := len(self._names) + 1 - len(rows):
            lines.append(f"{empty} of the {len(self._names)} classes are no word's likeliest.")
        return "\n".join(lines)

    def _named(self, tags: Iterable[int]) -> Words:
        return tuple(self._names[tag] for tag in tags)

    def _read(self, inputs: Sequence[Words], fold: bool = True) -> Iterator[Reading]:
        for start in range(0, len(inputs), BATCH):
            yield from self._read_batch(inputs[start : start + BATCH], fold)

    def _read_batch(self, inputs: Sequence[Words], fold: bool) -> Iterator[Reading]:
        """A sentence's probability and its words' classes are both means over the samples."""
        boundary, count = len(self._data.types), len(self._names)
        types = [self._types(words, fold) for words in inputs]
        padded = np.array([word for own in types for word in (boundary, boundary, *own, boundary)])
        ends = np.cumsum([len(own) + 3 for own in types])
        starts, is_unknown = np.r_[0, ends[:-1]], padded == UNKNOWN
        pairs = (zip(*both, strict=True) for both in zip(inputs, types, strict=True))
        spelt = [
            self._unknown.spell(word) for pair in pairs for word, own in pair if own == UNKNOWN
        ]
        features = np.array([own for own, _ in spelt], np.int64)
        features = features.reshape(len(spelt), self._settings.spelling.letters + 1)
        logs, shares = np.full(len(inputs), -np.inf), np.zeros((len(spelt), count))
        for hmm, names in zip(self._hmms(), self._numbering, strict=True):
            path = np.where(is_unknown, UNKNOWN, np.append(hmm.classes, count)[padded])
            of_words, own = np.append(hmm.log_known, 0.0)[padded], np.empty_like(shares)
            of_words[is_unknown] = [log_rest for _, log_rest in spelt]
            of_path = read_sentences(hmm.transitions, path, ends, hmm.unknown(features), own)
            logs = np.logaddexp(logs, of_path + np.add.reduceat(of_words, starts))
            shares[:, names] += own / len(self._samples)
        rows, forms = iter(shares), self._data.log_forms
        for log, words, numbers in zip(logs, inputs, types, strict=True):
            log += sum(forms.get((word, not at), 0.0) for at, word in enumerate(words))
            found = np.array([next(rows) if n == UNKNOWN else self._votes[n] for n in numbers])
            yield Reading(log - math.log(len(self._samples)), found.reshape(-1, count), numbers)

    def _types(self, words: Words, fold: bool) -> list[int]:
        numbers = self._data.numbers
        first = first_word(words) if fold and self._settings.spelling.fold_capitals else ""
        lower = numbers.get(first.lower(), UNKNOWN)
        return [numbers.get(word, lower if word == first else UNKNOWN) for word in words]

    def _hmms(self) -> Iterable[Predictive]:
        return self._kept or (Predictive(self._settings, self._data, s) for s in self._samples)

    @cached_property
    def _kept(self) -> list[Predictive]:
        text, size = self._data.text, len(self._names) + 1
        each = size**self._settings.order + size * len(text.features) + 2 * len(text.words)
        samples = self._samples if each * len(self._samples) <= MOST_KEPT else []
        return [Predictive(self._settings, self._data, sample) for sample in samples]

    @cached_property
    def _unknown(self) -> UnknownWords:
        return UnknownWords(self._data, self._settings.spelling.letters)

    @cached_property
    def _numbering(self) -> list[np.ndarray]:
        classes = [sample["classes"] for sample in self._samples]
        return match_classes(classes, self._data.text.words["tokens"], len(self._names))

    @cached_property
    def _votes(self) -> np.ndarray:
        """By word and class, the share of the samples that pair them."""
        votes = np.zeros((len(self._data.types), len(self._names)))
        for sample, names in zip(self._samples, self._numbering, strict=True):
            votes[np.arange(len(votes)), names[sample["classes"]]] += 1
        votes /= len(self._samples)
        return votes

    @cached_property
    def _pairs(self) -> Pairs:
        """The training text's own tags, beside its words' likeliest classes."""
        tokens, unread = self._data.text.tokens, self._data.unread
        classes = self._votes.argmax(axis=1)[tokens[tokens < len(self._data.types)]]
        return unread.paired(classes, self._names) if unread.names else Counter()

    @cached_property
    def _members(self) -> list[np.ndarray]:
        """The words whose likeliest class each is, commonest first."""
        best = self._votes.argmax(axis=1)
        return [np.flatnonzero(best == tag) for tag in range(len(self._names))]


def _best_taggings(shares: np.ndarray) -> list[tuple[tuple[int, ...], float]]:
    """The likeliest taggings if the words' classes were independent, with their probabilities.

    Each is a shade less likely than the one before, so that a tie always goes the same way.
    """
    beam: list[tuple[tuple[int, ...], float]] = [((), 0.0)]
    for row, ranked in zip(shares, np.argsort(-shares, kind="stable")[:, :OUTPUTS], strict=True):
        choices = [(int(tag), math.log(row[tag])) for tag in ranked if row[tag] > 0]
        longer = [((*tags, tag), log + more) for tags, log in beam for tag, more in choices]
        beam = sorted(longer, key=lambda entry: -entry[1])[:OUTPUTS]
    found = [(tags, math.exp(log - 1e-12 * rank)) for rank, (tags, log) in enumerate(beam)]
    return found[:1] + [entry for entry in found[1:] if 0 < entry[1] < found[0][1]]
