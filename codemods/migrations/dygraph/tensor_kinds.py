"""The kind that the constructor of a dygraph tensor takes, and that its `type` gives."""

from ..engine import Decline, Site, api
from .examples import eager


def _dense_kind(site: Site) -> str:
    """`DENSE_TENSOR` on Paddle 3, where only dygraph tensors still have such a `type`."""
    if site.target == "2.6":
        return "paddle.base.core.VarDesc.VarType.LOD_TENSOR"
    if site.mode != "dygraph":
        raise Decline(
            "Paddle 3 describes the values of a graph without `VarDesc`. Use `value.is_dense_tensor_type()`; "
            "--target 2.6 keeps it."
        )
    return "paddle.base.core.VarDesc.VarType.DENSE_TENSOR"


api(
    "core.VarDesc.VarType.LOD_TENSOR",
    _dense_kind,
    eager("fluid.dygraph.to_variable(x).type == fluid.core.VarDesc.VarType.LOD_TENSOR"),
    covers_members=True,
)
