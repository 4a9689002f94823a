"""Answering sentences with terms."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from crpgram.corpus.decoding import normalise
from crpgram.corpus.kinds import Instructions, Words
from crpgram.display.trees import Derivation
from crpgram.errors import InputError
from crpgram.families.terms.notation.layer import Notation, outputs_of, read_pairs, read_terms
from crpgram.families.terms.notation.survey import syntax_of
from crpgram.families.terms.notation.term import Term
from crpgram.families.terms.prediction.candidates import Search
from crpgram.families.terms.prediction.display import describe_grammar, outline_of, print_grammar
from crpgram.families.terms.prediction.generating import draw_pairs
from crpgram.families.terms.prediction.loose import LooseReader
from crpgram.families.terms.prediction.reading import Reader, Reading
from crpgram.families.terms.prediction.shares import chart_for
from crpgram.families.terms.prediction.weighing import CLUES, SIGNS, Weights
from crpgram.families.terms.prior.encoding import Encoding
from crpgram.families.terms.prior.records import WORDING, Pairs
from crpgram.families.terms.sampler.blocked import Task, visit_pairs
from crpgram.families.terms.sampler.samples import pool
from crpgram.inference.model import Plain
from crpgram.inference.posterior import Answer, Evaluation, ItemScores, Posterior
from crpgram.kit.compiled.jit import Records
from crpgram.kit.crp.seating import Seating
from crpgram.runs.findings import StoresAverage

SHARPNESS = 4.0
DRAWS = 25
"""The derivation shown is the commonest of so many, drawn with weights raised to that power."""
POOR = 0.2
"""An accuracy on the held-out sentences. It is low, since half of them are chosen to be hard."""


class TermAnswer(Answer):
    """`prob` takes any term, listed or not, with any spacing, names of variables and order."""

    def __init__(
        self, words: Words, reading: Reading, notation: Notation, notes: Iterable[str]
    ) -> None:
        super().__init__(" ".join(words), {"": 0.0}, notes)
        outputs = {notation.write(candidate.term): share for candidate, share in reading.listed()}
        self._probabilities = outputs or self._probabilities
        self._reading, self._notation = reading, notation

    def prob(self, output: str | Sequence[str]) -> float:
        text = normalise(output if isinstance(output, str) else " ".join(output))
        with suppress(InputError):
            term = self._notation.read(" ".join(text.split()))
            return float(np.exp(self._reading.log_prob(term)))
        return 0.0


class TermPosterior(Posterior, StoresAverage):
    """Each chain's samples are averaged into one grammar, and the chains' answers are averaged."""

    checked_items = 30

    def __init__(
        self,
        data: Encoding,
        chains: Sequence[Sequence[Plain]],
        search: Search,
        read_loosely: Callable[[], LooseReader],
        find_weights: Callable[[], Weights | None],
    ) -> None:
        self._data, self._chains, self._search = data, chains, search
        self._read_loosely, self._find_weights = read_loosely, find_weights
        self._samples = [sample for chain in chains for sample in chain]

    def predict(self, inputs: Sequence[Words]) -> list[Answer]:
        for words in inputs:
            self._data.notation.folding.check(words)
        answers: list[Answer] = []
        for words in inputs:
            reading = self._reader.read(words)
            notes = self._notes(reading)
            answers.append(TermAnswer(words, reading, self._data.notation, notes))
        return answers

    def evaluate(self, test: Any) -> Evaluation:
        """Exact match, and log P(term | sentence), also by category if there are any.

        Only `strict_accuracy` minds the names of variables and the order of lists.
        """
        right, strict, logs = np.zeros((3, len(test)))
        for index, (pair, term) in enumerate(zip(test, self._terms_of(test), strict=True)):
            reading = self._reader.read(pair.input)
            logs[index] = reading.log_prob(term)
            if best := reading.best():
                right[index] = reading.place_of(term) == np.argmax(reading.shares.logs)
                strict[index] = best.term == term

        def score(rows: np.ndarray) -> Evaluation:
            scores = Evaluation("accuracy", ItemScores(logs[rows], right[rows], np.ones(len(rows))))
            scores["strict_accuracy"] = float(strict[rows].mean())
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
        weights = self._weights and dict(zip(CLUES, self._weights.of_clues.tolist(), strict=True))
        return describe_grammar(self._data, self._samples) | {"weights": weights}

    def show(self) -> str:
        return print_grammar(describe_grammar(self._data, self._samples))

    def warnings(self) -> list[str]:
        """Training terms are remembered, so only new sentences show whether it has learned."""
        wrong, right = self._weights.tally if self._weights else (0, 0)
        if right >= POOR * (wrong + right):
            return []
        return [
            f"the fit is poor: of {wrong + right:.0f} training sentences that were set aside, it "
            f"answers {right:.0f} rightly, so it does little but remember. Either the corpus is "
            "too small, or the words do not express its outputs part by part"
        ]

    def derivation(self, sentence: Words) -> Derivation:
        """The best term, and a likely way in which it was worded."""
        self._data.notation.folding.check(sentence)
        reading = self._reader.read(sentence)
        notes = [f"note: {note}" for note in self._notes(reading)]
        if (best := reading.best()) is None:
            return [" ".join(sentence), *notes]
        pairs = self._data.candidates([best.tree], reading.tokens, reading.names)
        wordings = _likely_wordings(pool(self._data, self._samples), pairs)
        written, share = self._data.notation.write(best.term), reading.listed()[0][1]
        tree = [] if wordings is None else [outline_of(best.tree, reading.spelt, wordings)]
        return [f"{' '.join(sentence)} -> {written}  ({share:.3f})", *tree, *notes]

    def pairs(self, count: int, seed: int) -> list[tuple[str, str]]:
        return draw_pairs(self._data, self._samples, count, seed)

    def dump_average(self) -> Plain:
        return [part.tolist() for part in self._weights or ()]

    def restore_average(self, saved: Plain) -> None:
        weights = [np.array(part, float) for part in saved]
        shapes = [(len(CLUES),), (len(SIGNS),), (2,)]
        if [part.shape for part in weights] not in ([], shapes[:2], shapes):
            raise InputError("the run is damaged: its weights are not of this model")
        self._data.memo["weights"] = Weights(*weights) if weights else None

    def _terms_of(self, test: Instructions) -> list[Term]:
        """Read as the training terms were, unless most of them are in another syntax."""
        notation, syntax = self._data.notation, self._data.notation.syntax
        if 2 * len(read_pairs(test, syntax, notation.folding)[1]) > len(test):
            syntax = syntax_of(outputs_of(test), notation.options.infer)
        return list(map(notation.long_names.joined, read_terms(test, syntax, notation.folding)))

    def _notes(self, reading: Reading) -> list[str]:
        best, notes = reading.best(), []
        made = [n.head for n in best.tree.walk() if n.head in reading.names] if best else []
        folded = self._data.notation.folding.folded(reading.spelt)
        read_as = zip(reading.spelt, zip(folded, reading.words, strict=True), strict=True)
        for given, (plain, word) in dict(read_as).items():
            if plain != word:
                notes.append(f"'{given}' was never seen, and is read as '{word}'")
            elif word not in self._data.words:
                name = next((name for name in made if word.lower() in name.lower()), None)
                fate = f"passes through as the name {name}" if name else "its part is a guess"
                notes.append(f"'{given}' was never seen, and {fate}")
        if best is None:
            notes.append("the grammar finds no term for this input")
        elif reading.shares.noise >= 0.5:
            notes.append(
                "the grammar reads this input poorly: it is likelier to be random words than a "
                "sentence of the language, and these outputs are guesses"
            )
        return notes

    @property
    def _weights(self) -> Weights | None:
        if "weights" not in self._data.memo:
            self._data.memo["weights"] = self._find_weights()
        return self._data.memo["weights"]

    @cached_property
    def _reader(self) -> Reader:
        if self._weights and "loose" not in self._data.memo:
            self._data.memo["loose"] = self._read_loosely()
        loose = self._data.memo.get("loose")
        return Reader(self._data, self._chains, self._search, loose, self._weights)


def _likely_wordings(seating: Seating, pairs: Pairs) -> Records | None:
    """The commonest of some proposals for one pair. The sampler's kernel makes them."""
    rng, chart, drawn = np.random.default_rng(0), chart_for(pairs), Counter[bytes]()
    pairs.items["token"][1], wordings = len(pairs.tokens), np.zeros(len(pairs.nodes), WORDING)
    for power in (SHARPNESS, 1.0):  # sharpened weights may be too small for a long sentence
        for _ in range(DRAWS):
            if visit_pairs(seating, 0, 1, pairs, wordings, chart, int(Task.PROPOSE), power, rng)[1]:
                drawn[wordings.tobytes()] += 1
        if drawn:
            return np.frombuffer(drawn.most_common(1)[0][0], WORDING)
    return None
