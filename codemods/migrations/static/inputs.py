"""Inputs, and the `DataFeeder` that fills them."""

import ast

from ....analysis.usage.feeds import is_filled_by_feeder
from ....analysis.usage.graph_building import may_run_in_dygraph
from ..engine import (
    STATIC,
    UNKNOWN,
    Call,
    Decline,
    Script,
    amendment,
    api,
    mapping,
    method,
)
from .example_model import with_model

_INPUT_DATA = (
    "support.input_data(name=name, shape=shape, append_batch_size=append_batch_size, dtype=dtype, "
    "lod_level=lod_level, stop_gradient=stop_gradient)"
)


def _may_have_lod_on_3(call: Call) -> bool:
    """There `paddle.static.data` ignores `lod_level`."""
    return call.target == "3" and not call.is_default("lod_level") and call.value("lod_level").constant not in (0, None)


def _data_on_3(call: Call) -> str:
    """`paddle.static.data`, or for an input with a LoD a helper that records its level for `DataFeeder`."""
    declare = "support.lod_input" if _may_have_lod_on_3(call) else "paddle.static.data"
    return f"{declare}({call.same_arguments()})"


api(
    "data",
    "paddle.static.data",
    "z = fluid.data('z', [None, 3, -1], dtype='int64')\nlist(z.shape), z.dtype == label.dtype, z.stop_gradient",
    "fluid.data(name='z', shape=[None, 1], lod_level=1).name",
    on3=_data_on_3,
    modes=STATIC,
)


@mapping(
    "layers.data(name, shape, append_batch_size=True, dtype='float32', lod_level=0, type=None, stop_gradient=True)",
    "[list(layers.data(f'z{n}', shape).shape) for n, shape in enumerate([[3], (2, 3), [None, 3], [4, -1]])]",
    "list(layers.data('a', [3]).shape), list(layers.data('b', [-1, 3]).shape), list(layers.data('c', [None]).shape)",
    "z = layers.data('z', [2, 3], False, 'int64')\nlist(z.shape), z.dtype == label.dtype",
    "layers.data('z', shape=[3], stop_gradient=False).stop_gradient",
    Script("""
        ids = layers.data("ids", [1], dtype="int64")
        scale = layers.data("scale", [1])
        product = layers.cast(ids, "float32") * layers.cast(scale, "float32")
        feed = {"ids": np.arange(12, dtype="int32").reshape(4, 3), "scale": np.full((4, 3), 0.5)}
        result = fluid.Executor(fluid.CPUPlace()).run(feed=feed, fetch_list=[product])
    """),
    modes=STATIC,
)
def layers_data(call: Call) -> str:
    """`paddle.static.data` with the batch axis written out. That checks each feed, which `layers.data` did not, so on
    2.6 an input that no `DataFeeder` fills goes through a helper that turns the check off.
    """
    if (kind := call["type"]) and not ast.unparse(kind).endswith("LOD_TENSOR"):
        raise Decline("only dense tensors can be inputs now. Feed the parts of this one as separate inputs.")
    call.ignore("type")
    shape, appends = call.literal("shape"), call.literal("append_batch_size")
    is_plain_shape = isinstance(shape, list | tuple) and all(size is None or size >= -1 for size in shape)
    is_known = is_plain_shape and appends is not UNKNOWN and call.literal("stop_gradient") is True
    if is_known and (
        call.target == "3" or is_filled_by_feeder(call.module, call.node) or call.goes_plain("input_data")
    ):
        has_batch_axis = None in shape or -1 in shape
        sizes = "[-1, *shape]" if appends and not has_batch_axis else "shape"
        declare = "support.lod_input" if _may_have_lod_on_3(call) else "paddle.static.data"
        return f"{declare}(name=name, shape={sizes}, dtype=dtype, lod_level=lod_level)"
    return _INPUT_DATA


@amendment(
    "input-in-dygraph",
    ["data", "layers.data"],
    lambda site: may_run_in_dygraph(site.module, site.node),
    Script("""
        def make_loader():
            inputs = [fluid.data("rows", [None, 3]), layers.data("ids", [1], dtype="int64")]
            return fluid.io.DataLoader.from_generator(inputs, capacity=2, return_list=True), inputs

        result = [list(each.shape) for each in make_loader()[1]]
        with fluid.dygraph.guard(fluid.CPUPlace()):
            loader, inputs = make_loader()
            loader.set_batch_generator(lambda: iter([[np.eye(3, dtype="float32")]]), fluid.CPUPlace())
            result += [list(each.shape) for each in inputs] + [rows.numpy() for (rows,) in loader()]
    """),
)
def input_in_dygraph(call: Call) -> str | None:
    """Where dygraph code may declare an input, which 1.8.5 allowed, a helper that gives an `InputSpec` there."""
    if call.mode != "dygraph" and call.goes_plain("input_or_spec"):
        return None
    if call.name == "fluid.data" and _may_have_lod_on_3(call):
        return "support.input_data(name, shape, append_batch_size=False, dtype=dtype, lod_level=lod_level)"
    if call.name == "fluid.data":
        return f"support.input_or_spec({call.same_arguments()})"
    return _INPUT_DATA


_FEEDER = with_model("""
    feeder = fluid.DataFeeder(feed_list=["x", y], place=place, program=main)
    rows = [(x.tolist(), float(y[0])) for x, y in samples()]
    result = [feeder.feed(rows), exe.run(main, feeder.feed(samples()), [loss])]
    result.append(exe.run(main, list(feeder.feed_parallel([rows], 1)), [loss]))
    for many in (False, True):
        feeds = feeder.decorate_reader(fluid.io.batch(samples, 3), many, 1)
        result += [exe.run(main, feed, [loss]) for feed in feeds()]
    source = fluid.io.batch(samples, 1)
    result.append(list(feeder.decorate_reader(source, multi_devices=True, num_places=4)()))
    source = feeder.decorate_reader(source, multi_devices=False)
    result.append(list(source()))
""")
_RAGGED_FEEDER = Script("""
    ids = layers.data("ids", [1], dtype="int64", lod_level=1)
    pages = fluid.data("pages", [None, 2], lod_level=2)
    marks = layers.data("marks", [1], dtype="int64", lod_level=1, stop_gradient=False)
    place = fluid.CPUPlace()
    samples = [([1, 2, 3], [[[1, 2]], [[3, 4], [5, 6]]], [[7]]), ([], [[[7, 8]]], [[8], [9]])]
    feed = fluid.DataFeeder([ids, "pages", marks], place).feed(samples)
    result = [dict(feed)]
    feed["marks"] = fluid.create_lod_tensor(np.int32([[4], [5], [6]]), [[1, 2]], place)
    fetched = [ids + 1, pages * 2, layers.cast(marks, "float32")]
    result.append(fluid.Executor(place).run(feed=feed, fetch_list=fetched, return_numpy=False))
""")
api("DataFeeder", "paddle.base.DataFeeder", _FEEDER, _RAGGED_FEEDER, on3="support.DataFeeder")


@method("DataFeeder.feed_parallel", _FEEDER)
def feed_parallel(call: Call) -> str:
    """A feed for each batch."""
    call.ignore("num_places")
    return "map(self.feed, iterable)"


@method("DataFeeder.decorate_reader", _FEEDER)
def decorate_reader(call: Call) -> str:
    """A reader of feeds; for several devices, a helper's reader of lists of them."""
    if call.literal("multi_devices") is False:
        call.ignore("num_places", "drop_last")
        return "paddle.reader.map_readers(self.feed, reader)"
    return "support.feeds_reader(self, reader, multi_devices, num_places=num_places, drop_last=drop_last)"
