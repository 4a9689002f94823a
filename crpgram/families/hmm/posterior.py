"""Tagging new sentences, and asking about the parameters."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from crpgram.corpus.decoding import normalise
from crpgram.corpus.kinds import Corpus, Words
from crpgram.display.tables import aligned
from crpgram.errors import InputError, unknown
from crpgram.families.hmm.endings import Endings
from crpgram.families.hmm.estimate import Estimate, estimate
from crpgram.families.hmm.lattice import forward_backward, viterbi
from crpgram.families.hmm.lexicon import BOUNDARY, Lexicon
from crpgram.families.hmm.samples import Parameters, Sample, align
from crpgram.inference.model import Plain
from crpgram.inference.posterior import Answer, Evaluation, Posterior, TrainingCheck
from crpgram.inference.settings import require
from crpgram.kit.scoring.spelling import Spelling
from crpgram.kit.scoring.taggings import Taggings, likeliest
from crpgram.kit.scoring.tags import Pairs, evaluate_tags, sentences_to_score

START, END = "<s>", "</s>"
SHOWN_WORDS = 6
MOST_KEPT = 5_000_000
"""Transition probabilities. With more, each sample's are laid out anew for each sentence."""


@dataclass(frozen=True)
class Decoding:
    method: Literal["average", "viterbi"]
    outputs: int
    suffix: int
    smoothing: float

    def __post_init__(self) -> None:
        require(1 <= self.outputs <= 100, "outputs", "between 1 and 100", self.outputs)
        require(self.suffix >= 0, "suffix", "0 or more", self.suffix)
        require(self.smoothing > 0, "smoothing", "above 0", self.smoothing)


class Reading(NamedTuple):
    """All that is worked out about one sentence."""

    log_prob: float
    """Of its known words, and the endings of the others."""
    taggings: dict[Words, float]
    """Best first."""
    marginals: np.ndarray


