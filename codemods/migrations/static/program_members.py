"""Methods and attributes of programs, blocks and variables, most of which Paddle 3 took away."""

import ast
import re

from ....analysis import fluid_api
from ....analysis.names import resolve
from ....analysis.origins import Origin, called_definition, class_of_self, literal, origins
from ....analysis.outline import outline_of
from ..engine import STATIC, Call, Decline, Example, Script, Site, method, syntax
from ..engine.support_module import is_support_module
from .example_model import with_model
from .receivers import is_static_on_3, last_name, program_of_block, seems_block, seems_program

_NAMED_ON_3 = frozenset(
    fluid_api.canonical(f"fluid.{name}")
    for name in "data layers.data layers.create_parameter ParamAttr WeightNormParamAttr core.PaddleTensor".split()
)
_LISTS_OF_NAMED = frozenset({"all_parameters", "iter_parameters", "list_vars", "parameters"})
_NEVER_A_TENSOR = re.compile(r"(^|_)(args|cfg|config|conf|flags|opts?)$|attr$", re.IGNORECASE)
_TEMPORARY = re.compile(r"[\w./@]+_\d+\.tmp_\d+|tmp_\d+")
_EDITS_BY_HAND = (
    "Paddle 3's programs hold no operator descriptions to read or edit. Build the graph with `paddle` calls; "
    "--target 2.6 keeps this code."
)


def _is_static_file(site: Site) -> bool:
    return outline_of(site.module).modes == {"static"}


def _receiver(call: Call) -> ast.expr | None:
    """The receiver, unless the code is not static on Paddle 3 or the method is the project's own."""
    is_own = isinstance(call.node, ast.Call) and called_definition(call.module, call.node)
    return call["self"] if is_static_on_3(call) and not is_own else None


@method(
    "Program.clone",
    Script("""
        scale = layers.create_parameter([3], "float32", default_initializer=fluid.initializer.Constant(2.0))
        out = layers.dropout(layers.batch_norm(fluid.data("x", [None, 3]) * scale), 0.5)
        loss = layers.mean(out * out)
        fluid.optimizer.SGD(0.5).minimize(loss)
        test = fluid.default_main_program().clone(for_test=True)
        exe = fluid.Executor(fluid.CPUPlace())
        exe.run(fluid.default_startup_program())
        feed = {"x": np.arange(12, dtype="float32").reshape(4, 3)}
        result = [exe.run(program, feed, [out, loss.name]) for program in (test, test.clone(), test)]
    """),
    Script("""
        x = fluid.data("x", [None, 2])
        shifted = x + 1
        one = fluid.ParamAttr(initializer=fluid.initializer.Constant(1.0))
        program = fluid.default_main_program().clone()
        with fluid.program_guard(program):
            loss = layers.mean(layers.fc(layers.elementwise_mul(x, shifted), 1, param_attr=one))
            test = program.clone(for_test=True)
            fluid.optimizer.SGD(0.1).minimize(loss)
        exe = fluid.Executor(fluid.CPUPlace())
        exe.run(fluid.default_startup_program())
        feed = {"x": np.float32([[1, 2], [3, 4]])}
        result = [exe.run(chosen, feed, [loss, shifted]) for chosen in (program, test, program)]
    """),
    with_model("copy = main.clone()\nresult = [exe.run(copy, batch, [loss]), exe.run(test, batch, [loss]), step()]"),
)
def clone(call: Call) -> str | None:
    """For Paddle 3, the support module's `clone`, from which the original's variables can be fetched."""
    receiver = _receiver(call)
    if receiver and ("for_test" in call.supplied or seems_program(call, receiver) or _is_static_file(call)):
        return "support.clone(self, for_test=for_test)"
    return None


_PARAMETER_NAMES = with_model("""
    block = main.global_block()
    cloned = sorted(test.global_block().all_parameters(), key=lambda var: var.name)
    listings = main.all_parameters(), cloned, block.iter_parameters()
    result = [[(var.name, list(var.shape), var.trainable) for var in listed] for listed in listings]
""")


def _parameters(call: Call) -> str | None:
    """For Paddle 3, whose own list is reversed, the support module's `all_parameters`."""
    if not (receiver := _receiver(call)):
        return None
    if seems_block(call, receiver) or call.name.endswith("iter_parameters"):
        return f"support.all_parameters({program_of_block(call, receiver)})"
    return "support.all_parameters(self)"


method("Program.all_parameters", _PARAMETER_NAMES)(_parameters)
method("framework.Block.iter_parameters()", _PARAMETER_NAMES)(_parameters)


@method(
    "Program.list_vars",
    with_model("result = [sorted(var.name for var in p.list_vars() if var.persistable) for p in (test, main)]"),
)
def list_vars(call: Call) -> str | None:
    """For Paddle 3, the variables that have a name: inputs, parameters and other persistable ones."""
    return "support.list_vars(self)" if _receiver(call) else None


_BY_NAME = with_model("""
    block = main.current_block()
    wanted = [main.global_block().var("fc_0.w_0"), main.block(0).var(loss.name), block.vars["x"]]
    result = [exe.run(main, batch, wanted), block.has_var("fc_1.b_0"), block.has_var("absent")]
""")


def _variable_by_name(call: Call) -> str | None:
    """For Paddle 3, a look-up through the support module."""
    receiver = _receiver(call)
    if not receiver or not seems_block(call, receiver):
        return None
    owner = program_of_block(call, receiver)
    return f"name in support.named_vars({owner})" if call.name.endswith("has_var") else f"support.lookup({owner}, name)"


method("framework.Block.var(name)", _BY_NAME)(_variable_by_name)
method("framework.Block.has_var(name)", _BY_NAME)(_variable_by_name)


