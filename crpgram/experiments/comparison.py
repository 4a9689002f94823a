"""Comparing priors, by held-out prediction and by evidence."""

from __future__ import annotations

import hashlib
import os
import warnings
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import partial
from itertools import combinations, product
from typing import Any

import numpy as np

from crpgram import catalog
from crpgram.errors import CrpgramWarning, InputError
from crpgram.experiments.cells import Cell, Corpora, Recipe, try_split
from crpgram.experiments.effort import affordable_seeds, affordable_sweeps, is_python
from crpgram.experiments.holdout import Outcome, Split, gather_warnings, make_splits, pool
from crpgram.experiments.journal import Journal, with_progress
from crpgram.experiments.paired import Names, bayes_factor, paired_difference, verdict
from crpgram.experiments.results import Comparison, stronger_rival
from crpgram.fit import Fit, made_from, parts_of, read_test
from crpgram.inference.evidence import DRAWS, Evidence, choose_steps, estimate_evidence
from crpgram.inference.jobs import count_jobs
from crpgram.inference.settings import require_whole
from crpgram.kit.compiled.cache import writable_home
from crpgram.training import start

MAX_SEEDS = 1000
IGNORED = (
    "nothing was compared: the runs under {} and {} are identical, so the model seems to ignore "
    "its field 'prior'; its code must say what each prior does"
)


def compare(
    corpus: Any,
    model: catalog.ModelSource = None,
    *,
    test: Any = None,
    folds: int | None = None,
    priors: str | Sequence[str] | None = None,
    evidence: bool = False,
    draws: int = DRAWS,
    steps: int | None = None,
    seed: int = 0,
    seeds: int | None = None,
    jobs: int | None = None,
    **options: Any,
) -> Comparison:
    """Train one model under each prior, and score them all on the same held-out items.

    Those are `test`, or else an episode's queries, or else five `folds` of the corpus. The priors
    are by default "crp", "fixed" and, where the model has it, "smoothed". Each is
    trained under `seeds` seeds, counting up from `seed`: by default 5, 3 or 1 as the cost allows.
    With `evidence`, the whole corpus also gives Bayes factors; see `evidence` for `draws` and
    `steps`. The other options are those of `start`. Doubts are issued as `CrpgramWarning`s.
    The same call carries on where an interrupted one stopped.
    """
    names = _read_priors(("crp", "fixed") if priors is None else priors)
    if seeds is not None:
        require_whole("seeds", seeds, 1, MAX_SEEDS)
    jobs = count_jobs(jobs)
    first = start(corpus, model, prior=names[0], seed=seed, **options)
    corpus, family = first.corpus, parts_of(first)[0]
    meanings = family.meanings
    model_name, _, source = made_from(first)
    model = model_name if model is None else model  # no fold chooses a model anew
    if priors is None and meanings.smoothed:
        names.append("smoothed")
    # Starting every prior first refuses bad settings before any time is spent.
    with warnings.catch_warnings(action="ignore", category=CrpgramWarning):  # issued just now
        others = {
            name: start(corpus, model, prior=name, seed=seed, **options) for name in names[1:]
        }
    whole = {names[0]: first} | others
    held_out = None if test is None else read_test(first, test)
    splits = make_splits(family, corpus, held_out, folds, seed)
    used = range(seed, seed + (seeds or affordable_seeds(first, len(splits))))
    corpora, plan = Corpora.pack(corpus, held_out), {"splits": len(splits), "seed": int(seed)}
    recipes = {
        name: Recipe(model_name, made_from(whole[name])[1], None, int(seed)) for name in names
    }

    tasks: dict[Hashable, tuple[str, Callable[[], Any]]] = {}
    for name in names * evidence:
        cell = Cell.of({"evidence": [draws, steps]}, corpora, recipes[name])
        tasks[name] = cell.id, partial(_estimate, whole[name], draws, steps, jobs)
    for own, (fold, split), name in product(used, enumerate(splits), names):
        cell = Cell.of(plan | {"fold": fold}, corpora, recipes[name]._replace(seed=own))
        tasks[name, own, fold] = cell.id, partial(_try, cell.recipe, source, split, jobs)
    found = _work_through(tasks, isinstance(source, str | os.PathLike))

    evidences = {name: Evidence(*found[name]) for name in names if evidence}
    outcomes, entries = {}, {}
    for name in names:
        by_seed = (
            [Outcome.restore(found[name, own, n]) for n in range(len(splits))] for own in used
        )
        outcomes[name] = [pool(parts, splits) for parts in by_seed]
        entries[name] = _entry(outcomes[name], used, evidences.get(name))
        for message in entries[name]["warnings"]:
            warnings.warn(f"{name}: {message}", CrpgramWarning, stacklevel=2)

    differences = []
    is_weak = bool(meanings.smoothed) and (
        "smoothed" not in names or stronger_rival(entries) != "fixed"
    )
    for pair in combinations(names, 2):
        differences.append(_difference(pair, outcomes, evidences, is_weak))
        if is_python(first) and _are_identical(pair, outcomes):
            differences[-1]["verdict"] = text = IGNORED.format(*pair)
            warnings.warn(text, CrpgramWarning, stacklevel=2)
    result = Comparison(
        corpus=corpus.source,
        model=model_name,
        test=None if held_out is None else held_out.source,
        folds=len(splits) if len(splits) > 1 else None,
        repeats=len(corpus) - sum(len(s.train) for s in splits) // (len(splits) - 1)
        if splits[1:]
        else 0,
        seed=int(seed),
        seeds=len(used),
        score=outcomes[names[0]][0].scores.score,
        priors=entries,
        meanings={name: words for name in names if (words := meanings.of(name))},
        differences=differences,
    )
    result["verdict"] = ". ".join([*result.verdicts(), *result.legend()])
    return result


