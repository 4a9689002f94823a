"""What every evaluation adds to a family's scores: which test inputs training saw, and doubts."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from crpgram.corpus.kinds import Corpus, Episodes
from crpgram.errors import CrpgramWarning, InputError
from crpgram.inference.model import Model
from crpgram.inference.posterior import Evaluation, input_of


def inputs_of(model: Model[Any, Any], corpus: Corpus[Any]) -> list[Hashable]:
    """For each item, what the model is given. Each episode's words are its own."""
    if isinstance(corpus, Episodes):
        return [(n, given) for n, own in enumerate(corpus) for given in inputs_of(model, own)]
    return [model.given(input_of(item)) for item in corpus]


def items_to_score(model: Model[Any, Any], trained: Corpus[Any], test: Corpus[Any]) -> Corpus[Any]:
    """A corpus's items, or an episode's queries, if a run on `trained` can be scored on them."""
    test.require_one_part()
    if test.kind not in model.kinds:
        raise InputError(f"the corpus is {trained.kind}, but this is {test.kind}", test.source)
    ours, theirs = (list(c) if isinstance(c, Episodes) else [c] for c in (trained, test))
    if len(ours) != len(theirs) or any(map(_are_other_languages, ours, theirs)):
        raise InputError(
            "an episode is answered from its own study items, and these are not the ones that "
            "were trained on; give this corpus to train or compare, which score its queries",
            test.source,
        )
    items = model.usable(test.for_testing())
    if not len(items):
        raise InputError("there is nothing to evaluate on", test.source)
    return items


def _are_other_languages(trained: Corpus[Any], test: Corpus[Any]) -> bool:
    if not (getattr(trained, "queries", None) and getattr(test, "queries", None)):
        return False
    return not (set(trained) <= set(test) or set(test) <= set(trained))


def with_unseen(
    scores: Evaluation, model: Model[Any, Any], trained: Corpus[Any], test: Corpus[Any]
) -> Evaluation:
    """A family's scores on `test`, with `seen_items` and the scores on the `unseen` ones."""
    inputs, known = inputs_of(model, test), set(inputs_of(model, trained))
    return _marked(scores, inputs, np.array([given in known for given in inputs]))


def add_baselines(scores: Evaluation, hits: dict[str, np.ndarray]) -> None:
    for own, rows in ((scores, slice(None)), (scores.unseen, ~scores.is_seen)):
        if own:
            own["baselines"] = {name: float(hit[rows].mean()) for name, hit in hits.items()}


def pooled(parts: Sequence[Evaluation], order: np.ndarray) -> Evaluation:
    """The main scores of some folds, as those of one test with its items in this order."""
    inputs = [(fold, given) for fold, part in enumerate(parts) for given in part.inputs]
    scores = Evaluation.joining(parts).of_rows(order)
    if "baselines" in parts[0]:
        scores["baselines"] = {
            name: sum(part.baselines[name] * part["items"] for part in parts) / len(order)
            for name in parts[0].baselines
        }
    is_seen = np.concatenate([part.is_seen for part in parts])
    return _marked(scores, [inputs[row] for row in order], is_seen[order])


def _marked(scores: Evaluation, inputs: list[Hashable], is_seen: np.ndarray) -> Evaluation:
    unseen = None
    if not is_seen.any():
        unseen = Evaluation(scores.score, scores.by_item, **scores)
    elif scores.by_item.out_of[~is_seen].any():
        unseen = scores.of_rows(np.flatnonzero(~is_seen))
    vars(scores).pop("of_rows", None)  # it holds every answer, and cannot be pickled
    scores.inputs, scores.is_seen = inputs, is_seen
    scores.update(seen_items=int(is_seen.sum()), unseen=unseen)
    return scores


@contextmanager
def noted() -> Iterator[list[str]]:
    """Lists crpgram's warnings, whatever the filters say. They are then issued as usual."""
    texts: list[str] = []
    try:
        with warnings.catch_warnings(record=True, action="always", category=CrpgramWarning) as all_:
            yield texts
    finally:
        for one in all_ or ():
            texts += [str(one.message)] * (one.category is CrpgramWarning)
            warnings.warn_explicit(one.message, one.category, one.filename, one.lineno)
