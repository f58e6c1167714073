"""Gradient clipping."""

import ast

from ....analysis.program.calls import is_method_call
from ....analysis.program.names import qualified_name
from ....analysis.program.outline import reachable_modules
from ....analysis.usage.methods import method_owner
from ....analysis.usage.sparse_gradients import may_have_sparse_gradients
from ..engine import DYGRAPH, STATIC, Call, Decline, Example, Script, Site, api, manual, syntax
from .examples import MAKE_SGD, optimizer_runs, static_run

_SPARSE_RUNS = (
    Example(
        """
        table = fluid.dygraph.Embedding([10, 3], is_sparse=True)
        loss = layers.reduce_sum(layers.square(table(ids)))
        loss.backward()
        clip = fluid.clip.GradientClipByValue(0.5)
        fluid.optimizer.SGD(0.1, parameter_list=table.parameters(), grad_clip=clip).minimize(loss)
        table.weight.numpy()
        """,
        modes=DYGRAPH,
        gradients=False,
    ),
    Script("""
        result = []
        for clip in fluid.clip.GradientClipByValue(0.5), fluid.clip.GradientClipByGlobalNorm(0.5):
            with fluid.program_guard(fluid.Program(), fluid.Program()), fluid.scope_guard(fluid.Scope()):
                attr = fluid.ParamAttr("table", fluid.initializer.Constant(0.2))
                rows = fluid.embedding(fluid.data("ids", [None], "int64"), [5, 2], True, padding_idx=0, param_attr=attr)
                fluid.optimizer.SGD(0.1, grad_clip=clip).minimize(layers.reduce_sum(layers.square(rows - 0.4)))
                exe = fluid.Executor(fluid.CPUPlace())
                exe.run(fluid.default_startup_program())
                exe.run(feed={"ids": np.array([0, 1, 1, 3], "int64")})
                result.append(np.array(fluid.global_scope().find_var("table").get_tensor()))
    """),
)


def _needs_own_clip(call: Call) -> bool:
    if call.target == "3" and call.mode != "dygraph":
        return True
    if not may_have_sparse_gradients(call.module):
        return False
    if call.mode != "dygraph" and any(reachable_modules(call.module, "is_sparse")):
        call.note("a sparse gradient is dense once it is clipped, so Adam's first steps on such a table differ.")
    return True


def _clipping(name: str, arguments: str, *examples: str, more: tuple[Example | Script, ...] = ()) -> None:
    """Declare `GradientClipBy<name>`. Each example is the end of such a call."""
    kind = f"paddle.nn.ClipGradBy{name}"

    def rule(call: Call) -> str:
        if call.constant("need_clip") is not None and call["need_clip"]:
            raise Decline(
                "a clip no longer takes a filter. Remove `need_clip`, give each parameter that it rejects "
                "`ParamAttr(need_clip=False)`, and migrate again."
            )
        needs_support = name == "Value" and _needs_own_clip(call)
        clip = f"{'support.ClipGradByValue' if needs_support else kind}({arguments})"
        if isinstance(call.node, ast.Call):
            return clip
        # In a wrapper, only a run shows whether a filter is passed.
        return f"support.without_option({clip}, need_clip, 'need_clip')"

    rule.__doc__ = f"`{kind}`." + " A subclass where a gradient may be sparse, and in Paddle 3's graphs." * bool(more)
    runs = (run for each in examples for run in optimizer_runs(f"SGD(0.1, grad_clip=fluid.clip.GradientClipBy{each})"))
    api(f"clip.GradientClipBy{name}", rule, *runs, *more, as_class=kind)


_clipping("GlobalNorm", "clip_norm, group_name=group_name", "GlobalNorm(clip_norm=0.3)", "GlobalNorm(90, 'all')")
_clipping("Norm", "clip_norm", "Norm(0.3)")
_clipping("Value", "max, min=min", "Value(0.2)", "Value(0.3, min=-0.1)", more=_SPARSE_RUNS)

_CLIP = "fluid.clip.set_gradient_clip(fluid.clip.GradientClipBy"
api(
    "clip.set_gradient_clip",
    "paddle.nn.clip.set_gradient_clip",
    static_run(f"{_CLIP}GlobalNorm(0.5))\n{MAKE_SGD}optimizer.minimize(loss)"),
    static_run(f"{MAKE_SGD}{_CLIP}Norm(0.5), ['p', 'q'], main)\noptimizer.minimize(loss)"),
    static_run(f"{MAKE_SGD}{_CLIP}Value(0.5), param_list=[p])\noptimizer.minimize(loss)"),
    static_run(f"{MAKE_SGD}{_CLIP}Value(0.5), param_list=[p])\noptimizer.minimize(loss, parameter_list=[p])"),
    static_run(f"{MAKE_SGD}optimizer.minimize(loss)\n{_CLIP}Value(0.5))"),
    on3="support.set_gradient_clip",
)
api(
    "clip.append_gradient_clip_ops",
    "paddle.nn.clip.append_gradient_clip_ops",
    static_run(
        f"{_CLIP}GlobalNorm(0.5))\npairs = fluid.clip.append_gradient_clip_ops(fluid.backward.append_backward(loss))",
        fetch="pairs[0][1]",
        steps=1,
    ),
    on3="support.clip_as_set",
)
manual(
    "clip.ErrorClipByValue",
    "clipping the gradient of an intermediate value is no longer public. Clip the parameters' gradients with "
    "`grad_clip=paddle.nn.ClipGradByValue(...)`, or in dygraph mode use `tensor.register_hook`.",
)


def _is_old_clip(node: ast.keyword) -> bool:
    return node.arg in ("gradient_clip", "grad_clip")


@syntax(
    "clip-before-1.8",
    [ast.keyword],
    _is_old_clip,
    Example("0 and fluid.ParamAttr(gradient_clip=None)", modes=STATIC, left_on=("2.6", "3")),
)
def old_clip(site: Site) -> None:
    """Leaves a TODO on `ParamAttr(gradient_clip=)` and `minimize(grad_clip=)`, which 1.8 had already removed."""
    module, call = site.module, site.module.parent(site.node)
    if isinstance(call, ast.Call):
        is_update = is_method_call(call, "minimize") and method_owner(module, call) == "paddle"
        is_update &= site.dialect.has_newer_dygraph  # The optimizers that stand for those of 1.6 take it.
        if is_update or qualified_name(module, call.func) == "fluid.ParamAttr":
            raise Decline("clipping is no longer set here. Pass it as `grad_clip=` where the optimizer is made.")
