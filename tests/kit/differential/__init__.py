"""Runs each example of a mapping on real 1.8.5, and its rewrite on each real target."""
