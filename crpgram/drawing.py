"""The way to whole grammars: those of an instruction model's prior, or of a fit."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any, overload

from crpgram import catalog
from crpgram.corpus import decoding
from crpgram.errors import InputError
from crpgram.families.instructions.model import InstructionModel
from crpgram.families.instructions.prediction.averaging import SampledPosterior
from crpgram.families.instructions.whole.languages import PriorGrammars
from crpgram.families.instructions.whole.posterior import PosteriorGrammars
from crpgram.fit import Fit, made_from, parts_of
from crpgram.inference.settings import merge

Names = str | Sequence[str] | None
NEEDED = "this needs an instruction model, such as instructions, m1, m2 or numbers, not '{}'"


@overload
def grammars(source: Fit) -> PosteriorGrammars: ...
@overload
def grammars(
    source: str | os.PathLike[str] = ...,
    *,
    words: Names = ...,
    symbols: Names = ...,
    prior: str | None = ...,
    settings: Mapping[str, Any] | None = ...,
) -> PriorGrammars: ...
def grammars(
    source: Fit | str | os.PathLike[str] = "instructions",
    *,
    words: Names = None,
    symbols: Names = None,
    prior: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> PriorGrammars | PosteriorGrammars:
    """The grammars that a fit believes in; or, given a model's name or file, those it expects.

    A model's have `draw` and `languages`, over these `words` and output `symbols`; `prior` and
    `settings` are as in `train`. A fit's have `draw`, `likeliest`, `pairs` and `suggest`.
    """
    if isinstance(source, Fit):
        if any(option is not None for option in (words, symbols, prior, settings)):
            raise InputError("a fit has its own words, symbols and settings")
        return _of_fit(source)
    changes = merge(merge({}, settings or {}), {"prior": prior} if prior else {})
    name, chosen = catalog.choose(source, changes)
    if not isinstance(model := catalog.make_model(chosen, source), InstructionModel):
        raise InputError(NEEDED.format(name))
    vocabulary, outputs = (None if x is None else decoding.words(x) for x in (words, symbols))
    return PriorGrammars(model, vocabulary, outputs)


def _of_fit(fit: Fit) -> PosteriorGrammars:
    if not isinstance(parts_of(fit)[0], InstructionModel):
        raise InputError(NEEDED.format(made_from(fit)[0]))
    if not isinstance(fit.posterior, SampledPosterior):
        raise InputError("this needs a run's samples, so it cannot be exact")
    if fit.posterior.problem.corpus.episodes > 1:
        raise InputError("this run has a grammar for each of its episodes; train on one of them")
    return PosteriorGrammars(fit.posterior)
