"""The repairs as a libcst codemod.

python -m libcst.tool codemod -x unfluid.api.codemod.RepairCommand --no-format PATH
"""

import argparse
import builtins
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import libcst as cst
from libcst.codemod import CodemodCommand, CodemodContext, SkipFile

from ..analysis.program.project import Project
from ..sources.errors import SourceError
from ..sources.limits import room_for_deep_trees
from ..sources.paths import absolute
from ..sources.patterns import Exclusion
from ..sources.source import source_from_bytes
from .batch import Batch, UsageError
from .checking import Survey, choose_rules, survey_faults
from .configuration import load_configuration
from .fixing import repair_file

__all__ = ["RepairCommand"]

_STDIN = "-"


class RepairCommand(CodemodCommand):
    """What `unfluid fix --write` does, with the same `[tool.unfluid]`.

    From libcst's command line, all files are analysed together before the first is written. Called directly, it
    analyses the module that it is given, as the file `context.filename`.
    """

    DESCRIPTION = "Repair the faults of the backward pass in paddle.fluid code."

    def __init__(
        self,
        context: CodemodContext,
        paddle: str | None = None,
        unsafe_fixes: bool = False,
        survey: Survey | None = None,
    ) -> None:
        super().__init__(context)
        self._paddle, self._unsafe_fixes, self._survey = paddle, unsafe_fixes, survey

    @staticmethod
    def add_args(arg_parser: argparse.ArgumentParser) -> None:
        arg_parser.add_argument("--paddle", metavar="VERSION", help="The Paddle that the code runs on.")
        arg_parser.add_argument("--unsafe-fixes", action="store_true", help="Also change what a model learns.")
        parse_args = arg_parser.parse_args

        def parse_and_survey(arguments: Sequence[str] | None = None) -> argparse.Namespace:
            parsed = parse_args(arguments)
            try:
                paths = [Path(path) for path in parsed.path]
                parsed.survey = None if _STDIN in parsed.path else _survey_of(paths, parsed.paddle)
            except (UsageError, SourceError) as error:
                arg_parser.error(str(error))
            return parsed

        # libcst shows a command one file at a time, but a repair must suit the callers in all of them.
        arg_parser.parse_args = parse_and_survey  # type: ignore[method-assign, assignment]

    def transform_module(self, tree: cst.Module) -> cst.Module:
        """Without libcst's copy of the tree, which a long chain of operators is too deep for."""
        with room_for_deep_trees():
            return self.transform_module_impl(tree)

    def transform_module_impl(self, tree: cst.Module) -> cst.Module:
        path = absolute(Path(self.context.filename or _STDIN))
        data = path.read_bytes() if self._survey else tree.bytes
        survey = self._survey or _survey_of([path], self._paddle, data)
        for error in survey.errors:
            if absolute(error.path) == path:
                raise SkipFile(str(error))
        found = next((faults for file, faults in survey.faulty.items() if absolute(file) == path), None)
        if not found:
            return _printed_as(tree, data)
        project = Project([path])
        project.add(source_from_bytes(path, data))
        repair = repair_file(project, path, (found, self._unsafe_fixes))
        for finding in repair.findings:
            if not finding.fixable:
                self.warn(f"line {finding.line}: {finding.rule}: {finding.message}")
        after = repair.change.after if repair.change else data
        return _printed_as(cst.parse_module(after), after)


def _survey_of(paths: list[Path], paddle: str | None, content: bytes | None = None) -> Survey:
    configuration = load_configuration(paths)
    batch = Batch(
        paths=tuple(paths),
        exclusions=(Exclusion(configuration.root, configuration.exclude),),
        force_exclude=configuration.force_exclude,
        content=content,
    )
    rules = choose_rules(configuration.select, configuration.ignore)
    return survey_faults(batch, paddle or configuration.paddle, rules)


def _printed_as(tree: cst.Module, data: bytes) -> cst.Module:
    """libcst drops some whitespace as it prints, so until it is changed again the tree prints these bytes."""
    parts: dict[str, Any] = {field.name: getattr(tree, field.name) for field in fields(tree)}

    class ExactModule(cst.Module):
        @property
        def bytes(self) -> builtins.bytes:
            is_unchanged = all(getattr(self, name) is part for name, part in parts.items())
            return data if is_unchanged else super().bytes

    return ExactModule(**parts)
