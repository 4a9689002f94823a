"""The moves of the instruction sampler. Each keeps the tempered posterior invariant."""
