"""Tests of whether an association differs between groups."""
