"""The posterior of the instruction model, from the sampler's samples."""

from __future__ import annotations

import threading
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from crpgram.corpus.kinds import Words
from crpgram.families.instructions import grammar as caches
from crpgram.families.instructions.answering import NO_ROOM, OUTCOME, Lapses, Query, answer
from crpgram.families.instructions.chain import Problem
from crpgram.families.instructions.display import Sense, draw_tree, name_classes
from crpgram.families.instructions.encoding import with_join
from crpgram.families.instructions.grammar import NO_WORD, WORD, Grammar
from crpgram.families.instructions.interpreter import new_workspace
from crpgram.families.instructions.notation import JOIN
from crpgram.families.instructions.posterior import InstructionPosterior, Outcome, Outcomes
from crpgram.families.instructions.samples import Sample, join_samples
from crpgram.families.instructions.settings import Responses
from crpgram.inference.model import Plain
from crpgram.kit.compiled.arrays import grown
from crpgram.kit.compiled.jit import Records

BATCHES = 8
"""The chains are cut into about so many stretches, whose spread gives a share's error."""
TREES_COMPARED, WORDS_COMPARED = 60, 1500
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
        sizes, self.voters = [len(rules) for rules, _, _ in samples], len(chains)
        rules, counts, summaries = join_samples(samples)
        cuts = max(BATCHES // len(chains), 1)
        batches = [n * cuts + np.arange(len(c)) * cuts // len(c) for n, c in enumerate(chains)]
        self._batches = np.unique(np.concatenate(batches), return_inverse=True)[1]
        self._seed, self._starts = seed, np.cumsum([0, *sizes])
        self._owners = np.repeat(np.arange(len(sizes)), sizes)
        order = np.lexsort((counts["customers"], self._owners))
        self._samples = Sample(rules[order], counts[order], summaries)
        self._shared_rows = int(np.bincount(self._owners, self._word == NO_WORD).max(initial=0))
        self._grammars: dict[tuple[int, int, int], Grammar] = {}

    @property
    def _word(self) -> np.ndarray:
        return self._samples.counts["word"]

    def outcomes(self, sentence: Words, episode: int) -> Outcomes:
        found = Outcomes()
        for lapses, share in self.responses.readings():
            rows, outputs, _, _ = self._draw(sentence, episode, lapses)
            text = outputs.tobytes()
            for weight, noise, start, stop, is_well_formed, is_too_long in rows.tolist():
                outcome = Outcome(text[2 * start : 2 * stop], is_well_formed, is_too_long)
                found.add(outcome, weight * share, noise)
        return found

    def derivation(self, sentence: Words) -> str:
        """The commonest derivation of the best output, among some of the samples."""
        best, alphabet = self.predict([sentence])[0].best, self.alphabet.for_query(sentence)
        wanted = np.fromiter(alphabet.encode(tuple(best.split())), np.int16)
        for lapses, _ in self.responses.readings():
            rows, outputs, _, _ = self._draw(sentence, 0, lapses)
            spans = rows[["start", "stop"]].tolist()
            is_best = np.array([np.array_equal(outputs[a:b], wanted) for a, b in spans])
            if is_best.any():
                break
        is_readable = rows["is_well_formed"]
        matching = np.flatnonzero(is_best & (is_readable == is_readable[is_best].any()))
        compared = max(min(TREES_COMPARED, WORDS_COMPARED // len(sentence)), 1)
        trees: dict[str, float] = defaultdict(float)
        for index in matching[:: len(matching) // compared + 1]:
            _, _, grammar, query = self._draw(sentence, 0, lapses, index + 1)
            tree = draw_tree(with_join(sentence), grammar.rules, query.work, alphabet)
            trees[tree] += rows["weight"][index]
        return max(trees, key=trees.__getitem__)

    def senses(self) -> Iterator[Sense]:
        is_table = self._word != NO_WORD
        rules, counts = self._samples.rules[is_table], self._samples.counts[is_table]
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
            read = (
                self.alphabet.from_record(row)._replace(
                    word_class=int(row["word_class"]), head=int(row["head"])
                )
                for row in rules[rows]
            )
            for row, rule in zip(rows, name_classes(list(read)), strict=True):
                episode, word = words[counts["word"][row]]
                each = shares[row] * units[batches[row]]
                yield Sense(
                    episode, word, rule, int(rules["rank"][row]), float(each @ weights), each
                )
        rules, counts, shares, batches = (x[~agrees] for x in (rules, counts, shares, batches))
        rules["seed"], rules["word_class"], rules["head"] = rules["seed"] != 0, 0, 0
        _, firsts, kinds = np.unique(
            _keys(counts["word"], rules), return_index=True, return_inverse=True
        )
        by_batch = np.zeros((len(firsts), len(sizes)))
        np.add.at(by_batch, (kinds, batches), shares)
        for row, each in zip(firsts, by_batch, strict=True):
            rule = self.alphabet.from_record(rules[row])
            episode, word = words[counts["word"][row]]
            yield Sense(episode, word, rule, int(rules["rank"][row]), float(each @ weights), each)

    def size(self) -> float:
        is_table = self._word != NO_WORD
        rules = self._samples.rules[is_table]
        rules["rank"] = rules["word_class"] = rules["head"] = 0
        return len(np.unique(_keys(self._owners[is_table], rules))) / len(self._samples.summary)

    @cached_property
    def _most_tables(self) -> np.ndarray:
        """For each word, the most tables that it has in any sample."""
        is_table, words = self._word != NO_WORD, len(self.problem.words)
        places = self._owners[is_table] * words + self._word[is_table]
        places, tables = np.unique(places, return_counts=True)
        most = np.zeros(words, np.int64)
        np.maximum.at(most, places % words, tables)
        return most

    def _draw(
        self, sentence: Words, episode: int, responses: Responses, limit: int | None = None
    ) -> tuple[Records, np.ndarray, Grammar, Query]:
        """Run `answer` on the same random numbers for the same sentence, up to `limit` outcomes."""
        grammar, query = self._pose(sentence, episode, responses)
        most = limit or 2 * len(self._samples.summary) + query.draws + 1
        seed = [self._seed, zlib.crc32(" ".join(sentence).encode())]
        rows, outputs = np.empty(most, OUTCOME), np.empty(64 * most, np.int16)
        given = grammar, self._samples, self._starts, query, rows
        while (count := answer(*given, outputs, np.random.default_rng(seed))) == NO_ROOM:
            outputs = grown(outputs, 4 * len(outputs))
        return rows[:count], outputs[: rows["stop"][count - 1]], grammar, query

    def _pose(self, sentence: Words, episode: int, responses: Responses) -> tuple[Grammar, Query]:
        """A grammar with room for the sentence's words, or for all if exclusivity counts them."""
        problem, tokens = self.problem, [(episode, word) for word in with_join(sentence)]
        vocabulary = problem.corpus.words
        present = list(dict.fromkeys([*tokens, *(vocabulary if problem.exclusivity else ())]))
        renumbering, words = np.full(len(vocabulary), NO_WORD), np.zeros(len(present), WORD)
        tables = self._shared_rows + 2 * len(tokens)
        for number, word in enumerate(present):
            if word in vocabulary:
                renumbering[vocabulary[word]], words[number] = (
                    number,
                    problem.words[vocabulary[word]],
                )
                tables += self._most_tables[vocabulary[word]]
            elif word[1] == JOIN:
                words["is_juxtaposition"][number] = True
        shape = len(present), int(tables), threading.get_ident()  # the kernel writes in it
        if shape not in self._grammars:
            empty = caches.empty_grammar(problem.base, words, problem.exclusivity)
            self._grammars[shape] = caches.with_room(empty, int(tables))
        affordable = min(MOST_ROWS_SET_UP // int(tables), MOST_PARSING // len(tokens) ** 2)
        return self._grammars[shape]._replace(words=words), Query(
            words=np.array([present.index(token) for token in tokens]),
            spellings=self.alphabet.for_query(sentence).spellings_of(with_join(sentence)),
            renumbering=renumbering,
            lapses=Lapses(*(getattr(responses, name) for name in Lapses._fields)),
            draws=min(responses.draws, max(affordable, 50)),
            reading=np.zeros(len(tokens), np.int32),
            usual=np.zeros(2 * len(tokens)),
            work=new_workspace(len(tokens)),
        )


def _keys(numbers: np.ndarray, rules: Records) -> np.ndarray:
    """Each number with its rule, as bytes to compare."""
    rows = np.empty(len(rules), [("number", np.int64), ("rule", rules.dtype)])
    rows["number"], rows["rule"] = numbers, rules
    return rows.view(f"V{rows.itemsize}")
