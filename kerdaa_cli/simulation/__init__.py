"""Simulated studies. `scenarios.configure` picks a scenario, and its `draw` gives one data set."""
