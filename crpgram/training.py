"""The three ways to get a fit: `train`, `start` and `load`."""

from __future__ import annotations

import numbers
import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from crpgram import catalog
from crpgram.bundled import bundled
from crpgram.corpus.decoding import words
from crpgram.corpus.kinds import Corpus, Episodes, Instructions
from crpgram.corpus.reading import read
from crpgram.corpus.worlds import as_outcomes
from crpgram.errors import CrpgramWarning, InputError
from crpgram.fit import EDITED, Fit, begin_saving, parts_of
from crpgram.inference.jobs import count_jobs
from crpgram.inference.schedules import Schedule
from crpgram.inference.settings import merge, require
from crpgram.runs import storage
from crpgram.runs.manifest import refusing_damage
from crpgram.runs.migrating import migrate


def train(
    corpus: Any,
    model: catalog.ModelSource = None,
    *,
    prior: str | None = None,
    anneal: Schedule | None = None,
    sweeps: int | None = None,
    chains: int | None = None,
    seed: int = 0,
    symbols: str | Sequence[str] | None = None,
    lexicon: str | os.PathLike[str] | None = None,
    operations: str | os.PathLike[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
) -> Fit:
    """Learn a grammar from a corpus, or from anything that `read` takes.

    `model` is a bundled name or a file; by default the corpus chooses it. `prior` is
    "crp", "pitman-yor", "fixed" or "smoothed". `symbols` declares outputs that no item shows.
    `lexicon` is a file of known phrases, each with its piece of a term. `operations` is a Python
    file of typed functions, from which to learn the meanings behind a corpus of outcomes.
    `settings` changes any other key of the model's file, as in `{"base.ranks": 4}`. `jobs` is
    the number of threads, which never changes the result. With `out`, the run is saved to that
    folder from the start. Each reason not to trust the fit is issued as a `CrpgramWarning`.
    After Ctrl-C, the `KeyboardInterrupt` has the unfinished fit as its attribute `fit`.
    """
    options: dict[str, Any] = {"prior": prior, "anneal": anneal, "sweeps": sweeps, "chains": chains}
    options |= {"lexicon": lexicon, "operations": operations}
    fit = start(corpus, model, seed=seed, symbols=symbols, settings=settings, jobs=jobs, **options)
    if out is not None:
        begin_saving(fit, out, overwrite)
    try:
        messages = fit.resume().warnings
    except KeyboardInterrupt as interruption:
        vars(interruption)["fit"] = fit
        raise
    for message in messages:
        warnings.warn(message, CrpgramWarning, stacklevel=2)
    return fit


def start(
    corpus: Any,
    model: catalog.ModelSource = None,
    *,
    prior: str | None = None,
    anneal: Schedule | None = None,
    sweeps: int | None = None,
    chains: int | None = None,
    seed: int = 0,
    symbols: str | Sequence[str] | None = None,
    lexicon: str | os.PathLike[str] | None = None,
    operations: str | os.PathLike[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    jobs: int | None = None,
) -> Fit:
    """As `train`, but do no sweep yet. Go on with `for sweep in fit.sweeps()` or `fit.resume()`."""
    is_seed = isinstance(seed, numbers.Integral) and seed >= 0
    require(is_seed, "seed", "a whole number, 0 or more", seed)
    count_jobs(jobs)
    require(prior is None or isinstance(prior, str), "prior", "a name", prior)
    if not isinstance(corpus, Corpus):
        corpus = read(corpus, format=catalog.corpus_format(model, operations=operations))
    corpus.require_one_part()
    code = None if operations is None else catalog.find_operations(operations)
    corpus = corpus if code is None else as_outcomes(corpus)
    if symbols is not None:
        if not isinstance(corpus, Instructions | Episodes):
            raise InputError("only an instruction corpus has output symbols", corpus.source)
        corpus = corpus.declaring(words(symbols))
    named = {"anneal": anneal, "sweeps": sweeps, "chains": chains}
    changes = {f"sampling.{key}": value for key, value in named.items() if value is not None}
    changes = merge(merge({}, settings or {}), changes | ({"prior": prior} if prior else {}))
    changes |= {} if lexicon is None else {"lexicon": os.fspath(lexicon)}
    if model is None:
        model = "terms" if code else catalog.default_model(corpus, catalog.files_among(changes))
    encoding = corpus.options.get("encoding")
    name, chosen = catalog.choose(model, changes, encoding=encoding, operations=code)
    if symbols is not None and chosen["family"] == "terms":
        raise InputError("the model 'terms' takes no symbols; 'instructions' does", corpus.source)
    sampling = chosen.pop("sampling", {})
    require(isinstance(sampling, dict), "sampling", "a table of settings", sampling)
    return Fit(storage.Header(name, chosen, int(seed), corpus), code or model, sampling, jobs=jobs)


def load(
    folder: str | os.PathLike[str],
    model: catalog.ModelSource = None,
    *,
    operations: str | os.PathLike[str] | None = None,
) -> Fit:
    """Open a saved run. It holds no code, so name your Python `model` or `operations` again."""
    saved = storage.Folder.open(folder)
    with refusing_damage(saved.name):
        migrate(saved, catalog.migrations(saved.header.settings))
        model = _bundled(saved.header) if model is None else model
    if saved.header.settings["family"] == "outcomes":
        model = None if operations is None else catalog.find_operations(operations)
    elif operations is not None:
        raise InputError("this run did not learn from outcomes, so takes no operations", saved.name)
    fit = Fit(saved.header, model, folder=saved)
    if parts_of(fit)[0].is_edited:
        warnings.warn(f"{EDITED}, so it cannot be resumed", CrpgramWarning, stacklevel=2)
    return fit


def _bundled(header: storage.Header) -> Path | None:
    """The bundled Python model that a run is of, if any. That code is crpgram's, so it may run."""
    if header.settings["family"] != "python":
        return None
    from crpgram.families.python.source import is_version_of

    paths = bundled("models").glob("*.py")
    return next((path for path in paths if is_version_of(header.settings["code"], path)), None)
