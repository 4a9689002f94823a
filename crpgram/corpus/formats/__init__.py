"""The file formats. `table.py` says how each is recognised and read."""
