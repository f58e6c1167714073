"""`LayerHelper.append_op`."""

import ast

from ....analysis.program.calls import is_method_call
from ....analysis.program.literals import literal, written_items
from ....analysis.usage.operator_arguments import Entries, empty_variable, entries_of, is_read, is_read_elsewhere
from ..engine import STATIC, Decline, Site, syntax
from ..sequences.sequence_ops import needs_lod
from . import samples, tagging
from .forms import OperatorForm, operand, target_of
from .table import LOST_LOD, OPERATORS, RawOperator

_HELPERS = {"fluid.layer_helper.LayerHelper", "paddle.framework.LayerHelper"}
_UNCHANGED_OPERATORS = frozenset(
    "conv2d depthwise_conv2d conv2d_transpose elementwise_add elementwise_sub elementwise_mul elementwise_div "
    "linear_chain_crf crf_decoding gather matmul mul relu scale sigmoid softmax sum tanh".split()
)
"""Operators to which 2.6 gives the inputs, attributes and shapes that 1.8.5 did."""
_BY_HAND = "Call the `paddle` function that wraps the operator."


@syntax(
    "operator-by-layer-helper",
    [ast.Call],
    lambda node: is_method_call(node, "append_op"),
    *samples.APPENDED,
    *tagging.EXAMPLES,
    modes=STATIC,
)
def operator_by_layer_helper(site: Site) -> str | None:
    """`LayerHelper.append_op` stays on 2.6 for common operators that have not changed. Otherwise, in code for 2.x, a
    known operator becomes the function that wraps it. CRFs and `chunk_eval` in dygraph get helpers. Any other gets a
    TODO."""
    call = site.node
    assert isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)
    is_modern = site.dialect.has_modern_names
    is_a_layers_own = ast.unparse(call.func.value) == "self._helper" and (is_modern or site.mode == "dygraph")
    if not _HELPERS & site.value_at(call.func.value).classes and not is_a_layers_own:
        return None
    arguments = dict(zip(("type", "inputs", "outputs", "attrs"), call.args, strict=False))
    arguments.update((word.arg or "**", word.value) for word in call.keywords)
    written = arguments.pop("type", None)
    kinds = {_text(origin.node) for origin in site.value_at(written).origins()} if written else {""}
    known = [OPERATORS[kind] for kind in kinds if kind in OPERATORS and is_modern]
    if site.mode == "dygraph":
        known += [tagging.DYGRAPH_OPERATORS[kind] for kind in kinds if kind in tagging.DYGRAPH_OPERATORS]
    is_unchanged = kinds <= {*_UNCHANGED_OPERATORS, *(operator.name for operator in known if operator.stays_on_2)}
    if any(operator.gave_lod for operator in known):
        site.note(LOST_LOD)
    if is_unchanged and site.target == "2.6":
        return None
    if len(known) == len(kinds) == 1:
        return _assignment(site, known[0], arguments)
    if site.target == "3":
        advice = "; `--target 2.6` handles it" if is_unchanged else ""
        raise Decline(f"Paddle 3 cannot append an operator by name. Call the `paddle` function that wraps it{advice}.")
    raise Decline(
        "Paddle 2.6 may lack this operator, or define it otherwise. Call the `paddle` function that wraps it; "
        "rebuild a custom operator with `paddle.utils.cpp_extension` and call the function that it generates."
    )


def _text(node: ast.AST) -> str:
    return value if isinstance(value := literal(node), str) else ""


def _assignment(site: Site, operator: RawOperator, arguments: dict[str, ast.expr]) -> str:
    """The variables that the operator filled are assigned the results of its form."""
    inputs, outputs, attributes = (_entries(site, arguments.pop(role, None)) for role in ("inputs", "outputs", "attrs"))
    if arguments or not site.is_statement or is_read_elsewhere(site.module, outputs):
        raise Decline(f"more is done with this operator than to run it. {_BY_HAND}")
    if operator.counts and operator.counts not in inputs.values:
        raise Decline(needs_lod(f"give the operator its `{operator.counts}` and migrate again.").advice)
    form = OperatorForm(site, operator)
    form.give_inputs(inputs)
    form.give_attributes(attributes, are_pairs=False)
    for slot in outputs.values.keys() - operator.given_outputs:
        _check_is_unused(site, slot, inputs, outputs)
    slots = [slot for slot in operator.given_outputs if slot in outputs.values]
    targets = ", ".join(_target(site, operator, slot, outputs) for slot in slots)
    results = form.template()
    if not slots:
        raise Decline(f"it is given none of the outputs that `{operator.name}` is known to have. {_BY_HAND}")
    if outputs.holder and not outputs.certain.issuperset(slots):
        holder = operand(site, "outputs", outputs.holder)
        results = f"support.requested_outputs({results}, {operator.given_outputs!r}, {holder})"
    if slots == operator.given_outputs:
        return f"{targets} = {results}"
    return f"{targets} = operator.itemgetter{tuple(map(operator.given_outputs.index, slots))}({results})"


def _entries(site: Site, node: ast.expr | None) -> Entries:
    entries = Entries() if node is None or literal(node) is None else entries_of(site.module, node)
    if entries is None:
        raise Decline(
            "its inputs, outputs and attributes cannot all be seen. Write out those dicts, and migrate again."
        )
    return entries


def _variable(nodes: list[ast.expr], *, is_list: bool = False) -> ast.expr:
    """What a slot holds, without the list that one tensor may stand in."""
    items = written_items(nodes[0])
    if len(nodes) > 1:
        raise Decline(f"one of its outputs is set in several places. {_BY_HAND}")
    return items[0] if items and len(items) == 1 and not is_list else nodes[0]


def _check_is_unused(site: Site, slot: str, inputs: Entries, outputs: Entries) -> None:
    """For an output that the form does not give. `MeanOut` is `Mean`, which the form updates in place."""
    node, updated = _variable(outputs.values[slot]), inputs.values.get(slot.removesuffix("Out"))
    is_an_input = updated and ast.dump(_variable(updated)) == ast.dump(node)
    if not is_an_input and is_read(site.module, node, [site.module.statement(site.node), *outputs.statements]):
        raise Decline(f"the function that wraps it does not give `{slot}`. Do without that, and migrate again.")


def _target(site: Site, operator: RawOperator, slot: str, outputs: Entries) -> str:
    node = _variable(outputs.values[slot], is_list=operator.holds_list(slot))
    variable = empty_variable(site.module, node, site.node, outputs.statements) if isinstance(node, ast.Name) else None
    if not (isinstance(node, ast.Name) and variable) or (variable.is_stopped and operator.has_gradient):
        raise Decline(f"it writes into `{ast.unparse(node)[:40]}`, which other code may hold. {_BY_HAND}")
    return target_of(site, node, variable)
