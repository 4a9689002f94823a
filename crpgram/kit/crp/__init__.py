"""The restaurant: seating kernels, hyperparameter moves and their Python face."""
