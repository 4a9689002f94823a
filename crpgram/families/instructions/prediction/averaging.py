"""The posterior of the instruction model, from the sampler's samples."""

from __future__ import annotations

import threading
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from crpgram.corpus.kinds import Words
from crpgram.display.trees import Derivation, Outline
from crpgram.families.instructions.language.encoding import with_join
from crpgram.families.instructions.language.interpreter import new_workspace
from crpgram.families.instructions.language.notation import JOIN
from crpgram.families.instructions.prediction.answering import (
    NO_ROOM,
    OUTCOME,
    Lapses,
    Query,
    answer,
)
from crpgram.families.instructions.prediction.display import Sense, draw_tree, name_classes
from crpgram.families.instructions.prediction.posterior import (
    InstructionPosterior,
    Outcome,
    Outcomes,
)
from crpgram.families.instructions.prior import grammar as caches
from crpgram.families.instructions.prior.grammar import NO_WORD, WORD, Grammar
from crpgram.families.instructions.problem import Problem
from crpgram.families.instructions.sampler.snapshots import Samples, join_samples
from crpgram.families.instructions.settings import Responses
from crpgram.inference.model import Plain
from crpgram.kit.compiled.arrays import grown
from crpgram.kit.compiled.jit import Records

BATCHES = 8
"""The chains are cut into about so many stretches, whose spread gives a share's error."""
TREES_COMPARED, WORDS_COMPARED, MERGED = 60, 1500, 24
MOST_ROWS_SET_UP = 2_000_000
"""For one answer. A fit with thousands of senses gets fewer draws, or it would take minutes."""
MOST_PARSING = 50_000_000
"""Draws for one answer, times the square of its number of words."""


