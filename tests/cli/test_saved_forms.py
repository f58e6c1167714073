"""However a program was saved, each command gives the result of the clean file, saved the same way."""

import ast
import random
import re
from pathlib import Path

import pytest

from kit.command_line import run_json
from kit.saved_forms import FORMS, code_cells, notebook
from kit.small_programs import FAULTY, OLD
from kit.trees import read_tree, write_tree
from kit.verifying import FIXTURES
from unfluid.sources.limits import MAX_DEPTH
from unfluid.sources.source import read_source

COMMANDS = {"fix": FAULTY, "migrate": OLD}


def rewrite(command, name, content):
    write_tree({name: content})
    document = run_json(command, "--write", name)
    assert document["errors"] == []
    return document


def meaning(name):
    """The tree, but for where static mode is switched on: a script does so in its main block, a notebook at once."""
    text, switches = re.subn(r"(?m)^\s*paddle\.enable_static\(\)$", "", read_source(Path(name)).text)
    tree = ast.parse(text)
    for node in ast.walk(tree):
        # A helper's docstring takes the file's indent.
        if isinstance(node, ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            node.body[0].value.value = ast.get_docstring(node)
    return ast.dump(tree), bool(switches)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("form", FORMS)
def test_each_form(command, form):
    save, lines_above = FORMS[form]
    clean = rewrite(command, "clean.py", COMMANDS[command])
    saved = rewrite(command, "saved.py", save(COMMANDS[command]))
    key = "findings" if command == "fix" else "uses"
    assert [item["line"] - lines_above for item in saved[key]] == [item["line"] for item in clean[key]] != []

    result, expected = Path("saved.py").read_bytes(), save(Path("clean.py").read_text())
    if form == "mixed":  # a new line takes its neighbour's end
        assert result.splitlines() == expected.splitlines()
        before = {line.strip(): line for line in save(COMMANDS[command]).splitlines(keepends=True) if line.strip()}
        assert all(before.get(line.strip(), line) == line for line in result.splitlines(keepends=True))
    else:
        assert result == expected


@pytest.mark.parametrize("prefix", ["    a = 1; ", "    if table: "])
def test_statements_that_share_a_line(prefix):
    code = FAULTY.replace("    rows =", f"{prefix}rows =")
    assert rewrite("fix", "train.py", code)["changes"]
    assert run_json("check")["findings"] == []
    assert rewrite("migrate", "train.py", code)["total"]["left"] == 0


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("term", [" + x", " and x", ".y", "[0]"])
def test_the_deepest_code_that_is_accepted_is_processed(command, term):
    deep = "(x" + term * (MAX_DEPTH - 20) + ")"
    code = COMMANDS[command].replace("(query,", f"({deep},").replace("relu(x)", f"relu({deep})")
    assert rewrite(command, "deep.py", code)["changes"]


def shuffled_forms(text, rng):
    """`text` under a random layout, encoding and line end, all at once."""
    text = FORMS[rng.choice(["tabs", "two-spaces", "no-final-newline", "form-feeds"])].save(text).decode()
    return FORMS[rng.choice(["crlf", "cr", "mixed", "bom", "gbk", "gbk-misdeclared", "latin-1"])].save(text + "\n")


def in_cells(text, rng):
    lines = text.splitlines(keepends=True)
    starts = [node.lineno - 1 for node in ast.parse(text).body[1:] if not getattr(node, "decorator_list", None)]
    cuts = [0, *sorted(set(rng.sample(starts, 4))), len(lines)]
    cells = ["".join(lines[start:end]).rstrip("\n") for start, end in zip(cuts, cuts[1:], strict=False)]
    return notebook(*(rng.choice(["", "%%time\n"]) + cell for cell in cells))


@pytest.mark.parametrize(("command", "folder"), [("fix", "repair"), ("migrate", "migrate")])
def test_real_programs_in_random_forms(command, folder):
    """Each output parses to that of the clean program, and a second run changes nothing."""
    rng = random.Random(5)
    for program in sorted((FIXTURES / folder).glob("*.py")):
        text = program.read_text(encoding="utf-8")
        clean = rewrite(command, "clean.py", text)
        rewrite(command, "saved.py", shuffled_forms(text, rng))
        cells = rewrite(command, "cells.ipynb", in_cells(text, rng))
        assert meaning("saved.py") == meaning("clean.py"), program.name
        if command == "migrate":  # A later cell may use anything, so a notebook keeps guards that a script does not.
            rewrite(command, "whole.ipynb", notebook(text))
            assert cells["total"]["left"] == clean["total"]["left"], program.name
        assert meaning("cells.ipynb") == meaning("whole.ipynb" if command == "migrate" else "clean.py"), program.name
        data = Path("cells.ipynb").read_bytes()
        assert data == notebook(*code_cells(data))
        assert run_json(command)["changes"] == [], program.name


@pytest.mark.parametrize("command", COMMANDS)
def test_code_without_paddle_comes_back_byte_for_byte(command):
    rng = random.Random(5)
    lookalike = "import fluid\nfrom lab import layers\nloss = fluid.layers.gather(x, layers.cast(y * 2, 'int32'))\n"
    lookalike += "model.backward()\nprint(loss.numpy()[0], 'paddle.fluid')  # paddle.fluid\n"
    library = sorted(path for path in Path(ast.__file__).parent.glob("*.py") if path.stat().st_size < 20_000)
    texts = [lookalike, *(text for path in rng.sample(library, 25) if (text := path.read_text("utf-8")).isascii())]
    files = {f"file{number}.py": shuffled_forms(text, rng) for number, text in enumerate(texts)}
    write_tree(files)
    document = run_json(command, "--write", "--jobs", "1")
    assert (document["exit_code"], document["files"], read_tree()) == (0, len(files), files)
