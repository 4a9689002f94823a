"""Whole grammars as objects: drawn, printed, run, counted, and told apart by an input."""
