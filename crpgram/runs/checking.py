"""Checking a saved run before any kernel reads it. A checksum cannot show who wrote a file."""

from __future__ import annotations

from typing import Any

import numpy as np

from crpgram.inference.model import Plain
from crpgram.inference.runner import Run
from crpgram.kit.compiled.ranges import holds, within


def check_run(run: Run, saved: Plain) -> None:
    """Check the checkpoint that the run was made from, with every state and sample in it."""
    plan, heats = run.sampling, saved["temperatures"]
    holds(heats.ndim == 1 and len(heats) >= plan.sweeps and np.all(heats > 0), "temperatures")
    holds(len(saved["chains"]) == plan.chains, "chains")
    for chain in saved["chains"]:
        within(chain["restarts"], 0, plan.restarts + 1, "restarts", ())
        for attempt in filter(None, (chain, chain["fallback"])):
            _check_attempt(run, attempt)
        if samples := [*chain["samples"], *(chain["best"] or ())[1:]]:
            run.model.check_samples(run.data, samples)


def _check_attempt(run: Run, attempt: dict[str, Any]) -> None:
    sweeps = len(attempt["trace"]["log_joint"])
    holds(sweeps <= run.sampling.sweeps, "traces")
    holds([values.shape == (sweeps,) for values in attempt["trace"].values()], "traces")
    holds(attempt["state"] is not None or not sweeps, "states")
    if attempt["state"] is not None:
        run.model.check_state(run.data, attempt["state"])
