"""The gate that all Python text passes on its way in and out."""

import ast
import warnings
from pathlib import Path

from .errors import SourceError


def parse(text: str, path: Path) -> ast.Module:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(text)
    except SyntaxError as error:
        raise SourceError(path, error.msg, error.lineno) from error
