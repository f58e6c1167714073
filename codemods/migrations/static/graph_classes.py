"""The classes of a graph's parts: tensors, variables, parameters, blocks and operators."""

import ast

from ....analysis.program.names import qualified_name
from ..engine import (
    STATIC,
    Decline,
    Example,
    Manual,
    Site,
    api,
    manual,
    syntax,
)
from .example_model import with_model

_FILL = "t = fluid.Tensor()\nt.set(np.ones((3, 2), 'float32'), fluid.CPUPlace())\n"
api("Tensor", "paddle.base.Tensor", _FILL + "np.array(t), t.shape(), isinstance(t, fluid.LoDTensor)")
api(
    "LoDTensorArray",
    "paddle.base.core.LoDTensorArray",
    _FILL + "array = fluid.LoDTensorArray()\narray.append(t)\nnp.array(array[0])",
    on3="paddle.base.core.DenseTensorArray",
)


def _variable_class(site: Site) -> str:
    parent = site.module.parent(site.node)
    if isinstance(parent, ast.Compare):
        return "paddle.pir.Value"
    is_annotation = isinstance(parent, ast.arg | ast.FunctionDef | ast.AnnAssign)
    return "paddle.Tensor" if is_annotation else "(paddle.Tensor, paddle.pir.Value)"


def _parameter_class(site: Site) -> str:
    if isinstance(site.module.parent(site.node), ast.Compare):
        raise Decline("in Paddle 3 a parameter has no class of its own. Test with `isinstance` and migrate again.")
    return "paddle.base.framework.EagerParamBase" if site.mode == "dygraph" else "support.Parameter"


def _only_tested_for(advice: str) -> Manual:
    return Manual(f"on Paddle 3 this class can be tested for, but not called or changed. {advice}")


api(
    "Variable",
    "paddle.static.Variable",
    "isinstance(x, fluid.Variable), isinstance(1, (list, fluid.Variable)), isinstance(x + y, (list, fluid.Variable))",
    Example("type(x) == fluid.framework.Variable", modes=STATIC),
    on3=_only_tested_for("Values come from operations such as `paddle.static.data`; --target 2.6 keeps it."),
    as_class=_variable_class,
)
api(
    "framework.Parameter",
    "paddle.base.framework.Parameter",
    with_model("""
        result = [
            sorted(var.name for var in program.list_vars() if isinstance(var, fluid.framework.Parameter))
            for program in (main, startup)
        ]
    """),
    on3=_only_tested_for("Use `paddle.create_parameter`, or the program's own parameter; --target 2.6 keeps it."),
    as_class=_parameter_class,
)


@syntax(
    "parameter-test",
    [ast.Call],
    lambda node: getattr(node.func, "id", "") == "isinstance" and len(node.args) == 2,
    with_model("result = [isinstance(var, fluid.framework.Parameter) for var in (x, main.all_parameters()[0], 1)]"),
)
def parameter_test(site: Site) -> str | None:
    """For 2.6, `paddle.framework.is_parameter` in place of a test for that class, which is private."""
    node = site.node
    assert isinstance(node, ast.Call)
    if site.target != "2.6" or qualified_name(site.module, node.args[1]) != "fluid.framework.Parameter":
        return None
    site.bind(value=node.args[0])
    return "paddle.framework.is_parameter(value)"


api(
    "framework.Block",
    "paddle.base.framework.Block",
    "isinstance(x.block, fluid.framework.Block)",
    on3=_only_tested_for("Blocks come from `cond` and `while_loop`; --target 2.6 keeps it."),
    as_class="paddle.pir.Block",
    modes=STATIC,
)
api(
    "framework.Operator",
    "paddle.base.framework.Operator",
    "isinstance(x, fluid.framework.Operator)",
    on3=_only_tested_for("Build the graph with `paddle` calls; --target 2.6 keeps it."),
    as_class="paddle.pir.Operation",
)
_OLD_IR_ONLY = Manual("this describes the old program format, which Paddle 3 does not build. --target 2.6 keeps it.")
for _name, _example in {
    "core.op_proto_and_checker_maker": "int(fluid.core.op_proto_and_checker_maker.OpRole.Backward)",
    "core.Graph": "fluid.core.Graph(x.block.program.desc).has('absent')",
    "framework.IrGraph": "fluid.framework.IrGraph(fluid.core.Graph(x.block.program.desc), for_test=True).is_test()",
    "framework.OpProtoHolder": "fluid.framework.OpProtoHolder.instance().get_op_proto('relu').type",
    "proto.framework_pb2": "fluid.proto.framework_pb2.VarType.FP32",
}.items():
    api(_name, f"paddle.base.{_name}", _example, on3=_OLD_IR_ONLY, modes=STATIC)
api(  # The header of a weight file, which has not changed.
    "proto.framework_pb2.VarType.TensorDesc",
    "paddle.base.proto.framework_pb2.VarType.TensorDesc",
    with_model("""
        from paddle.fluid.proto.framework_pb2 import VarType
        fluid.io.save_params(exe, "weights")
        with open("weights/fc_0.w_0", "rb") as file:
            header, size = VarType.TensorDesc(), file.read(20)[16]
            header.ParseFromString(file.read(size))
        result = [list(header.dims), header.data_type]
    """),
)


manual(
    "ComplexVariable",
    "complex numbers are ordinary tensors now. Build them with `paddle.complex`, and read them with `.real()` and "
    "`.imag()`, which are methods.",
)
