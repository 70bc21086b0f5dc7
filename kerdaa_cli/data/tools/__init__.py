"""What each family of tools writes. A new tool is a `Layout` in its file, and an entry in `known.py`."""
