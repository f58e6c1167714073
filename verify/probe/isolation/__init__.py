"""Keeps the program away from the user's files and from the GPU."""
