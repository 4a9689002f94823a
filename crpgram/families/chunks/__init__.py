"""Phrases in real text, from a hidden Markov model of chunks. See docs/chunks.md."""
