"""Beam search over two levels of LoD: the sources, and the prefixes of each."""

from __future__ import annotations

from typing import Any

import paddle

from .lod import declare_result, with_own_lod


def beam_search_step(
    pre_ids: Any,
    pre_scores: Any,
    ids: Any,
    scores: Any,
    beam_size: int,
    end_id: int,
    level: int = 0,
    is_accumulated: bool = True,
    name: str | None = None,
    return_parent_idx: bool = False,
) -> tuple[Any, ...]:
    """The ids and scores of the candidates that stay in the beam, and on request the rows that they continue."""
    options = (level, beam_size, end_id, is_accumulated)
    kept_ids, kept_scores, parents = paddle._C_ops.beam_search(pre_ids, pre_scores, ids, with_own_lod(scores), *options)
    results = declare_result(kept_ids, [-1, 1], "int64", 2), declare_result(kept_scores, [-1, 1], "float32", 2)
    declare_result(parents, [-1], "int32", 0)
    return (*results, parents) if return_parent_idx else results


def beam_search_results(ids: Any, scores: Any, beam_size: int, end_id: int, name: str | None = None) -> tuple[Any, ...]:
    """Each source's hypotheses and their scores, from the tensor arrays that hold every step's beam."""
    # The kernel takes arrays, but its operation can be built only on tensors.
    stand_ins = [paddle.zeros([1, 1], dtype) for dtype in ("int64", "float32")]
    found_ids, found_scores = paddle._C_ops.beam_search_decode(*stand_ins, beam_size, end_id)
    for operand, array in zip(found_ids.get_defining_op().operands(), (ids, scores)):
        operand.set_source(array)
    return declare_result(found_ids, [-1], "int64", 2), declare_result(found_scores, [-1], "float32", 2)
