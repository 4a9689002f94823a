"""Steps that look for a good grammar, while a chain is hot or is still taking in the corpus.

Unlike the moves, they keep no distribution invariant. They only choose where sampling starts, and
never run once a chain is at temperature 1 on the whole corpus. Start from `steps.py`.
"""
