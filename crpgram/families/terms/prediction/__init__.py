"""Finding the terms that a sentence might mean, weighing them, and showing the grammar."""
