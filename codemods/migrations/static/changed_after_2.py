"""Names outside fluid that the targets still have, but that take their arguments otherwise."""

import ast

from ....analysis.dialects.changed_arguments import (
    ChangedArguments,
    argument_changes,
    has_changed_arguments,
    last_names,
)
from ....analysis.program.calls import callee_of, unpacks
from ....analysis.usage.changed_methods import may_be_changed_method, may_call_changed_method
from ....analysis.usage.subclasses import constructed_base
from ..engine import DYGRAPH, Decline, Example, Script, Site, syntax

_IN_A_SUBCLASS = """
class Table(paddle.nn.Embedding):
    def __init__(self, attr):
        super().__init__(10, 2, None, False, attr)

Table(paddle.ParamAttr(None, paddle.nn.initializer.Constant(0.5)))(ids)
"""
_FED_BY_LOADER = """
class Rows(paddle.io.Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, index):
        return (np.full(3, index, "float32"),)

x, place = fluid.data("x", [None, 3]), fluid.CPUPlace()
doubled, loader = x * 2, paddle.io.DataLoader(Rows(), feed_list=[x], places=place, batch_size=2)
result = [fluid.Executor(place).run(feed=feed, fetch_list=[doubled]) for feed in loader()]
"""


def _may_have_changed(call: ast.Call) -> bool:
    """A bare name may be any function's alias."""
    return not isinstance(call.func, ast.Attribute) or call.func.attr == "__init__" or call.func.attr in last_names()


@syntax(
    "changed-arguments",
    [ast.Call],
    _may_have_changed,
    Example("paddle.nn.functional.dropout(x, 0.25, None, False, 'downscale_in_infer')", reference="2.4.2"),
    Example("paddle.uniform([4000])", is_random=True, gradients=False, reference="2.2.2"),
    Example("paddle.nanmedian(x.detach()[:, :5], 1)", modes=DYGRAPH, gradients=False, reference="2.4.2"),
    Example(_IN_A_SUBCLASS, modes=DYGRAPH, reference="2.4.2"),
    Script(_FED_BY_LOADER, reference="2.0.0b0"),
    when=has_changed_arguments,
)
def changed_arguments(site: Site) -> str | None:
    """An argument that has moved gets its keyword, and a default that has changed is written out."""
    call = site.node
    assert isinstance(call, ast.Call)
    name = constructed_base(site.module, call) or callee_of(site.module, call)
    change = argument_changes(name, site.dialect, site.target) if name else None
    if change and name.startswith("paddle.Tensor."):  # Called on the class, a method takes its tensor first.
        change = change._replace(positional=["self", *change.positional], in_place=change.in_place + 1)
    return _with_old_meaning(site, call, change) if change else None


@syntax(
    "changed-method-arguments",
    [ast.Call],
    may_be_changed_method,
    Example("paddle.abs(x.detach())[:, :5].nanmedian(1)", modes=DYGRAPH, gradients=False, reference="2.4.2"),
    Example("paddle.zeros([4000]).uniform_()", modes=DYGRAPH, is_random=True, gradients=False, reference="2.4.2"),
    when=has_changed_arguments,
    in_files=may_call_changed_method,
)
def changed_method_arguments(site: Site) -> str | None:
    """Moved arguments and changed defaults of a tensor's method. An owner that may be no tensor gets a note."""
    call = site.node
    assert isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)
    change = argument_changes(f"paddle.Tensor.{call.func.attr}", site.dialect, site.target)
    if not change or callee_of(site.module, call):
        return None
    is_tensor = site.value_at(call.func.value).likely.is_tensor
    if is_tensor is None:
        _note_silent_changes(site, call, change, "if this is a Paddle tensor's method, ")
    return _with_old_meaning(site, call, change) if is_tensor else None


def _with_old_meaning(site: Site, call: ast.Call, change: ChangedArguments) -> str | None:
    if unpacks(call):
        _refuse_gone(site, [word.arg for word in call.keywords if word.arg], change)
        _note_silent_changes(site, call, change)
        return None
    moved = change.positional[change.in_place : len(call.args)]
    keywords = dict(zip(moved, call.args[change.in_place :], strict=False))
    keywords |= {str(word.arg): word.value for word in call.keywords}
    _refuse_gone(site, [*keywords], change)
    given = {*change.positional[: len(call.args)], *keywords}
    defaults = [f"{parameter}={value!r}" for parameter, value in change.defaults.items() if parameter not in given]
    if not (moved or defaults) or len(call.args) > len(change.positional):
        return None
    in_place = {f"argument_{at}": node for at, node in enumerate(call.args[: change.in_place])}
    site.bind(callee=call.func, **in_place, **{f"{parameter}_": node for parameter, node in keywords.items()})
    return f"callee({', '.join([*in_place, *(f'{each}={each}_' for each in keywords), *defaults])})"


def _note_silent_changes(site: Site, call: ast.Call, change: ChangedArguments, condition: str = "") -> None:
    """A keyword that is gone fails loudly, but an argument in another place or a new default does not."""
    has_star = any(isinstance(each, ast.Starred) for each in call.args)
    moved = change.positional[change.in_place :]
    if moved and (len(call.args) > change.in_place or has_star):
        site.note(f"{condition}its arguments from `{moved[0]}` on have moved. Pass any of those by keyword.")
    given = {*change.positional[: 0 if has_star else len(call.args)], *(word.arg for word in call.keywords)}
    if unstated := [f"`{name}={value!r}`" for name, value in change.defaults.items() if name not in given]:
        site.note(f"{condition}its defaults have changed. Unless it is given others here, add {', '.join(unstated)}.")


def _refuse_gone(site: Site, parameters: list[str], change: ChangedArguments) -> None:
    if gone := next((name for name in parameters if name in change.gone), None):
        raise Decline(f"Paddle {site.target} has no argument `{gone}` here. Look up what takes its place.")
