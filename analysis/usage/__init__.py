"""How a program uses its values: the questions of mappings that take a search of the file or the project."""
