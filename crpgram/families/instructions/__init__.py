"""Instruction grammars: words that name output symbols, or that rearrange their neighbours."""
