"""The story by which a term is worded: its restaurants, their bases, and the data as numbers."""
