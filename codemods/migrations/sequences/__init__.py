"""Sequences: LoD, recurrence, tagging and decoding."""
