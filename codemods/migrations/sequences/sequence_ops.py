"""LoD tensors and the `sequence_*` layers. Paddle 2.6 still runs them; Paddle 3 does not."""

from ....analysis.usage.lod import has_only_dense_inputs
from ..engine import STATIC, Call, Decline, Example, Manual, Script, api, manual


def needs_lod(instead: str) -> Manual:
    """What Paddle 3 users are told about an API that reads or writes LoD."""
    return Manual(f"Paddle 3 cannot run LoD sequences; `--target 2.6` handles this call. For Paddle 3, {instead}")


NESTED = {"nested": "float32[9,6] lod [[2, 2], [2, 1, 4, 2]]"}
ROWS = {"rows": "float32[3,6]"}
LENGTHS = {"lengths": "int64[N] = [5, 2, 3, 1]"}

_SEQUENCE_LAYERS: dict[str, tuple[str, list[str | Example]]] = {
    "sequence_pool": (
        "pad the batch, mask it with `F.sequence_mask` and reduce over the time axis.",
        [
            "[layers.sequence_pool(words, kind) for kind in ('sum', 'average', 'sqrt', 'max', 'first', 'last')]",
            Example("layers.sequence_pool(nested, pool_type='max')", NESTED),
            Example("layers.sequence_pool(gaps, 'sum', pad_value=2.0)", {"gaps": "float32[5,3] lod [[2, 0, 3]]"}),
        ],
    ),
    "sequence_first_step": ("pad the batch and take `x[:, 0]`.", ["layers.sequence_first_step(words)"]),
    "sequence_last_step": (
        "pad the batch and take step `length - 1` of each row with `paddle.take_along_axis`.",
        ["layers.sequence_last_step(input=words)"],
    ),
    "sequence_conv": (
        "pad the batch with zeros and use `paddle.nn.Conv1D` with `data_format='NLC'`.",
        [
            "layers.sequence_conv(words, 5)",
            "layers.sequence_conv(words, 5, filter_size=4, padding_start=-1, bias_attr=False, act='tanh', name='c')",
        ],
    ),
    "sequence_softmax": (
        "pad the batch, add a large negative number at the padding and use `F.softmax`.",
        [Example("layers.sequence_softmax(scores, use_cudnn=False)", {"scores": "float32[9,1] lod [[2, 4, 3]]"})],
    ),
    "sequence_expand": (
        "use `paddle.repeat_interleave` with the lengths, or broadcast over a padded batch.",
        [
            Example("layers.sequence_expand(rows, words)", ROWS),
            Example(
                "layers.sequence_expand(x=pairs, y=nested, ref_level=0)",
                {**NESTED, "pairs": "float32[5,2] lod [[2, 3]]"},
            ),
        ],
    ),
    "sequence_expand_as": (
        "use `paddle.repeat_interleave` with the lengths, or broadcast over a padded batch.",
        [Example("layers.sequence_expand_as(rows, words)", ROWS)],
    ),
    "sequence_concat": (
        "join the sequences in the reader, before they are padded.",
        [Example("layers.sequence_concat([words, more])", {"more": "float32[4,6] lod [[1, 2, 1]]"})],
    ),
    "sequence_slice": (
        "pad the batch and pick the steps with `paddle.take_along_axis`.",
        [
            Example(
                "layers.sequence_slice(words, starts, sizes)",
                {"starts": "int64[3,1] = [0, 1, 2]", "sizes": "int64[3,1] = [2, 2, 1]"},
            )
        ],
    ),
    "sequence_pad": (
        "pad the batch in the reader, and feed the lengths beside it.",
        [
            Example("layers.sequence_pad(words, filler)", {"filler": "float32[1]"}),
            Example("layers.sequence_pad(x=words, pad_value=v, maxlen=6)"),
        ],
    ),
    "sequence_unpad": (
        "keep the batch padded, and mask it with `F.sequence_mask`.",
        [Example("layers.sequence_unpad(seq, length=lengths)", LENGTHS)],
    ),
    "sequence_reshape": ("pad the batch and use `paddle.reshape`.", ["layers.sequence_reshape(words, new_dim=3)"]),
    "sequence_reverse": (
        "pad the batch and reorder each row's steps with `paddle.take_along_axis`.",
        ["layers.sequence_reverse(words)"],
    ),
    "sequence_scatter": (
        "use `paddle.put_along_axis` with `reduce='add'`.",
        [
            Example(
                "layers.sequence_scatter(table, word_ids, updates)",
                {"table": "float32[3,10]", "updates": "float32[9,1] lod [[2, 4, 3]]"},
            )
        ],
    ),
    "sequence_enumerate": (
        "pad the batch and stack shifted slices of it.",
        ["layers.sequence_enumerate(word_ids, 3, pad_value=7)"],
    ),
}
for _name, (_instead, _examples) in _SEQUENCE_LAYERS.items():
    api(f"layers.{_name}", f"paddle.static.nn.{_name}", *_examples, modes=STATIC, on3=needs_lod(_instead))

