"""Inputs, feeders, loaders, readers and datasets."""

import ast

from ....analysis.names import qualified_name
from ....analysis.origins import constant
from ..engine import DYGRAPH, STATIC, UNKNOWN, Call, Decline, Example, Manual, Script, api, manual, mapping, method
from .example_model import PLAIN_INPUTS, with_model
from .receivers import same_arguments

_NO_LOD = "Paddle 3 has no LoD inputs. Pad the sequences and feed their lengths, or use --target 2.6, which has them."


def _reject_lod_on_3(call: Call, name: str) -> None:
    node = call[name]
    levels = node.elts if isinstance(node, ast.List | ast.Tuple) else [node] if node else []
    if call.target == "3" and any(constant(call.module, level) not in (0, None, UNKNOWN) for level in levels):
        raise Decline(_NO_LOD)


def _data_on_3(call: Call) -> str:
    """`paddle.static.data`; an input with a LoD gets a TODO."""
    _reject_lod_on_3(call, "lod_level")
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
    _reject_lod_on_3(call, "lod_level")
    if (kind := call["type"]) and not ast.unparse(kind).endswith("LOD_TENSOR"):
        raise Decline("only dense tensors can be inputs now. Feed the parts of this one as separate inputs.")
    call.ignore("type")
    shape, appends = call.literal("shape"), call.literal("append_batch_size")
    is_known = isinstance(shape, list | tuple) and all(size is None or size >= -1 for size in shape)
    is_known = is_known and appends is not UNKNOWN and call.literal("stop_gradient") is True
    if is_known and (call.target == "3" or _is_filled_by_feeder(call)):
        sizes = "[-1, *shape]" if appends and not {None, -1} & set(shape) else "shape"
        return f"paddle.static.data(name=name, shape={sizes}, dtype=dtype, lod_level=lod_level)"
    return (
        "helpers.input_data(name=name, shape=shape, append_batch_size=append_batch_size, dtype=dtype, "
        "lod_level=lod_level, stop_gradient=stop_gradient)"
    )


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


_EPOCHS = """
    result = []
    for _ in range(2):
        loader.start()
        try:
            while True:
                result += exe.run(main, fetch_list=[loss.name])
        except fluid.core.EOFException:
            loader.reset()
    loader.start()
    result += exe.run(test, fetch_list=[prediction])
    loader.reset()
"""
_ARRAYS = 'lambda: iter([(batch["x"], batch["y"])] * 2)'


def _started(make: str, source: str) -> Script:
    return with_model(f"\n    loader.{source}{_EPOCHS}", inputs=make)


def _from_generator_on_3(call: Call) -> str:
    """The support module's loader for static graphs, which can also be started; Paddle's own for dygraph."""
    return _loader_on_3(call, "support.from_generator", "paddle.base.io.DataLoader.from_generator")


def _py_reader_class_on_3(call: Call) -> str:
    """The support module's loader for static graphs, which can also be started; Paddle's own for dygraph."""
    return _loader_on_3(call, "support.GeneratorLoader", "paddle.base.io.PyReader")


def _loader_on_3(call: Call, static: str, dygraph: str) -> str:
    is_static = call.mode != "dygraph" and "feed_list" in call.supplied
    return f"{static if is_static else dygraph}({same_arguments(call)})"


