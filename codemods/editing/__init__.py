"""The edit engine: splices new code into a file and leaves every other byte as it was."""
