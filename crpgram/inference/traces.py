"""The numbers that a run records after each sweep, and their export."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from crpgram.errors import InputError
from crpgram.inference.runner import Run
from crpgram.output.spreadsheet import write_records

PLACE = ("chain", "sweep", "temperature", "in_posterior")


class Traces(dict[str, np.ndarray]):
    """The log joint and the model's statistics, each an array of chains by sweeps.

    While a run is under way, it holds the sweeps that every chain has done.
    """

    def __init__(self, run: Run, chains: Iterable[int] | None = None) -> None:
        chosen = run.chains if chains is None else [run.chains[index] for index in chains]
        done = min(chain.sweeps for chain in chosen)
        for name in chosen[0].trace if done else ["log_joint"]:
            self[name] = np.array([chain.trace[name][:done] for chain in chosen])
        self.temperature = run.temperatures[:done]
        self.in_posterior = run.sampling.posterior_sweeps(run.temperatures)[:done]
        """Which sweeps were at T = 1 and past their burn-in."""

    def draws(self) -> dict[str, np.ndarray]:
        """The sweeps of the posterior alone, before thinning."""
        return {name: values[:, self.in_posterior] for name, values in self.items()}

    def to_arviz(self) -> Any:
        """The draws of every chain as ArviZ's `DataTree`."""
        if not self.in_posterior.any():
            raise InputError("there is no posterior to export: no sweep at temperature 1 was kept")
        try:
            from arviz_base import from_dict
        except ImportError:
            raise InputError("this needs ArviZ: install crpgram with its 'arviz' extra") from None
        draws: dict[str, np.ndarray] = {}
        for name, values in self.draws().items():
            allowed = name.replace("/", "_")  # xarray keeps slashes for paths
            while allowed in ("chain", "draw", *draws) or (allowed != name and allowed in self):
                allowed += "_"
            draws[allowed] = values
        return from_dict({"posterior": draws})

    def records(self) -> list[dict[str, Any]]:
        """One row for each sweep of each chain, both counted from 1."""
        return list(self._rows())

    def to_csv(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        write_records(path, [*PLACE, *self._columns()], self._rows(), overwrite)

    def _columns(self) -> list[str]:
        return [name + "_" * (name in PLACE) for name in self]

    def _rows(self) -> Iterator[dict[str, Any]]:
        names = [*PLACE, *self._columns()]
        shared = [self.temperature.tolist(), self.in_posterior.astype(int).tolist()]
        for chain in range(len(self["log_joint"])):
            rows = zip(*shared, *(trace[chain].tolist() for trace in self.values()), strict=True)
            for sweep, row in enumerate(rows, 1):
                yield dict(zip(names, (chain + 1, sweep, *row), strict=True))
