"""How many seatings have the same sizes of tables.

One seating says who sits with whom, and where a common dish has several large tables that alone
costs thousands of nats. It comes and goes with those tables, and no prediction depends on it. So
the probability of all such seatings together is a much steadier measure of a chain's progress.
"""

from __future__ import annotations

import math

from crpgram.kit.compiled.jit import kernel
from crpgram.kit.crp.seating import Seating


@kernel
def log_arrangements(seating: Seating) -> float:
    """A dish's n customers fill m tables of each size s in n! / product(s!^m m!) ways."""
    total = 0.0
    for serving in seating.servings:
        if serving.customers > 1:
            total += math.lgamma(serving.customers + 1)
    for tally in seating.bins:
        if tally.size > 0:
            total -= tally.tables * math.lgamma(tally.size + 1) + math.lgamma(tally.tables + 1)
    return total
