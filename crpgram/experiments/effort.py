"""How much work to do when the user does not say.

It follows from the size of the job and never from a clock, so every machine gives the same result.
"""

from __future__ import annotations

from typing import Any

from crpgram.corpus.kinds import Corpus, Episodes
from crpgram.fit import Fit, parts_of
from crpgram.inference.posterior import input_of

OVERHEAD = 100
"""What a sweep costs however small the corpus, in words."""
PYTHON_COST = 50
"""How many times slower than a compiled sweep a Python one is taken to be."""
SEEDS = ((2_000_000, 5), (12_000_000, 3))
"""Up to this many words swept for one prior and seed, use this many seeds."""
EVIDENCE = 200_000_000
"""Words swept for one estimate of the evidence, at most."""


def affordable_seeds(fit: Fit, folds: int) -> int:
    plan = parts_of(fit)[2].sampling
    work = _sweep_cost(fit) * plan.sweeps * plan.chains * plan.replicas * folds
    return next((seeds for most, seeds in SEEDS if work <= most), 1)


def affordable_sweeps(fit: Fit) -> int:
    """For the evidence."""
    return EVIDENCE // _sweep_cost(fit)


def is_python(fit: Fit) -> bool:
    return fit.settings["family"] == "python"


def _sweep_cost(fit: Fit) -> int:
    return (OVERHEAD + _count_words(fit.corpus)) * (PYTHON_COST if is_python(fit) else 1)


def _count_words(corpus: Corpus[Any]) -> int:
    if isinstance(corpus, Episodes):
        return sum(map(_count_words, corpus))
    return sum(len(input_of(item)) + len(getattr(item, "output", ())) for item in corpus)
