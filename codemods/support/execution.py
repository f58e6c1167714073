"""Running programs."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle

from .programs import lookup


class Executor(paddle.static.Executor):  # type: ignore[misc]
    """Fetches by name and from clones, reads started loaders, and runs inference models that Paddle 1.x saved."""

    def run(self, program: Any = None, feed: Any = None, fetch_list: Any = None, *args: Any, **kwargs: Any) -> Any:
        program = paddle.static.default_main_program() if program is None else program
        if not isinstance(program, paddle.pir.Program):
            with paddle.pir_utils.OldIrGuard():
                return super().run(program, feed, fetch_list, *args, **kwargs)
        feed = dict(feed[0] if isinstance(feed, list) else feed or {})
        for op in program.global_block().ops:
            if op.name() == "pd_op.data":
                value = op.result(0)
                if value.use_empty() and not value.persistable and value.name not in feed:
                    feed[value.name] = np.zeros([max(size, 0) for size in value.shape], value.dtype.name.lower())
        targets = [lookup(program, key) for key in ([] if fetch_list is None else paddle.utils.flatten(fetch_list))]
        return super().run(program, feed, targets, *args, **kwargs)
