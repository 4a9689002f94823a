"""From an experiment's file to its cells. What can be refused before any training is, here."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from crpgram import catalog
from crpgram.corpus.kinds import Corpus
from crpgram.corpus.reading import outcomes_format, read
from crpgram.corpus.worlds import as_outcomes
from crpgram.errors import InputError
from crpgram.experiments.cells import Cell, Corpora, Recipe
from crpgram.experiments.results import RESULT_COLUMNS
from crpgram.inference.schedules import temperatures
from crpgram.inference.settings import build, merge, require

MAX_CELLS = 100_000
AXES = {"prior": "priors", "sampling.anneal": "schedules", "seed": "seeds", "size": "sizes"}
"""The settings that have a list of their own."""


@dataclass(frozen=True)
class Source:
    """An entry of `corpora`. The last fields are those of `read`, with a `split` for each file."""

    train: str
    test: str | None = None
    name: str | None = None
    format: str | None = None
    columns: str | None = None
    encoding: str | None = None
    skip_broken: bool = False
    split: str | None = None
    test_split: str | None = None
    operations: str | None = None
    """In place of the experiment's."""


@dataclass(frozen=True)
class Experiment:
    """The keys of the file. A list that is left out leaves the choice to the model."""

    corpora: tuple[Any, ...]
    models: tuple[str, ...] = ()
    priors: tuple[str, ...] = ()
    schedules: tuple[Any, ...] = ()
    sizes: tuple[int, ...] = ()
    seeds: tuple[int, ...] = (0,)
    folds: int | None = None
    lexicon: str | None = None
    operations: str | None = None
    traces: bool = False
    settings: dict[str, Any] | None = None
    vary: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        require(bool(self.corpora), "corpora", "a list of at least one", [])
        require(min(self.seeds, default=-1) >= 0, "seeds", "0 or more", list(self.seeds))
        require(min(self.sizes, default=1) >= 1, "sizes", "1 or more", list(self.sizes))
        require(self.folds is None or self.folds >= 2, "folds", "at least 2", self.folds)
        for schedule in self.schedules:
            temperatures(schedule, len(schedule) if isinstance(schedule, list) else 1, 10.0, 0.5)


def plan_cells(keys: Mapping[str, Any], folder: Path) -> list[Cell]:
    """Every combination, with seeds changing fastest. Paths are relative to `folder`."""
    experiment = build(Experiment, _listed(keys))
    vary = dict(_lists(experiment.vary or {}))
    sources = [
        build(Source, entry if isinstance(entry, Mapping) else {"train": entry}, "corpora")
        for entry in experiment.corpora
    ]
    axes: dict[str, Any] = {
        "corpus": [source.name or source.train for source in sources],
        "model": experiment.models or [None],
        "prior": experiment.priors or [None],
        "schedule": experiment.schedules or [None],
        **vary,
        "size": experiment.sizes or [None],
        "seed": experiment.seeds,
    }

    def label(value: Any) -> Any:
        """A function is called by its name, or failing that by its place in the list."""
        if not callable(value):
            return _label(value)
        name = getattr(value, "__name__", "<lambda>")
        is_shared = (
            sum(getattr(other, "__name__", None) == name for other in experiment.schedules) > 1
        )
        return (
            f"function {experiment.schedules.index(value) + 1}"
            if is_shared or name == "<lambda>"
            else name
        )

    for name, values in axes.items():
        labels = list(map(label, values))
        if len(set(labels)) < len(labels):
            raise InputError(f"the same {name} is listed twice: {max(labels, key=labels.count)}")
    if (count := math.prod(map(len, axes.values()))) > MAX_CELLS:
        raise InputError(f"the grid has {count:,} cells, more than the limit of {MAX_CELLS:,}")

    @cache
    def load(name: str, format: str | None) -> tuple[Corpus[Any], Corpora]:
        train, test = _load(sources[axes["corpus"].index(name)], format, folder, experiment.folds)
        return train, Corpora.pack(train, test)

    @cache
    def default(name: str, files: tuple[str, ...]) -> str:
        return catalog.default_model(load(name, None)[0], files)

    cells = []
    for values in product(*list(axes.values())[:-2]):
        chosen = dict(zip(axes, values, strict=False))
        source = sources[axes["corpus"].index(chosen["corpus"])]
        encoding, its = source.encoding, source.operations or experiment.operations
        operations = None if its is None else catalog.find_operations(its, folder)
        model = chosen["model"] and _beside(chosen["model"], folder, Path.is_file)
        corpora = load(chosen["corpus"], catalog.corpus_format(model, encoding, operations))[1]
        named = {"prior": chosen["prior"], "sampling.anneal": chosen["schedule"]}
        named["lexicon"] = experiment.lexicon
        changes = merge(merge({}, experiment.settings or {}), {key: chosen[key] for key in vary})
        changes = merge(changes, {key: value for key, value in named.items() if value is not None})
        model = (
            model or (its and "terms") or default(chosen["corpus"], catalog.files_among(changes))
        )
        name, settings = catalog.choose(model, changes, folder, encoding, operations)
        factors = {key: label(value) for key, value in chosen.items()}
        factors |= {"model": chosen["model"] or name, "prior": settings.get("prior")}
        code = _code(model, operations)
        for size, seed in product(axes["size"], axes["seed"]):
            recipe = Recipe(name, settings, code, seed, size, experiment.folds, experiment.traces)
            cells.append(Cell.of(factors | {"size": size, "seed": seed}, corpora, recipe))
    return cells


