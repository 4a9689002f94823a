"""The exact sampler. Start from `sweep.py`."""
