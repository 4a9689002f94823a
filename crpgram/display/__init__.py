"""Summaries, tables and trees, drawn as text or as HTML."""
