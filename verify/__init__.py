"""Runs code on real Paddle and judges what it did. Each folder imports only those before it.

probe/      runs inside Paddle, around the user's program, and writes a journal of what happens
runtimes/   the Paddle releases, and an environment for each
sandbox/    what the operating system does for a run: it isolates it, cuts its network, and ends its processes
running/    starts the probe: a `Trial` is one such run, with its journal
faults/     why a trial's backward pass failed, or would fail on an older Paddle
comparing/  how far two trials are apart, and where they part
proofs/     what a user asks for: which trials to run, and the `Verdict` on them

The modules beside them are plain data and text, which load without numpy.
"""
