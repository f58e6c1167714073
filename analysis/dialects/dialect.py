"""What fluid code means on each release. Rules and mappings ask a `Dialect`, and never compare version numbers."""

from dataclasses import dataclass, replace
from typing import Literal

from . import fluid_api, releases, versions
from .gradient_needs import MISSING_KERNELS, Need
from .signatures import Signature, parse_signature


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """One release's names, signatures and behaviour."""

    version: str

    # What a program computes.
    starts_in_static_mode: bool
    """Code builds a graph unless it is inside `dygraph.guard`."""
    divides_integers_as_integers: bool
    """`/` on an integer tensor and a number truncates, and gives integers. So does any other operator with a float."""
    divides_integer_tensors_in_dygraph: bool
    """`/` on two integer tensors gives integers in dygraph too, as it always does in a graph."""
    floor_division_truncates: bool
    mixes_dtypes_in_dygraph: bool
    """An operator casts its right operand to the dtype of the left one in dygraph too, as it always does in a graph."""
    remainder_has_sign_of_dividend: bool
    """`-7 % 2` on integer tensors is -1."""
    keeps_one_axis: bool
    """A full reduction, or a subscript of every axis, has shape `[1]` and not `[]`."""
    aligns_operands_by_axis: bool
    """In a graph, `x - y` and the like line `y` up with the first axis of `x` if its own first size is unknown."""
    copies_in_detach_and_reshape: bool
    """`detach`, `reshape`, `squeeze` and `unsqueeze` give a tensor with memory of its own, as slices always do."""
    keeps_tensors_as_buffers: bool
    """A Layer's attribute that was given a tensor takes nothing else but None."""
    backward_overwrites_gradients: bool
    """A second `backward()` replaces the gradients of the first, and does not add to them."""
    eval_switches_tracer: bool
    """`eval()` of any Layer puts every Layer in evaluation mode, and ends the recording of gradients."""
    no_grad_switches_dropout: bool
    """`layers.dropout` is off inside `no_grad` and as before at its end, and ignores `is_test` in dygraph."""
    refuses_partial_state: bool
    """`set_dict` raises on a missing key or a wrong shape."""
    adam_adds_plain_epsilon: bool
    """Adam does not scale its epsilon by the bias correction."""
    lamb_rule: Literal["uncorrected", "early", "modern"]
    """Lamb has no bias correction, takes steps that no later release does, or is that of `paddle.optimizer`."""
    average_keeps_bias_correction: bool
    """`ExponentialMovingAverage.apply` writes the corrected values back into the averages."""
    takes_include_sublayers: bool
    """As the first argument of `sublayers`, which is now `include_self`."""
    has_positional_operators: bool
    """`_C_ops.NAME` takes its attributes by position, and not as names and values."""
    has_modern_names: bool
    """It has `paddle.nn` and the rest beside fluid, and code that never names fluid may rely on its behaviour."""

    # How a backward pass is built.
    differentiates_index_makers: bool
    """A graph gets a backward op for whatever computed an index or a label, although nothing feeds that op."""
    differentiates_behind_stops: bool
    """A backward op is run although the user stopped its output."""
    enters_gradient_free_operators: bool
    """A graph gets backward ops for what lies before `argmax`, `shape` and the like, and `argmax` is born free."""
    comparison_keeps_dtype: bool
    """The graph takes `x > y` to have the dtype of `x`."""
    checks_expand_in_dygraph: bool
    """`expand` refuses a stopped bool in dygraph too, as it always does in a graph."""
    computes_beside_left_operand: bool
    """Inside a control-flow block, `x * 2` and the like go into the block of `x`, as `x[0]` always does."""
    differentiates_integer_expand: bool
    scatter_needs_input_gradient: bool
    rnn_needs_memory_gradient: bool
    """`StaticRNN` fails on a stopped first value of a memory, as it always does on a stopped step input."""
    adds_outer_gradients_in_blocks: bool
    """In a control-flow block, a tensor from outside keeps its gradient when another of its uses there gives none."""
    differentiates_partly_used_integer_split: bool
    """In dygraph."""
    refuses_gradient_of_test_batch_norm: bool
    """With `is_test=True`. Otherwise that gradient is wrong."""
    grad_merges_branches: bool
    """`dygraph.grad` copes where two branches from its input merge."""

    has_newer_dygraph: bool
    """It has `parameter_list=`, `Linear` and `LayerList`."""

    def signature(self, name: str) -> Signature | None:
        changed = releases.changed_signature(self.version, name)
        return fluid_api.signature(name) if changed is None else parse_signature(changed)

    def has_name(self, name: str) -> bool | None:
        """Whether its fluid has this function, class or module. None for a name that no record has."""
        if releases.changed_signature(self.version, name) is not None or fluid_api.is_module(name):
            return True
        if fluid_api.is_in_reference(name):
            return not releases.lacks(self.version, name)
        return False if fluid_api.signature(name) else None

    def is_within(self, span: str) -> bool:
        return versions.includes(span, self.version)

    def awaits_every_input_of(self, block_kind: str) -> bool:
        """Whether each free tensor that such a block reads from outside must get a gradient."""
        return self.differentiates_index_makers or block_kind not in ("While", "DynamicRNN")

    def has_need(self, need: Need, *, in_dygraph: bool) -> bool:
        return versions.includes(need.dygraph if in_dygraph else need.static, self.version)

    def has_need_when_all_stopped(self, need: Need) -> bool:
        return versions.includes(need.when_all_stopped, self.version)

    def lacks_backward_kernel(self, operator: str, dtype: str) -> bool:
        missing = MISSING_KERNELS.get(operator)
        return missing is not None and missing.kind in dtype and versions.includes(missing.span, self.version)


