"""Simulated studies. `table.configure` picks a scenario, and its `draw` gives one data set."""
