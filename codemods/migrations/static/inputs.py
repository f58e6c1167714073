"""Inputs, and the `DataFeeder` that fills them."""

import ast

from ....analysis.dialects import fluid_api
from ....analysis.origins import constant
from ....analysis.program.module import Module, per_module
from ....analysis.program.names import qualified_name
from ....analysis.program.outline import dependents_of, outline_of
from ....analysis.program.scopes import Function
from ..engine import (
    STATIC,
    UNKNOWN,
    Call,
    Decline,
    Example,
    Script,
    Site,
    amendment,
    api,
    mapping,
    method,
)
from .call_arguments import same_arguments
from .example_model import with_model
from .graph_building import fluid_calls

_NO_LOD = "Paddle 3 has no LoD inputs. Pad the sequences and feed their lengths, or use --target 2.6, which has them."
_INPUT_DATA = (
    "support.input_data(name=name, shape=shape, append_batch_size=append_batch_size, dtype=dtype, "
    "lod_level=lod_level, stop_gradient=stop_gradient)"
)
_NEED_A_GRAPH = frozenset(
    fluid_api.canonical(f"fluid.{name}")
    for name in "Executor program_guard embedding layers.fc layers.conv2d layers.embedding".split()
)


def reject_lod_on_3(call: Call, name: str) -> None:
    """Leave a call whose argument `name` is a LoD level above 0, or a list that holds one."""
    node = call[name]
    if call.target != "3" or not node:
        return
    levels = node.elts if isinstance(node, ast.List | ast.Tuple) else [node]
    if any(constant(call.module, level) not in (0, None, UNKNOWN) for level in levels):
        raise Decline(_NO_LOD)


def _data_on_3(call: Call) -> str:
    """`paddle.static.data`; an input with a LoD gets a TODO."""
    reject_lod_on_3(call, "lod_level")
    return f"paddle.static.data({same_arguments(call)})"


api(
    "data",
    "paddle.static.data",
    "z = fluid.data('z', [None, 3, -1], dtype='int64')\nlist(z.shape), z.dtype == label.dtype, z.stop_gradient",
    Example("fluid.data(name='z', shape=[None, 1], lod_level=1).name", left_on=("3",)),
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
    reject_lod_on_3(call, "lod_level")
    if (kind := call["type"]) and not ast.unparse(kind).endswith("LOD_TENSOR"):
        raise Decline("only dense tensors can be inputs now. Feed the parts of this one as separate inputs.")
    call.ignore("type")
    shape, appends = call.literal("shape"), call.literal("append_batch_size")
    is_plain_shape = isinstance(shape, list | tuple) and all(size is None or size >= -1 for size in shape)
    is_known = is_plain_shape and appends is not UNKNOWN and call.literal("stop_gradient") is True
    if is_known and (call.target == "3" or _is_filled_by_feeder(call)):
        has_batch_axis = None in shape or -1 in shape
        sizes = "[-1, *shape]" if appends and not has_batch_axis else "shape"
        return f"paddle.static.data(name=name, shape={sizes}, dtype=dtype, lod_level=lod_level)"
    return _INPUT_DATA


def _may_run_in_dygraph(site: Site) -> bool:
    """Whether the code is dygraph's, or is a function of inputs alone that a `dygraph.guard` elsewhere may call."""
    if site.mode == "dygraph":
        return True
    function = next((outer for outer in site.module.ancestors(site.node) if isinstance(outer, Function)), None)
    return function is not None and _has_dygraph_user(site.module) and _builds_no_graph(site.module, function)


@per_module
def _has_dygraph_user(module: Module) -> bool:
    if "dygraph" in outline_of(module).modes:
        return True
    project = module.project
    users = dependents_of(module) if project.roots else []
    return any(project.mentions(user, "dygraph.guard", "import guard", "enable_dygraph") for user in users)


@per_module
def _builds_no_graph(module: Module, function: Function) -> bool:
    return _NEED_A_GRAPH.isdisjoint(fluid_calls(module, function.body))


@amendment(
    "input-in-dygraph",
    ["data", "layers.data"],
    _may_run_in_dygraph,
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
def input_in_dygraph(call: Call) -> str:
    """Where dygraph code may declare an input, which 1.8.5 allowed, a helper that gives an `InputSpec` there."""
    if call.name == "fluid.data":
        return f"support.input_or_spec({same_arguments(call)})"
    return _INPUT_DATA


def _is_filled_by_feeder(call: Call) -> bool:
    """Whether the input is listed in a `DataFeeder`, which gives it the declared dtype and rank."""
    module, statement = call.module, call.module.parent(call.node)
    if not isinstance(statement, ast.Assign) or not isinstance(target := statement.targets[0], ast.Name):
        return False
    for use in module.nodes(ast.Name):
        if use.id == target.id and module.scope(use) is module.scope(target):
            listing, outer = module.parent(use), module.enclosing(use, ast.Call)
            if isinstance(listing, ast.List) and outer and qualified_name(module, outer.func) == "fluid.DataFeeder":
                return True
    return False


_FEEDER = with_model("""
    feeder = fluid.DataFeeder(feed_list=["x", y], place=place, program=main)
    rows = [(x.tolist(), float(y[0])) for x, y in samples()]
    result = [feeder.feed(rows), exe.run(main, feeder.feed(samples()), [loss])]
    result.append(exe.run(main, list(feeder.feed_parallel([rows], 1)), [loss]))
    for many in (False, True):
        feeds = feeder.decorate_reader(fluid.io.batch(samples, 3), many, 1)
        result += [exe.run(main, feed, [loss]) for feed in feeds()]
""")
api("DataFeeder", "paddle.base.DataFeeder", _FEEDER, on3="support.DataFeeder")


@method("DataFeeder.feed_parallel", _FEEDER)
def feed_parallel(call: Call) -> str:
    """A feed for each batch; a program runs on one device, so there must be one."""
    call.ignore("num_places")
    return "map(self.feed, iterable)"


@method("DataFeeder.decorate_reader", _FEEDER)
def decorate_reader(call: Call) -> str:
    """A reader of feeds, for one device."""
    call.ignore("num_places", "drop_last")
    return "lambda: ([self.feed(batch)] if multi_devices else self.feed(batch) for batch in reader())"
