"""A sheet to a table: where each tool puts its samples and features."""
