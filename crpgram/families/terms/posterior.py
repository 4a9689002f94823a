"""Answering sentences with terms."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from crpgram.corpus.decoding import normalise
from crpgram.corpus.kinds import Words
from crpgram.display.trees import Derivation
from crpgram.errors import InputError
from crpgram.families.terms.blocked import Task, visit_pairs
from crpgram.families.terms.candidates import Finder, Search
from crpgram.families.terms.display import describe_grammar, outline_of, print_grammar
from crpgram.families.terms.encoding import Encoding, check_sentence, check_term, read_terms
from crpgram.families.terms.notation import Notation, Term, notation_of
from crpgram.families.terms.records import WORDING, Pairs
from crpgram.families.terms.samples import pool
from crpgram.families.terms.shares import Scorer, Shares, chart_for
from crpgram.inference.model import Plain
from crpgram.inference.posterior import Answer, Evaluation, ItemScores, Posterior
from crpgram.kit.compiled.jit import Records
from crpgram.kit.crp.seating import Seating

SHARPNESS = 4.0
DRAWS = 25
"""The derivation shown is the commonest of so many, drawn with weights raised to that power."""


class Reading(NamedTuple):
    """All that is worked out about one sentence."""

    words: Words
    """As the grammar knows them."""
    tokens: Records
    names: dict[str, float]
    """New heads that the sentence could spell, with their base probabilities."""
    shares: Shares
    scorer: Scorer

    def listed(self) -> dict[Term, float]:
        """Best first, and equals in the order in which they were found."""
        pairs = zip(self.shares.terms, np.exp(self.shares.logs).tolist(), strict=True)
        return dict(sorted(pairs, key=lambda pair: -pair[1]))

    def best(self) -> Term | None:
        return next(iter(self.listed()), None)

    def log_prob(self, term: Term) -> float:
        if term in self.shares.terms:
            return float(self.shares.logs[list(self.shares.terms).index(term)])
        return self.scorer.log_unlisted(term, self.shares.log_rests, list(self.names))


class TermAnswer(Answer):
    """`prob` takes any term, listed or not, with any spacing."""

    def __init__(
        self, words: Words, reading: Reading, notation: Notation, notes: Iterable[str]
    ) -> None:
        super().__init__(" ".join(words), {"": 0.0}, notes)
        outputs = {notation.write(term): share for term, share in reading.listed().items()}
        self._probabilities = outputs or self._probabilities
        self._reading, self._notation = reading, notation

    def prob(self, output: str | Sequence[str]) -> float:
        text = normalise(output if isinstance(output, str) else " ".join(output))
        with suppress(InputError):
            term = check_term(self._notation.read(" ".join(text.split())))
            return float(np.exp(self._reading.log_prob(term)))
        return 0.0


class TermPosterior(Posterior):
    """Each chain's samples are averaged into one grammar, and the chains' answers are averaged."""

    checked_items = 100

    def __init__(self, data: Encoding, chains: Sequence[Sequence[Plain]], search: Search) -> None:
        self._data, self._chains, self._search = data, chains, search
        self._samples = [sample for chain in chains for sample in chain]

    def predict(self, inputs: Sequence[Words]) -> list[Answer]:
        for words in inputs:
            check_sentence(words)
        answers: list[Answer] = []
        for words in inputs:
            reading = self._read(words)
            notes = self._notes(words, reading)
            answers.append(TermAnswer(words, reading, self._data.notation, notes))
        return answers

    def evaluate(self, test: Any) -> Evaluation:
        """Exact match of trees, and log P(term | sentence), also by category if there are any."""
        has_brackets = any("(" in symbol for pair in test for symbol in pair.output)
        terms = read_terms(test, notation_of(test) if has_brackets else self._data.notation)
        right, logs = np.zeros(len(test)), np.zeros(len(test))
        for index, (pair, term) in enumerate(zip(test, terms, strict=True)):
            reading = self._read(pair.input)
            right[index], logs[index] = reading.best() == term, reading.log_prob(term)

        def score(rows: np.ndarray) -> Evaluation:
            scores = Evaluation("accuracy", ItemScores(logs[rows], right[rows], np.ones(len(rows))))
            members = defaultdict(list)
            for row in rows if test.categories else ():
                members[test.categories[row]].append(row)
            if members:
                scores["categories"] = {
                    category: {
                        "items": len(own),
                        "accuracy": float(right[own].mean()),
                        "log_likelihood": float(logs[own].sum()),
                    }
                    for category, own in sorted(members.items())
                }
            return scores

        return Evaluation.by(score, len(test))

    def grammar(self) -> dict[str, Any]:
        return describe_grammar(self._data, self._samples)

    def show(self) -> str:
        return print_grammar(self.grammar())

    def derivation(self, sentence: Words) -> Derivation:
        """The best term, and a likely way in which it was worded."""
        check_sentence(sentence)
        reading = self._read(sentence)
        notes = [f"note: {note}" for note in self._notes(sentence, reading)]
        if (best := reading.best()) is None:
            return [" ".join(sentence), *notes]
        term = reading.shares.terms[best]
        pairs = self._data.candidates([term], reading.tokens, reading.names)
        wordings = _likely_wordings(self._finder.seating, pairs)
        written, share = self._data.notation.write(best), reading.listed()[best]
        tree = [] if wordings is None else [outline_of(term, sentence, wordings)]
        return [f"{' '.join(sentence)} -> {written}  ({share:.3f})", *tree, *notes]

    def _read(self, sentence: Words) -> Reading:
        words = tuple(map(self._data.known_form, sentence))
        tokens, names = self._data.tokens(words), self._finder.new_names(words)
        shares = self._scorer.shares(self._finder.find(words, tokens, names), tokens, names)
        return Reading(words, tokens, names, shares, self._scorer)

    def _notes(self, sentence: Words, reading: Reading) -> list[str]:
        best, notes = reading.best(), []
        made = [node.head for node in best.walk() if node.head in reading.names] if best else []
        for given, word in dict(zip(sentence, reading.words, strict=True)).items():
            if given != word:
                notes.append(f"'{given}' was never seen, and is read as '{word}'")
            elif word not in self._data.words:
                name = next((name for name in made if word.lower() in name.lower()), None)
                fate = f"passes through as the name {name}" if name else "its part is a guess"
                notes.append(f"'{word}' was never seen, and {fate}")
        if best is None:
            notes.append("the grammar finds no term for this input")
        elif (unread := reading.shares.noise) >= 0.5:
            notes.append(
                f"the grammar reads this input poorly: with probability {unread:.2f} it is "
                "no sentence of the language, and these outputs are guesses"
            )
        return notes

    @cached_property
    def _finder(self) -> Finder:
        return Finder(self._data, self._samples, self._search)

    @cached_property
    def _scorer(self) -> Scorer:
        grammars = [pool(self._data, samples) for samples in self._chains]
        return Scorer(self._data, grammars, self._search)


def _likely_wordings(seating: Seating, pairs: Pairs) -> Records | None:
    """The commonest of some proposals for one pair. The sampler's kernel makes them."""
    rng, chart, drawn = np.random.default_rng(0), chart_for(pairs), Counter[bytes]()
    pairs.items["token"][1], wordings = len(pairs.tokens), np.zeros(len(pairs.nodes), WORDING)
    for power in (SHARPNESS, 1.0):  # sharpened weights may be too small for a long sentence
        for _ in range(DRAWS):
            given = seating, pairs, wordings, chart
            if visit_pairs(*given, 0, 1, int(Task.PROPOSE), power, rng)[1]:
                drawn[wordings.tobytes()] += 1
        if drawn:
            return np.frombuffer(drawn.most_common(1)[0][0], WORDING)
    return None
