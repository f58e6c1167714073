"""Resizing, whose defaults were bilinear, `align_corners=True` and `align_mode=1`."""

from ..engine import STATIC, Call, Example, Script, api, mapping

_ANY_SIZE = {"free": "float32[N,2,N,N]"}


def _resize(call: Call, mode: str | None) -> str:
    """`mode` is None where the call's `resample` is not a literal."""
    size = _size(call)
    if mode == "nearest":
        call.ignore("align_mode")
        if call.is_default("actual_shape") and _whole_scale(call) == 2:
            # Doubling picks the same pixels whether or not the corners are aligned.
            call.ignore("align_corners")
            return f"F.interpolate(input, scale_factor=scale, mode='nearest'{_layout(call, mode)})"
        if size and call.literal("align_corners") is True:
            return f"support.resize_nearest_aligned(input, {size}, data_format=data_format)"
        options = f"align_corners=align_corners{_layout(call, mode)}"
        can_interpolate = call.literal("align_corners") is False
    else:
        options = f"align_corners=align_corners, align_mode=align_mode{_layout(call, mode)}"
        can_interpolate = mode is not None

    extent = "scale_factor=scale" if _scales_alike(call) else size and f"size={size}"
    if extent and can_interpolate:
        return f"F.interpolate(input, {extent}, mode={mode!r}, {options})"
    resample = repr(mode) if mode else "resample"
    return f"support.resize_image(input, {resample}, size=out_shape, scale=scale, actual_shape=actual_shape, {options})"


def _layout(call: Call, mode: str | None) -> str:
    return "" if call.is_default("data_format") and mode != "trilinear" else ", data_format=data_format"


def _whole_scale(call: Call) -> float | None:
    """The `scale`, if it decides the size and is a whole number, which no version rounds."""
    scale = call.literal("scale")
    if call.is_default("out_shape") and isinstance(scale, int | float) and scale % 1 == 0:
        return scale
    return None


def _scales_alike(call: Call) -> bool:
    """Whether `scale_factor` gives fluid's size and pixels. With aligned corners, only the size depends on it."""
    scale = call.literal("scale")
    if not (call.is_default("actual_shape") and call.is_default("out_shape") and isinstance(scale, int | float)):
        return False
    is_exact_in_binary = scale * 64 % 1 == 0
    return bool(_whole_scale(call)) or (is_exact_in_binary and call.literal("align_corners") is True)


def _size(call: Call) -> str | None:
    """The output's size, where it is plain which argument gives it."""
    if not call.is_default("actual_shape"):
        return None
    if call.is_default("out_shape"):  # A graph may be fed other sizes than it declares.
        return "support.scaled_size(input, scale, data_format=data_format)" if call.mode == "dygraph" else None
    return "out_shape" if call.is_default("scale") else None


@mapping(
    "layers.resize_bilinear",
    "layers.resize_bilinear(img, [10, 12])",
    "layers.resize_bilinear(img, [1, 4], align_corners=False)",
    "layers.resize_bilinear(img, scale=2.0, align_corners=False, align_mode=0)",
    "layers.resize_bilinear(img, scale=1.5, align_corners=False)",
    "layers.resize_bilinear(img, (5, 6), data_format='NHWC')",
    Example("layers.resize_bilinear(free, scale=1.7)", inputs=_ANY_SIZE),
    Example("layers.resize_bilinear(img, size)", inputs={"size": "int32[2] = [5, 11]"}),
    Example("layers.resize_bilinear(img, [height, 4])", inputs={"height": "int32[1] = [5]"}),
    Example("layers.resize_bilinear(img, scale=2, actual_shape=size)", inputs={"size": "int32[2] = [5, 11]"}),
    Example("layers.resize_bilinear(img, scale=factor)", inputs={"factor": "float32[1] = [1.5]"}),
    Example("[layers.fc(layers.resize_bilinear(img, scale=s), 2) for s in (2, 0.7)]", modes=STATIC),
    "layers.resize_bilinear(img, scale=0.5), layers.resize_bilinear(img, scale=1.25, data_format='NHWC')",
    Script("""
        picture = layers.data("picture", [1, 6, 6])
        resized = [
            layers.resize_bilinear(picture, scale=0.5),
            layers.resize_bilinear(picture, scale=0.7, align_corners=False),
            layers.resize_nearest(picture, scale=3),
            layers.resize_nearest(picture, scale=1.5, align_corners=False),
        ]
        feed = {"picture": np.sin(np.arange(99, dtype="float32")).reshape(1, 1, 9, 11)}
        result = fluid.Executor(fluid.CPUPlace()).run(feed=feed, fetch_list=resized), [list(r.shape) for r in resized]
    """),
    Example("layers.conv2d(layers.resize_bilinear(free, layers.shape(img)[2:]), 2, 1)", _ANY_SIZE, STATIC),
    drop="name",
)
def resize_bilinear(call: Call) -> str:
    """`F.interpolate` with fluid's alignment spelled out. A helper where a fractional `scale` would round otherwise."""
    return _resize(call, "bilinear")


