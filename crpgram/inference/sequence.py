"""Queries in sequence: each answer joins the study items before the next query is put.

Each step is a new inference, so this is for the handful of queries in an experiment.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from crpgram.corpus.kinds import Corpus, Instructions, Pair, Words
from crpgram.errors import InputError
from crpgram.inference.posterior import Answer, Evaluation, Posterior

Infer = Callable[[Corpus[Any]], Posterior]
MOST_QUERIES = 200


def predict(study: Corpus[Any], infer: Infer, inputs: Sequence[Words]) -> list[Answer]:
    _check(study, len(inputs))
    answers = []
    for sentence in inputs:
        answers.append(infer(study).predict([sentence])[0])
        study = replace(study, items=(*study, Pair(sentence, tuple(answers[-1].best.split()))))
    return answers


def evaluate(study: Corpus[Any], infer: Infer, test: Corpus[Any]) -> Evaluation:
    _check(study, len(test))
    steps = [
        infer(replace(study, items=(*study, *test.items[:index]))).evaluate(test.select([index]))
        for index in range(len(test))
    ]
    return Evaluation.joining(steps)


def _check(study: Corpus[Any], queries: int) -> None:
    if not isinstance(study, Instructions):
        raise InputError("only a run on an instruction corpus answers in sequence")
    if queries > MOST_QUERIES:
        raise InputError(f"{queries:,} queries in sequence are more than the limit, {MOST_QUERIES}")
