"""Where a chain starts, how it redraws derivations, and what is kept of them."""
