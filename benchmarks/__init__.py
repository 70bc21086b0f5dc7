"""Speed beside peers, and size and power studies. Run each as `python -m benchmarks.NAME`."""
