"""What a grid returns: its rows, their means, and the paired differences between priors."""

from __future__ import annotations

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import Any

from crpgram.display import tags
from crpgram.display.summaries import score_label
from crpgram.display.tables import aligned
from crpgram.experiments.holdout import Outcome
from crpgram.experiments.paired import paired_difference
from crpgram.experiments.results import (
    MEASURES,
    RESULT_COLUMNS,
    UNSEEN_COLUMNS,
    Row,
    Table,
    as_number,
)

GAPS = ("score", "log_likelihood_per_item")


class Grid(list[Row]):
    """The rows of a grid's CSV, one for each cell. As text, it is the means over seeds."""

    def __init__(self, rows: Iterable[Row] = (), outcomes: Mapping[str, Any] | None = None) -> None:
        super().__init__(rows)
        self._outcomes = dict(outcomes or {})

    def differences(self) -> list[Row]:
        """The first prior less the second, for each pair, where the other factors are the same.

        Each measure has a 95% interval over items and seeds, and names the better prior if any.
        """
        others, found = [name for name in self.factors() if name != "prior"], []
        for levels, rows in self.groups(others).items():
            by_prior: dict[str, dict[int, Any]] = defaultdict(dict)
            for row in rows:
                if row["cell"] in self._outcomes:
                    outcome = Outcome.restore(self._outcomes[row["cell"]])
                    by_prior[row["prior"]][row["seed"]] = outcome.scores
            for pair in combinations(by_prior, 2):
                if not (seeds := sorted(by_prior[pair[0]].keys() & by_prior[pair[1]].keys())):
                    continue
                first, second = ([by_prior[name][seed] for seed in seeds] for name in pair)
                gaps = paired_difference(pair, first, second)
                record = dict(
                    zip(others, levels, strict=True), priors=" - ".join(pair), seeds=len(seeds)
                )
                for name, gap in zip(GAPS, (gaps[first[0].score], gaps[GAPS[1]]), strict=True):
                    figures = gap["difference"], *gap["interval"], gap["better"]
                    keys = (name + ending for ending in ("", "_low", "_high", "_better"))
                    record |= dict(zip(keys, figures, strict=True))
                found.append(record)
        return found

    def traces(self) -> list[Row]:
        """The log joint of each cell's chains, sweep by sweep, if the grid kept its `traces`."""
        found, names = [], [*self.factors(), "seed"]
        for row in self:
            trace = (
                Outcome.restore(self._outcomes[row["cell"]]).trace
                if row["cell"] in self._outcomes
                else {}
            )
            for chain, logs in enumerate(
                trace["log_joint"] if trace.get("sweep", [])[1:] else (), 1
            ):
                cell = {name: row[name] for name in names} | {"chain": chain}
                points = zip(trace["sweep"], trace["temperature"], logs, strict=True)
                found += [
                    cell | {"sweep": n, "temperature": t, "log_joint": x} for n, t, x in points
                ]
        return found

    def factors(self) -> list[str]:
        """The columns, other than the seed, in which cells differ."""
        names = [name for name in self[0] if name not in (*RESULT_COLUMNS, "seed")]
        return [name for name in names if len({row[name] for row in self}) > 1]

    def groups(self, factors: Sequence[str]) -> dict[tuple[Any, ...], list[Row]]:
        grouped = defaultdict(list)
        for row in self:
            grouped[tuple(row[name] for name in factors)].append(row)
        return grouped

    def heading(self) -> str:
        """What all the cells have in common."""
        names = [name for name in ("corpus", "model", "prior") if name not in self.factors()]
        shared = [f"{name} {self[0][name]}" for name in names if self[0][name]]
        return ", ".join([f"A grid of {len(self)} cell{'s' * (len(self) > 1)}", *shared])

    def label(self, measure: str) -> str:
        metrics = sorted({score_label(row["metric"]) for row in self if row["metric"]})
        words = measure.replace("score", " or ".join(metrics) or "score")
        words = words.replace("log_likelihood_per", "log-likelihood an").replace("_", " ")
        return "CPU s" if measure == "cpu_seconds" else words

    def table(self) -> Table:
        factors = self.factors() or ["corpus"]
        measures = MEASURES + UNSEEN_COLUMNS * any(row["seen_items"] for row in self)
        rows = [[*factors, "cells", *map(self.label, measures), "with warnings"]]
        for levels, cells in self.groups(factors).items():
            done = [cell for cell in cells if cell["status"] == "ok"]
            count = str(len(done)) if done == cells else f"{len(done)} of {len(cells)}"
            rows.append([*map(level_label, levels), count])
            for measure, digits in zip(measures, (3, 3, 1, 1, 1, 3, 3), strict=False):
                mean, error = mean_and_error(cell[measure] for cell in done)
                shown = as_number(mean, f".{digits}f")
                rows[-1].append(shown if error is None else f"{shown} ± {error:.{digits}f}")
            rows[-1].append(str(sum(bool(cell["warnings"]) for cell in done)))
        return rows

    def tables(self) -> dict[str, Table]:
        """By their titles."""
        found = {"Means over seeds, with standard errors": self.table()}
        if gaps := self.differences():
            names = list(gaps[0])[: list(gaps[0]).index("score")]
            rows = [[*names, *map(self.label, GAPS)]]
            for gap in gaps:
                shown = (
                    "{:+.3f} ({:+.3f} to {:+.3f})".format(gap[n], gap[f"{n}_low"], gap[f"{n}_high"])
                    for n in GAPS
                )
                rows.append(
                    [
                        *(level_label(gap[name]) for name in names),
                        *("" if "nan" in x else x for x in shown),
                    ]
                )
            found["Paired differences, with 95% intervals over items and seeds"] = rows
        return found

    def __str__(self) -> str:
        parts = (f"{title}:\n{aligned(table)}" for title, table in self.tables().items())
        return "\n\n".join([f"{self.heading()}.", *parts])

    def _repr_html_(self) -> str:
        return tags.fragment(tags.tag("p", self.heading()), self.in_sections())

    def in_sections(self) -> tags.Html:
        return tags.join(
            tags.section(title, tags.table(own)) for title, own in self.tables().items()
        )


def level_label(level: Any) -> str:
    return "default" if level is None else str(level)


def mean_and_error(values: Iterable[float | None]) -> tuple[float | None, float | None]:
    """The mean of the values that are there, and its standard error if there is one."""
    present = [value for value in values if value is not None]
    if not present:
        return None, None
    mean = sum(present) / len(present)
    if len(present) < 2 or not math.isfinite(mean):
        return mean, None
    return mean, statistics.stdev(present) / math.sqrt(len(present))