class TaggerPosterior(Posterior):
    def __init__(
        self,
        lexicon: Lexicon,
        chains: Sequence[Sequence[Plain]],
        decoding: Decoding,
        unknown_words: float,
        cut_tags: bool,
        seed: int,
    ) -> None:
        self._lexicon, self._chains, self._decoding = lexicon, chains, decoding
        self._unknown_words, self._cut_tags, self._seed = unknown_words, cut_tags, seed

    # Tagging

    def predict(self, inputs: Sequence[Words]) -> list[Answer]:
        answers: list[Answer] = []
        for words in inputs:
            unseen = [word for word in dict.fromkeys(words) if word not in self._lexicon.words]
            notes = [f"'{word}' was never seen, so its spelling stands in" for word in unseen]
            answers.append(Taggings(words, self._read(words).taggings, notes))
        return answers

    def evaluate(self, test: Any) -> Evaluation:
        text, known = sentences_to_score(test, self._cut_tags), self._lexicon.words
        logs, found = np.zeros(len(text)), list[Words]([()] * len(text))
        for index, (words, _) in enumerate(text):
            if words:
                log_prob, taggings, _ = self._read(words)
                logs[index] = log_prob if known.keys() >= set(words) else self._log_spelt(words)
                found[index] = next(iter(taggings))
        unseen = np.array([word not in known for sentence in text for word in sentence.words])
        in_training = None if self._lexicon.named else self._pairs
        return evaluate_tags(text, found, logs, unseen, in_training)

    def check_training(self, corpus: Corpus[Any], seed: int) -> TrainingCheck:
        """Invented tags had no right answers to fit."""
        return super().check_training(corpus, seed) if self._lexicon.named else TrainingCheck()

    def derivation(self, sentence: Words) -> str:
        """Each word's likely tags; or, for text such as `P(NN | VB)`, that parameter."""
        if asked := re.fullmatch(r"P\((\S+) ?\| ?(\S+)\)", " ".join(sentence)):
            what, given = asked.groups()
            is_word = what in self._lexicon.words and what not in self._lexicon.tags
            return repr((self.emission if is_word else self.transition)(what, given))
        likely = (likeliest(self._lexicon.tags, row) for row in self._read(sentence).marginals)
        return aligned(zip(sentence, likely, strict=True))

    def notes(self) -> list[str]:
        advice = "with no tags and no dictionary, --model word-classes finds better classes sooner"
        return [] if self._lexicon.named else [advice]

    def _read(self, words: Words) -> Reading:
        """Mix the samples' HMMs, each weighted by the probability that it gives the sentence.

        The mixture's best tagging has no dynamic program. The candidates are the best few under
        the mean parameters, each sample's best and the tags that are best word by word.
        """
        emissions = np.stack([self._emissions(word) for word in words], axis=1)
        mean = emissions.mean(axis=0)
        emissions = mean[None] if self._decoding.method == "viterbi" else emissions
        with np.errstate(divide="ignore"):
            log_emissions = np.log(emissions)
            paths = [viterbi(self._mean_transitions[1], np.log(mean), self._decoding.outputs)]
        logs, marginals = np.empty(len(emissions)), np.empty_like(emissions)
        for hmm in range(len(logs)):
            transitions, log_transitions = self._transitions(hmm)
            logs[hmm], marginals[hmm] = forward_backward(transitions, emissions[hmm])
            if len(logs) > 1:
                paths.append(viterbi(log_transitions, log_emissions[hmm], 1))
            del transitions, log_transitions  # before the next are laid out
        log_total = np.logaddexp.reduce(logs)
        shares = np.tensordot(np.exp(logs - log_total), marginals, 1)
        if len(logs) > 1:
            paths.append(shares.argmax(axis=1)[None])
        tags = np.unique(np.concatenate(paths), axis=0)
        padded = np.pad(tags, ((0, 0), (1, 1)), constant_values=len(self._lexicon.tags))
        moves = padded[:, :-1], padded[:, 1:]
        scores = np.sum([self._transitions(hmm)[1][moves] for hmm in range(len(logs))], axis=2)
        scores += log_emissions[:, np.arange(len(words)), tags].sum(axis=2)
        scores = np.logaddexp.reduce(scores, axis=0) - log_total
        taggings = {
            tuple(self._lexicon.tags[tag] for tag in tags[index]): math.exp(scores[index])
            for index in np.argsort(-scores, kind="stable")[: self._decoding.outputs]
        }
        return Reading(float(log_total - math.log(len(logs))), taggings, shares)

    def _log_spelt(self, words: Words) -> float:
        """log P(the sentence), where any tag spells an unknown word as the known ones are spelt.

        An ending helps to choose a tag, but is no word: the fewer were seen, the less it costs.
        """
        known, new = self._lexicon.words, self._parameters.new_word * self._unknown_words
        emissions = np.stack([self._emissions(w) if w in known else new for w in words], axis=1)
        if self._decoding.method == "viterbi":
            emissions = emissions.mean(axis=0)[None]
        logs = [
            forward_backward(self._transitions(n)[0], own)[0] for n, own in enumerate(emissions)
        ]
        letters = sum(self._spelling.log_new(word) for word in words if word not in known)
        return float(np.logaddexp.reduce(logs)) - math.log(len(logs)) + letters

    def _emissions(self, word: str) -> np.ndarray:
        if word in self._lexicon.words:
            return self._parameters.emissions(self._lexicon.words[word])
        return self._parameters.new_word * self._unknown_words * self._endings.probs(word)

    # Parameters

    def transition(self, tag: str, given: str) -> Estimate:
        """The posterior of P(tag | the tag before it). `<s>` and `</s>` are a sentence's ends."""
        restaurant, dish = self._number(given, START), self._number(tag, END)
        return self._estimate(
            f"P({tag} | {given})", restaurant, dish, self._lexicon.text.bases[restaurant]
        )

    def emission(self, word: str, given: str) -> Estimate:
        """The posterior of P(word | its tag)."""
        lexicon, tag, word = self._lexicon, self._number(given), normalise(word)
        if word not in lexicon.words:
            raise InputError(f"the word '{word}' is in neither the corpus nor the dictionary")
        restaurant, dish = len(lexicon.tags) + 1 + tag, lexicon.words[word]
        base = lexicon.text.bases[restaurant] * lexicon.allowed(dish)[tag]
        return self._estimate(f"P({word} | {given})", restaurant, dish, base)

    def grammar(self) -> dict[str, Any]:
        """A rule is a transition or an emission that some token uses."""
        names, transitions = (*self._lexicon.tags, self._boundary(END)), self._mean_transitions[0]
        tags = {
            names[tag]: {
                "tokens": math.fsum(words.values()),
                "next": dict(zip(names, transitions[tag].tolist(), strict=True)),
                "words": words,
            }
            for tag, words in enumerate(self._words_by_tag())
        }
        return {
            "size": float(np.mean([len(sample.restaurant) for sample in self._samples])),
            "first": dict(zip(names, transitions[-1].tolist(), strict=True)),
            "tags": tags,
        }

    def show(self) -> str:
        names, transitions = (*self._lexicon.tags, self._boundary(END)), self._mean_transitions[0]
        rows = [("tag", "tokens", "next tags", "commonest words")]
        rows.append((self._boundary(START), "", likeliest(names, transitions[-1]), ""))
        by_tag = self._words_by_tag()
        tokens = [math.fsum(words.values()) for words in by_tag]
        for tag in sorted(range(len(by_tag)), key=lambda tag: -tokens[tag]):
            words = [word for word, count in by_tag[tag].items() if count >= 0.25][:SHOWN_WORDS]
            rows.append(
                (
                    names[tag],
                    f"{tokens[tag]:6.0f}",
                    likeliest(names, transitions[tag]),
                    " ".join(words),
                )
            )
        return aligned(rows)

    def _words_by_tag(self) -> list[dict[str, float]]:
        """Each tag's words with their mean numbers of tokens, commonest first."""
        spellings, counts = list(self._lexicon.words), self._parameters.counts
        order = np.argsort(-counts.tokens, kind="stable")
        found: list[dict[str, float]] = [{} for _ in self._lexicon.tags]
        for word, tag, tokens in zip(*(column[order].tolist() for column in counts), strict=True):
            found[tag][spellings[word]] = tokens
        return found

    def _boundary(self, name: str) -> str:
        """The name of a sentence's start or end, with primes if a tag has taken it."""
        while name in self._lexicon.tags:
            name += "'"
        return name

    def _estimate(self, name: str, restaurant: int, dish: int, base: float) -> Estimate:
        return estimate(
            name, self._samples, restaurant, dish, base, np.random.default_rng(self._seed)
        )

    def _number(self, tag: str, *boundary: str) -> int:
        names = (*self._lexicon.tags, *map(self._boundary, boundary))
        if normalise(tag) not in names:
            raise unknown("tag", tag, names)
        return names.index(normalise(tag))

    @cached_property
    def _samples(self) -> list[Sample]:
        samples = [Sample(**sample) for chain in self._chains for sample in chain]
        return samples if self._lexicon.named else align(samples, self._lexicon)

    @cached_property
    def _parameters(self) -> Parameters:
        return Parameters(self._samples, self._lexicon)

    def _transitions(self, hmm: int) -> tuple[np.ndarray, np.ndarray]:
        """Those of one HMM in the mixture, and their logs."""
        if self._decoding.method == "viterbi":
            return self._mean_transitions
        kept = self._kept_transitions
        return kept[hmm] if kept else self._parameters.transitions(hmm)

    @cached_property
    def _kept_transitions(self) -> list[tuple[np.ndarray, np.ndarray]]:
        is_small = len(self._samples) * len(self._lexicon.tags) ** 2 <= MOST_KEPT
        return [self._parameters.transitions(n) for n in range(len(self._samples) * is_small)]

    @cached_property
    def _mean_transitions(self) -> tuple[np.ndarray, np.ndarray]:
        mean = self._parameters.transitions(0)[0]
        for sample in range(1, len(self._samples)):
            mean += self._parameters.transitions(sample)[0]
        mean /= len(self._samples)
        return mean, np.log(mean)

    @cached_property
    def _pairs(self) -> Pairs:
        """The training text's own tags, beside its best tags under the mean parameters."""
        lexicon, words = self._lexicon, self._lexicon.text.tokens["word"]
        if not lexicon.unread.names:
            return Counter()
        logs = np.log([self._emissions(word).mean(axis=0) for word in lexicon.words])
        text = np.split(words, np.flatnonzero(words == BOUNDARY))[1:-1]
        paths = [viterbi(self._mean_transitions[1], logs[own[1:]], 1)[0] for own in text]
        return lexicon.unread.paired(np.concatenate(paths), lexicon.tags)

    @cached_property
    def _spelling(self) -> Spelling:
        return Spelling(self._lexicon.words)

    @cached_property
    def _endings(self) -> Endings:
        """Learned from each word's commonest tag, and any other that it has in most samples."""
        counts, spellings = self._parameters.counts, list(self._lexicon.words)
        most = np.zeros(len(spellings))
        np.maximum.at(most, counts.word, counts.tokens)
        chosen = counts.tokens >= np.minimum(most, 0.5)[counts.word]
        pairs = zip(counts.word[chosen].tolist(), counts.tag[chosen].tolist(), strict=True)
        types, decoding = [(spellings[word], tag) for word, tag in pairs], self._decoding
        return Endings(types, len(self._lexicon.tags), decoding.suffix, decoding.smoothing)
