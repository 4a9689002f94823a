"""The difference between two priors on the same items, and what to make of it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from crpgram.display.summaries import score_label
from crpgram.experiments.holdout import numbered
from crpgram.inference.evidence import Evidence
from crpgram.inference.posterior import Evaluation

CONFIDENCE = 0.95
TIE = 0.1
"""Nats an item. A smaller difference is a tie, however precisely it is measured."""
WEAK_EVIDENCE, STRONG_EVIDENCE = 1.0, 5.0
"""Log Bayes factors: the least that is worth a mention, and one that leaves little doubt."""

Names = tuple[str, str]
Seeds = Evaluation | Sequence[Evaluation]
"""One prior's scores on the same items, under each seed."""


def paired_difference(names: Names, first: Seeds, second: Seeds) -> dict[str, Any]:
    """The first prior's scores less the second's, with standard errors over items and seeds.

    Items with equal inputs count as one in the errors.
    An item that either prior calls impossible has no finite difference. It is counted apart, and
    a prior wins by having fewer such items if it has fewer under every seed.
    """
    both = [[runs] if isinstance(runs, Evaluation) else runs for runs in (first, second)]
    logs = np.array([[run.by_item.log_likelihood for run in runs] for runs in both], float)
    is_lost = ~np.isfinite(logs)  # by prior, seed and item
    possible = ~is_lost.any(axis=(0, 1))
    gains = logs[0][:, possible] - logs[1][:, possible]
    by_seed = gains.mean(axis=1) if possible.any() else np.full(len(gains), math.nan)
    groups = numbered(both[0][0].inputs)
    likelihood = _estimate(names, by_seed, _by_input(gains.mean(axis=0), groups[possible]), TIE)
    impossible = is_lost.any(axis=1).sum(axis=1).tolist()
    if impossible[0] != impossible[1]:
        fewer = int(impossible[0] > impossible[1])
        if (is_lost[fewer].sum(axis=1) < is_lost[1 - fewer].sum(axis=1)).all():
            likelihood["better"] = names[fewer]
        elif likelihood["better"] != names[fewer]:
            likelihood["better"] = None
    score = both[0][0].score
    by_seed = np.array([one[score] - other[score] for one, other in zip(*both, strict=True)])
    influence = [np.mean([_influence(run) for run in runs], axis=0) for runs in both]
    pulls = _by_input(influence[0] - influence[1], groups)
    # Inputs that all show the same gap leave room for others that would not, up to this share.
    unmet = 0.0 if np.abs(pulls).max() > 1e-12 else 1 - (1 - CONFIDENCE) ** (1 / len(pulls))
    return {
        "priors": list(names),
        "log_likelihood_per_item": likelihood,
        "impossible_items": impossible,
        score: _estimate(names, by_seed, pulls, 0.0, unmet),
    }


def bayes_factor(names: Names, first: Evidence, second: Evidence) -> dict[str, Any]:
    """The log Bayes factor for the first prior.

    A degenerate estimate can be far too low, but is k nats too high with probability at most
    exp(-k). So it cannot show that its prior lost, and can show that it won by a wide margin.
    """
    gap = first.log_evidence - second.log_evidence
    error = math.hypot(first.standard_error, second.standard_error)
    reliable = not (first.degenerate or second.degenerate)
    margin = max(2 * error, WEAK_EVIDENCE if reliable else STRONG_EVIDENCE)
    loser = first if gap < 0 else second
    better = names[gap < 0] if abs(gap) > margin and not loser.degenerate else None
    return {"difference": gap, "standard_error": error, "better": better, "reliable": reliable}


def verdict(difference: dict[str, Any], score: str, inputs: int) -> str:
    """A difference on so many distinct inputs, in plain words."""
    names = difference["priors"]
    likelihood, headline = difference["log_likelihood_per_item"], difference[score]
    impossible, label = difference["impossible_items"], score_label(score)
    clauses = []
    if (winner := likelihood["better"]) is not None:
        lead = f"{winner} predicts held-out items better than {names[winner == names[0]]}"
        if impossible[0] == impossible[1]:
            clauses.append(f"{lead}, by {_size(likelihood)} nats an item")
        else:
            counts = f"{max(impossible)} of them no probability at all, against {min(impossible)}"
            clauses.append(f"{lead}, which gives {counts}")
    if (winner := headline["better"]) is not None:
        lead = f"{winner} beats {names[winner == names[0]]} in {label}"
        clauses.append(f"{lead}, by {_size(headline, 100)} points")
    if not clauses:
        small = all(abs(end) < TIE for end in likelihood["interval"])
        seeds = len(likelihood["by_seed"])
        trial = f"a test set of {inputs}" + f" and {seeds} seeds" * (seeds > 1)
        extent = f"beyond {TIE} nat an item" if small else f"that {trial} can show"
        clauses.append(f"no difference between {names[0]} and {names[1]} {extent}")
    elif len(clauses) == 1 and not math.isnan(headline["difference"]):
        other = "log-likelihood" if likelihood["better"] is None else label
        clauses.append(f"neither is clearly ahead in {other}")
    if factor := difference.get("log_bayes_factor"):
        if factor["better"] is not None:
            clauses.append(f"the evidence favours {factor['better']}, by {_size(factor)} nats")
        elif not factor["reliable"]:
            clauses.append("the evidence is too noisy to say")
        elif abs(factor["difference"]) > 2 * factor["standard_error"]:
            ahead = names[factor["difference"] < 0]
            clauses.append(f"the evidence leans weakly to {ahead}, by {_size(factor)} nats")
        else:
            clauses.append("the evidence favours neither")
    return "; ".join(clauses)


def _estimate(
    names: Names, by_seed: np.ndarray, terms: np.ndarray, least: float, narrowest: float = 0.0
) -> dict[str, Any]:
    """The mean gap over the seeds. `terms` are the distinct inputs' contributions to it.

    Its variance is that from the choice of items plus that from the choice of seeds. Noise that
    is particular to one item under one seed is in both, so the interval errs on the wide side.
    The degrees of freedom of such a sum are given by the Welch-Satterthwaite equation.
    """
    from scipy.special import stdtrit

    gap, error, freedom = float(by_seed.mean()), math.inf, 1.0
    if len(terms) > 1:
        parts = [(x.var(ddof=1) / len(x), len(x) - 1) for x in (terms, by_seed) if len(x) > 1]
        total = float(sum(variance for variance, _ in parts))
        error = math.sqrt(total)
        if total > 0:
            freedom = 1 / sum((variance / total) ** 2 / count for variance, count in parts)
    margin = max(float(stdtrit(freedom, (1 + CONFIDENCE) / 2)) * error, narrowest)
    return {
        "difference": gap,
        "standard_error": error,
        "interval": [gap - margin, gap + margin],
        "by_seed": by_seed.tolist(),
        "better": names[gap < 0] if abs(gap) > max(margin, least) else None,
    }


def _by_input(terms: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each distinct input's pull on the mean of the terms. Those are independent; items are not."""
    if not len(terms):
        return terms
    sums = np.bincount(groups, terms - terms.mean())[np.unique(groups)]
    return sums * len(sums) / len(terms)


def _influence(scores: Evaluation) -> np.ndarray:
    """Each item's pull on a ratio of sums, such as accuracy or F1: the delta method."""
    right, out_of = (np.asarray(values, float) for values in scores.by_item[1:])
    return (right - scores[scores.score] * out_of) / (out_of.mean() or 1)


def _size(estimate: dict[str, Any], scale: float = 1) -> str:
    return f"{abs(estimate['difference']) * scale:.2f} ± {estimate['standard_error'] * scale:.2f}"
