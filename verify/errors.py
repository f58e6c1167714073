"""The error that stands for "could not verify"."""


class CannotVerify(Exception):
    """Nothing could be run. The message names the cause and, where there is one, the remedy."""