FLUID_1_8_5 = Dialect(
    version=versions.REFERENCE,
    starts_in_static_mode=True,
    divides_integers_as_integers=True,
    divides_integer_tensors_in_dygraph=True,
    floor_division_truncates=True,
    mixes_dtypes_in_dygraph=False,
    remainder_has_sign_of_dividend=True,
    keeps_one_axis=True,
    aligns_operands_by_axis=True,
    copies_in_detach_and_reshape=True,
    keeps_tensors_as_buffers=False,
    backward_overwrites_gradients=True,
    eval_switches_tracer=True,
    no_grad_switches_dropout=True,
    refuses_partial_state=True,
    adam_adds_plain_epsilon=True,
    lamb_rule="uncorrected",
    average_keeps_bias_correction=True,
    takes_include_sublayers=True,
    has_positional_operators=False,
    has_modern_names=False,
    differentiates_index_makers=False,
    differentiates_behind_stops=False,
    enters_gradient_free_operators=False,
    comparison_keeps_dtype=False,
    checks_expand_in_dygraph=False,
    differentiates_integer_expand=True,
    scatter_needs_input_gradient=False,
    rnn_needs_memory_gradient=False,
    adds_outer_gradients_in_blocks=True,
    computes_beside_left_operand=False,
    differentiates_partly_used_integer_split=False,
    refuses_gradient_of_test_batch_norm=True,
    grad_merges_branches=True,
    has_newer_dygraph=True,
)
# The rest of 1.x computes alike, and differs in its backward pass.
_BETA = replace(FLUID_1_8_5, version=versions.BETA)
FLUID_1_8_3 = replace(FLUID_1_8_5, version="1.8.3", grad_merges_branches=False)
_FLUID_1_8_0 = replace(FLUID_1_8_5, version="1.8.0")
_FLUID_1_7 = replace(FLUID_1_8_5, version="1.7.1", differentiates_index_makers=True, differentiates_behind_stops=True)
FLUID_1_6 = replace(
    _FLUID_1_7,
    version="1.6.1",
    enters_gradient_free_operators=True,
    comparison_keeps_dtype=True,
    checks_expand_in_dygraph=True,
    refuses_gradient_of_test_batch_norm=False,
    differentiates_partly_used_integer_split=True,
    computes_beside_left_operand=True,
    rnn_needs_memory_gradient=True,
    adds_outer_gradients_in_blocks=False,
    has_newer_dygraph=False,
)
FLUID_1_5 = replace(FLUID_1_6, version="1.5", differentiates_integer_expand=False, scatter_needs_input_gradient=True)

DIALECTS = (_BETA, FLUID_1_8_5, FLUID_1_8_3, _FLUID_1_8_0, _FLUID_1_7, FLUID_1_6, FLUID_1_5)
"""Those that have backward faults, newest first."""

PADDLE_2_0 = replace(
    FLUID_1_8_5,
    version="2.0.2",
    starts_in_static_mode=False,
    divides_integers_as_integers=False,
    mixes_dtypes_in_dygraph=True,
    remainder_has_sign_of_dividend=False,
    aligns_operands_by_axis=False,
    copies_in_detach_and_reshape=False,
    keeps_tensors_as_buffers=True,
    backward_overwrites_gradients=False,
    eval_switches_tracer=False,
    no_grad_switches_dropout=False,
    refuses_partial_state=False,
    adam_adds_plain_epsilon=False,
    lamb_rule="early",
    has_modern_names=True,
)
PADDLE_2_2 = replace(PADDLE_2_0, version="2.2.2", average_keeps_bias_correction=False, takes_include_sublayers=False)
PADDLE_2_4 = replace(
    PADDLE_2_2,
    version="2.4.2",
    lamb_rule="modern",
    divides_integer_tensors_in_dygraph=False,
    has_positional_operators=True,
)
PADDLE_2_5 = replace(PADDLE_2_4, version="2.5.2", floor_division_truncates=False, keeps_one_axis=False)
_BY_RELEASE = {each.version: each for each in (*DIALECTS, PADDLE_2_0, PADDLE_2_2, PADDLE_2_4, PADDLE_2_5)}


def dialect_of(version: str) -> Dialect | None:
    """The dialect of a version, which may be partial, such as "1.8". None from 2.6 on."""
    return _BY_RELEASE.get(versions.fluid_release(version) or versions.second_series_release(version) or "")


def dialects_to_check(version: str | None) -> list[Dialect]:
    """Those whose faults count, newest first: that of the version, or without one, those of every version."""
    if version is None:
        # 1.8.5 has all the faults of these two, but for one that is only a note unless 1.8.3 is named.
        return [dialect for dialect in DIALECTS if dialect not in (FLUID_1_8_3, _FLUID_1_8_0)]
    return [dialect for dialect in DIALECTS if dialect is dialect_of(version)]
