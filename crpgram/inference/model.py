"""The protocol between a model and the runner."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, Self, TypeVar

from numpy.random import Generator

from crpgram.corpus.kinds import Words
from crpgram.errors import InputError
from crpgram.inference.posterior import Answer, Evaluation, Posterior
from crpgram.inference.sampling import Sampling
from crpgram.inference.settings import Settings

Data = TypeVar("Data")
State = TypeVar("State")

Plain = Any
"""What a run folder can hold: numbers, text and arrays, in lists, tuples, sets and dicts."""


class Migration(NamedTuple):
    """What turns a family's parts of a saved run into those of the next format."""

    settings: Callable[[Settings], Settings] = dict
    state: Callable[[Plain], Plain] = lambda saved: saved
    sample: Callable[[Plain], Plain] = lambda saved: saved


class Meanings(NamedTuple):
    """What each prior is in a family, in words that can follow "crp is"."""

    crp: str = "a model that reuses what it has drawn before"
    fixed: str = "the same model with no cache"
    smoothed: str | None = None
    """The best rival that learns counts and has no cache. Without one, that prior is refused."""
    pitman_yor: str = "crp with a discount, which expects a longer tail of rare things"

    def of(self, prior: str) -> str | None:
        return self._asdict().get(prior.replace("-", "_"))


class Learner(Protocol):
    """Learns from each item after answering it: from its own best answer, or from the right one."""

    def predict(self, inputs: Sequence[Words]) -> list[Answer]: ...

    def evaluate(self, test: Any) -> Evaluation: ...


class Model(ABC, Generic[Data, State]):
    """Frozen settings, and the methods that sample under them.

    A family is a frozen dataclass whose fields are the keys of its file in `models/`. Chains
    share the model and the data, on threads, so whatever changes belongs in the state.
    """

    kinds: ClassVar[tuple[str, ...]]
    """The kinds of corpus that the model learns from."""
    adjustable: ClassVar[tuple[str, ...]] = ()
    """The sections of the settings that only prediction reads, and so may change after training."""
    files: ClassVar[tuple[str, ...]] = ()
    """The settings that name a file. In a model file, they are relative to its folder."""
    migrations: ClassVar[Mapping[int, Migration]] = {}
    """By the earlier format that each reads."""
    meanings: ClassVar[Meanings] = Meanings()
    is_edited = False
    """Whether this is a user's code, and has changed since the run began."""

    # Sampling

    @abstractmethod
    def prepare(self, corpus: Any) -> Data:
        """The corpus in the form that the other methods want. The same corpus gives the same."""

    @abstractmethod
    def init(self, data: Data, rng: Generator) -> State:
        """A state for a chain to start from."""

    @abstractmethod
    def sweep(self, state: State, rng: Generator, temperature: float) -> None:
        """Update every variable in place. At temperature 1 this keeps the posterior invariant."""

    @abstractmethod
    def log_joint(self, state: State) -> float:
        """The log probability of the state and the data, untempered."""

    # Keeping what was found

    @abstractmethod
    def sample(self, state: State) -> Plain:
        """A copy of as much of the state as prediction needs."""

    @abstractmethod
    def posterior(self, data: Data, chains: Sequence[Sequence[Plain]], seed: int) -> Posterior:
        """Predictions from the samples of each chain that has a vote."""

    @abstractmethod
    def dump(self, state: State) -> Plain:
        """A copy of all that `restore` needs for the chain to go on exactly as it would have."""

    @abstractmethod
    def restore(self, data: Data, saved: Plain) -> State:
        """The state that `dump` was given. It shares nothing that changes with `saved`."""

    def check_state(self, data: Data, saved: Plain) -> None:
        """Raise `ValueError` unless kernels can safely follow what a run holds for `restore`."""

    def check_sample(self, data: Data, sample: Plain) -> None:
        """Likewise, of a sample. Both are run on loading, so they are quick and compile nothing."""

    def check_samples(self, data: Data, samples: Sequence[Plain]) -> None:
        """A family with thousands of small samples can check them all at once."""
        for sample in samples:
            self.check_sample(data, sample)

    # Optional

    @classmethod
    def inline(cls, settings: Settings, encoding: str | None) -> Settings:
        """The settings with any file that they name read in, so that a saved run is complete."""
        return settings

    def usable(self, corpus: Any) -> Any:
        """A training or test corpus without the items that this model finds broken.

        See `Corpus.without`, which refuses them unless the user asked to skip them.
        """
        return corpus

    def asked(self, text: Any, world: Any, words_of: Callable[[Any], Words]) -> Words:
        """An input as the posterior takes it, from what the user gave."""
        if world is not None:
            raise InputError("only a run that learned from outcomes takes a world")
        return words_of(text)

    def given(self, words: Words) -> Hashable:
        """What the model sees of an input. A model of raw text alone never sees its spaces."""
        return "".join(words) if self.kinds == ("text",) else words

    def meant(self, data: Data, output: Words) -> Hashable:
        """A value that two outputs share if the model's accuracy counts them as the same."""
        return output

    def sampling(self, data: Data) -> Sampling:
        """The default sweeps, chains and schedule for this data."""
        return Sampling()

    def stuck(self, state: State) -> float:
        """Whether a chain that has cooled fits so poorly that it should start again.

        Between False and True, it is the share of the restarts that the misfit is worth.
        """
        return False

    def init_again(self, data: Data, rng: Generator, restarts: int) -> State:
        """The state to start from after so many restarts, which may try another approach."""
        return self.init(data, rng)

    def statistics(self, state: State) -> Mapping[str, float]:
        """Numbers to trace beside the log joint, such as hyperparameters. Always the same names."""
        return {}

    def acceptance(self, state: State) -> Mapping[str, tuple[int, int]]:
        """For each move, how many proposals were accepted and how many were made."""
        return {}

    def renamed(self, answers: Sequence[Answer], reference: Sequence[Answer]) -> Sequence[Answer]:
        """One chain's answers, with any names that it made up changed to match another chain's."""
        return answers

    def in_sequence(self, data: Data, states: Iterable[State], seed: int) -> Learner | None:
        """It goes on from copies of these states. Without one, each step is a whole new run."""
        return None

    def exact(self, data: Data) -> Posterior:
        """The posterior by enumeration, with its `log_evidence`. Refuses if that is too large."""
        raise InputError("this model has no exact inference")

    def log_evidence_draw(self, data: Data, rng: Generator, steps: int) -> float:
        """The log of one unbiased estimate of P(data). More `steps` make it less noisy."""
        raise InputError("this model cannot estimate its evidence")

    def for_tempering(self) -> Self:
        """The model with its shortcuts off, so that `log_tempered` tells the truth."""
        raise InputError("this model does not support parallel tempering")

    def log_tempered(self, state: State) -> float:
        """The term L such that a sweep at T keeps exp(log_joint - L + L / T) invariant."""
        return self.log_joint(state)
