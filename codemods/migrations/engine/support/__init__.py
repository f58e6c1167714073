"""The module that holds a project's share of the library: where it goes, how files import it, and its text."""
