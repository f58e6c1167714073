"""Takes a program to its end in little time, and records what its user would see on the way."""
