"""One cell of a grid. It carries all that it needs, since a worker may share no disk with us."""

from __future__ import annotations

import hashlib
import json
import math
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from crpgram import catalog
from crpgram.bundled import source_digest
from crpgram.corpus.kinds import Corpus
from crpgram.corpus.writing import from_plain, to_plain
from crpgram.errors import InputError
from crpgram.experiments.holdout import Outcome, Split, make_splits, pool, score, subsample
from crpgram.experiments.results import RESULT_COLUMNS, Row, per_item
from crpgram.fit import Fit, parts_of
from crpgram.inference.evaluating import noted
from crpgram.inference.posterior import Evaluation
from crpgram.inference.schedules import temperatures
from crpgram.inference.settings import Settings
from crpgram.runs.storage import Header
from crpgram.runs.supervision import SLICE

TRACE_POINTS = 500


class Corpora(NamedTuple):
    """A training corpus and perhaps a test corpus, packed once for all the cells that use them."""

    digest: str
    packed: bytes

    @classmethod
    def pack(cls, train: Corpus[Any], test: Corpus[Any] | None) -> Corpora:
        text = json.dumps([to_plain(train), None if test is None else to_plain(test)]).encode()
        return cls(hashlib.sha256(text).hexdigest(), zlib.compress(text, 1))


class Recipe(NamedTuple):
    """How to train and test."""

    model: str
    settings: Settings
    """Complete, with every file that they named read in."""
    code: dict[str, str] | None
    """The text of a Python model or of operations, and then of the modules that it imports."""
    seed: int
    size: int | None = None
    folds: int | None = None
    keeps_traces: bool = False


class Cell(NamedTuple):
    id: str
    """Changes whenever the result could: with the data, the settings, or anybody's code."""
    factors: Row
    corpora: Corpora
    recipe: Recipe

    @classmethod
    def of(cls, factors: Row, corpora: Corpora, recipe: Recipe) -> Cell:
        plain = partial(_plain, recipe.settings.get("sampling", {}).get("sweeps"))
        text = json.dumps(
            [factors, corpora.digest, recipe, source_digest()], sort_keys=True, default=plain
        )
        return cls("c" + hashlib.sha256(text.encode()).hexdigest()[:15], factors, corpora, recipe)

    def row(self, result: Row) -> Row:
        return (
            self.factors | {name: result.get(name) for name in RESULT_COLUMNS} | {"cell": self.id}
        )


def run_cell(packed: bytes, recipe: Recipe) -> Row:
    """The result columns, which record whatever goes wrong; and the `outcome` item by item."""
    with _model_file(recipe.code) as source:
        try:
            return _train_and_test(packed, recipe, source)
        except Exception as error:
            if source and isinstance(error, InputError) and error.source == str(source):
                error.source = source.name  # its folder here means nothing to the user
            return failure(error)


def failure(error: BaseException | str) -> Row:
    kind = "" if isinstance(error, InputError | str) else f"{type(error).__name__}: "
    return {"status": "failed", "error": " ".join(f"{kind}{error}".split())}


def try_split(recipe: Recipe, source: catalog.ModelSource, split: Split, jobs: int) -> Outcome:
    """Train on one side of a split, and score the other."""
    settings, train = dict(recipe.settings), split.train
    sampling = settings.pop("sampling", {})
    train = train if recipe.size is None else subsample(train, recipe.size, recipe.seed)
    fit = Fit(Header(recipe.model, settings, recipe.seed, train), source, sampling)
    for _ in parts_of(fit)[2].sweeps(jobs, SLICE):  # `resume` would draw a progress bar
        pass
    return score(fit, split.test, TRACE_POINTS if recipe.keeps_traces else 1)


def _plain(sweeps: int | None, value: Any) -> Any:
    """A setting that JSON lacks. A schedule's function is known by what it returns."""
    if callable(value):
        lengths = [sweeps] if sweeps else [100, 10_000]
        return [hash(tuple(temperatures(value, length, 1.0, 0.0).tolist())) for length in lengths]
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _train_and_test(packed: bytes, recipe: Recipe, source: Path | None) -> Row:
    corpus, test = (plain and from_plain(plain) for plain in json.loads(zlib.decompress(packed)))
    started, model = time.process_time(), catalog.make_model(recipe.settings, source)
    with noted() as skipped:
        splits = make_splits(model, model.usable(corpus), test, recipe.folds, recipe.seed)
    outcome = pool([try_split(recipe, source, split, 1) for split in splits], splits)
    scores = outcome.scores

    def headline(own: Evaluation) -> float | None:
        return None if math.isnan(own[own.score]) else own[own.score]

    return {
        "status": "ok",
        "items": scores["items"],
        "metric": scores.score,
        "score": headline(scores),
        "log_likelihood": scores["log_likelihood"],
        "log_likelihood_per_item": per_item(scores),
        "seen_items": scores.seen_items,
        "unseen_score": scores.unseen and headline(scores.unseen),
        "unseen_log_likelihood_per_item": scores.unseen and per_item(scores.unseen),
        "grammar_size": outcome.grammar_size,
        "outcome": outcome.dump(),
        "cpu_seconds": round(time.process_time() - started, 3),
        "warnings": " | ".join([*skipped, *scores.warnings]) or None,
    }


@contextmanager
def _model_file(code: dict[str, str] | None) -> Iterator[Path | None]:
    if code is None:
        yield None
        return
    with tempfile.TemporaryDirectory() as folder:
        for name, text in code.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(text.encode("latin-1"))
        yield Path(folder, next(iter(code)))