_STARTED_LOADER = PLAIN_INPUTS + "loader = fluid.io.DataLoader.from_generator([x, y], capacity=2, iterable=False)"
api(
    "io.DataLoader.from_generator",
    "paddle.base.io.DataLoader.from_generator",
    with_model(f"""
        loader = fluid.io.DataLoader.from_generator(feed_list=[x, y], capacity=4)
        result = []
        for fill in (
            lambda: loader.set_sample_generator(samples, 4, drop_last=False, places=place),
            lambda: loader.set_sample_list_generator(fluid.io.batch(samples, 4), places=fluid.cpu_places(1)),
            lambda: loader.set_batch_generator({_ARRAYS}, places=[place]),
        ):
            fill()
            result += [exe.run(main, feed=feed, fetch_list=[loss]) for feed in loader()]
        listed = fluid.io.DataLoader.from_generator([x, y], 4, return_list=True)
        result += list(listed.set_sample_list_generator(fluid.io.batch(samples, 4), place))
    """),
    _started(_STARTED_LOADER, "set_sample_generator(samples, 4)"),
    Example(
        """
        loader = fluid.io.DataLoader.from_generator(capacity=2, return_list=True)
        rows = [(np.full(3, n, "float32"), np.int64([n])) for n in range(4)]
        loader.set_sample_list_generator(fluid.io.batch(lambda: iter(rows), 2), places=fluid.CPUPlace())
        [[field.numpy() for field in fields] for fields in loader()]
        """,
        modes=DYGRAPH,
    ),
    on3=_from_generator_on_3,
)
api(
    "io.PyReader",
    "paddle.base.io.PyReader",
    _started(
        PLAIN_INPUTS + "loader = fluid.io.PyReader(feed_list=[x, y], capacity=2, iterable=False)",
        "decorate_sample_list_generator(fluid.io.batch(samples, 4))",
    ),
    on3=_py_reader_class_on_3,
)
api("core.EOFException", "paddle.base.core.EOFException", "issubclass(fluid.core.EOFException, Exception)")

_PY_READER = _started(
    "loader = layers.py_reader(4, shapes=[[-1, 3], [-1, 1]], dtypes=['float32'] * 2, name='train')\n"
    "x, y = layers.read_file(loader)",
    "decorate_paddle_reader(fluid.io.batch(samples, 4))",
)
_READER_BY_DATA = _started(
    PLAIN_INPUTS + "loader = layers.create_py_reader_by_data(4, [x, y], use_double_buffer=False)\n"
    "x, y = layers.read_file(layers.double_buffer(loader))",
    f"decorate_tensor_provider({_ARRAYS})",
)


def _reader_of(call: Call, inputs: str) -> str:
    if call.target == "3":
        return f"support.GeneratorLoader({inputs}, capacity, use_double_buffer=use_double_buffer, iterable=False)"
    return f"helpers.started_reader({inputs}, capacity, use_double_buffer=use_double_buffer)"


@mapping("layers.py_reader", _PY_READER)
def py_reader(call: Call) -> str:
    """An input for each field, and a loader that fills them between `start()` and `reset()`."""
    _reject_lod_on_3(call, "lod_levels")
    return _reader_of(call, "helpers.reader_inputs(shapes, dtypes, lod_levels=lod_levels, name=name)")


@mapping("layers.create_py_reader_by_data", _READER_BY_DATA, drop="name")
def reader_by_data(call: Call) -> str:
    """A loader that fills the inputs between `start()` and `reset()`."""
    return _reader_of(call, "feed_list")


api("layers.read_file", "reader.outputs", _PY_READER)
api("layers.double_buffer", "reader", _READER_BY_DATA, drop="place name")

_NUMBERS = "(lambda: iter(range(5)))"
api("io.batch", "paddle.batch", f"list(fluid.io.batch({_NUMBERS}, 2, drop_last=True)())")
for _name, _arguments in {
    "buffered": f"{_NUMBERS}, 2",
    "cache": _NUMBERS,
    "chain": f"{_NUMBERS}, {_NUMBERS}",
    "compose": f"{_NUMBERS}, {_NUMBERS}",
    "firstn": f"{_NUMBERS}, 3",
    "map_readers": f"abs, {_NUMBERS}",
    "multiprocess_reader": f"[{_NUMBERS}], use_pipe=False",
    "shuffle": f"{_NUMBERS}, buf_size=3",
    "xmap_readers": f"abs, {_NUMBERS}, 2, 4, order=True",
}.items():
    api(f"io.{_name}", f"paddle.reader.{_name}", f"sorted(fluid.io.{_name}({_arguments})())", modes=STATIC)
