"""CPU time of one training step of sequence models: on 1.8.5, and migrated to each target.

scripts/run python benchmarks/sequence_steps.py [MODEL...]
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tables import print_head, print_row

from unfluid.analysis.dialects.versions import REFERENCE
from unfluid.api import migrate
from unfluid.verify.runtimes import ensure_runtime
from unfluid.verify.runtimes.releases import TARGETS

LONGEST = (25, 50, 100, 200, 400)

# Each makes `cost` from `vectors` and `tags`.
MODELS = {
    "DynamicRNN": """
rnn = layers.DynamicRNN()
with rnn.block():
    vector, before = rnn.step_input(vectors), rnn.memory(shape=[128])
    state = layers.fc([vector, before], 128, act="tanh")
    rnn.update_memory(before, state)
    rnn.output(state)
cost = layers.softmax_with_cross_entropy(layers.fc(rnn(), 20), tags)
""",
    "CRF": """
cost = layers.linear_chain_crf(layers.fc(vectors, 20), tags, fluid.ParamAttr(name="transitions"))
""",
}
PROGRAM = """
import json
import statistics
import time

import numpy as np
import paddle.fluid as fluid
from paddle.fluid import layers

words = fluid.data("words", [None, 1], "int64", lod_level=1)
tags = fluid.data("tags", [None, 1], "int64", lod_level=1)
vectors = layers.embedding(words, [1000, 128])
{model}
loss = layers.mean(cost)
fluid.optimizer.SGD(0.01).minimize(loss)
place = fluid.CPUPlace()
exe = fluid.Executor(place)
exe.run(fluid.default_startup_program())
rng, medians = np.random.RandomState(0), []
for longest in {longest}:
    lengths = rng.permutation(np.linspace(5, longest, 32).astype(int)).tolist()
    ids = fluid.create_lod_tensor(rng.randint(0, 20, [sum(lengths), 1]).astype("int64"), [lengths], place)
    seconds = []
    for _ in range(12):
        start = time.process_time()
        exe.run(feed={{"words": ids, "tags": ids}}, fetch_list=[loss])
        seconds.append(time.process_time() - start)
    medians.append(statistics.median(seconds[2:]))
print(json.dumps(medians))
"""


def step_seconds(model: str, target: str | None) -> list[float]:
    """The median for each length, with 32 sequences from 5 steps up to it. None is the original."""
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "train.py")
        script.write_text(PROGRAM.format(model=MODELS[model], longest=LONGEST), encoding="utf-8")
        if target and (left := migrate(script, target=target, write=True).findings):
            raise SystemExit(f"{model} does not migrate to {target}: {left[0].message}")
        python = ensure_runtime(TARGETS[target] if target else REFERENCE).python
        environment = {**os.environ, "OMP_NUM_THREADS": "1", "PYTHONPATH": ""}
        done = subprocess.run([python, script], env=environment, capture_output=True, text=True, timeout=600)
    if done.returncode:
        raise SystemExit(f"{model} fails on {target or REFERENCE}:\n{done.stderr[-2000:]}")
    return list(json.loads(done.stdout.splitlines()[-1]))


def main(models: list[str]) -> None:
    if unknown := set(models) - set(MODELS):
        raise SystemExit(f"no such model: {min(unknown)}. Choose from {', '.join(MODELS)}.")
    print_head("model", "longest sequence", REFERENCE, *TARGETS.values())
    for model in models or MODELS:
        columns = [step_seconds(model, target) for target in (None, *TARGETS)]
        for longest, original, *migrated in zip(LONGEST, *columns, strict=True):
            cells = (f"{seconds * 1000:.0f} ms ({seconds / original:.1f}x)" for seconds in migrated)
            print_row(model, longest, f"{original * 1000:.0f} ms", *cells)


if __name__ == "__main__":
    main(sys.argv[1:])
