"""Scores that several families share."""
