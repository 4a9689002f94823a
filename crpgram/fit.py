"""A model on a corpus: its chains, and everything that can be asked of them."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cached_property, partial
from typing import Any

from crpgram import catalog
from crpgram.corpus.kinds import Corpus, Words
from crpgram.corpus.queries import query_words
from crpgram.corpus.reading import read_like
from crpgram.corpus.worlds import NEEDS_OPERATIONS
from crpgram.display import tags
from crpgram.display.overview import grammar, overview
from crpgram.display.summaries import describe_summary, how_it_fits, what_ran
from crpgram.display.trees import Shown, as_text
from crpgram.errors import InputError
from crpgram.inference import evaluating, sequence
from crpgram.inference.baselines import baseline_hits
from crpgram.inference.diagnostics import NO_STRUCTURE, diagnose
from crpgram.inference.jobs import count_jobs
from crpgram.inference.model import Learner, Model, Plain
from crpgram.inference.posterior import Answer, Evaluation, Posterior, input_of
from crpgram.inference.records import item_records
from crpgram.inference.runner import Run, Sweep
from crpgram.inference.sampling import Sampling
from crpgram.inference.settings import build, merge
from crpgram.inference.tempering import with_replicas
from crpgram.inference.traces import Traces
from crpgram.inference.votes import Votes, count_votes
from crpgram.kit.scoring.labels import warn_of_other_labels
from crpgram.runs import storage
from crpgram.runs.checking import check_run
from crpgram.runs.findings import StoresAverage, StoresData, current, stamped
from crpgram.runs.manifest import refusing_damage
from crpgram.runs.supervision import settle, supervise

Input = str | Sequence[str] | Mapping[str, Any]
EDITED = "the model's code has changed since the run was trained"


class Fit:
    """What `train`, `start` and `load` return. Do not construct it yourself."""

    def __init__(
        self,
        header: storage.Header,
        source: catalog.ModelSource = None,
        sampling: Mapping[str, Any] | None = None,
        folder: storage.Folder | None = None,
        *,
        checkpoint: Plain = None,
        jobs: int | None = None,
    ) -> None:
        self._header, self._source, self._folder, self._jobs = header, source, folder, jobs
        self._asked = dict(sampling or {})
        checkpoint = checkpoint or (folder and folder.checkpoint)
        self._is_reopened, self._is_exact = checkpoint is not None, False
        self._model = catalog.make_model(header.settings, source)
        if header.settings.get("prior") == "smoothed" and self._model.meanings.smoothed is None:
            raise InputError(f"the model '{header.model}' has no smoothed prior")
        if isinstance(self._model, StoresData) and header.prepared is not None:
            with refusing_damage(folder.name if folder else None):
                self._data = self._model.restore_data(header.prepared)
        elif header.corpus.kind in self._model.kinds:
            if checkpoint is None:
                self._header = replace(header, held=self._model.usable(header.corpus))
            self._data = self._model.prepare(self.corpus)
        elif header.corpus.kind == "outcomes":
            raise InputError(NEEDS_OPERATIONS, header.corpus.source)
        else:
            wanted, corpus = " or ".join(self._model.kinds), header.corpus
            cause = f"the model '{header.model}' learns from {wanted}, but this is {corpus.kind}"
            raise InputError(cause, corpus.source)
        if checkpoint is None:
            chosen = merge(asdict(self._model.sampling(self._data)), sampling or {})
            self._run, self._findings = self._new_run(chosen, None), {}
            return
        with refusing_damage(folder.name if folder else None):
            self._run = self._new_run(checkpoint["sampling"], checkpoint)
            self._findings = {name: checkpoint.get(name) for name in ("average", "diagnostics")}
            check_run(self._run, checkpoint)
            average = current(self._run, self._findings, "average")
            if average is not None and isinstance(self._model, StoresData):
                self._model.check_average(self._data, average)

    def __reduce__(self) -> tuple[Any, ...]:
        """A fit is pickled as a saved run is saved, so a family's own objects need not be."""
        given = self._saved_header(), self._source, None, self._folder
        rebuild = partial(Fit, *given, checkpoint=self._run.dump(), jobs=self._jobs)
        return rebuild, (), {"_is_exact": self._is_exact, "_is_reopened": self._is_reopened}

    @property
    def corpus(self) -> Corpus[Any]:
        return self._header.corpus

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting, defaults included."""
        return merge(self._header.settings, {"sampling": asdict(self._run.sampling)})

    # Sampling

    def sweeps(self, jobs: int | None = None) -> Iterator[Sweep]:
        """Do the remaining sweeps one at a time. Leave the loop whenever you like."""
        self._check_resumable()
        try:
            for sweep in self._run.sweeps(self._jobs if jobs is None else jobs):
                self._forget()
                yield sweep
        except KeyboardInterrupt:
            self._forget()
            raise

    def resume(self, sweeps: int | None = None, *, jobs: int | None = None) -> Fit:
        """Sample to the end, or to a new total of `sweeps`, saving to the run's folder if any.

        Ctrl-C saves and raises `KeyboardInterrupt`. The fit can then be asked, or resumed again.
        """
        jobs = count_jobs(self._jobs if jobs is None else jobs)
        self._check_resumable()
        if sweeps is not None:
            self._run.set_total(sweeps)
        self._forget()
        is_new = not self._run.finished
        supervise(self._run, jobs, self._folder, self._fall_back)
        if is_new and self._folder:
            with suppress(InputError):  # the run is whole without these
                checkpoint = self._folder.checkpoint | self._findings_to_save()
                with self._folder.writing():
                    self._folder.update(checkpoint, storage.encode(checkpoint))
        return self

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the run to a folder, where `resume` will keep it up to date."""
        own, checkpoint = self._folder, self._run.dump() | self._findings_to_save()
        if own and own.path == storage.resolve(folder) and own.is_unchanged():
            with own.writing():
                own.update(checkpoint, storage.encode(checkpoint))
                settle(own)
        else:
            self._folder = storage.Folder.create(
                folder, self._saved_header(), checkpoint, overwrite
            )

    # Asking

    @cached_property
    def posterior(self) -> Posterior:
        """The family's own view of the samples, with whatever else that family can do."""
        if self._is_exact:
            return self._model.exact(self._data)
        chains = list(self._votes.samples.values())
        posterior = self._model.posterior(self._data, chains, self._header.seed)
        average = current(self._run, self._findings, "average")
        if average is not None and isinstance(posterior, StoresAverage):
            posterior.restore_average(average)
        return posterior

    def predict(self, text: Input, *, world: Any = None) -> Answer:
        """The distribution over outputs for one input. Operations may need its `world`."""
        return self.posterior.predict([self._input(text, world)])[0]

    def predict_all(self, texts: Iterable[Input], *, in_sequence: bool = False) -> list[Answer]:
        """As `predict`, and faster, for many inputs. One that it would refuse gets no outputs.

        An input with a world is `{"input": ..., "world": ...}`. With `in_sequence`, each answer is
        conditioned on the best answers before it.
        """
        if isinstance(texts, str) or (isinstance(texts, Mapping) and "input" in texts):
            raise InputError("predict_all takes a list of inputs; use predict for one")
        texts = list(texts)
        if in_sequence:
            inputs = [*map(self._input, texts)]
            if learner := self._learner():
                return learner.predict(inputs)
            return sequence.predict(self.corpus, self._posterior_after, inputs)
        with suppress(InputError):
            return self.posterior.predict([self._input(text) for text in texts])
        self.posterior.predict([])  # raises whatever is no input's fault
        return [self._answer_or_note(text) for text in texts]

    def evaluate(self, test: Any, *, in_sequence: bool = False) -> Evaluation:
        """Scores on a corpus, or on an episode's queries. `test` is anything that `read` takes.

        With `in_sequence`, each item is conditioned on the test items before it, so that the log
        likelihood is their joint one.
        """
        with evaluating.noted() as doubts:
            corpus = items_to_score(self, test)
            score = self._evaluate_in_turn if in_sequence else self.posterior.evaluate
            scores = evaluating.with_unseen(score(corpus), self._model, self.corpus, corpus)
            if corpus.kind in ("instructions", "episodes", "outcomes"):
                meant = partial(self._model.meant, self._data)
                evaluating.add_baselines(scores, baseline_hits(self.corpus, corpus, meant))
            is_labelled = corpus.kind in ("tagged", "treebank")
            if is_labelled and "many_to_one" not in scores:  # induced classes need no labels
                warn_of_other_labels(self.corpus, corpus)
        scores["warnings"] = [*self.warnings, *doubts]
        return scores

    def records(self, test: Any) -> list[dict[str, Any]]:
        """One row for each item that `evaluate` scores, with its best answer."""
        corpus = items_to_score(self, test)
        return item_records(corpus, self.evaluate(corpus), self.predict_all)

    def show(self, text: Input | None = None, *, world: Any = None) -> str:
        """The grammar, or the derivation of one input."""
        if text is None:
            return Shown(self.posterior.show())
        return Shown(as_text(self.posterior.derivation(self._input(text, world))))

    def exact(self) -> Fit:
        """This fit with its samples replaced by exact enumeration, if the problem is tiny."""
        fit = self.using({})
        fit._is_exact, fit.posterior = True, self._model.exact(self._data)
        return fit

    def using(self, settings: Mapping[str, Any]) -> Fit:
        """The same samples under other settings, of those that only prediction reads."""
        for section in merge({}, settings):
            if section not in self._model.adjustable:
                allowed = ", ".join(f"{name}.*" for name in self._model.adjustable) or "nothing"
                raise InputError(f"'{section}' cannot change after training; {allowed} can")
        fit = object.__new__(Fit)
        vars(fit).update(vars(self), _folder=None)
        fit._header = replace(self._header, settings=merge(self._header.settings, settings))
        fit._model = catalog.make_model(fit._header.settings, self._source)
        fit._findings = self._findings | ({"diagnostics": None} if settings else {})
        fit._forget()
        return fit

    @property
    def warnings(self) -> list[str]:
        """Reasons not to trust this fit, in plain words."""
        return [] if self._is_exact else limitations(self) + self._diagnostics["warnings"]

    def describe(self) -> str:
        """The summary, for people."""
        if self._is_exact:
            return f"Model {self._header.model} on {len(self.corpus)} items, by exact enumeration."
        return describe_summary(self.summary())

    def summary(self) -> dict[str, Any]:
        """What was run and how it went, as JSON."""
        header, run = self._header, self._run
        return {
            "model": header.model,
            "prior": header.settings.get("prior"),
            "corpus": self.corpus.source,
            "kind": self.corpus.kind,
            "items": len(self.corpus),
            "seed": header.seed,
            "sweeps": min(chain.sweeps for chain in run.chains),
            "finished": run.finished,
            "exact": self._is_exact,
            "chains": len(run.chains),
            "restarts": sum(chain.restarts for chain in run.chains),
            "samples": sum(map(len, self._votes.samples.values())) * self._votes.is_posterior,
            "combination": self._votes.describe(),
            **self._diagnostics,
            "warnings": self.warnings,
        }

    def traces(self) -> Traces:
        """What was recorded after each sweep, with `to_arviz` and `to_csv`."""
        return Traces(self._run)

    def __repr__(self) -> str:
        done = f"{min(chain.sweeps for chain in self._run.chains)} of {self._run.sampling.sweeps}"
        return f"<Fit of {self._header.model} to {len(self.corpus)} items: {done} sweeps>"

    def _repr_html_(self) -> str:
        if not self.traces()["log_joint"].size:
            return tags.tag("pre", repr(self))
        summary = self.summary()
        lines = [self.describe()] if self._is_exact else what_ran(summary) + how_it_fits(summary)
        return tags.fragment(
            overview(lines, self.warnings), grammar(self.posterior.grammar(), self.show())
        )

    def _new_run(self, sampling: Mapping[str, Any], checkpoint: Plain) -> Run:
        plan = build(Sampling, sampling, "sampling")
        model = with_replicas(self._model, plan)
        return Run(model, self._data, plan, self._header.seed, checkpoint)

    def _learner(self) -> Learner | None:
        def states() -> Iterator[Any]:
            yield from (self._run.chains[index].state for index in self._votes.samples)

        return self._model.in_sequence(self._data, states(), self._header.seed)

    def _evaluate_in_turn(self, test: Corpus[Any]) -> Evaluation:
        if learner := self._learner():
            return learner.evaluate(test)
        return sequence.evaluate(self.corpus, self._posterior_after, test)

    def _posterior_after(self, corpus: Corpus[Any]) -> Posterior:
        """The posterior on a longer corpus, found as this one was."""
        if corpus == self.corpus:
            return self.posterior
        if self._is_exact:
            return self._model.exact(self._model.prepare(corpus))
        sampling = asdict(self._run.sampling) | {"anneal": self._run.temperatures.tolist()}
        header = replace(self._header, held=corpus, prepared=None)
        return Fit(header, self._source, sampling, jobs=self._jobs).resume().posterior

    def _fall_back(self, checkpoint: Plain) -> None:
        """Give up the chains. They are restored on first use, since that may have to compile."""
        self._fallback = checkpoint
        del self._run

    @cached_property
    def _run(self) -> Run:
        return self._new_run(self._fallback["sampling"], self._fallback)

    def _check_resumable(self) -> None:
        if self._model.is_edited:
            cause = f"{EDITED}, so new samples would be of another model; restore it, or train anew"
            raise InputError(cause, self._folder.name if self._folder else None)
        if self._folder and self._is_reopened:
            self._folder.check_resumable()
        if self._folder and self._folder.format < storage.FORMAT:  # it is about to be saved anew
            self._folder.header = self._saved_header()

    def _saved_header(self) -> storage.Header:
        if not isinstance(self._model, StoresData):
            return self._header
        return replace(self._header, prepared=self._model.dump_data(self._data))

    def _findings_to_save(self) -> dict[str, Plain]:
        if self._is_exact or not self._run.finished:
            return {}
        posterior = self.posterior
        average = posterior.dump_average() if isinstance(posterior, StoresAverage) else None
        return stamped(self._run, average=average, diagnostics=self._diagnostics)

    def _answer_or_note(self, text: Input) -> Answer:
        try:
            return self.predict(text)
        except InputError as error:
            said = text.get("input") if isinstance(text, Mapping) else text
            if error.source or not isinstance(said, Sequence):  # a fault in the user's code
                raise
            return Answer(
                said if isinstance(said, str) else " ".join(map(str, said)), {}, [error.cause]
            )

    def _input(self, text: Input, world: Any = None) -> Words:
        return self._model.asked(text, world, lambda t: query_words(t, lambda: self._vocabulary))

    @cached_property
    def _vocabulary(self) -> Collection[str]:
        if isinstance(self._model, StoresData):
            return self._model.vocabulary(self._data)
        return {word for item in self.corpus for word in input_of(item)}

    @cached_property
    def _votes(self) -> Votes:
        return count_votes(self._run)

    @cached_property
    def _of_chains(self) -> dict[str, Any]:
        return diagnose(self._run, self._votes, self.corpus)

    @cached_property
    def _diagnostics(self) -> dict[str, Any]:
        if saved := current(self._run, self._findings, "diagnostics"):
            return saved
        found = self._of_chains
        check = self.posterior.check_training(self.corpus, self._header.seed)
        scores = check.scores
        return found | {
            "training_accuracy": check.accuracy,
            "training_items_checked": check.items,
            "training_score": scores and {scores.score: scores[scores.score]},
            "notes": [*self.posterior.notes(), *found["notes"]],
            "warnings": [*check.warnings, *self.posterior.warnings(), *found["warnings"]],
        }

    def _forget(self) -> None:
        for name in ("posterior", "_votes", "_of_chains", "_diagnostics"):
            vars(self).pop(name, None)


