"""Arrays in, arrays out: kernels, centring, permutations, and one file for each method."""
