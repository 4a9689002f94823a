"""Compiling ahead of use, by putting each model through its paces on a few items."""

from __future__ import annotations

import copy
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from crpgram import catalog
from crpgram.bundled import bundled
from crpgram.corpus.reading import read
from crpgram.drawing import grammars
from crpgram.errors import InputError
from crpgram.fit import Fit, parts_of
from crpgram.inference.jobs import count_jobs
from crpgram.inference.posterior import input_of
from crpgram.kit.compiled import cache
from crpgram.training import start

EXAMPLES = {
    "instructions": ("instructions", "miniscan"),
    "terms": ("terms", "robot"),
    "outcomes": ("outcomes", "lamps"),
    "adaptor": ("colloc", "nursery"),
    "tsg": ("tsg", "pets"),
    "pcfg": ("pcfg", "pets"),
    "chunks": ("chunks", "pets"),
    "word-classes": ("word-classes", "errands"),
    "hmm": ("hmm", "errands"),
    "python": ("segmenter", "nursery"),
}
"""For each family, slowest first, a model and a corpus that it can learn from.

A corpus of outcomes has bundled operations of the same name.
"""
NUMBERS = [("one", "1"), ("two", "2"), ("two one", "3")]
PRIORS = ("crp", "pitman-yor", "fixed", "smoothed")
ITEMS, LARGE, SWEEPS = 14, 800, 6


def compile_models(models: Sequence[str], jobs: int | None) -> Iterator[list[str]]:
    """Compile these models, or all the bundled ones. Yields a family's when they are done."""
    from joblib import Parallel, delayed

    cache.writable_home()
    by_family: dict[str, list[str]] = defaultdict(list)
    files = (path for path in bundled("models").iterdir() if path.suffix in (".toml", ".py"))
    for model in models or sorted(path.stem for path in files):
        by_family[catalog.choose(model, {})[1]["family"]].append(model)
    pool = Parallel(min(count_jobs(jobs), len(by_family)), return_as="generator_unordered")
    return pool(delayed(_rehearse)(name, by_family[name]) for name in EXAMPLES if name in by_family)


def _rehearse(family: str, models: list[str]) -> list[str]:
    """The family's usual model stands in for any that cannot learn from the example."""
    usual, name = EXAMPLES[family]
    with warnings.catch_warnings(action="ignore"):
        corpora = read(name).select(range(ITEMS)), read(NUMBERS)
        operations = name if corpora[0].kind == "outcomes" else None
        begin = partial(start, sweeps=SWEEPS, chains=2, operations=operations)
        fits = [begin(corpora[0], usual)]
        if family == "instructions":  # one move is made on large corpora alone
            fits.append(start(read("scan").select(range(LARGE)), sweeps=SWEEPS, chains=1))
        if family == "hmm":  # only words without tags are sampled
            fits.append(begin(read(name, format="words").select(range(ITEMS)), usual))
        for model in models * (family != "python"):
            for prior in PRIORS:
                for corpus in corpora:
                    with suppress(InputError):
                        fits.append(begin(corpus, model, prior=prior))
                        break
        for fit in fits:
            _ask_everything(fit.resume(jobs=1))
        if family == "instructions":
            grammars(fits[0]).suggest(["dax unheard"])
    return models


def _ask_everything(fit: Fit) -> None:
    model, data, run = parts_of(fit)
    fit.evaluate(fit.corpus.select([0]))
    fit.show()
    fit.show(input_of(fit.corpus.items[0]))
    fit.predict_all(["unheard of"])
    copy.deepcopy(fit).resume(SWEEPS + 1, jobs=1)
    with suppress(InputError):  # not every model has one
        model.log_evidence_draw(data, run.chains[0].rng, 2)
