"""Reports as files and on a terminal."""
