"""What a family may keep in a run, where working it out for each query would be too slow."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import Any

from crpgram._version import __version__
from crpgram.inference.model import Plain
from crpgram.inference.posterior import Posterior
from crpgram.inference.runner import Run


class StoresData(ABC):
    """A run keeps the prepared data. Another release ignores it, so it needs no migration."""

    @abstractmethod
    def dump_data(self, data: Any) -> Plain:
        """What `restore_data` needs."""

    @abstractmethod
    def restore_data(self, saved: Plain) -> Any:
        """What `prepare` gave. Raises `ValueError` if an index in it is out of range."""

    def check_average(self, data: Any, saved: Plain) -> None:  # noqa: B027
        """As `Model.check_sample`, of what its posterior's `dump_average` gave, if it has one."""

    @abstractmethod
    def vocabulary(self, data: Any) -> Collection[str]:
        """The corpus's words."""


class StoresAverage(ABC):
    """A finished run keeps its posterior's average over the samples, on the same terms."""

    @abstractmethod
    def dump_average(self) -> Plain:
        """What `restore_average` needs, or None if averaging is quick."""

    @abstractmethod
    def restore_average(self, saved: Plain) -> None:
        """Take the average of these very samples."""


def dump_average(posterior: Posterior, run: Run) -> dict[str, Plain]:
    """What to add to a checkpoint."""
    average = posterior.dump_average() if isinstance(posterior, StoresAverage) else None
    return {} if average is None else {"average": (_stamp(run), average)}


def current_average(run: Run, saved: Plain) -> Plain:
    """A checkpoint's average, unless the run has sampled since."""
    return saved[1] if saved and saved[0] == _stamp(run) else None


def _stamp(run: Run) -> list[Any]:
    return [__version__, *(chain.sweeps for chain in run.chains)]
