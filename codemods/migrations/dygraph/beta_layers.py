"""Layers of the 2.0 beta, which were renamed before 2.0."""

from ..engine import DYGRAPH, Example, api

_INPUTS = {1: "seq", 2: "img", 3: "vol"}
_CHANNELS = {1: 5, 2: 4, 3: 2}
"""Of the standard input of each rank, which counts the axes after the channels."""
_LAYOUTS = {1: "NCL", 2: "NCHW", 3: "NCDHW"}


def _renamed(old: str, new: str, arguments: str, rank: int) -> None:
    """Declare a layer of `paddle.nn`, with an example that passes it `arguments`."""
    code = f"paddle.nn.{old.partition('(')[0]}({arguments})({_INPUTS[rank]})"
    example = Example(code, modes=DYGRAPH, reference="2.0.0b0")
    api(f"paddle.nn.{old}", f"paddle.nn.{new}", example, as_class=f"paddle.nn.{new.partition('(')[0]}")


def _convolutions(rank: int) -> None:
    channels = _CHANNELS[rank]
    _renamed(f"Conv{rank}d", f"Conv{rank}D", f"{channels}, 3, 2, padding=1", rank)
    arguments = f"{channels}, 3, 2, 2, 1, weight_attr='w', bias_attr='b'"
    _renamed(f"ConvTranspose{rank}d", f"Conv{rank}DTranspose", arguments, rank)


def _normalizations(rank: int) -> None:
    layout = f"data_format={_LAYOUTS[rank]!r}"
    attrs = "weight_attr=weight_attr, bias_attr=bias_attr"
    passed_layout = "" if rank == 1 else ", data_format=data_format"
    _renamed(
        f"BatchNorm{rank}d(num_features, momentum=0.9, epsilon=1e-05, weight_attr=None, bias_attr=None, "
        f"{layout}, track_running_stats=True, name=None)",
        f"BatchNorm{rank}D(num_features, momentum=momentum, epsilon=epsilon, {attrs}{passed_layout}, name=name)",
        f"{_CHANNELS[rank]}, 0.5",
        rank,
    )
    _renamed(
        f"InstanceNorm{rank}d(num_features, epsilon=1e-05, momentum=0.9, weight_attr=None, bias_attr=None, "
        f"track_running_stats=False, {layout}, name=None)",
        f"InstanceNorm{rank}D(num_features, epsilon=epsilon, momentum=momentum, {attrs}, name=name)",
        f"{_CHANNELS[rank]}, 0.001",
        rank,
    )


def _poolings(rank: int) -> None:
    _renamed(f"AdaptiveAvgPool{rank}d", f"AdaptiveAvgPool{rank}D", "1", rank)
    _renamed(
        f"AdaptiveMaxPool{rank}d(output_size, return_indices=False, name=None)",
        f"AdaptiveMaxPool{rank}D(output_size, return_mask=return_indices, name=name)",
        "2",
        rank,
    )
    window = "kernel_size, stride=stride, padding=padding, ceil_mode=ceil_mode"
    if rank == 1:
        last = "name=None"
        flags = "count_include_pad=True, ceil_mode=False"
    else:
        window += ", data_format=data_format"
        last = f"data_format={_LAYOUTS[rank]!r}, name=None"
        flags = "ceil_mode=False, count_include_pad=True, divisor_override=None"
    _renamed(
        f"MaxPool{rank}d(kernel_size, stride=None, padding=0, return_indices=False, ceil_mode=False, {last})",
        f"MaxPool{rank}D({window}, return_mask=return_indices, name=name)",
        "3, 2, 1",
        rank,
    )
    _renamed(
        f"AvgPool{rank}d(kernel_size, stride=None, padding=0, {flags}, {last})",
        f"AvgPool{rank}D({window}, exclusive=not count_include_pad, name=name)",
        "3, 2, 1",
        rank,
    )


def _paddings(rank: int) -> None:
    last = f"data_format={_LAYOUTS[rank]!r}, name=None"
    padding = str([1, 2] * rank)
    _renamed(
        f"ConstantPad{rank}d(padding, value=0.0, {last})",
        f"Pad{rank}D(padding, value=value, data_format=data_format, name=name)",
        f"{padding}, 0.5",
        rank,
    )
    for kind, mode in (("Reflection", "reflect"), ("Replication", "replicate")):
        if (kind, rank) != ("Reflection", 3):  # The beta had no such layer.
            _renamed(
                f"{kind}Pad{rank}d(padding, {last})",
                f"Pad{rank}D(padding, mode={mode!r}, data_format=data_format, name=name)",
                padding,
                rank,
            )


for _rank in _INPUTS:
    _convolutions(_rank)
    _normalizations(_rank)
    _poolings(_rank)
    _paddings(_rank)

_renamed("ZeroPad2d", "ZeroPad2D", "[1, 0, 2, 1]", 2)
_renamed("UpsamplingNearest2d", "UpsamplingNearest2D", "[14, 18]", 2)
_renamed("UpsamplingBilinear2d", "UpsamplingBilinear2D", "[10, 12]", 2)
_renamed("Dropout2d", "Dropout2D", "0.0", 2)
_renamed("Dropout3d", "Dropout3D", "0.0", 3)
