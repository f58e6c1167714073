"""Observes static graphs."""
