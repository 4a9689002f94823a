"""Whether chains give the same answers.

Chains can sit in different but equivalent grammars for ever, so the log joint alone would raise
false alarms. What matters to a user is whether the answers depend on the chain.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import combinations
from statistics import fmean
from typing import Any, NamedTuple

from crpgram.corpus.kinds import Corpus, Words
from crpgram.inference.model import Model, Plain
from crpgram.inference.posterior import Answer, input_of
from crpgram.inference.runner import Run

PROBES = 20
CANDIDATES = 400
SHORT = 12
"""Words. Longer inputs are slow to parse, and are used only if there are too few others."""
WIDE_GAP = 0.5
"""Chains differ on an input if their probabilities for some output are this far apart."""
ALIKE = 0.8
"""Best outputs that share this much of their tokens, as two parses often do, differ in detail."""


class Agreement(NamedTuple):
    inputs: int
    differing: list[str]
    """The inputs on which some two chains differ."""
    clashing: list[str]
    """Those of them on which the chains' best outputs are not even alike."""
    unanimous: bool
    """Whether none differ and all have the same best outputs. Vague answers can't differ much."""
    likeness: float
    """The share of their best outputs' tokens that two chains have in common, on average."""


def example_inputs(corpus: Corpus[Any], most: int = PROBES) -> list[Words]:
    """Some distinct inputs: an episode's queries, or else short items from all over the corpus."""
    items = getattr(corpus, "queries", None) or corpus.items
    inputs = list(dict.fromkeys(filter(None, map(input_of, _spread(items, CANDIDATES)))))
    if len(inputs) <= most:
        return inputs
    longest = max(SHORT, sorted(map(len, inputs))[most - 1])
    return _spread([words for words in inputs if len(words) <= longest], most)


def answers_by_chain(run: Run, inputs: Sequence[Words]) -> dict[int, list[Answer]]:
    """What each chain would answer on its own."""
    sampled = {index: chain.samples for index, chain in enumerate(run.chains) if chain.samples}
    if not inputs:
        return {}
    return {
        index: run.model.posterior(run.data, [samples], run.seed).predict(inputs)
        for index, samples in sampled.items()
    }


def answers_are_steady(run: Run, chains: Iterable[list[Plain]], inputs: Sequence[Words]) -> bool:
    """Whether each chain's first third of samples answers as its last third does."""
    ends = [(samples[: len(samples) // 3], samples[-(len(samples) // 3) :]) for samples in chains]
    if not inputs or not all(early for early, _ in ends):
        return False
    parts = (part for both in ends for part in both)
    answers = [run.model.posterior(run.data, [part], run.seed).predict(inputs) for part in parts]
    agreement = measure_agreement(run.model, answers)
    return agreement is not None and agreement.unanimous


def measure_agreement(
    model: Model[Any, Any], chains: Sequence[Sequence[Answer]]
) -> Agreement | None:
    if len(chains) < 2:
        return None
    chains = [model.renamed(chain, chains[0]) for chain in chains]
    differing, clashing, alike = [], [], []
    for answers in zip(*chains, strict=True):
        apart = [pair for pair in combinations(answers, 2) if _gap(*pair) > WIDE_GAP]
        alike += [_likeness(*pair) for pair in combinations(answers, 2)]
        if apart:
            differing.append(answers[0].input)
        if any(_likeness(*pair) < ALIKE for pair in apart):
            clashing.append(answers[0].input)
    bests = {tuple(answer.best for answer in chain) for chain in chains}
    is_unanimous = len(bests) == 1 and not differing
    return Agreement(len(chains[0]), differing, clashing, is_unanimous, fmean(alike or [1.0]))


def _gap(first: Answer, second: Answer) -> float:
    return max(abs(first.prob(best) - second.prob(best)) for best in (first.best, second.best))


def _likeness(first: Answer, second: Answer) -> float:
    tokens = (answer.best.replace(")", " ").split() for answer in (first, second))
    return SequenceMatcher(None, next(tokens), next(tokens), autojunk=False).ratio()


def _spread(items: Sequence[Any], most: int) -> list[Any]:
    count = min(len(items), most)
    return [items[index * len(items) // count] for index in range(count)]
