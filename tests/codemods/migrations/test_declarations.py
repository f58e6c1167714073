import ast
import re
from importlib import import_module
from pathlib import Path

import pytest

from kit.modules import write_files
from unfluid.analysis.dialects import fluid_api
from unfluid.codemods import library, migrations
from unfluid.codemods.library.adapting import adapt
from unfluid.codemods.migrations import registry
from unfluid.codemods.migrations.engine import Manual

MAPPED = [declaration for declaration in registry().every if not isinstance(declaration.form, Manual)]


def test_every_mapping_has_an_example():
    assert [declaration.name for declaration in MAPPED if not declaration.examples] == []


def test_every_rule_says_what_it_writes():
    forms = [(declaration.name, declaration.form_for(target)) for declaration in MAPPED for target in ("2.6", "3")]
    assert [name for name, form in forms if callable(form) and not form.__doc__] == []


def test_the_library_is_ascii_as_adapting_it_needs():
    assert all(part.text.isascii() for part in (*library.parts().values(), *library.repair_parts().values()))


@pytest.mark.parametrize(
    ("body", "adapted"),
    [
        ("    a: int\n    b: int = 1", "    b = 1"),
        ("    b = 1\n    a: int", "    b = 1"),
        ('    """A."""\n\n    a: int\n    c: int\n\n    b = 1', '    """A."""\n\n    b = 1'),
    ],
)
def test_a_bare_annotation_leaves_no_line_in_a_helper(body, adapted):
    assert adapt(f"class A:\n{body}", (), '"') == f"class A:\n{adapted}"


def test_every_part_is_still_python_without_its_annotations():
    for part in (*library.parts().values(), *library.repair_parts().values()):
        compile(adapt(part.text, (), '"'), part.name, "exec")


def test_a_pasted_definition_has_a_docstring_to_tell_it_from_the_users_own():
    pastable = [ast.parse(part.text).body[0] for part in library.parts().values() if part.is_pastable]
    definitions = [each for each in pastable if isinstance(each, ast.FunctionDef | ast.ClassDef)]
    assert definitions
    assert [each.name for each in definitions if not ast.get_docstring(each)] == []


def test_helpers_import_only_what_is_copied_with_them():
    imports = {line for part in library.parts().values() if part.is_pastable for line in part.imports.values()}
    copied = set(library.MODULE_IMPORTS.values())
    only_in_annotations = ("from typing import ", "from collections.abc import ")
    assert {line for line in imports - copied if not line.startswith(only_in_annotations)} == set()


def test_a_declaration_belongs_to_its_own_module_whoever_imports_that_first(tmp_path, monkeypatch):
    declare = "from unfluid.codemods.migrations.engine import manual\nmanual({!r}, 'By hand.')\n"
    write_files(tmp_path, {"outer.py": "import inner\n" + declare.format("b"), "inner.py": declare.format("a")})
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(registry(), "apis", {})
    monkeypatch.setattr(registry(), "every", [])

    import_module("outer")

    assert {item.name: item.family for item in registry().every} == {"fluid.a": "inner", "fluid.b": "outer"}


@pytest.mark.parametrize("name", fluid_api.public_names())
def test_every_public_name_has_an_answer(name):
    assert registry().covering(name)


def test_a_mapping_module_does_not_walk_the_tree():
    """The import contracts keep the tools for that away; these walks would need no import."""
    walks = re.compile(
        r"\bast\.(walk|iter_\w+|Node(Visitor|Transformer))\b|module\.(nodes|ancestors|enclosing|index)\b"
    )
    files = [file for file in Path(migrations.__file__).parent.glob("*/*.py") if file.parent.name != "engine"]
    assert len(files) > 50
    assert [file.name for file in files if walks.search(file.read_text())] == []
