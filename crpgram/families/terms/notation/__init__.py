"""From a corpus as it is written to trees that are easy to learn, and back. No kernel is here."""