class SampledPosterior(InstructionPosterior):
    def __init__(
        self, problem: Problem, responses: Responses, chains: Sequence[Sequence[Plain]], seed: int
    ) -> None:
        super().__init__(problem, responses)
        samples = [sample for chain in chains for sample in chain]
        rules, counts, summary, starts = join_samples(samples)
        cuts = max(BATCHES // len(chains), 1)
        batches = [n * cuts + np.arange(len(c)) * cuts // len(c) for n, c in enumerate(chains)]
        self._batches = np.unique(np.concatenate(batches), return_inverse=True)[1]
        self._owners = np.repeat(np.arange(len(samples)), np.diff(starts))
        order = np.lexsort((counts["customers"], self._owners))  # a word's largest table comes last
        self.samples = Samples(rules.take(order), counts.take(order), summary, starts)
        self._seed, self.voters, self._word = seed, len(chains), self.samples.counts["word"]
        # For each word, and last for the shared dishes, the most rows in any one sample.
        self._most_rows = np.zeros(kinds := len(problem.words) + 1, np.int64)
        places, sizes = np.unique(self._owners * kinds + self._word % kinds, return_counts=True)
        np.maximum.at(self._most_rows, places % kinds, sizes)
        self._grammars: dict[tuple[int, int, int], Grammar] = {}

    def outcomes(self, sentence: Words, episode: int) -> Outcomes:
        found: Outcomes = {}
        for lapses, share in self.responses.readings():
            rows, outputs, _, _ = self._draw(sentence, episode, lapses, MERGED)
            text = outputs.tobytes()
            for weight, noisy, start, stop, is_well_formed, is_too_long in rows.tolist():
                outcome = Outcome(text[2 * start : 2 * stop], is_well_formed, is_too_long)
                totals = found.setdefault(outcome, [0.0, 0.0])
                totals[0], totals[1] = totals[0] + weight * share, totals[1] + noisy * share
        return found

    def derivation(self, sentence: Words) -> Derivation:
        """The commonest derivation of the best output, among some of the samples."""
        best, alphabet = self.predict([sentence])[0].best, self.alphabet.for_query(sentence)
        wanted = np.fromiter(alphabet.encode(tuple(best.split())), np.int16)
        for lapses, _ in self.responses.readings():
            rows, outputs, _, _ = self._draw(sentence, 0, lapses, 0)
            spans = rows[["start", "stop"]].tolist()
            is_best = np.array([np.array_equal(outputs[a:b], wanted) for a, b in spans])
            if is_best.any():
                break
        is_readable = rows["is_well_formed"]
        matching = np.flatnonzero(is_best & (is_readable == is_readable[is_best].any()))
        compared = max(min(TREES_COMPARED, WORDS_COMPARED // len(sentence)), 1)
        trees: dict[Outline, float] = defaultdict(float)
        for index in matching[:: len(matching) // compared + 1]:
            _, _, grammar, query = self._draw(sentence, 0, lapses, 0, index + 1)
            tree = draw_tree(with_join(sentence), grammar.rules, query.work, alphabet)
            trees[tree] += rows["weight"][index]
        return [max(trees, key=trees.__getitem__)]

    def senses(self) -> Iterator[Sense]:
        is_table = self._word != NO_WORD
        rules, counts = self.samples.rules[is_table], self.samples.counts[is_table]
        words = list(self.problem.corpus.words)
        places = self._owners[is_table] * len(words) + counts["word"]
        shares = counts["customers"] / np.bincount(places, counts["customers"])[places]
        owners, sizes = self._owners[is_table], np.bincount(self._batches)
        batches, weights = self._batches[owners], sizes / sizes.sum()
        shares, units = shares / sizes[batches], np.eye(len(sizes))
        agrees = np.isin(owners, owners[rules["cases"] != 0])
        for owner in np.unique(owners[agrees]):
            rows = np.flatnonzero(owners == owner)
            rows = rows[np.argsort(counts["word"][rows], kind="stable")]
            read = (self.alphabet.from_record(row, with_class=True) for row in rules[rows])
            for row, rule in zip(rows, name_classes(list(read)), strict=True):
                episode, word = words[counts["word"][row]]
                each = shares[row] * units[batches[row]]
                yield Sense(episode, word, rule, int(rules["rank"][row]), each @ weights, each)
        rules, counts, shares, batches = (x[~agrees] for x in (rules, counts, shares, batches))
        rules["seed"], rules["word_class"], rules["head"] = rules["seed"] != 0, 0, 0
        keys = _keys(counts["word"], rules)
        _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
        by_batch = np.zeros((len(firsts), len(sizes)))
        np.add.at(by_batch, (kinds, batches), shares)
        for row, each in zip(firsts, by_batch, strict=True):
            rule = self.alphabet.from_record(rules[row])
            episode, word = words[counts["word"][row]]
            yield Sense(episode, word, rule, int(rules["rank"][row]), each @ weights, each)

    def size(self) -> float:
        is_table = self._word != NO_WORD
        rules = self.samples.rules[is_table]
        rules["rank"] = rules["word_class"] = rules["head"] = 0
        return len(np.unique(_keys(self._owners[is_table], rules))) / len(self.samples.summary)

    def _draw(
        self, sentence: Words, episode: int, responses: Responses, merged: int, limit: int = 0
    ) -> tuple[Records, np.ndarray, Grammar, Query]:
        """Run `answer` on the same random numbers for the same sentence, up to `limit` outcomes."""
        grammar, _, query = self.pose(sentence, episode, responses, merged)
        most = limit or 2 * len(self.samples.summary) + query.draws + 1
        seed = [self._seed, zlib.crc32(" ".join(sentence).encode())]
        rows, outputs = np.empty(most, OUTCOME), np.empty(64 * most, np.int16)
        given = grammar, self.samples, query, rows
        while (count := answer(*given, outputs, np.random.default_rng(seed))) == NO_ROOM:
            outputs = grown(outputs, 4 * len(outputs))
        return rows[:count], outputs[: rows["stop"][count - 1]], grammar, query

    def pose(
        self, sentence: Words, episode: int, responses: Responses, merged: int
    ) -> tuple[Grammar, Samples, Query]:
        """A grammar with room for the sentence's words, or for all if exclusivity counts them."""
        problem, tokens = self.problem, [(episode, word) for word in with_join(sentence)]
        vocabulary = problem.corpus.words
        present = list(dict.fromkeys([*tokens, *(vocabulary if problem.exclusivity else ())]))
        renumbering, words = np.full(len(vocabulary), NO_WORD), np.zeros(len(present), WORD)
        tables = self._most_rows[NO_WORD] + 2 * len(tokens)
        for number, word in enumerate(present):
            if word in vocabulary:
                renumbering[vocabulary[word]] = number
                words[number] = problem.words[vocabulary[word]]
                tables += self._most_rows[vocabulary[word]]
            elif word[1] == JOIN:
                words["is_juxtaposition"][number] = True
        shape = len(present), int(tables), threading.get_ident()  # the kernel writes in it
        if shape not in self._grammars:
            empty = caches.empty_grammar(problem.base, words, problem.exclusivity)
            self._grammars[shape] = caches.with_room(empty, int(tables))
        affordable = min(MOST_ROWS_SET_UP // int(tables), MOST_PARSING // len(tokens) ** 2)
        query = Query(
            words=np.array([present.index(token) for token in tokens]),
            spellings=self.alphabet.for_query(sentence).spellings_of(with_join(sentence)),
            renumbering=renumbering,
            lapses=Lapses(*(getattr(responses, name) for name in Lapses._fields)),
            draws=min(responses.draws, max(affordable, 50)),
            merged=merged,
            reading=np.zeros(len(tokens), np.int32),
            usual=np.zeros(2 * len(tokens)),
            work=new_workspace(len(tokens)),
        )
        return self._grammars[shape]._replace(words=words), self.samples, query


def _keys(numbers: np.ndarray, rules: Records) -> np.ndarray:
    """Each number with its rule, as bytes to compare."""
    rows = np.empty(len(rules), [("number", np.int64), ("rule", rules.dtype)])
    rows["number"], rows["rule"] = numbers, rules
    return rows.view(f"V{rows.itemsize}")
