"""Tests of whether a table depends on another, or on group labels."""
