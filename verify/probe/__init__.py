"""Runs inside a Paddle runtime, around the user's program. Python 3.7, standard library and numpy only.

`launch` starts `main`, which follows a `plan`, installs the `hooks` once Paddle is imported, and leaves a `journal`.
`plan`, `journal`, `graph` and `isolation.mirror` are also imported by unfluid's own process; they never import Paddle.
"""
