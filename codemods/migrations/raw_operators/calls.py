"""`core.ops.NAME(x, 'attribute', value)`, and the same call of `_C_ops` or `_legacy_C_ops`."""

import ast

from ....analysis.dialects import raw_operators
from ....analysis.program.literals import literal
from ....analysis.usage.operator_arguments import (
    Entries,
    empty_variable,
    entries_of,
    is_looked_up,
    possible_items,
    used_results,
    written_pairs,
)
from ....analysis.values import Kind
from ..engine import DYGRAPH, Decline, Site, api
from . import samples
from .forms import OperatorForm, operand, target_of
from .table import ALIKE_IN_1_8, OPERATORS, RawOperator

_BY_HAND = (
    "Call the `paddle` function that wraps it, such as `paddle.nn.functional.conv2d` for `conv2d`, and pass the "
    "attributes as keywords."
)
_ADVICE = {"sync_batch_norm": "Use the layer `paddle.nn.SyncBatchNorm`, since no function wraps this operator."}


def operator_call(site: Site) -> str | None:
    """The `paddle` function that wraps the operator, with the attributes as its arguments."""
    owner, _, name = site.name.rpartition(".")
    operator, call = OPERATORS.get(name), site.node
    if not (operator and isinstance(call, ast.Call) and (site.dialect.has_modern_names or _is_alike(site, call, name))):
        advice = _ADVICE.get(name, _BY_HAND)
        raise Decline(f"this runs an operator with its attributes as names and values, the old way. {advice}")
    try:
        return _public_form(site, call, operator)
    except Decline:
        if not (operator.has_legacy_twin and site.dialect.has_modern_names) or call.keywords:
            raise
    site.needless_statements.clear()
    if owner == "paddle._legacy_C_ops":
        return None
    arguments = (
        f"*{operand(site, f'pairs{place}', node.value)}"
        if isinstance(node, ast.Starred)
        else operand(site, f"argument{place}", node)
        for place, node in enumerate(call.args)
    )
    return f"paddle._legacy_C_ops.{name}({', '.join(arguments)})"


def _is_alike(site: Site, call: ast.Call, name: str) -> bool:
    """For 1.x. Code for 1.7 passes dicts of inputs and attributes."""
    takes_dicts = any(Kind.MAPPING in site.value_at(node).likely.kinds for node in call.args)
    return name in ALIKE_IN_1_8 and site.dialect.is_within(">=1.8") and not takes_dicts


def current_operator_call(site: Site) -> str | None:
    """A call with names and values becomes the `paddle` function that wraps the operator. A positional one stays."""
    call, name = site.node, site.name.removeprefix("paddle._C_ops").removeprefix(".")
    if not name and is_looked_up(site.module, call) and not site.dialect.has_positional_operators:
        raise Decline(f"which operator is taken from it cannot be seen, and they now take other arguments. {_BY_HAND}")
    if not name or "." in name or name.startswith("__"):
        return None
    counts = raw_operators.argument_counts(name, site.target)
    arguments = _unpacked(site, call) if isinstance(call, ast.Call) else None
    attributes = raw_operators.attribute_names(name)
    # An operator without attributes is called alike in both ways.
    may_be_old = bool(attributes) and not site.dialect.has_positional_operators
    if arguments is None:
        return operator_call(site) if counts is None or may_be_old or _has_pairs(site, attributes) else None
    if counts is None or any(literal(node) in attributes for node in arguments[:-1]):
        return operator_call(site)
    if not counts and may_be_old:  # Paddle 3 gives some operators defaults, and so does not tell the two ways apart.
        counts = raw_operators.argument_counts(name, "2.6") or []
    if not counts or len(arguments) in counts:
        return None
    if name in OPERATORS and len(arguments) == len(OPERATORS[name].input_slots):
        return operator_call(site)
    raise Decline(
        f"on Paddle {site.target} it takes {counts[-1]} arguments, by position, and a call that does not fit can abort "
        "the process. Call the `paddle` function that wraps it."
    )


def legacy_operator_call(site: Site) -> str | None:
    """The `paddle` function that wraps the operator."""
    name = site.name.removeprefix("paddle._legacy_C_ops").removeprefix(".")
    is_as_written_for = site.target == "2.6" and not site.dialect.keeps_one_axis
    if not name or is_as_written_for:
        return None
    if name not in OPERATORS or not isinstance(site.node, ast.Call):
        advice = _ADVICE.get(name, _BY_HAND)
        raise Decline(f"Paddle {site.target} may lack this old operator, or give its results other shapes. {advice}")
    return operator_call(site)


