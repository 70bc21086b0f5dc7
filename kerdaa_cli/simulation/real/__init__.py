"""Scenarios that start from a real study: `planted` changes its samples, and `pilot` draws new ones."""
