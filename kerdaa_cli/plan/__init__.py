"""A request and a study to a Plan: every decision about an analysis, taken before any permutation runs."""
