"""From a result to a terminal summary, JSON, TSV, a figure or a page."""