@mapping(
    "layers.resize_nearest",
    "layers.resize_nearest(img, scale=2.0)",
    "layers.resize_nearest(img, scale=3)",
    "layers.resize_nearest(img, [10, 5])",
    "layers.resize_nearest(img, [1, 17], data_format='NHWC')",
    "layers.resize_nearest(img, [10, 5], align_corners=False)",
    Example("layers.resize_nearest(free, scale=1.7)", inputs=_ANY_SIZE),
    Example("layers.resize_nearest(img, scale=2, actual_shape=size)", inputs={"size": "int32[2] = [5, 11]"}),
    Example("layers.resize_nearest(img, [height, 4])", inputs={"height": "int32[1] = [5]"}),
    Example("layers.fc(layers.resize_nearest(img, [9, 3]), 2)", modes=STATIC),
    Example("layers.conv2d(layers.resize_nearest(free, layers.shape(img)[2:]), 2, 1)", _ANY_SIZE, STATIC),
    drop="name",
)
def resize_nearest(call: Call) -> str:
    """`F.interpolate`; a helper where aligned corners, which that refuses, would pick other pixels."""
    return _resize(call, "nearest")


@mapping(
    "layers.resize_trilinear",
    "layers.resize_trilinear(vol, [5, 4, 9])",
    "layers.resize_trilinear(vol, scale=1.5, align_corners=False, align_mode=0)",
    drop="name",
)
def resize_trilinear(call: Call) -> str:
    """`F.interpolate` with fluid's alignment spelled out."""
    return _resize(call, "trilinear")


@mapping(
    "layers.image_resize",
    "layers.image_resize(img, [10, 12])",
    "layers.image_resize(img, scale=1.5, resample='NEAREST')",
    "layers.image_resize(img, [4, 4], 2, align_corners=False)",
    drop="name",
)
def image_resize(call: Call) -> str:
    """As `resize_bilinear`, `resize_nearest` or `resize_trilinear`, by `resample`."""
    resample = call.literal("resample")
    return _resize(call, resample.lower() if isinstance(resample, str) else None)


api(
    "layers.interpolate",
    image_resize,
    "layers.interpolate(img, [10, 12])",
    "layers.interpolate(img, [10, 12], resample='BICUBIC', align_corners=False)",
    drop="name",
)


@mapping(
    "layers.image_resize_short", "layers.image_resize_short(img, 10)", "layers.image_resize_short(img, 4, 'NEAREST')"
)
def image_resize_short(call: Call) -> str:
    """As `image_resize`, to the size that a helper works out."""
    size = "support.short_side_size(input, out_short_len)"
    if call.literal("resample") == "BILINEAR":
        return f"F.interpolate(input, size={size}, mode='bilinear', align_corners=True)"
    return f"support.resize_image(input, resample, size={size})"
