"""Activation functions."""

from .engine import api

api("layers.relu", "F.relu", "layers.relu(x)")

api(
    "layers.leaky_relu",
    "F.leaky_relu(x, negative_slope=alpha, name=name)",
    "layers.leaky_relu(x)",
    "layers.leaky_relu(x=x + y, alpha=0.3)",
)
