"""The command line: one file for each command, shared options, one error boundary."""
