"""Corpora, and reading them."""
