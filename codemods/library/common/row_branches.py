"""Sending each row of a batch through one of two branches."""

from __future__ import annotations

import contextlib
from typing import Any, Iterator

import paddle


class IfElse:
    """Each branch computes on the rows that `cond` sends it. A call merges their outputs, in the batch's order."""

    def __init__(self, cond: paddle.Tensor, name: str | None = None) -> None:
        chosen = cond.astype("int64").flatten()
        self.masks = {True: chosen, False: 1 - chosen}
        self.outputs: dict[bool, list[Any]] = {True: [], False: []}
        self.branch: bool | None = None

    def true_block(self) -> Any:
        return self.block(True)

    def false_block(self) -> Any:
        return self.block(False)

    @contextlib.contextmanager
    def block(self, branch: bool) -> Iterator[None]:
        self.branch = branch
        yield
        self.branch = None

    def open_branch(self) -> bool:
        if self.branch is None:
            raise ValueError("the inputs and outputs of an IfElse belong inside its true_block or false_block")
        return self.branch

    def input(self, x: paddle.Tensor) -> paddle.Tensor:
        # The reshape fails unless there is one condition for each row. Those of whole LoD sequences are not supported.
        mask = self.masks[self.open_branch()].reshape([paddle.shape(x)[0]])
        if isinstance(x, paddle.static.Variable):
            # Paddle 2.6 crashes on an empty batch, so a branch that gets no row works on a row of ones.
            x = paddle.concat([x, paddle.ones_like(x[:1])])
            mask = paddle.concat([mask, (mask.sum(keepdim=True) == 0).astype("int64")])
        return paddle.gather(x, paddle.nonzero(mask).flatten())

    def output(self, *outs: paddle.Tensor) -> None:
        self.outputs[self.open_branch()] += outs

    def __call__(self) -> list[paddle.Tensor]:
        trues, falses = self.outputs[True], self.outputs[False]
        if not (trues and falses):
            return trues or falses
        if len(trues) != len(falses):
            raise ValueError(f"the branches of an IfElse have {len(trues)} and {len(falses)} outputs")
        true_rows, false_rows = (self.masks[branch].cumsum(0) - 1 for branch in (True, False))
        merged = []
        for true, false in zip(trues, falses):
            rows = paddle.where(self.masks[True] > 0, true_rows, false_rows + paddle.shape(true)[0].astype("int64"))
            merged.append(paddle.gather(paddle.concat([true, false]), rows))
        return merged