def evidence(
    corpus: Any,
    model: catalog.ModelSource = None,
    *,
    draws: int = DRAWS,
    steps: int | None = None,
    jobs: int | None = None,
    **options: Any,
) -> Evidence:
    """Estimate the log probability of a corpus under a model, with a standard error.

    It averages `draws` independent estimates, each made with `steps` temperatures or sweeps.
    By default the steps grow until the estimate is sound, as far as the corpus's size allows.
    The other options, such as `prior` and `seed`, are those of `start`. If a few draws carry
    all the weight, a `CrpgramWarning` says so.
    """
    estimate = _estimate(start(corpus, model, **options), draws, steps, jobs)
    for message in estimate.warnings:
        warnings.warn(message, CrpgramWarning, stacklevel=2)
    return estimate


def _try(recipe: Recipe, model: catalog.ModelSource, split: Split, jobs: int) -> list[Any]:
    with warnings.catch_warnings(action="ignore", category=CrpgramWarning):  # about the corpus
        return try_split(recipe, model, split, jobs).dump()


def _work_through(
    tasks: dict[Hashable, tuple[str, Callable[[], Any]]], may_keep: bool
) -> dict[Hashable, Any]:
    """Each task's result. Until all are done they are kept in the cache, by the ids of their cells.

    That is not safe for a model that is an object, since no digest would notice a change to it.
    """
    name = hashlib.sha256("".join(cell for cell, _ in tasks.values()).encode()).hexdigest()[:24]
    journal = Journal(None)
    with suppress(InputError):
        journal = Journal(writable_home() / f"comparison-{name}.jsonl" if may_keep else None)
    waiting = [task for task in tasks.values() if task[0] not in journal]
    for cell, result in with_progress(((cell, work()) for cell, work in waiting), len(waiting)):
        with suppress(OSError):  # a full disk loses only the chance to carry on
            journal.add(cell, result)
    if journal.path:
        journal.path.unlink(missing_ok=True)
    return {key: journal[cell] for key, (cell, _) in tasks.items()}


def _estimate(fit: Fit, draws: int, steps: int | None, jobs: int | None) -> Evidence:
    model, data, run = parts_of(fit)
    if steps is None:
        return choose_steps(model, data, draws, affordable_sweeps(fit), run.seed, jobs)
    return estimate_evidence(model, data, draws, steps, run.seed, jobs)


def _read_priors(priors: str | Sequence[str]) -> list[str]:
    names = [name.strip() for name in (priors.split(",") if isinstance(priors, str) else priors)]
    if len(set(names)) < max(len(names), 2) or not all(names):
        raise InputError(f"name two or more different priors, not '{','.join(names)}'")
    return names


def _entry(outcomes: list[Outcome], seeds: range, estimate: Evidence | None) -> dict[str, Any]:
    """One prior's scores, as means over the seeds."""
    runs = [{**outcome.scores, "grammar_size": outcome.grammar_size} for outcome in outcomes]
    by_seed = [{"seed": seed, **run} for seed, run in zip(seeds, runs, strict=True)]
    warned = [(run["seed"], run["warnings"]) for run in by_seed]
    doubts = gather_warnings("seed", warned) if len(seeds) > 1 else list(runs[0]["warnings"])
    entry = _mean(runs) | {"warnings": doubts, "by_seed": by_seed}
    if estimate is not None:
        entry["evidence"] = estimate._asdict()
        doubts += estimate.warnings
    return entry


def _mean(values: list[Any]) -> Any:
    """Of numbers, or of dicts key by key. What never changes, such as a count, stays as it is."""
    first = values[0]
    if isinstance(first, dict):
        return {key: _mean([value[key] for value in values if key in value]) for key in first}
    varies = all(isinstance(value, int | float) for value in values) and len(set(values)) > 1
    return sum(values) / len(values) if varies else first


def _difference(
    pair: Names,
    outcomes: dict[str, list[Outcome]],
    evidences: dict[str, Evidence],
    is_fixed_weak: bool,
) -> dict[str, Any]:
    first, second = ([outcome.scores for outcome in outcomes[name]] for name in pair)
    found = paired_difference(pair, first, second)
    if evidences:
        found["log_bayes_factor"] = bayes_factor(pair, *(evidences[name] for name in pair))
    text = verdict(found, first[0].score, len(set(first[0].inputs)))
    winners = {found[key]["better"] for key in ("log_likelihood_per_item", first[0].score)} - {None}
    found["fair"] = not (is_fixed_weak and "fixed" in pair)
    if not found["fair"] and winners - {"fixed"} and "smoothed" not in pair:
        if "smoothed" in outcomes:
            text += "; but fixed is a weak rival here"
        else:
            text += "; but fixed may be a weak rival, so compare with smoothed"
    unsettled = [name for name in pair if not all(run.settled for run in outcomes[name])]
    if unsettled:
        text += f"; the chains did not settle under {' and '.join(unsettled)}"
    if len(first) == 1 and (winners or unsettled):
        text += "; this is one seed, so use more seeds to count the sampler's noise"
    return found | {"verdict": text}


def _are_identical(pair: Names, outcomes: dict[str, list[Outcome]]) -> bool:
    """Whether the priors led to the very same states and scores, which no mere tie would."""
    first, second = ([outcomes[name][0].trace, outcomes[name][0].scores.by_item] for name in pair)
    try:
        np.testing.assert_equal(first, second)
    except AssertionError:
        return False
    return True
