"""The probability of how many tables of each size serve each dish, whoever sits at them.

That of one particular seating swings by hundreds of nats as two large tables of a dish trade
customers. This one hardly moves, so chains can be compared by it.
"""

from __future__ import annotations

from scipy.special import gammaln

from crpgram.kit.crp.seating import Seating, log_seating


def log_table_sizes(seating: Seating) -> float:
    """`log_seating`, plus the log of the number of seatings with the same sizes."""
    eaters, bins = seating.servings["customers"], seating.bins[seating.bins["size"] > 0]
    alike = bins["tables"] @ gammaln(bins["size"] + 1.0) + gammaln(bins["tables"] + 1.0).sum()
    return float(log_seating(seating) + gammaln(eaters[eaters > 1] + 1.0).sum() - alike)
