"""Each Paddle prints a tensor with other names and numbers around its values, so the probe prints only the values."""

from __future__ import annotations

from typing import Any

from ..frames import called_by_user
from ..paddle_names import Tensor, core, framework, in_dygraph, paddle, read, storage
from ..patching import find, wrap

_FORMATTERS = ("logging", "pprint")


def print_tensors_as_arrays() -> None:
    def as_text(original: Any, value: Any, *args: Any, **kwargs: Any) -> Any:
        if not called_by_user(through=_FORMATTERS):
            return original(value, *args, **kwargs)
        stored = storage(value) if isinstance(value, Tensor) and in_dygraph() else value
        array = read(stored)
        return f"<{type(value).__name__}>" if array is None else str(array)

    def formatted(original: Any, value: Any, specification: str) -> Any:
        return original(value, specification) if specification else as_text(original, value, specification)

    owners = {"core": core, "framework": framework, "paddle": paddle}
    names = (
        "core.VarBase core.LoDTensor core.DenseTensor framework.Variable framework.Parameter framework.ParamBase "
        "framework.EagerParamBase framework.Program paddle.Tensor paddle.pir.Value paddle.pir.Program "
        "paddle.nn.Layer"
    )
    kinds = {find(owners[name.partition(".")[0]], name.partition(".")[2]) for name in names.split()}
    for kind in filter(None, kinds):
        for method in ("__str__", "__repr__"):
            wrap(kind, method, as_text)
        if "__format__" in vars(kind):  # Paddle 3's own, through which `__str__` would not count as the user's call.
            wrap(kind, "__format__", formatted)
