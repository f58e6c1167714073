"""A file's support module, and the statements that import it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from .....sources.support_marks import STEM
from .module_text import Wrapper


class Access(Enum):
    #: `import paddle_support`
    BARE = auto()
    #: `from package import paddle_support`, with a relative or an absolute package.
    FROM_PACKAGE = auto()
    #: Either, for a file that is loaded both alone and as part of a package.
    EITHER = auto()
    #: After a `sys.path` entry, for a file that is loaded by its path, or a script below a `static_support.py`.
    BY_PATH = auto()


@dataclass(frozen=True)
class SupportHome:
    path: Path
    access: Access = Access.BARE
    package: str = ""
    #: The import works only below the top-level import on this line, which shows the way to the same folder.
    below_line: int = 0
    #: Whether the file gets its own copy of every part that can be pasted.
    pastes: bool = False
    #: The names of wrappers that cannot have their usual one.
    wrapper_names: Mapping[Wrapper, str] = field(default_factory=dict)

    @classmethod
    def alone(cls, file: Path) -> "SupportHome":
        return cls(file.absolute().with_name(f"{STEM}.py"), pastes=True)

    def import_lines(self, file: Path, spelling: str) -> list[str]:
        name = self.path.stem
        line = f"import {name}" if spelling == name else f"import {name} as {spelling}"
        if self.access is Access.FROM_PACKAGE:
            return [f"from {self.package} {line}"]
        if self.access is Access.EITHER:
            return [f"if __package__:\n    from . {line}\nelse:\n    {line}"]
        if self.access is Access.BY_PATH:
            here = "os.getcwd()" if file.suffix == ".ipynb" else "os.path.dirname(os.path.abspath(__file__))"
            steps = Path(os.path.relpath(self.path.parent, file.parent)).as_posix()
            folder = here if steps == "." else f"os.path.join({here}, {steps!r})"
            return ["import os", "import sys", f"sys.path.append({folder})", line]
        return [line]