def _listed(value: Any) -> Any:
    """With each range or array as a list, and each path as text."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {key: _listed(part) for key, part in value.items()}
    if isinstance(value, list | tuple | range):
        return list(map(_listed, value))
    return value.tolist() if hasattr(value, "tolist") else value


def _lists(vary: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    """Each dotted setting of `[vary]` with its values."""
    for name, values in vary.items():
        key = prefix + name
        if isinstance(values, Mapping):
            yield from _lists(values, f"{key}.")
            continue
        if key in AXES:
            raise InputError(f"vary.{key}: list these as '{AXES[key]}', above [vary]")
        if key in ("corpus", "model", "schedule", *RESULT_COLUMNS):
            raise InputError(f"vary.{key}: the results have a column of that name already")
        is_list = isinstance(values, list | tuple) and len(values) > 0
        require(is_list, f"vary.{key}", "a list of values", values)
        yield key, list(values)


def _label(value: Any) -> Any:
    """A value as its CSV cell holds it."""
    is_simple = value is None or (isinstance(value, str | int | float) and type(value) is not bool)
    return value if is_simple else json.dumps(value, default=str)


def _beside(name: str, folder: Path, exists: Any = Path.exists) -> str:
    """A path from the experiment's folder, unless it is a bundled name."""
    path = folder / os.path.expanduser(name)
    return str(path) if exists(path) or path.suffix else name


def _load(
    source: Source, format: str | None, folder: Path, folds: int | None
) -> tuple[Corpus[Any], Corpus[Any] | None]:
    if source.test is not None and folds is not None:
        raise InputError(f"'{source.train}' has a test corpus, so the grid cannot use folds")

    has_outcomes = format == "outcomes"

    def corpus(name: str, split: str | None) -> Corpus[Any]:
        found = read(
            _beside(name, folder),
            format=outcomes_format(source.format) if has_outcomes else source.format or format,
            columns=source.columns,
            encoding=source.encoding,
            skip_broken=source.skip_broken,
            split=split,
        )
        found = as_outcomes(found) if has_outcomes else found
        found.require_one_part()
        # A cell stays the same if the folder moves.
        return replace(found, source=name, options={"skip_broken": source.skip_broken})

    test = None if source.test is None else corpus(source.test, source.test_split)
    return corpus(source.train, source.split), test


def _code(model: str, operations: Path | None) -> dict[str, str] | None:
    """Latin-1 carries a file's bytes as text, whatever its encoding."""
    files = catalog.python_files(model, operations)
    return {name: path.read_bytes().decode("latin-1") for name, path in files.items()} or None
