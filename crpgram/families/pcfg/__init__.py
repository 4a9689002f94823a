"""A Bayesian PCFG over latent categories, learned from raw sentences."""