# What the rest of crpgram may know of a fit, and users need not.


def parts_of(fit: Fit) -> tuple[Model[Any, Any], Any, Run]:
    """The model, the corpus as it prepared it, and the chains."""
    return fit._model, fit._data, fit._run


def made_from(fit: Fit) -> tuple[str, dict[str, Any], catalog.ModelSource]:
    """The model's name, its settings with only the sampling that was asked for, and its source."""
    return fit._header.model, fit._header.settings | {"sampling": fit._asked}, fit._source


def limitations(fit: Fit) -> list[str]:
    """The warnings that cost nothing to work out."""
    if fit._is_exact:
        return []
    found = [] if fit._run.finished else ["the run has not finished; resume it"]
    found += [f"{EDITED}, so it reads another model's samples"] * fit._model.is_edited
    return found + ([] if fit._votes.is_posterior else [fit._votes.describe()])


def has_settled(fit: Fit) -> bool:
    """Whether no warning is about the chains. Others are about how well the model fits."""
    return not (limitations(fit) or set(fit._of_chains["warnings"]) - {NO_STRUCTURE})


def read_test(fit: Fit, test: Any, **options: Any) -> Corpus[Any]:
    """A test corpus, read as the training corpus was unless the options say otherwise."""
    if fit._model.kinds == ("text",) and not options.get("format"):
        options["format"] = "text" if fit.corpus.options.get("format") == "text" else "words"
    return read_like(fit.corpus, test, **options)


def items_to_score(fit: Fit, test: Any) -> Corpus[Any]:
    return evaluating.items_to_score(fit._model, fit.corpus, read_test(fit, test))


def begin_saving(fit: Fit, folder: str | os.PathLike[str], overwrite: bool) -> None:
    """As `save`, but a run that is there already stays until this one can answer."""
    fit._folder = storage.Folder.begin(folder, fit._saved_header(), fit._run.dump(), overwrite)
