"""`LayerHelper`, with which projects built their own layers, or merely applied an activation."""

import ast
from typing import NamedTuple

from ....analysis.program.calls import is_method_call
from ....analysis.program.literals import UNKNOWN, literal
from ....analysis.program.names import qualified_name
from ....analysis.program.uses import reads_of, statements_around
from ...editing.hoisting import has_effects
from ..engine import DYGRAPH, REMOVE, STATIC, Decline, Example, Site, api, manual, syntax

_HELPER = "fluid.layer_helper.LayerHelper"
_PLAIN_ACTIVATIONS = frozenset("relu relu6 sigmoid tanh softmax gelu elu swish softplus softsign".split())
_UNCHANGED_OPERATORS = frozenset(
    "conv2d depthwise_conv2d conv2d_transpose elementwise_add elementwise_sub elementwise_mul elementwise_div "
    "linear_chain_crf crf_decoding gather matmul mul relu scale sigmoid softmax sum tanh".split()
)
"""Operators to which 2.6 gives the inputs, attributes and shapes that 1.8.5 did."""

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
        case ast.Assign(
            targets=[ast.Name() as helper],
            value=ast.Call(func=maker, args=[label], keywords=[ast.keyword(arg="act", value=act)]),
        ) if qualified_name(module, maker) == _HELPER:
            is_label_pure = is_method_call(label, "full_name") or not has_effects(module, label)
            use = _only_use(site, helper)
            comes_next = use and [module.statement(use)] == statements_around(module, statement, range(1, 2))
            if use and comes_next and is_label_pure and not has_effects(module, act):
                return _Activation(act, use)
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
    if not found or found.use is not site.node:
        return None
    act, use = found
    site.bind(x=use.args[0])
    if isinstance(name := literal(act), str) and name in _PLAIN_ACTIVATIONS:
        return f"F.{name}(x)"
    site.bind(act=act)
    return "support.activate_by_name(x, act)"


@syntax(
    "operator-by-layer-helper",
    [ast.Call],
    lambda node: is_method_call(node, "append_op"),
    Example(
        """
        def run(kind, inputs, attrs, output="Out"):
            helper = fluid.layer_helper.LayerHelper(kind)
            out = helper.create_variable_for_type_inference("float32")
            helper.append_op(type=kind, inputs=inputs, outputs={output: out}, attrs=attrs)
            return out

        run("relu", {"X": x}, {})
        """,
        left_on=("2.6", "3"),
    ),
    Example(
        """
        helper = fluid.layer_helper.LayerHelper("custom")
        rows, product, image = (helper.create_variable_for_type_inference("float32") for _ in range(3))
        kernel = helper.create_parameter("kernel", [3, 4, 2, 2], "float32")
        helper.append_op(type="gather", inputs={"X": x, "Index": index}, outputs={"Out": rows})
        helper.append_op(type="mul", inputs={"X": rows, "Y": w}, outputs={"Out": product})
        helper.append_op(type="conv2d", inputs={"Input": img, "Filter": kernel}, outputs={"Output": image})
        product, image
        """,
        left_on=("3",),
    ),
    Example(
        """
        class Tagger(fluid.dygraph.Layer):
            def forward(self, scores, transitions, lengths):
                path = self._helper.create_variable_for_type_inference("int64")
                inputs = {"Emission": [scores], "Transition": transitions, "Length": [lengths]}
                self._helper.append_op(type="crf_decoding", inputs=inputs, outputs={"ViterbiPath": [path]})
                return path

        Tagger()(seq, layers.concat([x, y]), layers.reduce_sum(label, 1) * 0 + 4)
        """,
        modes=DYGRAPH,
        gradients=False,
        left_on=("3",),
    ),
    modes=STATIC,
)
def operator_by_layer_helper(site: Site) -> None:
    """`LayerHelper.append_op` stays on 2.6 for common operators that have not changed. Any other gets a TODO."""
    call = site.node
    assert isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)
    site.bind(helper=call.func.value)
    is_a_layers_own = ast.unparse(call.func.value) == "self._helper" and site.mode == "dygraph"
    if _HELPER not in site.value("helper").classes and not is_a_layers_own:
        return
    written = [word.value for word in call.keywords if word.arg == "type"]
    kinds = [literal(origin.node) for origin in site.value_at(written[0]).origins()] if written else [UNKNOWN]
    is_unchanged = all(isinstance(kind, str) and kind in _UNCHANGED_OPERATORS for kind in kinds)
    if site.target == "3":
        advice = "; `--target 2.6` handles it" if is_unchanged else ""
        raise Decline(f"Paddle 3 cannot append an operator by name. Call the `paddle` function that wraps it{advice}.")
    if not is_unchanged:
        raise Decline(
            "Paddle 2.6 may lack this operator, or define it otherwise. Call the `paddle` function that wraps it; "
            "rebuild a custom operator with `paddle.utils.cpp_extension` and call the function that it generates."
        )


manual(
    "layers.layer_function_generator",
    "these built fluid's own layer functions and their documentation. Remove a decorator; in place of a generated "
    "function, call the `paddle` function that wraps the operator.",
)
manual(
    "core.ops",
    "these ran one operator, with its attributes as names and values. Call the `paddle` function that wraps it, such "
    "as `paddle.nn.functional.conv2d` for `conv2d`, and pass the attributes as keywords.",
)
manual(
    "dygraph.dygraph_utils",
    "Paddle 1.8 moved this module. Import it with `from paddle.fluid import dygraph_utils`, and migrate again.",
)
