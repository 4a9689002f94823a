"""What a trained adaptor grammar can be asked."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from crpgram.corpus.decoding import words
from crpgram.corpus.kinds import Node, Words
from crpgram.corpus.trees import to_nltk
from crpgram.display.trees import Derivation
from crpgram.errors import InputError, unknown
from crpgram.families.adaptor.data import Data, encode_corpus
from crpgram.families.adaptor.reading import Cuts, Reader, Reading
from crpgram.families.adaptor.scores import score
from crpgram.families.adaptor.settings import Decoding
from crpgram.inference.model import Plain
from crpgram.inference.posterior import Answer, Evaluation, Posterior

SHOWN_YIELDS, LISTED_YIELDS = 24, 1_000
WIDTH = 100


class Segmentations(Answer):
    """Outputs that are equally probable stay in the order given."""

    def __init__(self, input: str, probabilities: dict[str, float], notes: list[str]) -> None:
        super().__init__(input, probabilities, notes)
        self._probabilities = probabilities


class AdaptorPosterior(Posterior):
    checked_items = 200

    def __init__(
        self, data: Data, samples: Sequence[Plain], learned: bool, decoding: Decoding, seed: int
    ) -> None:
        self._data, self._language, self._samples = data, data.language, samples
        self._reader = Reader(data, samples, learned, decoding.draws, seed)
        self._outputs = decoding.outputs

    def predict(self, inputs: Sequence[Words]) -> list[Answer]:
        """Spaces in an input are passed over."""
        lines = [self._language.splitter.query(text) for text in inputs]
        answers: list[Answer] = []
        for text, units, reading in zip(inputs, lines, self._read(lines), strict=True):
            outputs = {" ".join(_parts(units, c)): p for c, p in reading.segmentations.items()}
            unseen = [unit for unit in dict.fromkeys(units) if unit not in self._language.numbers]
            notes = [f"'{unit}' was never seen" for unit in unseen]
            answers.append(Segmentations(" ".join(text), outputs, notes))
        return answers

    def evaluate(self, test: Any) -> Evaluation:
        """Each item counts once, whatever its count. Text without gold gets NaN for its scores."""
        items, has_gold = self._language.splitter.read(test)
        readings = self._reader.read(encode_corpus(self._language, test, items), 1)
        found = []
        for index, (units, reading) in enumerate(zip(items, readings, strict=True)):
            if not reading.segmentations:
                raise test.error(index, self._language.underivable(units))
            found.append(_parts(units, next(iter(reading.segmentations))))
        logs = np.array([reading.log_prob for reading in readings])
        logs += list(map(self._language.log_spelling, items))
        return score(test, found if has_gold else None, logs)

    def log_probs(self, lines: Sequence[Words]) -> np.ndarray:
        """Of lines of units, leaving out the spelling of any new ones."""
        return self._reader.log_probs(list(map(self._language.encode, lines)))

    def tree(self, text: str | Sequence[str]) -> Any:
        """A likely tree of the best segmentation, as an `nltk.Tree`."""
        return to_nltk(self._tree(words(text)))

    def derivation(self, sentence: Words) -> Derivation:
        return [self._tree(sentence)]

    def lexicon(self, category: str) -> dict[str, float]:
        """An adapted category's yields, commonest first, with their mean numbers of customers."""
        if category not in self._lexicons:
            raise unknown("adapted category", category, self._lexicons)
        return dict(self._lexicons[category])

    def grammar(self) -> dict[str, Any]:
        """`size` is the mean number of tables, since each is a rule that a cache has added."""
        categories = {}
        for number, (name, lexicon) in enumerate(self._lexicons.items()):
            sizes = [
                s["tables"]["size"][s["tables"]["restaurant"] == number] for s in self._samples
            ]
            categories[name] = {
                "customers": float(np.mean([own.sum() for own in sizes])),
                "tables": float(np.mean([len(own) for own in sizes])),
                **{
                    key: float(np.mean([s["restaurants"][key][number] for s in self._samples]))
                    for key in ("concentration", "discount")
                },
                "lexicon": dict(itertools.islice(lexicon.items(), LISTED_YIELDS)),
            }
        return {"size": sum(own["tables"] for own in categories.values()), "adapted": categories}

    def show(self) -> str:
        parts = []
        for name, own in self.grammar()["adapted"].items():
            lines = [
                f"{name}: {own['customers']:,.0f} customers at {own['tables']:,.0f} tables, "
                f"concentration {own['concentration']:.3g}, discount {own['discount']:.2f}",
                "",
            ]
            for text, count in itertools.islice(own["lexicon"].items(), SHOWN_YIELDS):
                entry = f"  {text} {count:,.{int(count < 10)}f}"
                if lines[-1] and len(lines[-1] + entry) > WIDTH:
                    lines.append("")
                lines[-1] += entry
            parts.append("\n".join(lines).rstrip())
        return "\n\n".join(parts) or "No category is cached, so there is no lexicon."

    def _read(self, lines: Sequence[Words]) -> list[Reading]:
        if not all(lines):
            raise InputError("an input has no units")
        readings = self._reader.read(list(map(self._language.encode, lines)), self._outputs)
        for units, reading in zip(lines, readings, strict=True):
            if not reading.segmentations:
                raise InputError(self._language.underivable(units))
        return readings

    def _tree(self, text: Words) -> Node:
        units = self._language.splitter.query(text)
        best = next(iter(self._read([units])[0].segmentations))
        return self._reader.tree(self._language.encode(units), units, best)

    @cached_property
    def _lexicons(self) -> dict[str, dict[str, float]]:
        units = self._language.decode(self._data.text)
        text, places = "".join(units), np.cumsum([0, *map(len, units)])
        counts = [Counter[str]() for _ in self._language.adapted]
        for sample in self._samples:
            labels, tables = sample["labels"], sample["tables"]
            starts = labels["start"].astype(np.int64)
            columns = places[starts], places[starts + labels["length"]]
            rows = np.stack([*columns, tables["restaurant"], tables["size"]], axis=1)
            for start, stop, restaurant, size in rows.tolist():
                counts[restaurant][text[start:stop]] += size
        return {
            name: {spelt: total / len(self._samples) for spelt, total in own.most_common()}
            for name, own in zip(self._language.adapted, counts, strict=True)
        }


def _parts(units: Words, cuts: Cuts) -> Words:
    return tuple("".join(units[a:b]) for a, b in itertools.pairwise((0, *cuts, len(units))))
