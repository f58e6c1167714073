"""Observes dygraph programs."""