api(
    "nets.sequence_conv_pool",
    "paddle.static.nn.sequence_pool(paddle.static.nn.sequence_conv("
    "input, num_filters, filter_size, param_attr=param_attr, bias_attr=bias_attr, act=act), pool_type)",
    "fluid.nets.sequence_conv_pool(words, 5, 3)",
    "fluid.nets.sequence_conv_pool(words, 5, filter_size=2, act='tanh', pool_type='sqrt', bias_attr=False)",
    modes=STATIC,
    on3=needs_lod("pad the batch, use `paddle.nn.Conv1D`, then mask and reduce over the time axis."),
)
api(
    "layers.sequence_mask",
    "F.sequence_mask",
    Example("layers.sequence_mask(lengths)", LENGTHS),
    Example("layers.sequence_mask(lengths, maxlen=7, dtype='float32')", LENGTHS),
    Example("layers.sequence_mask(lengths, maxlen=width, dtype='float32')", {**LENGTHS, "width": "int32[1] = [6]"}),
)

_FEED_PADDED = needs_lod("feed a padded array and the lengths.")


def _lod_tensor_on_3(call: Call) -> str:
    """The same call where the model in view has no LoD, so that only the rows count; else a TODO."""
    if not has_only_dense_inputs(call.module):
        raise Decline(_FEED_PADDED.advice)
    return "paddle.base.create_lod_tensor(data, recursive_seq_lens, place)"


api(
    "create_lod_tensor",
    "paddle.base.create_lod_tensor",
    Example("fluid.create_lod_tensor(np.ones([5, 2], 'float32'), [[2, 3]], fluid.CPUPlace())", left_on=("3",)),
    Example(
        "fluid.create_lod_tensor([[1, 2], [3, 4, 5]], recursive_seq_lens=[[2, 3]], place=fluid.CPUPlace())",
        left_on=("3",),
    ),
    Script(
        """
        word, place = layers.data('word', [1], dtype='int64'), fluid.CPUPlace()
        feed = {'word': fluid.create_lod_tensor([[7], [3]], [[1, 1]], place)}
        result = fluid.Executor(place).run(feed=feed, fetch_list=[word * 2], return_numpy=False)
        result = [np.array(result[0])]
        """
    ),
    modes=STATIC,
    on3=_lod_tensor_on_3,
)
api(
    "create_random_int_lodtensor",
    "paddle.base.create_random_int_lodtensor",
    "np.random.seed(1)\nfluid.create_random_int_lodtensor([[2, 3]], [1], fluid.CPUPlace(), low=0, high=9)",
    modes=STATIC,
    on3=_FEED_PADDED,
)

_KEEP_LENGTHS = needs_lod("keep the lengths in a tensor of their own.")
api(
    "layers.lod_reset",
    "support.lod_reset",
    Example("layers.lod_reset(flat, words)", {"flat": "float32[9,2]"}),
    Example("layers.lod_reset(x=words, y=offsets)", {"offsets": "int32[3] = [0, 4, 9]"}),
    "layers.lod_reset(words, target_lod=[0, 1, 9])",
    modes=STATIC,
    on3=_KEEP_LENGTHS,
)
api(
    "layers.lod_append",
    "support.lod_append",
    "layers.lod_append(words, list(range(10)))",
    modes=STATIC,
    on3=_KEEP_LENGTHS,
)
api(
    "layers.im2sequence",
    "support.im2sequence",
    "layers.im2sequence(img, filter_size=[7, 1])",
    "layers.im2sequence(img, 3, stride=[2, 3], padding=[1, 0])",
    modes=STATIC,
    on3=needs_lod("use `F.unfold` and transpose the patches to the time axis."),
)
api(
    "layers.row_conv",
    "paddle.static.nn.row_conv",
    "layers.row_conv(words, 2)",
    "layers.row_conv(seq, future_context_size=1, act='tanh')",
    modes=STATIC,
    on3=needs_lod("pad the end of the time axis and use a depthwise `paddle.nn.Conv1D`."),
)
manual("layers.hash", "it has no successor, and raises on 1.8.5 too. Hash the ids in the reader, with `xxhash`, say.")
manual(
    "layers.reorder_lod_tensor_by_rank",
    "rank tables went with `DynamicRNN`. Pad the batch, and reorder it with `paddle.argsort` of the lengths and "
    "`paddle.gather`.",
)
manual(
    "layers.filter_by_instag",
    "its operator is gone. Build a mask of the rows whose tag is wanted, and use it as the weight of the loss.",
)
