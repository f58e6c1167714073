"""Optimizers, schedules and clipping, in either mode."""
