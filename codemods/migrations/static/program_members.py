"""Methods and attributes of programs and blocks, most of which Paddle 3 took away."""

import ast

from ....analysis.program.calls import called_definition, callee_of, is_method_call, receiver_of
from ....analysis.program.modes import own_modes
from ....analysis.values import Kind
from ..engine import STATIC, Call, Decline, Example, Script, Site, method, syntax
from .example_model import with_model
from .loaded_variables import only_declares

EDITS_BY_HAND = (
    "Paddle 3's programs hold no operator descriptions to read or edit. Build the graph with `paddle` calls; "
    "--target 2.6 keeps this code."
)


def static_receiver(call: Call) -> ast.expr | None:
    """The receiver, unless the code is not static on Paddle 3 or the method is the project's own."""
    is_own = isinstance(call.node, ast.Call) and called_definition(call.module, call.node)
    return call["self"] if call.may_be_static_on_3 and not is_own else None


def _program_of_block(site: Site, block: ast.expr) -> str:
    """The template of the program that holds a block."""
    if is_method_call(block, "global_block"):
        site.bind(owner=receiver_of(block))
        return "owner"
    site.bind(owner=block)
    return "owner.program"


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
    receiver = static_receiver(call)
    is_static_file = own_modes(call.module) == {"static"}  # Tensors had no `clone` there.
    if receiver and ("for_test" in call.supplied or is_static_file or call.value_at(receiver).seems(Kind.PROGRAM)):
        return "support.clone(self, for_test=for_test)"
    return None


_PARAMETER_NAMES = with_model("""
    block = main.global_block()
    cloned = sorted(test.global_block().all_parameters(), key=lambda var: var.name)
    unseen = eval("block")
    listings = main.all_parameters(), cloned, block.iter_parameters(), unseen.all_parameters()
    result = [[(var.name, list(var.shape), var.trainable) for var in listed] for listed in listings]
""")


@method("framework.Block.iter_parameters()", _PARAMETER_NAMES)
@method("Program.all_parameters", _PARAMETER_NAMES)
def parameters(call: Call) -> str | None:
    """For Paddle 3, whose own list is reversed, the support module's `all_parameters`."""
    if not (receiver := static_receiver(call)):
        return None
    if call.name.endswith("iter_parameters") or call.value_at(receiver).seems(Kind.BLOCK):
        return f"support.all_parameters({_program_of_block(call, receiver)})"
    return "support.all_parameters(self)"


@method(
    "Program.list_vars",
    with_model("result = [sorted(var.name for var in p.list_vars() if var.persistable) for p in (test, main)]"),
)
def list_vars(call: Call) -> str | None:
    """For Paddle 3, the variables that have a name: inputs, parameters and other persistable ones."""
    return "support.list_vars(self)" if static_receiver(call) else None


_BY_NAME = with_model("""
    block = main.current_block()
    wanted = [main.global_block().var("fc_0.w_0"), main.block(0).var(loss.name), block.vars["x"]]
    result = [exe.run(main, batch, wanted), block.has_var("fc_1.b_0"), block.has_var("absent")]
""")


@method("framework.Block.has_var(name)", _BY_NAME)
@method("framework.Block.var(name)", _BY_NAME)
def variable_by_name(call: Call) -> str | None:
    """For Paddle 3, a look-up through the support module."""
    receiver = static_receiver(call)
    if not receiver or not call.value_at(receiver).seems(Kind.BLOCK):
        return None
    owner = _program_of_block(call, receiver)
    return f"name in support.named_vars({owner})" if call.name.endswith("has_var") else f"support.lookup({owner}, name)"


@method("Program.current_block()", _BY_NAME)
@method("Program.block(index)", _BY_NAME)
def global_block(call: Call) -> str | None:
    """For Paddle 3, `global_block()`, which is the only block that a program lists."""
    receiver = static_receiver(call)
    if not receiver or not call.value_at(receiver).seems(Kind.PROGRAM):
        return None
    if "index" in call.supplied and call.literal("index") != 0:
        raise Decline(EDITS_BY_HAND)
    return "self.global_block()"


@method("Program.to_string", "isinstance(x.block.program.to_string(True), str)", modes=STATIC)
def to_string(call: Call) -> str | None:
    """For Paddle 3, `str(program)`."""
    receiver = static_receiver(call)
    call.ignore("throw_on_error", "with_details")
    return "str(self)" if receiver and call.value_at(receiver).seems(Kind.PROGRAM) else None


@syntax(
    "program-parsed",
    [ast.Attribute],
    lambda node: node.attr == "parse_from_string",
    Example("x.block.program.parse_from_string(fluid.Program().desc.serialize_to_string()).num_blocks", left_on=("3",)),
    modes=STATIC,
)
def program_parsed(site: Site) -> None:
    """For Paddle 3, a TODO where `parse_from_string` is called on a program and not on its class."""
    node = site.node
    assert isinstance(node, ast.Attribute)
    if site.may_be_static_on_3 and site.value_at(node.value).likely.is_a(Kind.PROGRAM):
        raise Decline(
            "Paddle 3's programs are not parsed from bytes. Use `paddle.static.load_inference_model`; "
            "--target 2.6 keeps this code."
        )


_BLOCK_MEMBERS = frozenset(
    "vars desc create_var create_parameter append_op _insert_op _prepend_op _remove_op _remove_var _rename_var "
    "_clone_variable _var_recursive _find_var_recursive".split()
)
_PROGRAM_MEMBERS = frozenset({"desc", "_prune_with_input", "_inference_optimize"})
_HAVE_FORMS = frozenset({"flush", "_set_version", "serialize_to_string"})


@syntax(
    "block-internals",
    [ast.Attribute],
    lambda node: node.attr in _BLOCK_MEMBERS or node.attr in _PROGRAM_MEMBERS,
    "x.shape and 'x' in fluid.default_main_program().global_block().vars",
    Example("x.block.desc.has_var(b'x')", left_on=("3",)),
    modes=STATIC,
)
def block_internals(site: Site) -> str | None:
    """For Paddle 3, `block.vars` goes through the support module, and code that edits operators gets a TODO."""
    node = site.node
    if not site.may_be_static_on_3 or not isinstance(node, ast.Attribute) or not isinstance(node.ctx, ast.Load):
        return None
    if node.attr in _BLOCK_MEMBERS and site.value_at(node.value).seems(Kind.BLOCK):
        if node.attr == "vars":
            return f"support.named_vars({_program_of_block(site, node.value)})"
        if node.attr == "create_var" and only_declares(site, site.module.parent(node)):
            return None
        raise Decline(EDITS_BY_HAND)
    user = site.module.parent(node)
    if getattr(user, "attr", "") in _HAVE_FORMS or callee_of(site.module, user) == "fluid.core.save_op_compatible_info":
        return None
    if node.attr in _PROGRAM_MEMBERS and site.value_at(node.value).seems(Kind.PROGRAM):
        raise Decline(EDITS_BY_HAND)
    return None
