"""A run's summary in words. The warnings are left to the caller."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable
from typing import Any

Summary = dict[str, Any]


def score_label(score: str) -> str:
    """A score's key, as it reads in a sentence."""
    return re.sub(r"\bf(?=1?$)", "F", score.replace("_", " "))


def describe_summary(summary: Summary) -> str:
    return wrapped([*what_ran(summary), *how_it_fits(summary), *how_it_sampled(summary)])


def what_ran(summary: Summary) -> list[str]:
    prior = f", {summary['prior']} prior," if summary.get("prior") else ""
    size = f"{summary['items']:,} {'episodes' if summary.get('kind') == 'episodes' else 'items'}"
    return [
        f"Model {summary['model']}{prior} on {size}, seed {summary['seed']}: "
        f"{summary['sweeps']:,} sweeps; {summary['combination']}."
    ]


def how_it_fits(summary: Summary) -> list[str]:
    if (accuracy := summary.get("training_accuracy")) is None:
        return []
    checked = summary["training_items_checked"]
    tried = " tried" * (checked != summary["items"])
    right = f"{round(accuracy * checked)} of {checked} training items{tried}"
    if not (partial := summary.get("training_score")):
        return [f"Training accuracy {accuracy:.1%}: its answer is right for {right}."]
    ((name, value),) = partial.items()
    label = score_label(name) + " by word" * (name == "accuracy")
    return [f"Training {label} {value:.1%}: its answer is wholly right for {right}."]


def how_it_sampled(summary: Summary) -> list[str]:
    """What only somebody who is checking the sampler needs."""
    lines = []
    if agreement := summary["agreement"]:
        agreed = agreement["inputs"] - len(agreement["differing"])
        lines.append(f"The chains in use agree on {agreed} of {agreement['inputs']} inputs.")
    if (ess := summary["ess"].get("log_joint")) is not None:
        rhat = summary["rhat"]["log_joint"]
        shown = "" if rhat is None else f"R-hat {rhat:.2f}, "
        lines.append(f"Log joint: {shown}effective sample size {ess:.0f}.")
    if rates := summary["acceptance"]:
        shown = ", ".join(f"{move} {rate:.{int(rate < 0.01)}%}" for move, rate in rates.items())
        lines.append(f"Accepted: {shown}.")
    return lines + [f"Note: {note}." for note in summary["notes"]]


def describe_seen(scores: dict[str, Any]) -> str:
    seen = f"{scores['seen_items']:,} of the {scores['items']:,} test inputs also occur in training"
    return seen + ("; the others are unseen" if scores["unseen"] else ", so none is new")


def describe_baselines(scores: dict[str, Any], who: str = "the model") -> str:
    nearest, commonest = (scores["baselines"][name] for name in ("nearest", "commonest"))
    text = (
        f"Copying the output of the nearest training input gets {nearest:.1%}, "
        f"and always giving the commonest output {commonest:.1%}"
    )
    has_lost = scores["accuracy"] is not None and scores["accuracy"] < max(nearest, commonest)
    stronger = "nearest" if nearest >= commonest else "commonest"
    return text + f"; {who} loses to the {stronger}" * has_lost


def wrapped(lines: Iterable[str]) -> str:
    wrapper = textwrap.TextWrapper(100, subsequent_indent="  ", break_on_hyphens=False)
    return "\n".join(map(wrapper.fill, lines))
