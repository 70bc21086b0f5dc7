"""What is known about the features: their names, lineages and sets."""
