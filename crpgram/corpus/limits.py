"""How large an input may be. Each limit is far above what real corpora hold."""

MAX_BYTES = 100_000_000
"""One corpus, after decompression."""
MAX_LINES = 5_000_000
"""Lines in one file."""
MAX_ITEMS = 2_000_000
"""Pairs, trees or sentences in one corpus."""
MAX_BRACKETS = 6_000_000
"""Opening brackets in one file of trees or JSON."""
MAX_COMMAS = 12_000_000
"""Commas in one JSON file, which bound the number of its values."""
MAX_SENTENCE = 1_000
"""Words in an input, a sentence or a tree."""
MAX_OUTPUT = 10_000
"""Symbols in an output."""
MAX_CHARACTERS = 500_000
"""Characters in a sentence, an output or a row of a table."""
MAX_COUNT = 10**12
"""How often a word list may say that a word occurs."""
MAX_DEPTH = 200
"""Nested nodes in a tree. Recursion at four frames a level stays within Python's limit."""
MAX_WIDTH = 1_000
"""Children of one node."""
