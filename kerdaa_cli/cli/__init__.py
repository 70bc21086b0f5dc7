"""The command line: a table of commands, their flags, and one error boundary."""
