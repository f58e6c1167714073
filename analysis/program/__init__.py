"""The structure of the code: modules, scopes, names, imports, calls, and static or dygraph mode."""
