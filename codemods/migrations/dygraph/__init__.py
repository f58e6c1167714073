"""Dygraph mode: its layer classes, gradients and checkpoints."""
