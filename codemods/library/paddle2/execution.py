"""Running programs."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle

from ..common.running import advance_counter


def with_fetched_axis(fetched: Any) -> Any:
    """A fetched number with the shape [1] that it had in Paddle 1.x."""
    if isinstance(fetched, paddle.base.Tensor) and fetched._is_initialized() and not fetched.shape():
        fetched._set_dims([1])
    return np.atleast_1d(fetched) if isinstance(fetched, np.ndarray) else fetched


class StepCountingExecutor(paddle.static.Executor):  # type: ignore[misc]
    """As in Paddle 1.x, the run that finds a loader empty still advances the schedules of an uncompiled program.

    A fetched loss has shape [1], as it had then.
    """

    def run(
        self,
        program: Any = None,
        feed: Any = None,
        fetch_list: Any = None,
        feed_var_name: str = "feed",
        fetch_var_name: str = "fetch",
        scope: Any = None,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        try:
            results = super().run(program, feed, fetch_list, feed_var_name, fetch_var_name, scope, *args, **kwargs)
        except paddle.base.core.EOFException:
            if not isinstance(program, paddle.static.CompiledProgram):
                self.count_empty_run(program or paddle.static.default_main_program(), scope)
            raise
        return results and [with_fetched_axis(each) for each in results]

    def count_empty_run(self, program: Any, scope: Any) -> None:
        """Apply the increments that stand before the loader's read."""
        block = program.global_block()
        for op in block.ops:
            if op.type == "read":
                break
            if op.type == "increment" and block.var(op.output("Out")[0]).persistable:
                advance_counter(op.output("Out")[0], op.attr("step"), scope, self.place)