def _global_block(call: Call) -> str | None:
    """For Paddle 3, `global_block()`, which is the only block that a program lists."""
    receiver = _receiver(call)
    if not receiver or not seems_program(call, receiver):
        return None
    if "index" in call.supplied and call.literal("index") != 0:
        raise Decline(_EDITS_BY_HAND)
    return "self.global_block()"


method("Program.block(index)", _BY_NAME)(_global_block)
method("Program.current_block()", _BY_NAME)(_global_block)


@method("Program.to_string", "isinstance(x.block.program.to_string(True), str)", modes=STATIC)
def to_string(call: Call) -> str | None:
    """For Paddle 3, `str(program)`."""
    receiver = _receiver(call)
    call.ignore("throw_on_error", "with_details")
    return "str(self)" if receiver and seems_program(call, receiver) else None


_BLOCK_MEMBERS = frozenset(
    "vars ops desc create_var create_parameter append_op _insert_op _prepend_op _remove_op _remove_var _rename_var "
    "_clone_variable _var_recursive _find_var_recursive".split()
)
_PROGRAM_MEMBERS = frozenset({"desc", "_prune", "_prune_with_input", "_inference_optimize"})


@syntax(
    "block-internals",
    [ast.Attribute],
    lambda node: node.attr in _BLOCK_MEMBERS or node.attr in _PROGRAM_MEMBERS,
    "x.shape and 'x' in fluid.default_main_program().global_block().vars",
    Example("z = x + y\n[op.type for op in fluid.default_main_program().global_block().ops]", left_on=("3",)),
    modes=STATIC,
)
def block_internals(site: Site) -> str | None:
    """For Paddle 3, `block.vars` goes through the support module, and code that edits operators gets a TODO."""
    node = site.node
    if not is_static_on_3(site) or not isinstance(node, ast.Attribute) or not isinstance(node.ctx, ast.Load):
        return None
    if node.attr in _BLOCK_MEMBERS and seems_block(site, node.value):
        if node.attr == "vars":
            return f"support.named_vars({program_of_block(site, node.value)})"
        raise Decline(_EDITS_BY_HAND)
    if node.attr in _PROGRAM_MEMBERS and seems_program(site, node.value):
        raise Decline(_EDITS_BY_HAND)
    return None


@syntax(
    "variable-name",
    [ast.Attribute],
    lambda node: node.attr == "name" and isinstance(node.ctx, ast.Load),
    with_model("""
        def names(values):
            return [value.name for value in values]

        class Metric:
            name = "error"

        hidden.persistable = loss.persistable = True
        wanted = names([hidden, loss, x]) + ["fc_0.w_0"]
        result = [exe.run(test, batch, wanted), exe.run(main, batch, wanted + ["fc_1.w_0@GRAD"]), names([Metric, y])]
    """),
)
def variable_name(site: Site) -> str | None:
    """For Paddle 3, `name_of(value)` wherever the value may be an intermediate one, which has no name there."""
    node = site.node
    if not is_static_on_3(site) or not isinstance(node, ast.Attribute):
        return None
    if _NEVER_A_TENSOR.search(last_name(node.value)) or class_of_self(site.module, node.value):
        return None
    if isinstance(resolve(site.module, node.value), str):
        return None
    sources = origins(site.module, node.value)
    if all(map(_has_own_name, sources)):
        return None
    is_fluid_file = outline_of(site.module).fluid_names or "fetch" in site.module.text
    if not is_fluid_file and not any(fluid_api.is_fluid(origin.callee or "") for origin in sources):
        return None
    site.bind(value=node.value)
    return "support.name_of(value)"


def _has_own_name(origin: Origin) -> bool:
    if origin.callee == "paddle.static.data" or is_support_module(origin.module.path):
        return True  # An earlier run made this value, and saw that it has a name.
    if callee := origin.callee:
        is_outside = callee.partition(".")[0] in ("argparse", "tempfile", "pathlib", "tarfile", "io", "threading")
        return callee in _NAMED_ON_3 or callee == "builtins.open" or is_outside
    binder = origin.module.parent(origin.node)
    if isinstance(binder, ast.For | ast.comprehension) and binder.target is origin.node:
        return isinstance(binder.iter, ast.Call) and last_name(binder.iter) in _LISTS_OF_NAMED
    if isinstance(binder, ast.withitem):
        return _has_own_name(Origin(origin.module, binder.context_expr))
    return False


@syntax(
    "temporary-by-name",
    [ast.Constant],
    lambda node: isinstance(node.value, str) and "tmp_" in node.value and bool(_TEMPORARY.fullmatch(node.value)),
    with_model('result = exe.run(test, batch, fetch_list=["fc_0.tmp_1"])', only_2_6=True),
)
def temporary_by_name(site: Site) -> None:
    """A literal such as "fc_0.tmp_1" gets a TODO for Paddle 3, and a note for 2.6, where the name may have moved."""
    module, name = site.module, literal(site.node)
    if site.mode == "dygraph" or name.startswith("save_infer_model/"):
        return
    if "." not in name and "fetch" not in module.code(module.statement(site.node)):
        return
    used = outline_of(module).fluid_names
    if used & {"fluid.io.load_inference_model", "fluid.core.AnalysisConfig"} and "fluid.data" not in used:
        site.note(f"`{name}` exists in a model that 1.x saved; one that the migrated code saves may name it otherwise.")
    elif site.target == "3":
        raise Decline(
            f"Paddle 3 gives intermediate values no names, so `{name}` finds nothing. Use the variable that the layer "
            "returns; --target 2.6 still names them."
        )
    else:
        site.note(f"rewritten layers may name their results otherwise than `{name}`. Use the variable itself.")
