"""Adaptor grammars: PCFGs in which chosen categories cache whole subtrees."""
