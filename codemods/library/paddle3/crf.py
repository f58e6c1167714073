"""Linear-chain CRFs.

Paddle 3 has no kernel for the likelihood, and a loop in the graph costs many times what that did. But with identity
activations and its update gate at one, a GRU computes `h = (reset * h) @ weight`, which is the forward algorithm.
"""

from __future__ import annotations

from typing import Any

import paddle

from .lod import (
    cut_at,
    declare_result,
    ones_of,
    owners_of,
    sequence_unpad,
    with_own_lod,
    without_lod,
)
from .lod_levels import declare_lod_level, lod_level
from .parameters import parameter

# The forward algorithm's products are brought back to about one after this many steps, well within float64's range.
CRF_RESCALING_STEPS = 16


def chain_gates(factors: Any, ones: Any) -> Any:
    """The GRU's input for these factors, cut into the sequences of a column of ones."""
    # `concat` passes on the LoD of its first column, which costs far less than to set it on the whole.
    rows, width = paddle.shape(ones)[0], factors.shape[1]
    updates = [ones.astype("float64"), paddle.ones([rows, width - 1], "float64")]
    return paddle.concat([*updates, factors, paddle.zeros_like(factors)], axis=1)


def chain_weights(moves: Any) -> tuple[Any, Any]:
    """The GRU's weight and bias. The kernel reads the first as the gates' matrix, followed by the candidate's."""
    width = moves.shape[0]
    weight = paddle.concat([paddle.zeros([2 * width, width], "float64"), moves]).reshape([width, -1])
    return weight, paddle.zeros([1, 3 * width], "float64")


def chain_products(gates: Any, weights: tuple[Any, Any], first: Any) -> Any:
    """`h = (row * h) @ moves` for each row of the factors in `gates`, starting from `first` in each sequence."""
    products = paddle._C_ops.gru(gates, first, *weights, "identity", "identity", False, False, False)
    return declare_lod_level(products, 1)


def chain_growth(factors: Any, weights: tuple[Any, Any], steps: Any) -> Any:
    """What to divide each row of `factors` by, so that long chains stay in range. An estimate does, as it cancels."""
    places = steps % CRF_RESCALING_STEPS
    starts = paddle.nonzero(places == 0).reshape([-1])
    offsets = paddle.concat([starts, paddle.shape(steps).astype("int64")])
    pieces = chain_gates(factors, cut_at(paddle.ones_like(steps, "float32").unsqueeze(1), offsets))
    # All pieces run at once: first from equal chances, and then each from where the one before it ended.
    first = paddle.ones_like(paddle.gather(factors, starts))
    last = paddle.gather(chain_products(pieces, weights, first), offsets[1:] - 1)
    is_continued = (paddle.gather(steps, starts) > 0).unsqueeze(1)
    first = paddle.where(is_continued, paddle.roll(last / last[:, -1:], 1, axis=0), first)
    totals = chain_products(pieces, weights, first)[:, -1]
    return declare_lod_level(paddle.where(places < CRF_RESCALING_STEPS - 1, paddle.ones_like(totals), totals), 0)


def as_constant(x: Any) -> Any:
    copy = paddle.assign(x)
    copy.stop_gradient = True
    return copy


def crf_loss(input: Any, label: Any, param_attr: Any = None, length: Any = None) -> Any:
    """Each sequence's negative log-likelihood under a CRF. Its weight has rows for the start, the end and each tag."""
    if length is not None:
        input, label = sequence_unpad(input, length), sequence_unpad(label, length)
    tags = input.shape[1]
    name = paddle.utils.unique_name.generate("linear_chain_crf")
    weight = parameter(name, param_attr, [tags + 2, tags], dtype=input.dtype).astype("float64")
    owners, numbers = owners_of(input)
    steps = paddle.ones_like(owners).cumsum(0) - 1 - paddle.searchsorted(owners, owners)
    is_first = (steps == 0).astype("float64")
    is_last = paddle.roll(is_first, -1)
    scores = without_lod(input).astype("float64") + paddle.stack([is_first, is_last], axis=1) @ weight[:2]
    # A constant in a step's scores, or in all moves, cancels between the labelled path and the sum of all paths.
    scores = scores - as_constant(scores.max(1, keepdim=True))
    moves = weight[2:] - as_constant(weight[2:].max())
    label = without_lod(label.reshape([-1]))
    labelled_moves = paddle.gather(moves.reshape([-1]), paddle.roll(label, 1) * tags + label) * (1 - is_first)
    labelled = paddle.index_sample(scores, label.unsqueeze(1)).reshape([-1]) + labelled_moves

    # One more state sums up the others.
    factors = paddle.concat([scores.exp(), paddle.zeros_like(steps, "float64").unsqueeze(1)], axis=1)
    chances = paddle.concat([moves.exp(), paddle.ones([tags, 1], "float64")], axis=1)
    matrix, bias = chain_weights(paddle.concat([chances, paddle.zeros([1, tags + 1], "float64")]))
    growth = chain_growth(as_constant(factors), (as_constant(matrix), bias), steps)
    # Adds zero. Unless the first state takes a gradient, the kernel gives the first step none.
    first = paddle.ones([paddle.shape(numbers)[0], tags + 1], "float64") + 0 * labelled[:1]
    gates = chain_gates(factors * growth.reciprocal().unsqueeze(1), ones_of(input))
    totals = paddle.index_select(chain_products(gates, (matrix, bias), first), paddle.full([1], tags, "int64"), 1)
    terms = growth.log() + is_last * totals.reshape([-1]).log() - labelled
    losses = paddle.scatter_nd_add(paddle.zeros_like(numbers, "float64"), owners.unsqueeze(1), terms)
    return without_lod(losses.astype(input.dtype).reshape([-1, 1]))


def crf_decode(input: Any, param_attr: Any, label: Any = None, length: Any = None) -> Any:
    """The best tags under the CRF whose weight `param_attr` names; with `label`, 1 where they are right."""
    weight = paddle.static.default_main_program().get_parameter_value_by_name(param_attr.name)
    if not weight.initialized():
        raise ValueError(f"the program has no parameter {param_attr.name!r}: build the CRF's loss first, or create it")
    if length is not None:
        return declare_result(paddle._C_ops.crf_decoding(input, weight, label, length), input.shape[:2], "int64", 0)
    path = paddle._C_ops.crf_decoding(with_own_lod(input), weight, None if label is None else with_own_lod(label), None)
    return declare_result(path, [-1, 1], "int64", lod_level(input))
