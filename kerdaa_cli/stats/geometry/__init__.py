"""Samples as points, kernels and ranks."""
