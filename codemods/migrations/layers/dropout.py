"""`layers.dropout`, which obeyed `is_test` in a static graph and one global switch in dygraph mode."""

import ast

from ....analysis.module import Module
from ....analysis.names import Definition, find_method, lineage
from ....analysis.origins import called_definition, class_of_self
from ..engine import DYGRAPH, STATIC, UNKNOWN, Call, Example, Script, mapping
from ..engine.arguments import Argument

_MODES = {"downgrade_in_infer": "'downscale_in_infer'", "upscale_in_train": "'upscale_in_train'"}


@mapping(
    "layers.dropout",
    Example("layers.dropout(img * 0 + 1, 0.3)", is_random=True),
    Example("layers.dropout(img * 0 + 1, 0.6, seed=3, dropout_implementation='upscale_in_train')", is_random=True),
    Example("layers.dropout(img * 0 + 1, 0.5, is_test=True)", is_random=True, modes=DYGRAPH),
    Example("layers.dropout(layers.fc(x, 3), 0.3, True)", modes=STATIC, gradients=False),
    Example(
        "layers.dropout(x, 0.3, is_test=True, dropout_implementation='upscale_in_train')", modes=STATIC, gradients=False
    ),
    Script("""
        out = layers.dropout(fluid.data("x", [None, 3]), 0.25)
        test = fluid.default_main_program().clone(for_test=True)
        result = fluid.Executor(fluid.CPUPlace()).run(test, {"x": np.ones((9, 3), "float32")}, [out])
    """),
    Script("""
        def drop(x):
            return layers.dropout(x, 0.5, is_test=True)

        class Net(fluid.dygraph.Layer):
            def forward(self, x):
                return layers.dropout(x, 0.5, is_test=True), drop(x)

        @fluid.dygraph.no_grad
        def without_gradients(x):
            return net(x)

        with fluid.dygraph.guard(fluid.CPUPlace()):
            net, ones = Net(), fluid.dygraph.to_variable(np.ones([2, 100], "float32"))
            outputs = [*net(ones), *without_gradients(ones)]
            net.eval()
            outputs += net(ones)
            net.train()
            outputs += net(ones)
            result = [np.unique(out.numpy()) for out in outputs]
    """),
    drop="name seed",
)
def dropout(call: Call) -> str:
    """`F.dropout` in fluid's mode, `downscale_in_infer`. A static graph obeys `is_test`. Dygraph code ignores it, as
    1.8.5 did, and drops unless the Layer is in `eval()` or gradients are off."""
    if call.constant("seed") is not None:
        call.note(
            "a `seed` made 1.8.5 drop the same elements at every step. Now they vary; `paddle.seed` repeats runs."
        )
    implementation = call.literal("dropout_implementation")
    if implementation is UNKNOWN:
        mode = "dropout_implementation.replace('downgrade', 'downscale')"
    else:
        mode = _MODES.get(implementation, "dropout_implementation")
    return f"F.dropout(x, dropout_prob, training={_is_training(call)}, mode={mode})"


def _is_training(call: Call) -> str:
    if call.mode == "static" and isinstance(call.node, ast.Call):
        return "not is_test"
    if call.mode == "dygraph" and (layer := _layer_at(call)):
        call.ignore("is_test")
        call.operands["layer"] = Argument(ast.Name(layer), is_synthetic=True)
        return "layer.training and paddle.is_grad_enabled()"
    return "helpers.dropout_is_on(is_test=is_test)"


def _layer_at(call: Call) -> str | None:
    """The `self` of the Layer whose method holds the call, if its `training` follows `train()` and `eval()`."""
    module = call.module
    if not isinstance(call.node, ast.Call):
        return None
    scope = module.scope(call.node)
    for method in module.ancestors(call.node):
        if isinstance(method, ast.FunctionDef) and isinstance(module.parent(method), ast.ClassDef):
            first = next(iter(method.args.args), None)
            owner = class_of_self(module, first) if first and not _is_class_method(method) else None
            if not first or not owner or not _is_plain_layer(owner):
                return None
            holder = scope.owner(first.arg)
            return first.arg if holder and holder.bindings[first.arg] == [first] else None
    return None


def _is_class_method(method: ast.FunctionDef) -> bool:
    return any(isinstance(node, ast.Name) and node.id == "classmethod" for node in method.decorator_list)


def _is_plain_layer(owner: Definition) -> bool:
    """Whether it is a Layer that leaves the switch between training and evaluation to Paddle."""
    if "fluid.dygraph.Layer" not in lineage(owner) or find_method(owner, "train") or find_method(owner, "eval"):
        return False
    if owner.node in _unregistered_classes(owner.module):
        return False
    return not any(
        node.attr == "training" and isinstance(node.ctx, ast.Store)
        for ancestor in lineage(owner)
        if isinstance(ancestor, Definition)
        for node in ancestor.module.nodes(ast.Attribute)
    )


def _unregistered_classes(module: Module) -> set[ast.AST]:
    """Classes whose objects this file calls at once or keeps in a container, where no parent's `eval()` finds them."""

    def is_loose(call: ast.Call) -> bool:
        parent = module.parent(call)
        if isinstance(parent, ast.Call):
            return parent.func is call or getattr(parent.func, "attr", "") == "append"
        if isinstance(parent, ast.List | ast.Tuple | ast.Dict | ast.ListComp | ast.DictComp):
            return not isinstance(module.parent(parent), ast.Call | ast.Starred)
        return False

    def find() -> set[ast.AST]:
        called = (called_definition(module, call) for call in module.nodes(ast.Call) if is_loose(call))
        return {definition.node for definition in called if definition}

    return module.fact("unregistered classes", find)
