"""`layers.utils`: functions on nested lists, tuples and dicts."""

from ..engine import api

api("layers.utils.flatten", "paddle.utils.flatten", "layers.utils.flatten([x, {'b': 1, 'a': (y, 2)}])")
api(
    "layers.utils.is_sequence",
    "paddle.utils.is_sequence",
    "[layers.utils.is_sequence(item) for item in ([1], 'ab', x)]",
)
api("layers.utils.map_structure", "paddle.utils.map_structure", "layers.utils.map_structure(layers.relu, [x, (y, v)])")
api("layers.utils.pack_sequence_as", "paddle.utils.pack_sequence_as", "layers.utils.pack_sequence_as([0, [0]], [x, y])")
api(
    "layers.utils.assert_same_structure",
    "paddle.utils.assert_same_structure",
    "[layers.utils.assert_same_structure([1, [2]], [x, [y]])]",
)
api(
    "layers.utils.convert_to_list",
    "paddle.utils.convert_to_list",
    "layers.utils.convert_to_list(3, 2, 'stride'), layers.utils.convert_to_list((1, 2), 2, name='padding')",
)
