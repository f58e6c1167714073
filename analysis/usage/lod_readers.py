"""Whether anything may need the LoD of a result."""

import ast

from ..dialects.successors import PREDECESSORS
from ..program.calls import callee_of
from ..program.literals import literal
from ..program.module import Module
from ..program.uses import user_of
from ..values.calls import outside_callee
from ..values.fluid_results import layer_names
from ..values.lod import POOLS
from .destinations import Next, Place, is_offered_by_package, places_reached

_ONLY_PASS_IT_ON = layer_names(
    """elementwise_add elementwise_sub elementwise_mul elementwise_div elementwise_max elementwise_min elementwise_pow
    reduce_sum reduce_mean reduce_max reduce_min abs exp log sqrt rsqrt square pow scale clip cast sigmoid tanh relu
    softmax dropout matmul fc conv2d pool2d batch_norm layer_norm resize_bilinear reshape flatten squeeze unsqueeze
    expand concat stack sum sums cross_entropy softmax_with_cross_entropy sigmoid_cross_entropy_with_logits
    square_error_cost less_than greater_than equal argmax one_hot conv3d conv2d_transpose pool3d resize_nearest
    group_norm affine_channel leaky_relu relu6 l2_normalize logical_and logical_or logical_not less_equal greater_equal
    not_equal smooth_l1 log_loss huber_loss"""
)
_DROP_IT = layer_names("mean transpose shape accuracy")
_READ_SEQUENCES = POOLS | layer_names("sequence_conv")
_REDUCTIONS = layer_names("reduce_sum reduce_mean reduce_max reduce_min")


def may_reach_lod_reader(module: Module, result: ast.AST) -> bool:
    """False only if all that is computed from it ends in operators that give no LoD, as a loss does in `mean`."""
    ends = []

    def operate(place: Place) -> Next:
        further = _after_operation(place)
        if further == []:
            ends.append(place)
        return further

    places = places_reached([Place(module, result, None)], operate)
    # What nothing seems to use is there for a reader that is out of sight.
    return not places or not ends or is_offered_by_package(places)


def gets_gradient_with_lod(module: Module, result: ast.AST) -> bool:
    """Whether it only goes straight into operators on sequences, which give the gradient of their input its LoD."""

    def operate(place: Place) -> Next:
        callee = callee_of(place.module, user_of(place.module, place.node))
        return [] if callee in _READ_SEQUENCES and not place.steps else None

    places = places_reached([Place(module, result, None)], operate)
    return places is not None and all(each.module is module for each in places) and not is_offered_by_package(places)


def _after_operation(place: Place) -> Next:
    module = place.module
    user = user_of(module, place.node)
    if isinstance(user, ast.Attribute):
        return [] if user.attr in ("shape", "dtype", "stop_gradient") else None
    if isinstance(user, ast.BinOp | ast.AugAssign | ast.UnaryOp | ast.Compare):
        return None if place.steps else [place.at(user)]
    if not isinstance(user, ast.Call) or len(place.steps) > 1:
        return None
    callee = outside_callee(module, user)
    callee = PREDECESSORS.get(callee, callee)
    if callee in _DROP_IT or (callee in _REDUCTIONS and len(user.args) + len(user.keywords) == 1):
        return []
    writes_elsewhere = any(
        word.arg in ("out", "cond", "inplace") and literal(word.value) not in (None, False) for word in user.keywords
    )
    return [Place(module, user, None)] if callee in _ONLY_PASS_IT_ON and not writes_elsewhere else None
