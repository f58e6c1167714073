"""How the code changes: repairs, migrations and the edit engine that they share."""
