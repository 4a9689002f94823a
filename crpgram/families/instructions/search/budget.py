"""Where a chain's effort goes: which items it anneals on, and how many sweeps it can afford."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from crpgram.families.instructions.problem import Problem
from crpgram.inference.sampling import Sampling

COVER = 6
"""A subset shows each word this often, if the corpus does."""
MOST_TOKENS = 4000
"""A search covers no more words once its subset is this large. It guesses the others later."""
MANY_COPIES = 40
"""Nor does it cover the words that are spelt like output symbols, if there are more than this."""
BREVITY = 4
"""An item's chance to come next in the order is its length to the power of minus this."""

COOLING_SWEEPS, ATTEMPTS = 300, 8
FEW_ITEMS, QUICK_COOLING = 20, 150
"""So few items are soon fitted or soon stuck. They get shorter attempts, and more of them."""
HOT_BUDGET = 200_000_000
"""Sweeps of all attempts at cooling, times the subset's tokens, each by its item's length."""
COLD_BUDGET = 1_000_000
"""Sweeps at T = 1, times the corpus's tokens and output symbols."""
MOST_COLD, MANY_WORDS = 360, 1500
SAMPLES = 240
"""Of each chain. With four chains, that leaves a share a standard error of about 0.013."""


def shuffle(problem: Problem, rng: Generator) -> tuple[np.ndarray, int]:
    """A random order of the items that starts with a subset covering every word; and its size.

    Short items tend to come first. They are quick to score, and blame fewer words when wrong.
    """
    corpus, subset, waits = problem.corpus, problem.search.subset, problem.waits
    pairs, inputs = corpus.pairs, corpus.inputs
    lengths = inputs.lengths + corpus.outputs.lengths
    order = np.lexsort((BREVITY * np.log(lengths) - rng.gumbel(size=len(pairs)), waits))
    usable = len(pairs) - int(waits.sum())
    if subset >= usable:
        return order, usable
    wanted, symbols = np.minimum(np.bincount(inputs.values), COVER), set(corpus.symbols)
    copies = [number for (_, word), number in corpus.words.items() if word in symbols]
    skipped = set(copies if problem.base.copies and len(copies) > MANY_COPIES else ())
    missing = {word: n for word, n in enumerate(wanted.tolist()) if n and word not in skipped}
    chosen: list[int] = []
    seen, tokens = set(), 0
    for item in order[:usable].tolist():
        if len(chosen) >= subset and (not missing or tokens > MOST_TOKENS):
            break
        words = inputs.at(item).tolist()
        helps = len(chosen) < subset or not missing.keys().isdisjoint(words)
        if helps and pairs[item] not in seen:
            chosen.append(item)
            seen.add(pairs[item])
            tokens += len(words)
            for word in missing.keys() & words:
                if left := missing.pop(word) - 1:
                    missing[word] = left
    return np.concatenate([chosen, order[~np.isin(order, chosen)]]), len(chosen)


def plan_sampling(problem: Problem) -> Sampling:
    """Start hot in proportion to the data. A costly corpus gets fewer sweeps and restarts."""
    corpus, subset = problem.corpus, problem.search.subset
    order, size = shuffle(problem, np.random.default_rng(0))
    tokens, symbols = corpus.inputs.lengths, corpus.outputs.lengths
    lengths = tokens + symbols
    # Long items cost the square of their length, to parse or to align.
    scoring = lengths + tokens**2 // 100 + symbols**2 // 10
    # So does a large vocabulary, since each word's rule is looked up among the others'.
    in_subset = {word for item in order[:size] for word in corpus.pairs[item].input}
    lookups = len(in_subset - set(corpus.symbols)) ** 2
    affordable = HOT_BUDGET // max(int((tokens * scoring)[order[:size]].sum()) + lookups, 1)
    chains = 4 if affordable >= 4 * COOLING_SWEEPS else 2
    longest = QUICK_COOLING if len(corpus.pairs) <= FEW_ITEMS else COOLING_SWEEPS
    hot = min(max(affordable // chains, 30), longest)
    whole = int((lengths + tokens**2 // 100).sum())
    fewest = 6 if len(corpus.words) > MANY_WORDS else max(hot // 20, 10)
    cold = min(max(COLD_BUDGET // max(whole, 1), fewest), MOST_COLD)
    attempts = min(max(affordable // (chains * hot), 1), ATTEMPTS * COOLING_SWEEPS // longest)
    return Sampling(
        sweeps=hot + cold,
        chains=chains,
        anneal="geometric",
        hottest=max(subset / corpus.episodes / 2, 3),
        cooling=(hot + 0.5) / (hot + cold),
        samples=SAMPLES,
        restarts=attempts - 1 if corpus.episodes == 1 else 0,
        stuck_gap=4 + len(corpus.pairs) / 50,
    )
