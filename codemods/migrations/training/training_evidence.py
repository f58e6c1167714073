"""What the code around a training call shows: its mode, and what its receiver is."""

import ast
from collections.abc import Iterator

from ....analysis import fluid_api
from ....analysis.module import Module
from ....analysis.names import Definition, find_method, lineage, qualified_name, resolve
from ....analysis.origins import class_of_self, origins
from ....analysis.outline import Mode, external_names, outline_of, reachable_outlines
from ....analysis.signatures import BindingError
from ..engine import Site

LAYER_CLASSES = frozenset(
    f"fluid.dygraph.{name}"
    for name in (
        "Layer Sequential LayerList DataParallel Linear Conv2D Conv3D Conv2DTranspose Conv3DTranspose Embedding "
        "BatchNorm LayerNorm GroupNorm InstanceNorm SpectralNorm GRUUnit PRelu BilinearTensorProduct Pool2D Dropout"
    ).split()
) | {"paddle.nn.Layer"}
_MODE_TESTS = ("fluid.in_dygraph_mode", "fluid.dygraph.enabled")
# Dygraph scripts often name the default programs too, but only to seed them.
_RUNS_GRAPHS = frozenset(f"fluid.{name}" for name in "Executor ParallelExecutor program_guard data layers.data".split())


def method_calls(module: Module, *names: str) -> list[ast.Call]:
    """The file's calls of methods with these names."""

    def group() -> dict[str, list[ast.Call]]:
        calls: dict[str, list[ast.Call]] = {}
        for call in module.nodes(ast.Call):
            if isinstance(call.func, ast.Attribute):
                calls.setdefault(call.func.attr, []).append(call)
        return calls

    return [call for name in names for call in module.fact("method calls", group).get(name, ())]


def receiver_of(call: ast.AST) -> ast.expr:
    assert isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)
    return call.func.value


def tensor_backward_calls(module: Module) -> list[ast.Call]:
    """`loss.backward()`, as opposed to `optimizer.backward(loss)`, whose result is used."""
    return [
        call
        for call in method_calls(module, "backward")
        if isinstance(module.parent(call), ast.Expr | ast.Lambda) and not class_of_self(module, receiver_of(call))
    ]


def training_mode(site: Site) -> Mode | None:
    """The mode of a training call. A file that only makes optimizers shows it by how it makes them."""
    module = site.module
    if mode := _tested_mode(module, site.node):
        return mode
    if site.mode == "static" and _may_serve_dygraph(module):
        return None
    if site.mode:
        return site.mode
    scope = module.scope(site.node)
    if any(not call.args and module.scope(call) is scope for call in tensor_backward_calls(module)):
        return "dygraph"
    used = outline_of(module).fluid_names
    if "fluid.dygraph.guard" in used and not used & _RUNS_GRAPHS:
        return "dygraph"
    return "static" if _builds_static_optimizer(module, scope.node) else None


def _may_serve_dygraph(module: Module) -> bool:
    """Dygraph projects copied static files of optimizers, leftovers and all, and added `parameter_list`."""
    if outline_of(module).fluid_names & _RUNS_GRAPHS:
        return False
    calls = (
        module.parent(node) for node, name in external_names(module).items() if name.startswith("fluid.optimizer.")
    )
    return module.fact(
        "may serve dygraph",
        lambda: any(isinstance(call, ast.Call) and _names_parameters(module, call) for call in calls),
    )


def _names_parameters(module: Module, call: ast.Call) -> bool:
    return all(word.arg for word in call.keywords) and _takes_parameters(module, call)


def _tested_mode(module: Module, node: ast.AST) -> Mode | None:
    """The mode of a branch of `if fluid.in_dygraph_mode()`."""
    for parent in module.ancestors(node):
        test = parent.test if isinstance(parent, ast.If) and node is not parent.test else None
        if isinstance(test, ast.Call) and qualified_name(module, test.func) in _MODE_TESTS:
            return "dygraph" if node in getattr(parent, "body", ()) else "static"
        node = parent
    return None


