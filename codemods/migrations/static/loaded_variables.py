"""Variables that a script adds to a program only so that a checkpoint is read into them."""

import ast

from ....analysis.program.literals import literal
from ....analysis.usage.unused_results import is_never_used
from ....analysis.values import Kind
from ..engine import Call, Site, method
from .example_model import with_model

_KEYWORDS = frozenset({"name", "shape", "dtype"})


def only_declares(site: Site, call: ast.AST | None) -> bool:
    """Whether this `create_var` names a temporary variable that nothing computes with."""
    if not isinstance(call, ast.Call) or call.args:
        return False
    given = {each.arg for each in call.keywords if (each.arg, literal(each.value)) != ("persistable", False)}
    return given - {"type"} == _KEYWORDS and is_never_used(site.module, call)


@method(
    "framework.Block.create_var(name, shape, dtype, type=None, persistable=False)",
    with_model(
        """
        def read_statistics(program):
            block, added = program.global_block(), set()
            like = block.var("fc_0.b_0")
            mean = block.create_var(name="mean", type=like.type, shape=like.shape, dtype=like.dtype)
            added.add(mean)
            fluid.load(program, "weights", exe)

        read_statistics(main)
        result = stored("mean"), step()
        """,
        after="""
        layers.create_parameter([4], "float32", attr=fluid.ParamAttr("mean", weight(4).initializer))
        exe.run(startup)
        fluid.io.save_params(exe, "weights")
        """,
    ),
    drop="type persistable",
)
def create_var(call: Call) -> str | None:
    """For Paddle 3, where nothing computes with it, a record that makes `load` read the variable from a folder."""
    if call.may_be_static_on_3 and only_declares(call, call.node) and call.value("self").seems(Kind.BLOCK):
        return "support.declare_for_loading(self.program, name, shape, dtype)"
    return None
