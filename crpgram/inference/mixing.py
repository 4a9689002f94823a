"""R-hat and the effective sample size (Vehtari et al. 2021), of draws laid out chain by chain.

The figures are ArviZ's, and a test holds them to it. They are worked out here because every run
prints them, and importing ArviZ takes longer than learning a small grammar.
"""

from __future__ import annotations

from functools import lru_cache
from statistics import NormalDist

import numpy as np

FEWEST_DRAWS = 8
"""Of a chain. Fewer say nothing about mixing."""


def rhat_and_ess(draws: np.ndarray) -> tuple[float | None, float | None]:
    """Rank-normalised split R-hat and bulk effective sample size, or None where undefined."""
    if draws.shape[1] < FEWEST_DRAWS or not np.isfinite(draws).all():
        return None, None
    half = draws.shape[1] // 2
    # Ranks would turn rounding error into a signal.
    halves = np.round(np.vstack([draws[:, :half], draws[:, -half:]]), 6)
    if np.ptp(halves) == 0:
        return None, None
    bulk, tails = _normal_scores(halves), _normal_scores(np.abs(halves - np.median(halves)))
    rhats = [_rhat(scores) for scores in (bulk, tails) if np.ptp(scores)]
    return max(rhats, default=None) if len(draws) > 1 else None, _ess(bulk)


def _normal_scores(draws: np.ndarray) -> np.ndarray:
    """Each draw as the normal quantile of its rank. Ties share their mean rank."""
    _, places, counts = np.unique(draws, return_inverse=True, return_counts=True)
    doubled_ranks = 2 * np.cumsum(counts) - (counts - 1)
    return _quantiles(draws.size)[doubled_ranks - 2][places].reshape(draws.shape)


@lru_cache(maxsize=1)
def _quantiles(size: int) -> np.ndarray:
    """Of the ranks 1, 1.5, 2 and so on. A run's traces all have the same size."""
    shares = (np.arange(2, 2 * size + 1) / 2 - 3 / 8) / (size + 1 / 4)
    return np.fromiter(map(NormalDist().inv_cdf, shares.tolist()), float)


def _variances(draws: np.ndarray) -> tuple[float, float]:
    """The variance within chains, and the estimate of the whole variance."""
    whole = draws.var(axis=1).mean() + draws.mean(axis=1).var(ddof=1)
    return draws.var(axis=1, ddof=1).mean(), whole


def _rhat(draws: np.ndarray) -> float:
    """Infinite if the chains are stuck at different values."""
    within, whole = _variances(draws)
    return float(np.sqrt(whole / within)) if np.ptp(draws, axis=1).any() else np.inf


def _ess(draws: np.ndarray) -> float:
    """Autocorrelations are summed in pairs, for as long as those stay positive (Geyer 1992)."""
    length = draws.shape[1]
    spectra = np.fft.rfft(draws - draws.mean(axis=1, keepdims=True), 2 * length)
    covariances = np.fft.irfft(np.abs(spectra) ** 2)[:, :length].mean(axis=0) / length
    within, whole = _variances(draws)
    correlations = 1 - (within - covariances) / whole
    correlations[0] = 1
    pairs = correlations[: (length - 1) // 2 * 2].reshape(-1, 2).sum(axis=1)
    last = np.argmax(pairs <= 0) if (pairs <= 0).any() else len(pairs) - 1
    rest = correlations[2 * last] if pairs[last] >= 0 else max(correlations[2 * last], 0)
    time = 2 * np.minimum.accumulate(pairs[:last]).sum() - 1 + rest
    return float(draws.size / max(time, 1 / np.log10(draws.size)))
