"""Layers of the 2.0 beta, which were renamed before 2.0."""

from ..engine import DYGRAPH, Example, api

_INPUTS = {1: ("seq", 5), 2: ("img", 4), 3: ("vol", 2)}
_LAYOUTS = {1: "NCL", 2: "NCHW", 3: "NCDHW"}
_PADDING_MODES = {"Reflection": "reflect", "Replication": "replicate"}


def _renamed(old: str, new: str, arguments: str, rank: int) -> None:
    code = f"paddle.nn.{old.partition('(')[0]}({arguments})({_INPUTS[rank][0]})"
    example = Example(code, modes=DYGRAPH, reference="2.0.0b0")
    api(f"paddle.nn.{old}", f"paddle.nn.{new}", example, as_class=f"paddle.nn.{new.partition('(')[0]}")


for _rank, (_, _channels) in _INPUTS.items():
    _layout = f"data_format={_LAYOUTS[_rank]!r}"
    _renamed(f"Conv{_rank}d", f"Conv{_rank}D", f"{_channels}, 3, 2, padding=1", _rank)
    _renamed(
        f"ConvTranspose{_rank}d",
        f"Conv{_rank}DTranspose",
        f"{_channels}, 3, 2, 2, 1, weight_attr='w', bias_attr='b'",
        _rank,
    )
    _renamed(f"AdaptiveAvgPool{_rank}d", f"AdaptiveAvgPool{_rank}D", "1", _rank)
    _renamed(
        f"AdaptiveMaxPool{_rank}d(output_size, return_indices=False, name=None)",
        f"AdaptiveMaxPool{_rank}D(output_size, return_mask=return_indices, name=name)",
        "2",
        _rank,
    )
    _attrs = "weight_attr=weight_attr, bias_attr=bias_attr"
    _given_layout = "" if _rank == 1 else ", data_format=data_format"
    _renamed(
        f"BatchNorm{_rank}d(num_features, momentum=0.9, epsilon=1e-05, weight_attr=None, bias_attr=None, "
        f"data_format={_LAYOUTS[_rank]!r}, track_running_stats=True, name=None)",
        f"BatchNorm{_rank}D(num_features, momentum=momentum, epsilon=epsilon, {_attrs}{_given_layout}, name=name)",
        f"{_channels}, 0.5",
        _rank,
    )
    _renamed(
        f"InstanceNorm{_rank}d(num_features, epsilon=1e-05, momentum=0.9, weight_attr=None, bias_attr=None, "
        f"track_running_stats=False, {_layout}, name=None)",
        f"InstanceNorm{_rank}D(num_features, epsilon=epsilon, momentum=momentum, {_attrs}, name=name)",
        f"{_channels}, 0.001",
        _rank,
    )
    _pool_layout = "" if _rank == 1 else f"{_layout}, "
    _window = f"kernel_size, stride=stride, padding=padding, ceil_mode=ceil_mode{_given_layout}"
    _renamed(
        f"MaxPool{_rank}d(kernel_size, stride=None, padding=0, return_indices=False, ceil_mode=False, "
        f"{_pool_layout}name=None)",
        f"MaxPool{_rank}D({_window}, return_mask=return_indices, name=name)",
        "3, 2, 1",
        _rank,
    )
    _flags = "ceil_mode=False, count_include_pad=True, divisor_override=None"
    _flags = "count_include_pad=True, ceil_mode=False" if _rank == 1 else _flags
    _renamed(
        f"AvgPool{_rank}d(kernel_size, stride=None, padding=0, {_flags}, {_pool_layout}name=None)",
        f"AvgPool{_rank}D({_window}, exclusive=not count_include_pad, name=name)",
        "3, 2, 1",
        _rank,
    )
    _padding = str([1, 2] * _rank)
    _renamed(
        f"ConstantPad{_rank}d(padding, value=0.0, {_layout}, name=None)",
        f"Pad{_rank}D(padding, value=value, data_format=data_format, name=name)",
        f"{_padding}, 0.5",
        _rank,
    )
    for _old, _mode in _PADDING_MODES.items():
        if (_old, _rank) != ("Reflection", 3):
            _renamed(
                f"{_old}Pad{_rank}d(padding, {_layout}, name=None)",
                f"Pad{_rank}D(padding, mode={_mode!r}, data_format=data_format, name=name)",
                _padding,
                _rank,
            )

_renamed("ZeroPad2d", "ZeroPad2D", "[1, 0, 2, 1]", 2)
_renamed("UpsamplingNearest2d", "UpsamplingNearest2D", "[14, 18]", 2)
_renamed("UpsamplingBilinear2d", "UpsamplingBilinear2D", "[10, 12]", 2)
_renamed("Dropout2d", "Dropout2D", "0.0", 2)
_renamed("Dropout3d", "Dropout3D", "0.0", 3)
