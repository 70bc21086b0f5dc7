"""Removing what would pass for a finding: covariates, strata, and uneven depth or visits."""
