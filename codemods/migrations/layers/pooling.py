"""Pooling."""

from ..engine import STATIC, UNKNOWN, Call, Example, mapping

_WINDOW = "input, pool_size, stride=pool_stride, padding=pool_padding, ceil_mode=ceil_mode"
_ANY_POOL = (
    "support.pool_by_type(input, pool_type, size=pool_size, stride=pool_stride, padding=pool_padding,"
    " global_pooling=global_pooling, ceil_mode=ceil_mode, exclusive=exclusive, data_format=data_format)"
)


def _pool(call: Call, rank: int) -> str:
    kind, is_global = call.literal("pool_type"), call.literal("global_pooling")
    if kind not in ("max", "avg") or is_global is UNKNOWN:
        return _ANY_POOL
    return _global_pool(call, kind, rank) if is_global else _window_pool(call, kind, rank)


def _global_pool(call: Call, kind: str, rank: int) -> str:
    if kind == "max" and not call.is_default("data_format"):  # Its adaptive form takes no `data_format`.
        return _ANY_POOL
    call.ignore("pool_size", "pool_stride", "pool_padding", "ceil_mode", "exclusive")
    layout = ", data_format=data_format" if kind == "avg" else ""
    return f"F.adaptive_{kind}_pool{rank}d(input, 1{layout})"


def _window_pool(call: Call, kind: str, rank: int) -> str:
    exclusive = call.literal("exclusive")
    if kind == "max" or exclusive is True:
        call.ignore("exclusive")
        return f"F.{kind}_pool{rank}d({_WINDOW}, data_format=data_format)"
    if exclusive is not False:
        return _ANY_POOL
    if call.literal("ceil_mode") is False and isinstance(call.literal("pool_padding"), int):
        return f"F.avg_pool{rank}d({_WINDOW}, exclusive=False, data_format=data_format)"
    return f"support.avg_pool_over_padding({_WINDOW}, data_format=data_format)"


@mapping(
    "layers.pool2d",
    "layers.pool2d(img, 2)",
    "layers.pool2d(img, 3, 'avg', 2, 1)",
    "layers.pool2d(img, [2, 3], 'max', [2, 2], ceil_mode=True, use_cudnn=False)",
    "layers.pool2d(img, 3, 'max', 2, 1, ceil_mode=True)",
    "layers.pool2d(img, 2, 'avg', 2, ceil_mode=True)",
    "layers.pool2d(img, 3, 'avg', 2, 1, exclusive=False)",
    "layers.pool2d(img, 2, 'avg', 2, ceil_mode=True, exclusive=False)",
    "layers.pool2d(img, 4, 'avg', 2, 'SAME', exclusive=False)",
    "layers.pool2d(img, 2, 'max', 2, 'SAME', data_format='NHWC')",
    "layers.pool2d(img, 3, 'avg', 1, [1, 0, 0, 2])",
    "layers.pool2d(img, pool_size=7, pool_type='avg', pool_padding=1, global_pooling=True)",
    "layers.pool2d(img, global_pooling=True)",
    "layers.pool2d(img, 8, 'max', 2), layers.pool2d(img, 8, 'avg', 2)",
    Example(
        "layers.fc([layers.pool2d(free, 2, kind, global_pooling=True) for kind in ('max', 'avg')], 2)",
        inputs={"free": "float32[N,2,N,N]"},
        modes=STATIC,
    ),
    "layers.pool2d(img, global_pooling=True, data_format='NHWC')",
    "layers.pool2d(img, pool_type='avg', global_pooling=True, data_format='NHWC')",
    drop="use_cudnn name",
)
def pool2d(call: Call) -> str:
    """`F.max_pool2d` or `F.avg_pool2d` with the stride spelled out; `F.adaptive_*_pool2d(x, 1)` for global pooling."""
    return _pool(call, 2)


@mapping(
    "layers.pool3d",
    "layers.pool3d(vol, 2)",
    "layers.pool3d(vol, [1, 3, 3], 'avg', [1, 2, 2], [0, 1, 1])",
    "layers.pool3d(vol, 2, 'avg', 2, ceil_mode=True, exclusive=False)",
    "layers.pool3d(vol, pool_type='avg', global_pooling=True)",
    "layers.pool3d(vol, global_pooling=True)",
    drop="use_cudnn name",
)
def pool3d(call: Call) -> str:
    """`F.max_pool3d` or `F.avg_pool3d` with the stride spelled out; `F.adaptive_*_pool3d(x, 1)` for global pooling."""
    return _pool(call, 3)


def _adaptive_pool(call: Call, rank: int) -> str:
    largest = f"F.adaptive_max_pool{rank}d(input, pool_size, return_mask=require_index)"
    return f"F.adaptive_avg_pool{rank}d(input, pool_size) if pool_type == 'avg' else {largest}"


@mapping(
    "layers.adaptive_pool2d",
    "layers.adaptive_pool2d(img, 3)",
    "layers.adaptive_pool2d(img, [7, 3], 'avg')",
    "layers.adaptive_pool2d(img, [2, 4], 'avg')",
    "layers.adaptive_pool2d(img, [2, 4], require_index=True)[0]",
    drop="name",
)
def adaptive_pool2d(call: Call) -> str:
    """`F.adaptive_max_pool2d`, or `F.adaptive_avg_pool2d`."""
    return _adaptive_pool(call, 2)


@mapping(
    "layers.adaptive_pool3d",
    "layers.adaptive_pool3d(vol, 2)",
    "layers.adaptive_pool3d(vol, [2, 1, 3], 'avg')",
    drop="name",
)
def adaptive_pool3d(call: Call) -> str:
    """`F.adaptive_max_pool3d`, or `F.adaptive_avg_pool3d`."""
    return _adaptive_pool(call, 3)
