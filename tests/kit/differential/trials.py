"""Turns the examples of the declarations into trials, and runs a batch of them."""

import ast
import json
import os
import shutil
import subprocess
import textwrap
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from kit.runtimes import python_of
from unfluid.codemods.migrations import EXAMPLE_IMPORTS, migrate_text, registry, render_support_module
from unfluid.codemods.migrations.engine import Example, Manual, Script

from .inputs import STANDARD

VERSIONS = {"2.6": "2.6.2", "3": "3.3.1"}
OPAQUE = "\n\ndef opaque(value):\n    return value\n\n\n"


class DifferentialRun(NamedTuple):
    side: str
    """A target; "reference" for the original; "prepared" for what runs before a script."""
    arguments: str
    """For a target, "literal" or "opaque"."""
    mode: str


PREPARATION = DifferentialRun("prepared", "", "script")


@dataclass(eq=False)
class DifferentialTrial:
    """One example. Each target gets it as written, and with the API's literal arguments hidden from unfluid."""

    declaration: object
    number: int
    case: object
    outcomes: dict = field(default_factory=dict)
    """The file that holds the outcome of each `DifferentialRun`."""

    @property
    def id(self):
        return f"{self.declaration.name.removeprefix('fluid.')}-{self.number}"

    @property
    def modes(self):
        if isinstance(self.case, Script):
            return ("script",)
        return self.case.modes or self.declaration.options.get("modes", ("static", "dygraph"))

    @property
    def reference(self):
        return self.case.reference

    def is_left_on(self, target):
        is_manual = isinstance(self.declaration.form_for(target), Manual) and "as_class" not in self.declaration.options
        return is_manual or target in self.case.left_on

    @cached_property
    def code(self):
        return textwrap.dedent(self.case.code).strip()

    @cached_property
    def inputs(self):
        if isinstance(self.case, Script):
            return {}
        names = [node for node in ast.walk(ast.parse(self.code)) if isinstance(node, ast.Name)]
        read = {node.id for node in names if isinstance(node.ctx, ast.Load)}
        return {name: value for name, value in {**STANDARD, **self.case.inputs}.items() if name in read}

    def source(self, code, preamble="\n"):
        if isinstance(self.case, Script):
            return f"{EXAMPLE_IMPORTS}{preamble}{code}\n"
        lines = code.split("\n")
        last = ast.parse(code).body[-1].lineno - 1
        lines[last] = "return " + lines[last]
        body = textwrap.indent("\n".join(lines), "    ")
        return f"{EXAMPLE_IMPORTS}{preamble}def case({', '.join(self.inputs)}):\n{body}\n"

    @cached_property
    def migrations(self):
        sources = {"literal": self.source(self.code)}
        hidden = _hide_literals(self.code, self.declaration.name.rpartition(".")[2])
        if "opaque(" in hidden:
            sources["opaque"] = self.source(hidden, OPAQUE)
        return {
            (target, kind): migrate_text(text, target, paddle=self.reference)
            for target in VERSIONS
            for kind, text in sources.items()
        }


def _hide_literals(code, callee):
    tree = ast.parse(code)

    def hide(node):
        is_literal = isinstance(node, (ast.Constant, ast.UnaryOp, ast.List, ast.Tuple))
        return ast.Call(ast.Name("opaque"), [node], []) if is_literal else node

    for call in list(ast.walk(tree)):
        if isinstance(call, ast.Call) and ast.unparse(call.func).rpartition(".")[2] in (callee, callee + "Optimizer"):
            call.args = [hide(argument) for argument in call.args]
            for keyword in call.keywords:
                keyword.value = hide(keyword.value)
    return ast.unparse(tree)


def all_trials():
    return [
        DifferentialTrial(declaration, number, Example(case) if isinstance(case, str) else case)
        for declaration in registry().every
        for number, case in enumerate(declaration.examples, 1)
    ]


def run_trials(trials, folder):
    """Fill in the `outcomes` of each trial."""
    preparations, jobs, support = defaultdict(list), defaultdict(list), []
    for index, trial in enumerate(trials):
        home = folder / str(index)
        (home / "prepared").mkdir(parents=True)
        if getattr(trial.case, "prepare", ""):
            preparations[trial.reference].append(
                _job(trial, home, PREPARATION, EXAMPLE_IMPORTS + textwrap.dedent(trial.case.prepare))
            )
        try:
            runnable = {key: migration for key, migration in trial.migrations.items() if not migration.findings}
        except Exception:  # The trial's own test meets this error again.
            continue
        for mode in trial.modes:
            jobs[trial.reference].append(
                _job(trial, home, DifferentialRun("reference", "", mode), trial.source(trial.code))
            )
            for (target, arguments), migration in runnable.items():
                jobs[VERSIONS[target]].append(
                    _job(trial, home, DifferentialRun(target, arguments, mode), migration.text)
                )
                support += filter(None, [migration.support])
    (folder / "paddle_support.py").write_text(render_support_module(support, "3"))
    for version, batch in preparations.items():
        _run(version, batch, folder)
    for job in (job for batch in jobs.values() for job in batch if job["mode"] == "script"):
        shutil.copytree(Path(job["folder"]).with_name("prepared"), job["folder"], dirs_exist_ok=True)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda version: _run(version, jobs[version], folder), sorted(jobs, reverse=True)))


def _job(trial, home, run, text):
    name = "-".join(run)
    folder = home / ("prepared" if run == PREPARATION else name)
    folder.mkdir(exist_ok=True)
    (home / f"{name}.py").write_text(text)
    trial.outcomes[run] = home / f"{name}.json"
    return {
        "mode": run.mode,
        "folder": str(folder),
        "path": str(home / f"{name}.py"),
        "output": str(trial.outcomes[run]),
        "inputs": trial.inputs,
        "gradients": getattr(trial.case, "gradients", False),
    }


def _run(version, jobs, folder):
    if jobs:
        environment = {
            **os.environ,
            "OMP_NUM_THREADS": "1",
            "MKL_NUM_THREADS": "1",
            "CPU_NUM": "1",
            "FLAGS_initial_cpu_memory_in_mb": "4",
            "PYTHONPATH": "",
        }
        command = [python_of(version), Path(__file__).with_name("runner.py"), folder]
        ordered = sorted(jobs, key=lambda job: job["mode"] == "script")
        done = subprocess.run(
            command, input=json.dumps(ordered), env=environment, capture_output=True, text=True, errors="replace"
        )
        assert done.returncode == 0, done.stderr[-2000:]
