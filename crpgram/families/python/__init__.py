"""Models that users write in plain Python, and what lets the runner sweep and save them."""
