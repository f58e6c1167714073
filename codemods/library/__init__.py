"""The code that users get, and its reader. unfluid never imports the folders here: it reads them as text.

A template names a part as `support.name`. A part is delivered with all that it refers to and without annotations, so
top-level names are unique across the folders, and the code must run on Python 3.8. Two rules keep earlier output and
other projects working:

- A pasted copy is recognised by the first line of its docstring, so that line stays as it was released.
- A process may hold several copies of a part, so state lives on Paddle's objects, or is looked up in every copy.
"""

from .reading import MODULE_IMPORTS, MODULES, Part, parts, parts_in, private_names, repair_parts, with_dependencies

__all__ = [
    "MODULES",
    "MODULE_IMPORTS",
    "Part",
    "parts",
    "parts_in",
    "private_names",
    "repair_parts",
    "with_dependencies",
]
