"""The methods paragraph for a paper."""
