"""The prior over grammars: the base generator, and the restaurants that stand over it."""
