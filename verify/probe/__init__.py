"""Runs inside a Paddle runtime, around the user's program. Python 3.7, standard library and numpy only.

`plan`, `journal`, `graph` and `mirror` are also imported by unfluid's own process; they never import Paddle.
"""