api("core.ops", operator_call, *samples.CALLS, covers_members=True, modes=DYGRAPH)
api("paddle._C_ops", current_operator_call, *samples.CURRENT_CALLS, covers_members=True, modes=DYGRAPH)
api("paddle._legacy_C_ops", legacy_operator_call, *samples.LEGACY_CALLS, covers_members=True, modes=DYGRAPH)
api(
    "framework._varbase_creator(type=None, name=None, shape=None, dtype=None, persistable=None)",
    "paddle.base.framework._create_tensor(name=name, shape=shape, dtype=dtype, persistable=persistable)",
    "result = fluid.framework._varbase_creator(dtype=x.dtype)\nlayers.assign(x.numpy(), result)\nresult * y",
    modes=DYGRAPH,
)


def _unpacked(site: Site, call: ast.Call) -> list[ast.expr] | None:
    """The arguments, if it can be seen what each `*` holds."""
    arguments: list[ast.expr] = []
    for node in call.args:
        items = possible_items(site.module, node.value) if isinstance(node, ast.Starred) else [node]
        if items is None or any(isinstance(item, ast.Starred) for item in items):
            return None
        arguments += items
    return None if call.keywords else arguments


def _has_pairs(site: Site, attributes: list[str]) -> bool:
    """For a call whose arguments are not all certain."""
    written: list[ast.AST] = []
    for node in getattr(site.node, "args", ()):
        origins = site.value_at(node.value).origins(follows_callers=True) if isinstance(node, ast.Starred) else []
        written += [node, *(item for origin in origins for item in getattr(origin.node, "elts", ()))]
        if isinstance(node, ast.Starred) and (entries := entries_of(site.module, node.value)) and entries.values:
            return True
    return any(literal(node) in attributes for node in written)


def _public_form(site: Site, call: ast.Call, operator: RawOperator) -> str:
    leading, attributes = _split(site, call)
    layouts = (layout.split() for layout in operator.calls or [" ".join(operator.input_slots)])
    slots = next((layout for layout in layouts if len(layout) == len(leading)), None)
    if slots is None or call.keywords or not operator.form_for(site.target):
        raise Decline(f"these are not the arguments that `{operator.name}` is known to take. {_BY_HAND}")
    form, filled = OperatorForm(site, operator), None
    for slot, node in zip(slots, leading, strict=True):
        if slot in operator.input_slots:
            form.give(slot, node)
        elif slot in operator.output_slots:
            filled = node
        elif slot == "None" and literal(node) is not None:
            raise Decline(f"it is given an attribute as a tensor. {_BY_HAND}")
        else:
            form.drop([node])
    form.give_attributes(attributes, are_pairs=True)
    if filled:
        return f"{_filled_variable(site, filled)} = {form.template()}"
    return _with_every_result(site, call, operator, form.template())


def _split(site: Site, call: ast.Call) -> tuple[list[ast.expr], Entries]:
    """The arguments before the attributes, and the attributes."""
    starts = (at for at, node in enumerate(call.args) if isinstance(node, ast.Starred) or _is_text(node))
    start = next(starts, len(call.args))
    match call.args[start:]:
        case [ast.Starred(value=packed)]:
            attributes = entries_of(site.module, packed)
        case pairs:
            attributes = written_pairs(pairs)
    if attributes is None:
        raise Decline("its attributes cannot all be seen. Write their names and values in the call, and migrate again.")
    return call.args[:start], attributes


def _is_text(node: ast.expr) -> bool:
    return isinstance(literal(node), str)


def _filled_variable(site: Site, node: ast.expr) -> str:
    variable = empty_variable(site.module, node, site.node) if isinstance(node, ast.Name) else None
    if not (isinstance(node, ast.Name) and variable and site.is_statement) or variable.is_stopped:
        raise Decline(f"it writes into `{ast.unparse(node)[:40]}`, which other code may hold. {_BY_HAND}")
    return target_of(site, node, variable)


def _with_every_result(site: Site, call: ast.Call, operator: RawOperator, template: str) -> str:
    """None stands for the results that the form does not give, provided that nothing reads them."""
    missing = len(operator.output_slots) - len(operator.given_outputs)
    if not site.dialect.has_modern_names and "ReserveSpace" in operator.output_slots:
        missing -= 1
    if not missing:
        return template
    used = used_results(site.module, call)
    if used is None or used - {0}:
        others = ", ".join(operator.output_slots[1:])
        raise Decline(f"the function that wraps it does not give {others}. Take only `[0]` of it, and migrate again.")
    return f"({template}{', None' * missing})"
