"""Word classes from raw text: a hidden Markov model in which each word type has one class."""