def _takes_parameters(module: Module, call: ast.Call) -> bool:
    signature = fluid_api.signature(qualified_name(module, call.func) or "")
    try:
        return not signature or "parameter_list" in signature.bind_call(call)
    except BindingError:
        return True


def _builds_static_optimizer(module: Module, function: ast.AST) -> bool:
    """Dygraph optimizers needed `parameter_list`, so code whose optimizers all lack it is static."""
    names = external_names(module)
    uses = [node for node, name in names.items() if name.startswith("fluid.optimizer.")]
    if any(name.startswith("fluid.dygraph.") for name in names.values()):
        uses = [node for node in uses if module.scope(node).node is function]
    calls = [module.parent(node) for node in uses]
    return bool(calls) and all(
        isinstance(call, ast.Call) and call.func in uses and not _takes_parameters(module, call) for call in calls
    )


def reachable_modules(module: Module, mentioning: str) -> Iterator[Module]:
    """This file and the project's files that it imports, directly or not, if their text has this in it."""
    paths = module.fact(
        "reachable paths", lambda: sorted({path for outline in reachable_outlines(module) for path in outline.imports})
    )
    if mentioning in module.text:
        yield module
    yield from filter(
        None, (module.project.imported(path) for path in paths if module.project.mentions(path, mentioning))
    )


def project_defines_method(module: Module, name: str) -> bool:
    """Whether a class within reach has a method of this name, so that an unknown receiver may be of that class."""
    return module.fact(
        ("defines method", name),
        lambda: any(
            function.name == name and isinstance(other.parent(function), ast.ClassDef)
            for other in reachable_modules(module, f"def {name}(")
            for function in other.nodes(ast.FunctionDef)
        ),
    )


def classes_of(module: Module, node: ast.expr) -> list[Definition | str | None]:
    """The classes that a value may have; None stands for one that is not known."""
    classes: list[Definition | str | None] = []
    for origin in origins(module, node, guess=True):
        if isinstance(origin.node, ast.Call):
            made_by = resolve(origin.module, origin.node.func)
            is_class = isinstance(made_by, Definition) and isinstance(made_by.node, ast.ClassDef)
            is_known = isinstance(made_by, Definition | str) and (is_class or isinstance(made_by, str))
            classes.append(made_by if is_known and made_by != "builtins.super" else None)  # type: ignore[arg-type]
        elif not (isinstance(origin.node, ast.Constant) and origin.node.value is None):
            classes.append(class_of_self(origin.module, origin.node))
    return classes or [None]


def bases_of(made_by: Definition | str | None) -> set[str]:
    """The outside classes that a class is, or derives from."""
    if isinstance(made_by, Definition):
        return {base for base in lineage(made_by) if isinstance(base, str)}
    return {made_by} if made_by else set()


def is_layer(module: Module, node: ast.expr) -> bool:
    return all(bases_of(made_by) & LAYER_CLASSES for made_by in classes_of(module, node))


def is_optimizer(module: Module, node: ast.expr) -> bool:
    return all(
        any(base.startswith(("fluid.optimizer.", "paddle.optimizer.")) for base in bases_of(made_by))
        for made_by in classes_of(module, node)
    )


def calls_own_method(module: Module, call: ast.AST, name: str) -> bool | None:
    """Whether the method that is called is the project's; None when it may be."""
    receiver = receiver_of(call)
    if isinstance(receiver, ast.Call) and qualified_name(module, receiver.func) == "builtins.super":
        owner = module.enclosing(call, ast.ClassDef)
        bases = [resolve(module, base) for base in owner.bases] if owner else []
        return any(isinstance(base, Definition) and find_method(base, name) for base in bases)
    classes = classes_of(module, receiver)
    if None in classes:
        return None if project_defines_method(module, name) else False
    answers = {isinstance(made_by, Definition) and bool(find_method(made_by, name)) for made_by in classes}
    return answers.pop() if len(answers) == 1 else None
