"""Cores, memory, threads and workers."""
