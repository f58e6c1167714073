"""The forms in which people's editors save one and the same program."""

import json
import re
from collections.abc import Callable
from typing import NamedTuple

COMMENT = "# 训练模型，表示\n"


class Form(NamedTuple):
    save: Callable[[str], bytes]
    #: How many lines `save` puts above the text.
    lines_above: int = 0


def _mixed(text):
    """Each line's end depends on its text, so that a kept line can be told to have kept its own."""
    return "".join(line + ("\r\n" if len(line) % 2 else "\n") for line in text.split("\n")[:-1]).encode()


def _indented(unit):
    return lambda text: re.sub(r"(?m)^(?:    )+", lambda found: unit * (len(found[0]) // 4), text).encode()


FORMS = {
    "crlf": Form(lambda text: text.replace("\n", "\r\n").encode()),
    "cr": Form(lambda text: text.replace("\n", "\r").encode()),
    "mixed": Form(_mixed),
    "bom": Form(lambda text: text.encode("utf-8-sig")),
    "gbk": Form(lambda text: (COMMENT + text).encode("gbk"), lines_above=1),
    "gbk-declared": Form(lambda text: ("# -*- coding: gbk -*-\n" + COMMENT + text).encode("gbk"), lines_above=2),
    "gbk-misdeclared": Form(
        lambda text: ("# coding: utf-8\n" + COMMENT + text).replace("\n", "\r\n").encode("gbk"), lines_above=2
    ),
    "latin-1": Form(lambda text: ("# café, Größe\n" + text).encode("latin-1"), lines_above=1),
    "latin-1-declared": Form(lambda text: ("# coding=latin-1\n# café\n" + text).encode("latin-1"), lines_above=2),
    "tabs": Form(_indented("\t")),
    "two-spaces": Form(_indented("  ")),
    "form-feeds": Form(lambda text: ("\f\n" + text.replace("\ndef ", "\n\fdef ")).encode(), lines_above=1),
    "no-final-newline": Form(lambda text: text.rstrip("\n").encode()),
}


def notebook(*sources, indent=1, ensure_ascii=False):
    """The bytes of a notebook with a title cell and these code cells, which are therefore numbered from 2."""
    cells = [{"cell_type": "markdown", "metadata": {}, "source": ["# 标题\n", "fluid.layers.fc"]}]
    for count, source in enumerate(sources, 1):
        output = {"name": "stdout", "output_type": "stream", "text": ['"source": [1.0]\n']}
        lines = re.findall(r"[^\n]*\n|[^\n]+", source)
        cells.append(
            {"cell_type": "code", "execution_count": count, "metadata": {}, "outputs": [output], "source": lines}
        )
    metadata = {"kernelspec": {"language": "python", "name": "py35-paddle1.2.0"}}
    document = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 1}
    return (json.dumps(document, indent=indent, ensure_ascii=ensure_ascii) + "\n").encode()


def code_cells(data):
    return ["".join(cell["source"]) for cell in json.loads(data)["cells"] if cell["cell_type"] == "code"]