api("io.ComposeNotAligned", "paddle.reader.ComposeNotAligned", "issubclass(fluid.io.ComposeNotAligned, ValueError)")

_SQUARES = """
class Squares(fluid.io.Dataset):
    def __len__(self):
        return 6

    def __getitem__(self, index):
        return np.full(3, index, "float32"), np.float32([index**2])

"""
api("io.Dataset", "paddle.io.Dataset", _SQUARES + "Squares()[2]")
api(
    "io.BatchSampler",
    "paddle.io.BatchSampler(dataset=dataset, shuffle=shuffle, batch_size=batch_size, drop_last=drop_last)",
    _SQUARES + "list(fluid.io.BatchSampler(Squares(), batch_size=4, drop_last=True))",
    as_class="paddle.io.BatchSampler",
)
api(
    "io.default_collate_fn",
    "paddle.io.dataloader.collate.default_collate_fn",
    "fluid.io.default_collate_fn([(np.ones(2), np.zeros(1))] * 3)",
)
api(
    "io.DataLoader",
    "paddle.io.DataLoader(dataset, feed_list=feed_list, places=places, return_list=return_list, "
    "batch_sampler=batch_sampler, batch_size=batch_size, shuffle=shuffle, drop_last=drop_last, collate_fn=collate_fn, "
    "num_workers=num_workers, use_buffer_reader=use_buffer_reader, use_shared_memory=use_shared_memory, "
    "timeout=timeout, worker_init_fn=worker_init_fn)",
    with_model(
        _SQUARES + "loader = fluid.io.DataLoader(Squares(), feed_list=[x, y], places=place, batch_size=4)\n"
        "result = [exe.run(main, feed=feed, fetch_list=[loss]) for feed in loader()]"
    ),
    Example(
        _SQUARES + "[list(fields) for fields in "
        "fluid.io.DataLoader(Squares(), places=fluid.CPUPlace(), return_list=True, batch_size=4)]",
        modes=DYGRAPH,
    ),
    as_class="paddle.io.DataLoader",
)

_NO_DATASETS = Manual(
    "Paddle 3's default mode does not train from file datasets. Read the files in a `paddle.io.IterableDataset` and "
    "call `Executor.run` for each batch, or use --target 2.6, which has them."
)
_FROM_FILES = """
    with open("rows.txt", "w") as file:
        file.writelines("3 %f %f %f 1 %f\\n" % (*x, *y) for x, y in samples())
    dataset = {}
    dataset.set_use_var([x, y])
    dataset.set_batch_size(3)
    dataset.set_filelist(["rows.txt"])
    {}
    result = stored("fc_1.w_0")
"""
_TRAIN = "exe.train_from_dataset(main, dataset)"
_FACTORY = "fluid.DatasetFactory().create_dataset()"
for _name, _maker, _use in (
    ("dataset.DatasetFactory", _FACTORY, _TRAIN),
    ("dataset.QueueDataset", "fluid.dataset.QueueDataset()", _TRAIN),
    ("dataset.InMemoryDataset", "fluid.dataset.InMemoryDataset()", f"dataset.load_into_memory(); {_TRAIN}"),
):
    api(_name, f"paddle.base.{_name}", with_model(_FROM_FILES.format(_maker, _use)), on3=_NO_DATASETS)
manual(
    "io.DataLoader.from_dataset",
    "it now takes only the datasets of `paddle.distributed`, which are set up with `init(...)`. Use one of those, or "
    "read the files in a `paddle.io.IterableDataset`.",
)
api(
    "DataFeedDesc",
    "paddle.base.DataFeedDesc",
    Script("""
        with open("feed.proto", "w") as file:
            file.write('name: "MultiSlotDataFeed" batch_size: 2')
        result = fluid.DataFeedDesc("feed.proto").proto_desc.batch_size
    """),
    on3=_NO_DATASETS,
)
