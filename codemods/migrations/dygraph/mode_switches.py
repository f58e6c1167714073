"""Entering and leaving dygraph mode, and the classes of its tensors."""

import ast

from ....analysis.program.outline import outline_of
from ....analysis.program.scripts import is_whole_program
from ....analysis.usage.guards import (
    are_all_on_cpu,
    are_all_on_default_place,
    guard_block,
    is_sole_guard,
    place_choices,
    resets_names_next,
)
from ....analysis.usage.train_mode import may_obey_switch
from ...editing.editor import Code, Editor
from ...editing.precedence import Precedence
from ...editing.unwrapping import can_unwrap
from ..engine import REMOVE, Call, Script, api, code_for, manual, mapping
from .examples import eager

#: Once these are migrated, a later run still knows dygraph code by them. It does not by `paddle.set_device`.
_LASTING_SIGNS = frozenset({"fluid.dygraph.Layer", "fluid.dygraph.Linear", "fluid.dygraph.to_variable"})


@mapping(
    "dygraph.guard",
    Script("""
        result = []
        for _ in range(2):
            with fluid.dygraph.guard(fluid.CPUPlace()):
                result += [fluid.in_dygraph_mode(), fluid.dygraph.Linear(2, 3).weight.name]
    """),
    Script("""
        def main():
            with fluid.dygraph.guard(fluid.CPUPlace()):  # Nothing else runs in this process.
                layer = fluid.dygraph.Linear(2, 3)
                return [fluid.in_dygraph_mode(), layer.weight.name]
        result = main()
    """),
    Script("""
        place, result = fluid.CPUPlace(), []
        for _ in range(2):
            with fluid.dygraph.guard(place), fluid.unique_name.guard():
                result.append(fluid.dygraph.Linear(2, 3).weight.name)
    """),
    Script("""
        result = []
        for _ in range(2):
            with fluid.dygraph.guard(fluid.cpu_places(1)[0]):
                result.append(fluid.dygraph.Linear(2, 3).weight.name)
    """),
    Script("""
        place = fluid.CPUPlace()
        with fluid.dygraph.guard(place):
            result = [fluid.dygraph.to_variable(np.ones(2)).numpy()]
    """),
    Script("""
        def main(use_gpu):
            place = fluid.CUDAPlace(fluid.dygraph.parallel.Env().dev_id) if use_gpu else fluid.CPUPlace()
            if use_gpu == "first":
                place = fluid.CUDAPlace(0)
            with fluid.dygraph.guard(place):
                return [isinstance(place, fluid.CPUPlace), fluid.dygraph.to_variable(np.ones(2)).numpy()]
        result = main(False)
    """),
)
def guard(call: Call) -> str:
    """Paddle's own guard. A script's only guard gives way to a switch of mode or device, and its block moves out.
    One of several keeps what else it did, which is to start parameter names afresh."""
    module = call.module
    block = guard_block(module, call.node) if call.dialect.has_newer_dygraph else None
    # In a larger program, a later run needs a sign that what the script imports is dygraph code too.
    stays_known = is_whole_program(module) and not _LASTING_SIGNS.isdisjoint(outline_of(module).apis)
    if block and is_sole_guard(module, block) and can_unwrap(module, block):
        call.editor.unwrap(block)
        if not (stays_known and are_all_on_cpu(module)):
            return "paddle.disable_static()" if _sets_device_where_chosen(call) else enable(call)
        call.ignore("place")
        return "paddle.set_device('cpu')"
    # A new guard also switches dropout back on.
    is_plain = block and stays_known and not may_obey_switch(module)
    if not block or not is_plain or not (are_all_on_cpu(module) or are_all_on_default_place(module)):
        return f"paddle.base.dygraph.guard({call.same_arguments()})"
    call.ignore("place")
    if call["place"]:
        call.before("paddle.set_device('cpu')")
    return REMOVE if resets_names_next(module, block) else "paddle.utils.unique_name.guard()"


def _sets_device_where_chosen(call: Call) -> bool:
    """Whether `paddle.set_device`, which also returns the place, now stands where the guard's place was made."""
    place = call["place"]
    choices = place_choices(call.module, place) if place else []
    for choice in choices:
        switch = f"{code_for(call, 'paddle.set_device').text}({_device_name(call.editor, choice).text})"
        if choice is place:
            call.editor.insert_before(call.module.statement(call.node), switch)
        else:
            call.editor.replace(choice, Code(switch))
        call.ignore("place")
    return bool(choices)


def _device_name(editor: Editor, choice: ast.expr) -> Code:
    quote = editor.style.quote
    match choice:
        case ast.IfExp(test, body, orelse):
            first, condition = (each.placed(Precedence.OR) for each in (_device_name(editor, body), editor.code(test)))
            return Code(f"{first} if {condition} else {_device_name(editor, orelse).text}", Precedence.TEST)
        case ast.Call(args=[ast.Constant(int(number))]):
            return Code(f"{quote}gpu:{number}{quote}")
        case ast.Call(args=[number]):
            return Code(f"{quote}gpu:%d{quote} % {editor.code(number).placed(Precedence.ATOM)}", Precedence.OR)
    return Code(f"{quote}cpu{quote}")


_SWITCHING = """
fluid.dygraph.enable_{0}({1})
result = [fluid.dygraph.enabled(), fluid.dygraph.to_variable(np.ones(2)).numpy()]
fluid.dygraph.disable_{0}()
result.append(fluid.in_dygraph_mode())
"""


def enable(call: Call) -> str:
    """`paddle.disable_static()`; with a place, a helper that also sets the device."""
    return "paddle.disable_static()" if call.literal("place") is None else "support.use_dygraph(place)"


for _name, _place in (("dygraph", "fluid.CPUPlace()"), ("imperative", "")):
    api(f"dygraph.enable_{_name}", enable, Script(_SWITCHING.format(_name, _place)))
    api(f"dygraph.disable_{_name}", "paddle.enable_static", Script(_SWITCHING.format(_name, "")))
api("in_dygraph_mode", "paddle.in_dynamic_mode", "fluid.in_dygraph_mode()")
api("dygraph.enabled", "paddle.in_dynamic_mode", "fluid.dygraph.enabled()")
api("core.VarBase", "paddle.Tensor", eager("isinstance(x, fluid.core.VarBase)"))
api(
    "framework.ParamBase",
    "paddle.base.framework.EagerParamBase",
    eager("isinstance(fluid.dygraph.Linear(2, 3).weight, fluid.framework.ParamBase)"),
)
api("framework.dygraph_only", "paddle.base.framework.dygraph_only", eager("fluid.framework.dygraph_only(lambda: x)()"))
manual(
    "framework._dygraph_tracer",
    "its mode no longer stops gradients or dropout. Use `layer.train()`, `layer.eval()` and `paddle.no_grad()`.",
)


manual("dygraph.profiler", "use `paddle.profiler.Profiler`.")
