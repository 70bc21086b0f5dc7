"""Time and memory, alone and beside peers: the tables of docs/performance.md."""
