"""The manual's examples run, its generated pages are current, and its links lead somewhere."""

import re
import runpy
import shlex
import subprocess
from pathlib import Path

import pytest

from kit.command_line import COMMAND
from unfluid.codemods.migrations import migrate_text

CHECKOUT = Path(__file__).parents[2]
README = (CHECKOUT / "README.md").read_text(encoding="utf-8")
PAGES = sorted([*CHECKOUT.glob("README*.md"), *CHECKOUT.glob("docs/*.md")])


def commands_in(text):
    return re.findall(r"^scripts/run (unfluid .*)$", text, re.MULTILINE)


def side_of_diff(sign):
    lines = re.search(r"```diff\n(.*?)```", README, re.DOTALL)[1].splitlines()
    return "".join(f"{line[1:]}\n" for line in lines if line[:1] in (sign, " ", ""))


def test_before_and_after_is_what_migrate_writes():
    assert migrate_text(side_of_diff("-"), "2.6").text == side_of_diff("+")


@pytest.mark.paddle
@pytest.mark.parametrize("command", commands_in(README))
def test_readme_command_shows_a_diff_and_a_pass(command):
    done = subprocess.run([*COMMAND, *shlex.split(command)[1:]], cwd=CHECKOUT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "+++ b/fixtures/" in done.stdout
    assert "PASSED" in done.stdout


def test_both_readmes_give_the_same_commands():
    assert commands_in((CHECKOUT / "README.zh-CN.md").read_text(encoding="utf-8")) == commands_in(README) != []


def test_api_table_is_current():
    page = runpy.run_path(str(CHECKOUT / "tools/write_api_table.py"))["page"]()
    is_current = (CHECKOUT / "docs/api.md").read_text(encoding="utf-8") == page + "\n"
    assert is_current, "run: scripts/run python tools/write_api_table.py > docs/api.md"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_page_and_its_heading(page):
    for name, anchor in re.findall(r"\]\(([\w./-]+\.md)?(?:#([\w-]+))?\)", page.read_text(encoding="utf-8")):
        target = (page.parent / name if name else page).read_text(encoding="utf-8")
        headings = re.findall(r"^#+ (.*)$", target, re.MULTILINE)
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
