"""Small training programs, each with one backward fault or a sound look-alike, and their reference repairs.

A variants file holds cases under headings of the form `== name | runtime | rule, rule`, or `... | sound`. A rule that
ends in `!` is reported but not repaired. `-- path` starts another file of the case. `stop«x»` and `free«x»` are `x` in
the program, and the harness's own repair of `x` in the reference; `«a¦b»` is `a` in the program and `b` there.

A static case computes `out`, or calls `minimize` on a `loss` itself. A dygraph case defines `Net`.
"""

import json
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from kit.runtimes import python_of
from unfluid.analysis.program.project import Project
from unfluid.codemods.repairs.faults import merge_faults
from unfluid.codemods.repairs.finding import examine
from unfluid.codemods.repairs.writing import render_repairs

_HEADER = """\
import harness
import numpy as np
import paddle
import paddle.fluid as fluid
from paddle.fluid import dygraph, layers

"""
_DATA = {
    "x": 'x = fluid.data("x", [4, 3], "float32")',
    "image": 'image = fluid.data("image", [4, 3, 2, 2], "float32")',
    "ids": 'ids = fluid.data("ids", [4, 2], "int64")',
    "rows": 'rows = fluid.data("rows", [4], "int32")',
    "words": 'words = fluid.data("words", [None, 3], "float32", lod_level=1)',
    "tags": 'tags = fluid.data("tags", [None, 1], "int64", lod_level=1)',
}
_MINIMIZE = """
loss = layers.mean(layers.square(out - 0.3))
fluid.optimizer.SGD(0.1).minimize(loss)
"""
_DYGRAPH_LOOP = """
with dygraph.guard(fluid.CPUPlace()):
    net = Net()
    harness.initialise(net)
    optimizer = fluid.optimizer.SGD(0.1, parameter_list=net.parameters())
    for step in range(harness.STEPS):
        batch = harness.batch()
        out = net({arguments})
        loss = layers.mean(layers.square(out - 0.3))
        loss.backward()
        optimizer.minimize(loss)
        net.clear_gradients()
        harness.note(loss, net)
"""
_MARK = re.compile(r"(stop|free)?«([^«»¦]*)(?:¦([^«»]*))?»")


@dataclass(frozen=True)
class Variant:
    name: str
    runtime: str
    rules: tuple[str, ...]
    files: dict[str, str]

    @property
    def is_repairable(self):
        return bool(self.rules) and not any(rule.endswith("!") for rule in self.rules)

    def write(self, folder, *, as_reference=False):
        for name, text in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            while _MARK.search(text):
                text = _MARK.sub(_reference if as_reference else r"\2", text)
            (folder / name).write_text(text if name == "train.py" else f"import harness\n{text}")
        return folder


def read_variants(folder):
    texts = (path.read_text(encoding="utf-8") for path in sorted(folder.glob("*.txt")))
    return [variant_of(case) for text in texts for case in re.split(r"(?m)^== ", text)[1:]]


def faults_in(folder, paddle=None):
    project = Project([folder])
    examinations = [examine(project, path, paddle) for path in sorted(folder.rglob("*.py"))]
    return merge_faults(fault for each in examinations for fault in each.faults)


def repair_in_place(folder, paddle=None):
    faults = faults_in(folder, paddle)
    for path in {fault.finding.path for fault in faults}:
        own = [fault for fault in faults if fault.finding.path == path]
        path.write_text(render_repairs(Project([folder]).module(path), own).text)
    return faults


def train(runtime, folders):
    """What each program learned, or its error, by folder."""
    command = [python_of(runtime), Path(__file__).with_name("harness.py"), *folders]
    # By default each forked program would first touch 500 MB.
    environment = os.environ | {"FLAGS_initial_cpu_memory_in_mb": "4", "OMP_NUM_THREADS": "1"}
    done = subprocess.run(command, capture_output=True, text=True, timeout=1800, cwd=folders[0], env=environment)
    assert done.returncode == 0, done.stderr
    return {Path(folder): result for folder, result in json.loads(done.stdout.splitlines()[-1]).items()}


def _reference(mark):
    return f"harness.{mark[1]}({mark[2]})" if mark[1] else mark[3]


def variant_of(case):
    heading, _, text = case.partition("\n")
    name, runtime, rules = heading.split(" | ")
    body, *others = re.split(r"(?m)^-- (\S+)\n", text)
    files = dict(zip(others[::2], others[1::2], strict=True))
    return Variant(
        name, runtime, () if rules == "sound" else tuple(rules.split(", ")), files | {"train.py": _script(body)}
    )


def _script(body):
    if "backward()" in body:
        return _HEADER + body
    if "class Net" in body:
        parameters = re.findall(r"def forward\(self, (.*)\)", body[body.index("class Net") :])[0].split(", ")
        arguments = ", ".join(f'dygraph.to_variable(batch["{name}"])' for name in parameters)
        return _HEADER + body + _DYGRAPH_LOOP.format(arguments=arguments)
    data = "".join(f"{line}\n" for name, line in _DATA.items() if re.search(rf"(?<![\w\"]){name}\b", body))
    training = "" if "minimize" in body else _MINIMIZE
    return _HEADER + data + body + training + "harness.train_static(loss)\n"
