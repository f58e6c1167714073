"""Which trials to run for a script, a repair or a migration, and the verdict on them. `requests` is the way in."""
