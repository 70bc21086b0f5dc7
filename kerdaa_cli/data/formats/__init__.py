"""Bytes to a sheet of cells."""
