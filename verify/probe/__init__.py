"""Runs inside a Paddle runtime, around the user's program. Python 3.7, standard library and numpy only.

`launch` starts `main`, which follows a `plan`, installs the `hooks` once Paddle is imported, and leaves a `journal`.
`plan`, `journal`, `events`, `markers`, `graph`, `python_command`, `isolation.mirror` and `isolation.network` are also
imported by unfluid's own processes; they never import Paddle.
"""
