"""What a family may keep in a run, where working it out for each query would be too slow."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import Any

from crpgram._version import __version__
from crpgram.inference.model import Plain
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


def stamped(run: Run, **findings: Plain) -> dict[str, Plain]:
    """What to add to a checkpoint, so that these need not be worked out again."""
    return {name: (_stamp(run), found) for name, found in findings.items() if found is not None}


def current(run: Run, checkpoint: Plain, name: str) -> Plain:
    """Such a finding, unless the run has sampled since or another release made it."""
    saved = checkpoint.get(name)
    return saved[1] if saved and saved[0] == _stamp(run) else None


def _stamp(run: Run) -> list[Any]:
    return [__version__, *(chain.sweeps for chain in run.chains)]
