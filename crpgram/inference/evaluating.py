"""What every evaluation adds to a family's scores: which test inputs training saw, and doubts."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from crpgram.corpus.kinds import Corpus, Episodes
from crpgram.errors import CrpgramWarning, InputError
from crpgram.inference.model import Model
from crpgram.inference.posterior import Evaluation, ItemScores, input_of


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


def evaluate(
    score: Callable[[Corpus[Any]], Evaluation],
    model: Model[Any, Any],
    trained: Corpus[Any],
    test: Corpus[Any],
) -> Evaluation:
    """`score(test)`, with `seen_items` and the scores on the `unseen` ones."""
    scores, inputs = score(test), inputs_of(model, test)
    known = set(inputs_of(model, trained))
    is_seen = np.array([given in known for given in inputs])

    def on_unseen() -> Evaluation:
        with warnings.catch_warnings(action="ignore", category=CrpgramWarning):
            return score(_selected(test, iter(~is_seen)))

    has_others = bool(scores.keys() - {"items", "log_likelihood", scores.score})
    has_others &= scores.by_item.out_of[~is_seen].any()
    return _marked(scores, inputs, is_seen, on_unseen if has_others else None)


def pooled(parts: Sequence[Evaluation]) -> Evaluation:
    """The main scores of several evaluations, as those of one test."""
    inputs = [given for part in parts for given in part.inputs]
    is_seen = np.concatenate([part.is_seen for part in parts])
    return _marked(Evaluation.joining(parts), inputs, is_seen, None)


def _marked(
    scores: Evaluation,
    inputs: list[Hashable],
    is_seen: np.ndarray,
    on_unseen: Callable[[], Evaluation] | None,
) -> Evaluation:
    if is_seen.all() or not is_seen.any():
        unseen = None if is_seen.all() else scores.scores_alone()
    elif on_unseen:
        unseen = on_unseen()
    else:
        unseen = Evaluation(scores.score, ItemScores(*(row[~is_seen] for row in scores.by_item)))
    scores.inputs, scores.is_seen = inputs, is_seen
    scores.update(seen_items=int(is_seen.sum()), unseen=unseen)
    return scores


def _selected(corpus: Corpus[Any], wanted: Iterator[bool]) -> Any:
    if isinstance(corpus, Episodes):
        return replace(corpus, items=tuple(_selected(own, wanted) for own in corpus))
    return corpus.select(np.flatnonzero(list(islice(wanted, len(corpus)))))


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
