"""The Bayesian tree substitution grammar: one restaurant a label, over fragments of trees."""
