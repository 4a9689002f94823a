"""The search for the trees that a chain starts from. Nothing here bears on the posterior."""
