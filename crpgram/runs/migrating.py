"""Bringing a saved run's settings and chains up to the present format, by its family's steps."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from crpgram.inference.model import Migration, Plain
from crpgram.runs.storage import FORMAT, Folder


def migrate(run: Folder, migrations: Mapping[int, Migration]) -> None:
    """The files stay as they are until the run is next saved."""
    for step in (migrations[old] for old in range(run.format, FORMAT) if old in migrations):
        run.header = replace(run.header, settings=step.settings(run.header.settings))
        for chain in run.checkpoint["chains"]:
            _migrate_chain(chain, step, run.checkpoint["sampling"]["replicas"] > 1)


def _migrate_chain(chain: Plain, step: Migration, is_ladder: bool) -> None:
    chain["samples"] = list(map(step.sample, chain["samples"]))
    chain["best"] = chain["best"] and (chain["best"][0], step.sample(chain["best"][1]))
    for attempt in filter(None, (chain, chain["fallback"])):
        if (state := attempt["state"]) is not None and is_ladder:
            state["states"] = list(map(step.state, state["states"]))
        elif state is not None:
            attempt["state"] = step.state(state)
