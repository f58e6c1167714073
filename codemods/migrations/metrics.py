"""Metrics: those computed in the graph, and the classes that add them up."""

from .engine import api

api("layers.accuracy", "paddle.metric.accuracy(input, label, k=k).reshape([1])", "layers.accuracy(x, label)")
