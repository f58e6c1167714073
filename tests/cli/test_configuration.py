import re
from pathlib import Path

import pytest

from kit.command_line import run, run_json
from kit.small_programs import FAULTY, OLD, RULE
from kit.trees import write_tree
from unfluid.cli.main import unfluid

DOCS = Path(__file__).parents[2] / "docs"


def configure(table):
    write_tree({"pyproject.toml": f"[tool.unfluid]\n{table}\n", "src/a.py": FAULTY, "src/vendor/b.py": FAULTY})


def faulty_files(*arguments):
    return [finding["path"] for finding in run_json("check", *arguments)["findings"]]


@pytest.mark.parametrize(
    ("table", "override"), [(f'ignore = ["{RULE}"]', ["--select", RULE]), ('paddle = "1.8.5"', ["--paddle", "1.7"])]
)
def test_the_command_line_overrides_the_file(table, override):
    configure(table)
    assert faulty_files("src/a.py") == []
    assert faulty_files("src/a.py", *override) == faulty_files("src/a.py", "--isolated") == ["src/a.py"]


def test_exclusions_count_from_the_file_and_add_up(monkeypatch):
    configure('exclude = ["src/vendor"]')
    monkeypatch.chdir("src")
    assert faulty_files() == ["a.py"]
    assert faulty_files("--exclude", "x.py,a.py") == []
    assert faulty_files("vendor/b.py") == ["vendor/b.py"]
    assert faulty_files("vendor/b.py", "--force-exclude") == []


def test_a_nearer_file_without_the_table_is_passed_over():
    configure(f'ignore = ["{RULE}"]')
    write_tree({"src/pyproject.toml": "[tool.black]\n", "other.toml": "\ufeff[tool.unfluid]\r\n"})
    assert faulty_files("src/a.py") == []
    assert faulty_files("src/a.py", "--config", "other.toml") == ["src/a.py"]


@pytest.mark.parametrize("value", ['"3"', "3"])
def test_target(value):
    write_tree({"pyproject.toml": f"[tool.unfluid]\ntarget = {value}", "old.py": OLD})
    assert run_json("migrate")["target"] == "3"
    assert run_json("migrate", "--target", "2.6")["target"] == "2.6"


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("exlude = []", "pyproject.toml: [tool.unfluid] has an unknown key 'exlude'; did you mean 'exclude'?"),
        ("paddle = 1.8", "pyproject.toml: [tool.unfluid] paddle must be a version in quotes"),
        ('paddle = "new"', "pyproject.toml: [tool.unfluid] paddle must be a version in quotes"),
        ('select = "a"', "pyproject.toml: [tool.unfluid] select must be a list"),
        ("exclude = ['src\\vendor']", "cannot exclude 'src\\vendor': write / between folders"),
        ("select = [", "pyproject.toml: is not valid TOML"),
        ('select = ["nonsense"]', "there is no rule 'nonsense'"),
    ],
)
def test_mistakes_are_errors(table, message):
    configure(table)
    result = run("check")
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_an_exclusion_that_cannot_be_decoded_is_an_error_but_a_comment_is_not():
    write_tree({"旧/a.py": FAULTY, "pyproject.toml": '[tool.unfluid]\nexclude = ["旧"]'.encode("gbk")})
    result = run("fix", "--write")
    assert (result.exit_code, Path("旧/a.py").read_text()) == (2, FAULTY)
    assert "exclude holds text that is not UTF-8" in result.stderr
    write_tree({"pyproject.toml": '[tool.unfluid]\nexclude = ["a.py"]  # 旧'.encode("gbk")})
    assert faulty_files() == []


def test_the_manual_has_every_option_and_a_valid_example():
    manual = (DOCS / "configuration.md").read_text(encoding="utf-8")
    options = {option.opts[0] for name in ("check", "fix", "migrate") for option in unfluid.commands[name].params}
    options -= {"--entry", *(option.opts[0] for option in unfluid.commands["verify"].params)}  # on their own page
    assert [option for option in options if option.startswith("--") and f"`{option}" not in manual] == []
    write_tree({"pyproject.toml": re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1], "a.py": FAULTY})
    assert faulty_files() == []
    assert run_json("migrate")["target"] == "3"
