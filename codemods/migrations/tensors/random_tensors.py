"""Random tensors. The distributions stay; the values drawn from a seed do not."""

from ..engine import Call, Example, mapping
from .tensor_forms import batch_shape, stored_in


def _drawn(code: str) -> Example:
    return Example(code, is_random=True)


def _note_seed(call: Call) -> None:
    if call.literal("seed") != 0:
        call.note("a seed gives other values than it did on 1.8.5.")


def _uniform(call: Call, shape: str) -> str:
    _note_seed(call)
    return f"paddle.uniform({shape}, dtype=dtype, min=min, max=max, seed=seed)"


def _gaussian(call: Call, shape: str) -> str:
    _note_seed(call)
    if call.literal("seed") != 0 or call.literal("dtype") != "float32":
        return f"paddle.tensor.random.gaussian({shape}, mean=mean, std=std, seed=seed, dtype=dtype)"
    if call.is_default("mean") and call.is_default("std"):
        return f"paddle.randn({shape})"
    return f"paddle.normal(mean, std, {shape})"


@mapping(
    "layers.uniform_random",
    _drawn("layers.uniform_random([20, 30]), layers.uniform_random(layers.shape(img), 'float32', 2, max=5.0, seed=3)"),
)
def uniform_random(call: Call) -> str:
    """`paddle.uniform`."""
    return _uniform(call, "shape")


@mapping(
    "layers.uniform_random_batch_size_like",
    _drawn("layers.uniform_random_batch_size_like(x, [-1, 200], min=0.0, max=3.0)"),
)
def uniform_random_batch_size_like(call: Call) -> str:
    """`paddle.uniform`, with one size taken from `paddle.shape(input)`."""
    return _uniform(call, batch_shape(call))


@mapping(
    "layers.gaussian_random",
    _drawn("layers.gaussian_random([20, 30]), layers.gaussian_random([600], 2, std=0.1)"),
    _drawn("layers.gaussian_random([600], mean=1.0, seed=4, dtype='float64')"),
)
def gaussian_random(call: Call) -> str:
    """`paddle.randn` or `paddle.normal`; their common implementation where a seed or a dtype is given."""
    return _gaussian(call, "shape")


@mapping(
    "layers.gaussian_random_batch_size_like",
    _drawn("layers.gaussian_random_batch_size_like(x, [200, 1], output_dim_idx=1, mean=3.0, std=0.5)"),
)
def gaussian_random_batch_size_like(call: Call) -> str:
    """As `gaussian_random`, with one size taken from `paddle.shape(input)`."""
    return _gaussian(call, batch_shape(call))


@mapping("layers.randn", _drawn("layers.randn([20, 30]), layers.randn([600], dtype='float64')"), drop="device")
def randn(call: Call) -> str:
    """`paddle.randn`."""
    return stored_in(call, "out", "paddle.randn(shape, dtype=dtype, name=name)")


@mapping(
    "layers.randint",
    _drawn("layers.randint(5, shape=[600]), layers.randint(-3, 9, [20, 30], dtype='int32')"),
    drop="device stop_gradient",
)
def randint(call: Call) -> str:
    """`paddle.randint`."""
    template = "paddle.randint(low, high=high, shape=[1] if shape is None else shape, dtype=dtype, name=name)"
    return stored_in(call, "out", template)


@mapping(
    "layers.randperm", _drawn("layers.randperm(50), layers.randperm(30, dtype='int32')"), drop="device stop_gradient"
)
def randperm(call: Call) -> str:
    """`paddle.randperm`."""
    return stored_in(call, "out", "paddle.randperm(n, dtype=dtype)")


@mapping("layers.sampling_id", _drawn("layers.sampling_id(layers.expand(prob, [100, 1]))"), drop="dtype")
def sampling_id(call: Call) -> str:
    """`paddle.multinomial`, one draw for each row."""
    return "paddle.multinomial(x).squeeze(-1)"
