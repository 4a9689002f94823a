"""What the data is: rules, their notation, corpora as arrays, and how rules read a sentence."""
