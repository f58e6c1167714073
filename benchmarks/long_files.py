"""Programs of any length, in the shapes that long files take. All but the repeated model have faults to repair."""

from collections.abc import Callable
from pathlib import Path
from textwrap import indent

MODEL = Path(__file__).parents[1] / "fixtures" / "migrate" / "static_attention_a.py"

_IMPORTS = "import paddle.fluid as fluid\n\n"
_INPUT = 'hidden = fluid.data("x", [None, 16], "float32")\n'
_TRAINING = "fluid.optimizer.SGD(0.1).minimize(fluid.layers.mean(hidden))\n"
# Ten lines that turn one `hidden` into the next. Most names are used again, as in a real script, and one is new.
_BLOCK = """\
# Block {number}
skip_{number} = fluid.layers.fc(hidden, 16, act="relu")
gate = fluid.layers.sigmoid(fluid.layers.fc(hidden, 16))
hidden = fluid.layers.elementwise_mul(skip_{number}, gate)
score = fluid.layers.reduce_mean(hidden, dim=1)
index = fluid.layers.cast(score * 5.9, "int32")
rows = fluid.layers.gather(hidden, index)
rows = fluid.layers.dropout(rows, 0.1)
hidden = fluid.layers.reshape(rows, [-1, 16]) + skip_{number}

"""


def _blocks(count: int) -> str:
    return "".join(_BLOCK.format(number=number) for number in range(count))


def repeated_model(scale: int) -> str:
    return MODEL.read_text(encoding="utf-8") * 10 * scale


def many_functions(scale: int) -> str:
    numbers = range(75 * scale)
    bodies = [indent(_BLOCK.format(number=number) + "return hidden\n", "    ") for number in numbers]
    functions = "".join(f"def block_{number}(hidden):\n{body}\n" for number, body in enumerate(bodies))
    calls = "".join(f"hidden = block_{number}(hidden)\n" for number in numbers)
    return _IMPORTS + functions + _INPUT + calls + _TRAINING


def long_script(scale: int) -> str:
    return _IMPORTS + _INPUT + _blocks(100 * scale) + _TRAINING


def long_function(scale: int) -> str:
    return f"{_IMPORTS}def train():\n{indent(_INPUT + _blocks(100 * scale) + _TRAINING, '    ')}\n\ntrain()\n"


def growing_collections(scale: int) -> str:
    uses = 'outputs["block {0}"] = hidden\nprint(outputs, fluid.default_main_program().all_parameters())\n'
    blocks = "".join(_BLOCK.format(number=number) + uses.format(number) for number in range(150 * scale))
    return f"{_IMPORTS}outputs = {{}}\n{_INPUT}{blocks}{_TRAINING}"


def data_table(scale: int) -> str:
    """At scale 10, just under the limit of 1 MiB."""
    row = "    " + "0, 1, 7, 3, 9, " * 6 + "2, 5,\n"
    return f"{_IMPORTS}TABLE = [\n{row * 1040 * scale}]\n{_INPUT}{_blocks(1)}{_TRAINING}"


SHAPES: dict[str, Callable[[int], str]] = {
    "one model, repeated": repeated_model,
    "many small functions": many_functions,
    "one long script": long_script,
    "one long function": long_function,
    "collections that grow": growing_collections,
    "a table of numbers": data_table,
}
