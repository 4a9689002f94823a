"""What a comparison returns, and the columns of a grid."""

from __future__ import annotations

import math
from typing import Any

from crpgram.display import tags
from crpgram.display.summaries import describe_baselines, describe_seen, score_label, wrapped
from crpgram.display.tables import aligned

Row = dict[str, Any]
Table = list[list[str]]
"""Text to print, with the header first."""

MEASURES = ("score", "log_likelihood_per_item", "grammar_size", "cpu_seconds")
UNSEEN_COLUMNS = ("seen_items", "unseen_score", "unseen_log_likelihood_per_item")
RESULT_COLUMNS = (
    *("status", "items", "metric", "score", "log_likelihood", "log_likelihood_per_item"),
    *(*UNSEEN_COLUMNS, "grammar_size", "cpu_seconds", "warnings", "error", "cell"),
)
RIVALS = ("smoothed", "fixed")


def stronger_rival(entries: dict[str, Any]) -> str | None:
    """Of the priors with no cache, the one that gave the test items more probability."""
    rivals = [name for name in RIVALS if name in entries]
    return max(rivals, key=lambda name: per_item(entries[name]), default=None)


def per_item(scores: dict[str, Any]) -> float:
    total = scores["log_likelihood"]
    return -math.inf if total is None else total / scores["items"]  # JSON has null for that


class Comparison(dict[str, Any]):
    """What `crpgram compare --json` prints. As text, it is a table and a verdict."""

    @property
    def verdict(self) -> str:
        return self["verdict"]

    def heading(self) -> str:
        items = next(iter(self["priors"].values()))["items"]
        source = "the queries" if self["test"] is None else self["test"] or "the test corpus"
        source = f"{self['folds']} folds" if self["folds"] else source
        corpus = self["corpus"] or "a corpus"
        seeds = f", mean of {self['seeds']} seeds" if self.get("seeds", 1) > 1 else ""
        return f"Model {self['model']} on {corpus}, scored on {source} ({items} items){seeds}"

    def verdicts(self) -> list[str]:
        """One for each pair of priors. A cache against the stronger of its rivals comes first."""
        strongest = stronger_rival(self["priors"])

        def rank(gap: dict[str, Any]) -> tuple[int, bool]:
            rivals = set(gap["priors"]) & set(RIVALS)
            return len(rivals - {strongest}) + (len(rivals) == 2), not rivals

        return [gap["verdict"] for gap in sorted(self["differences"], key=rank)]

    def legend(self) -> list[str]:
        """Sentences on the test items that training saw, and on what the priors are here."""
        parts = [f"{name} is {words}" for name, words in self.get("meanings", {}).items()]
        entry = next(iter(self["priors"].values()))
        seen = [describe_seen(entry)] if entry.get("seen_items") else []
        if self.get("repeats"):
            seen.append(f"The folds were trained without the {self['repeats']:,} repeats of items")
        if "baselines" in entry:
            seen.append(describe_baselines(entry, next(iter(self["priors"]))))
        return seen + [f"Here {'; '.join(parts)}"] * bool(parts)

    def table(self) -> Table:
        """A row for each prior, then one for each paired difference."""
        score, with_evidence = self["score"], "log_bayes_factor" in self["differences"][0]
        entries = self["priors"]
        with_unseen = all(own.get("seen_items") and own["unseen"] for own in entries.values())
        scores = [score_label(score), "log-likelihood an item"]
        rows = [["prior", *scores, "grammar size"] + ["log evidence"] * with_evidence]
        rows[0] += [f"unseen {label}" for label in scores] * with_unseen

        def shown(own: dict[str, Any]) -> list[str]:
            return [as_number(own[score], ".4f"), f"{per_item(own):.3f}"]

        for name, entry in entries.items():
            rows.append([name, *shown(entry), as_number(entry["grammar_size"], ".1f")])
            if with_evidence:
                rows[-1].append(with_error(entry["evidence"], 2, "log_evidence"))
            rows[-1] += shown(entry["unseen"]) if with_unseen else []
        for gap in self["differences"]:
            likelihood = with_error(gap["log_likelihood_per_item"], 3)
            rows.append([" - ".join(gap["priors"]), with_error(gap[score], 4), likelihood, ""])
            if with_evidence:
                rows[-1].append(with_error(gap["log_bayes_factor"], 2))
            rows[-1] += ["", ""] * with_unseen
        return rows

    def __str__(self) -> str:
        lines = [*(f"Verdict: {text}" for text in self.verdicts()), *self.legend()]
        words = wrapped(f"{line}." for line in lines)
        return "\n".join([f"{self.heading()}:", "", aligned(self.table()), "", words])

    def _repr_html_(self) -> str:
        return tags.fragment(
            tags.tag("p", self.heading()), tags.table(self.table()), self.in_words()
        )

    def in_words(self) -> tags.Html:
        verdicts = (tags.tag("p", f"Verdict: {v}.", class_="verdict") for v in self.verdicts())
        entries = self["priors"].items()
        doubts = tags.warnings(
            f"{name}: {text}" for name, own in entries for text in own["warnings"]
        )
        return tags.join(
            [*verdicts, doubts, *(tags.tag("p", f"{text}.") for text in self.legend())]
        )


def as_number(value: float | None, format: str) -> str:
    return "" if value is None or math.isnan(value) else f"{value:{format}}"


def with_error(estimate: dict[str, Any], digits: int, key: str = "difference") -> str:
    value, error = estimate[key], estimate["standard_error"]
    if value is None or not math.isfinite(value):  # JSON turns the one into the other
        return "unknown"
    sign = "+" if key == "difference" else ""
    return f"{value:{sign}.{digits}f} ± {math.inf if error is None else error:.{digits}f}"
