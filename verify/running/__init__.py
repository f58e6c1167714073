"""Runs one version of the user's code under the probe, and reads the journal in the user's terms."""
