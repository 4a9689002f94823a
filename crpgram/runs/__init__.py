"""A run on disk: its folder, its checkpoints, and stopping on a signal."""
