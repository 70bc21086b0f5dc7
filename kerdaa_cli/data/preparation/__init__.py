"""A table as read to the table that is tested."""
