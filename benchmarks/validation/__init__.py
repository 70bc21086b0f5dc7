"""Both papers reproduced: `python -m benchmarks.validation` writes docs/validation.md and its figures."""
