"""`LayerHelper`, with which projects built their own layers, or merely applied an activation."""

import ast
from typing import NamedTuple

from ....analysis.program.calls import is_method_call, receiver_of
from ....analysis.program.literals import literal
from ....analysis.program.names import qualified_name
from ....analysis.program.uses import reads_of, statements_around
from ....analysis.usage.methods import method_owner
from ...editing.hoisting import has_effects
from ..engine import REMOVE, STATIC, Decline, Example, Site, api, manual, syntax

_HELPER = "fluid.layer_helper.LayerHelper"
_MAKE_GLOBALS = ("create_global_variable", "create_or_get_global_variable", "set_variable_initializer")
_PLAIN_ACTIVATIONS = frozenset("relu relu6 sigmoid tanh softmax gelu elu swish softplus softsign".split())

api(
    "layer_helper.LayerHelper",
    "paddle.base.layer_helper.LayerHelper",
    Example(
        """
        def scaled(input, param_attr=None, bias_attr=None, act=None, name=None):
            helper = fluid.layer_helper.LayerHelper("scaled", **locals())
            gain = helper.create_parameter(helper.param_attr, input.shape[1:], helper.input_dtype())
            return helper.append_activation(helper.append_bias_op(input * gain, dim_start=1, dim_end=2))

        scaled(scaled(seq, "tied", act="leaky_relu"), "tied", False), scaled(x, name="own")
        """,
    ),
    on3="support.LayerHelper",
    modes=STATIC,
)


class _Activation(NamedTuple):
    act: ast.expr
    use: ast.Call


def _only_activation(site: Site, statement: ast.stmt) -> _Activation | None:
    """The `act` and the one use of `helper = LayerHelper(..., act=...)`, if the next statement just applies it."""
    module = site.module
    match statement:
        case ast.Assign(targets=[ast.Name() as helper], value=made) if act := _act_of(site, made):
            use = _only_use(site, helper)
            if use and [module.statement(use)] == statements_around(module, statement, range(1, 2)):
                return _Activation(act, use)
    return None


def _act_of(site: Site, made: ast.expr) -> ast.expr | None:
    """For `LayerHelper(label, act=act)`, if leaving it out loses no effect."""
    module = site.module
    match made:
        case ast.Call(maker, [label], [ast.keyword("act", act)]) if qualified_name(module, maker) == _HELPER:
            is_label_pure = is_method_call(label, "full_name") or not has_effects(module, label)
            return act if is_label_pure and not has_effects(module, act) else None
    return None


def _only_use(site: Site, helper: ast.Name) -> ast.Call | None:
    """The call `helper.append_activation(x)`, if nothing else reads the name."""
    reads = reads_of(site.module, helper)
    method = site.module.parent(reads[0]) if len(reads) == 1 else None
    use = site.module.parent(method) if method else None
    return use if is_method_call(use, "append_activation") and use.func is method and len(use.args) == 1 else None


@syntax(
    "activation-by-layer-helper",
    [ast.Assign, ast.Call],
    lambda node: (
        is_method_call(node, "append_activation")
        or (isinstance(node, ast.Assign) and [word.arg for word in getattr(node.value, "keywords", ())] == ["act"])
    ),
    "helper = fluid.layer_helper.LayerHelper('block', act='relu')\nhelper.append_activation(x + y)",
    "fluid.layer_helper.LayerHelper('block', act='tanh').append_activation(x + y)",
    "act = ['leaky_relu'][0]\nhelper = fluid.layer_helper.LayerHelper('block', act=act)\nhelper.append_activation(x)",
)
def activation_by_layer_helper(site: Site) -> str | None:
    """A `LayerHelper` that is made only for `append_activation` gives way to the activation itself."""
    module = site.module
    statement = module.statement(site.node)
    if site.node is statement:
        return REMOVE if _only_activation(site, statement) else None
    before = statements_around(module, statement, range(-1, 0))
    found = _only_activation(site, before[0]) if before else None
    if is_method_call(site.node, "append_activation") and len(site.node.args) == 1:
        in_line = _act_of(site, receiver_of(site.node))
        found = _Activation(in_line, site.node) if in_line else found
    if not found or found.use is not site.node:
        return None
    act, use = found
    site.bind(x=use.args[0])
    if isinstance(name := literal(act), str) and name in _PLAIN_ACTIVATIONS:
        return f"F.{name}(x)"
    site.bind(act=act)
    return "support.activate_by_name(x, act)"


@syntax(
    "variable-by-layer-helper",
    [ast.Call],
    lambda node: is_method_call(node, *_MAKE_GLOBALS),
    Example(
        """
        helper = fluid.layer_helper.LayerHelper("counter")
        count, _ = helper.create_or_get_global_variable(name="count", persistable=True, dtype="float32", shape=[1])
        helper.set_variable_initializer(count, fluid.initializer.Constant(2.0))
        x * count
        """,
        left_on=("3",),
    ),
    modes=STATIC,
)
def variable_by_layer_helper(site: Site) -> None:
    """For Paddle 3, a TODO where a `LayerHelper` makes or initializes a global variable."""
    if site.may_be_static_on_3 and method_owner(site.module, site.node) != "project":
        raise Decline(
            "on Paddle 3 a `LayerHelper` cannot make a global variable. Write `fluid.layers.create_global_var` with "
            "its first value, and migrate again; --target 2.6 keeps this code."
        )


manual(
    "layers.layer_function_generator",
    "these built fluid's own layer functions and their documentation. Remove a decorator; in place of a generated "
    "function, call the `paddle` function that wraps the operator.",
)
manual(
    "dygraph.dygraph_utils",
    "Paddle 1.8 moved this module. Import it with `from paddle.fluid import dygraph_utils`, and migrate again.",
)
