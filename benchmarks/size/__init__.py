"""How often true nulls are rejected: the tables of docs/size.md."""
