"""Many tests at once: of pairs, features and sets."""
