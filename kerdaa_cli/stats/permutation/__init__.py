"""What may be permuted, and statistics and p-values over many permutations."""
