"""One module for each command, whose `summarise` words its result."""
