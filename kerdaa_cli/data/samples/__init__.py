"""Joining the inputs by sample ID, and reading the sample columns."""
