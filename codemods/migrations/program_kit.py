"""What the families of programs, feeding and checkpoints share: evidence about receivers, and example programs."""

import ast
import re
import textwrap

from ...analysis.origins import origins
from ...analysis.outline import outline_of, reachable_modes
from .engine import Call, Script, Site

_PROGRAM_MAKERS = frozenset({"fluid.Program", "fluid.default_main_program", "fluid.default_startup_program"})
_PROGRAM_NAME = re.compile(r"prog(?!ress)|startup", re.IGNORECASE)
_BLOCK_NAME = re.compile(r"(^|_)(block|blk)$")
_BLOCK_GETTERS = frozenset({"global_block", "current_block", "block"})


def is_static_code(site: Site) -> bool:
    """Whether the node may run in static mode: only code that shows dygraph alone does not."""
    own = outline_of(site.module).modes
    return site.mode == "static" or (site.mode is None and (own or reachable_modes(site.module)) != {"dygraph"})


def is_static_on_3(site: Site) -> bool:
    return site.target == "3" and is_static_code(site)


def same_arguments(call: Call, without: tuple[str, ...] = ()) -> str:
    """The template of a call's arguments as they are written, for a successor with the same parameters."""
    positional = getattr(call.node, "args", ())
    arguments: list[str] = []
    needs_keyword = False
    for name in call.supplied:
        needs_keyword = name != "self" and (needs_keyword or name in without or call[name] not in positional)
        if name not in ("self", *without):
            arguments.append(f"{name}={name}" if needs_keyword else name)
    return ", ".join(arguments)


def last_name(node: ast.AST) -> str:
    """The `b` of `b`, `a.b`, `a.b()` or a parameter `b`."""
    node = node.func if isinstance(node, ast.Call) else node
    return str(getattr(node, "id", None) or getattr(node, "attr", None) or getattr(node, "arg", ""))


def seems_program(site: Site, node: ast.expr) -> bool:
    return bool(_PROGRAM_NAME.search(last_name(node))) or any(
        origin.callee in _PROGRAM_MAKERS or _PROGRAM_NAME.search(last_name(origin.node))
        for origin in origins(site.module, node, guess=True)
    )


def seems_block(site: Site, node: ast.expr) -> bool:
    for origin in origins(site.module, node, guess=True):
        found = origin.node
        if isinstance(found, ast.Call):
            if isinstance(found.func, ast.Attribute) and found.func.attr in _BLOCK_GETTERS:
                return found.func.attr != "block" or seems_program(site, found.func.value)
        elif _BLOCK_NAME.search(last_name(found)):
            return True
    return False


def program_of_block(site: Site, block: ast.expr) -> str:
    """The template of the program that holds a block."""
    if isinstance(block, ast.Call) and isinstance(block.func, ast.Attribute) and block.func.attr == "global_block":
        site.bind(owner=block.func.value)
        return "owner"
    site.bind(owner=block)
    return "owner.program"


_MODEL = """
def weight(*shape):
    values = np.sin(np.arange(np.prod(shape)) + 1.0).reshape(shape).astype("float32")
    return fluid.ParamAttr(initializer=fluid.initializer.NumpyArrayInitializer(values))

def stored(name):
    return np.array(fluid.global_scope().find_var(name).get_tensor())

def samples():
    for row in np.cos(np.arange(24.0)).reshape(6, 4):
        yield row[:3], row[3:]

batch = {"x": np.float32([x for x, _ in samples()]), "y": np.float32([y for _, y in samples()])}
place = fluid.CPUPlace()
exe = fluid.Executor(place)
main, startup = fluid.default_main_program(), fluid.default_startup_program()
INPUTS
hidden = layers.fc(x, 4, act="tanh", param_attr=weight(3, 4))
prediction = layers.fc(hidden, 1, param_attr=weight(4, 1))
loss = layers.mean((prediction - y) * (prediction - y))
test = main.clone(for_test=True)
fluid.optimizer.Adam(0.1).minimize(loss)
exe.run(startup)

def step():
    return exe.run(main, feed=batch, fetch_list=[loss])[0]
"""
PLAIN_INPUTS = 'x, y = fluid.data("x", [None, 3]), fluid.data("y", [None, 1])\n'


def with_model(code: str, *, after: str = "", inputs: str = PLAIN_INPUTS, only_2_6: bool = False) -> Script:
    """An example that follows a small model. `after` is what real 1.8.5 does with that model beforehand."""
    model = _MODEL.replace("INPUTS", textwrap.dedent(inputs).strip())
    prepare = model + textwrap.dedent(after) if after else ""
    return Script(model + textwrap.dedent(code), prepare=prepare, left_on=("3",) if only_2_6 else ())
