"""Recording what became of each use in one file, with its notes and findings."""

import ast
from collections.abc import Set
from dataclasses import replace

from ...editing.editor import Editor
from ...findings import Finding, finding_at
from .results import MANUAL_RULE, NOTE_RULE, SOURCE_VERSION_RULE, UseOutcome
from .site import Site


class UseLog:
    def __init__(self, editor: Editor) -> None:
        self._editor, self._module = editor, editor.module
        self._uses: list[tuple[UseOutcome, Set[str]]] = []
        """Each with the helpers that its new code named."""
        self.findings: list[Finding] = []
        self.notes: list[Finding] = []

    def uses(self, discarded: Set[str]) -> list[UseOutcome]:
        """In the order written. `discarded` are the helpers that no lasting code reads."""
        uses = (use if helpers <= discarded else replace(use, through_helper=True) for use, helpers in self._uses)
        return sorted(uses, key=lambda use: (use.line, use.column))

    def add_rewrite(self, node: ast.AST, name: str, helpers: Set[str] = frozenset()) -> None:
        place = finding_at(self._module, self._shown_at(node), NOTE_RULE, "")
        self._uses.append((UseOutcome(name, place.line, place.column, rewritten=True), helpers))

    def add_leftover(self, node: ast.AST, name: str, advice: str) -> None:
        """For a use whose TODO comment is there already, or is placed by the caller."""
        finding = self._finding(node, MANUAL_RULE, name, advice)
        self.findings.append(finding)
        self._uses.append((UseOutcome(name, finding.line, finding.column, rewritten=False, message=advice), set()))

    def leave_with_todo(self, node: ast.AST, name: str, advice: str) -> None:
        self.add_leftover(node, name, advice)
        self._editor.todo(self._shown_at(node), name, advice)

    def add_note(self, node: ast.AST, name: str, text: str) -> None:
        self.notes.append(self._finding(node, NOTE_RULE, name, text))

    def add_notes_of(self, site: Site) -> None:
        self.notes += [self._finding(site.node, NOTE_RULE, site.name, text) for text in site.notes]
        self.notes += [self._finding(site.node, SOURCE_VERSION_RULE, site.name, text) for text in site.version_notes]

    def _finding(self, node: ast.AST, rule: str, name: str, text: str) -> Finding:
        return finding_at(self._module, self._shown_at(node), rule, f"{name}: {text}")

    def _shown_at(self, node: ast.AST) -> ast.AST:
        """What is said of the whole file stands at its first statement."""
        return self._module.tree.body[0] if node is self._module.tree else node
