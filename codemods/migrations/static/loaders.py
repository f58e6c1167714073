"""Loaders: those that a loop iterates over, and those that feed each run between `start()` and `reset()`."""

from ..engine import DYGRAPH, Call, Example, Script, api, mapping
from .example_model import PLAIN_INPUTS, with_model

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


def _started(inputs: str, fill: str) -> Script:
    """Two epochs and one evaluation. `inputs` makes `x`, `y` and `loader`; the method call `fill` gives it data."""
    return with_model(f"\n    loader.{fill}{_EPOCHS}", inputs=inputs)


def _from_generator_on_3(call: Call) -> str:
    """The support module's loader for static graphs, which can also be started; Paddle's own for dygraph."""
    return _loader_on_3(call, "support.from_generator", "paddle.base.io.DataLoader.from_generator")


def _py_reader_class_on_3(call: Call) -> str:
    """The support module's loader for static graphs, which can also be started; Paddle's own for dygraph."""
    return _loader_on_3(call, "support.batch_reader", "paddle.base.io.PyReader")


def _loader_on_3(call: Call, static: str, dygraph: str) -> str:
    is_static = call.mode != "dygraph" and "feed_list" in call.supplied
    loader = static if is_static else dygraph
    return f"{loader}({call.same_arguments()})"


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
    Script("""
        def loader_of(batches):
            inputs = [layers.data("rows", [-1, 3], append_batch_size=False)]
            loader = fluid.io.PyReader(inputs, capacity=2, return_list=fluid.in_dygraph_mode())
            loader.decorate_batch_generator(batches, places=fluid.CPUPlace())
            return loader

        def batches():
            yield [np.eye(3, dtype="float32")]

        result = [np.array(feed[0]["rows"]) for feed in loader_of(batches)()]
        with fluid.dygraph.guard(fluid.CPUPlace()):
            result += [rows.numpy() for (rows,) in loader_of(batches)()]
    """),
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
    return f"support.started_reader({inputs}, capacity, use_double_buffer=use_double_buffer)"


@mapping("layers.py_reader", _PY_READER)
def py_reader(call: Call) -> str:
    """An input for each field, and a loader that fills them between `start()` and `reset()`."""
    return _reader_of(call, "support.reader_inputs(shapes, dtypes, lod_levels=lod_levels, name=name)")


@mapping("layers.create_py_reader_by_data", _READER_BY_DATA, drop="name")
def reader_by_data(call: Call) -> str:
    """A loader that fills the inputs between `start()` and `reset()`."""
    return _reader_of(call, "feed_list")


api("layers.read_file", "reader.outputs", _PY_READER)
api("layers.double_buffer", "reader", _READER_BY_DATA, drop="place name")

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
