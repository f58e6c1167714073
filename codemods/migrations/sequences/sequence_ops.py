"""LoD tensors and the `sequence_*` layers. Paddle 2.6 still has them; for Paddle 3 they are helpers."""

from ..engine import STATIC, Example, Manual, Script, api, manual


def needs_lod(instead: str) -> Manual:
    """What Paddle 3 users are told about an API that reads or writes LoD."""
    return Manual(f"its LoD operator is gone from Paddle 3; `--target 2.6` handles this call. For Paddle 3, {instead}")


NESTED = {"nested": "float32[9,6] lod [[2, 2], [2, 1, 4, 2]]"}
ROWS = {"rows": "float32[3,6]"}
LENGTHS = {"lengths": "int64[N] = [5, 2, 3, 1]"}

GAPS = {"gaps": "float32[5,3] lod [[0, 2, 0, 3, 0]]"}
SPARSE = {"few": "float32[1,3] lod [[0, 1, 0]]", "filler": "float32[1]"}
_KINDS = "('sum', 'average', 'sqrt', 'max', 'first', 'last')"

_SEQUENCE_LAYERS: dict[str, list[str | Example]] = {
    "sequence_pool": [
        f"[layers.sequence_pool(words, kind) for kind in {_KINDS}]",
        Example("layers.sequence_pool(layers.sequence_pool(nested, pool_type='max'), 'sum')", NESTED),
        Example("layers.sequence_pool(nested, pool_type='average')", NESTED),
        Example("layers.sequence_pool(gaps, 'sum', pad_value=2.0)", GAPS),
    ],
    "sequence_first_step": ["layers.sequence_first_step(words)"],
    "sequence_last_step": ["layers.sequence_last_step(input=words)"],
    "sequence_conv": [
        "layers.sequence_conv(words, 5)",
        "layers.sequence_conv(words, 5, filter_size=4, padding_start=-1, bias_attr=False, act='tanh', name='c')",
        Example("layers.sequence_conv(gaps, 2, 4)", GAPS),
    ],
    "sequence_softmax": [
        Example("layers.sequence_softmax(scores, use_cudnn=False)", {"scores": "float32[9,1] lod [[2, 4, 3]]"}),
        Example("layers.sequence_softmax(scores)", {"scores": "float64[9,1] lod [[2, 4, 3]]"}),
    ],
    "sequence_expand": [
        Example("layers.sequence_expand(rows, words)", ROWS),
        Example("layers.sequence_expand(five, gaps)", {**GAPS, "five": "float32[5,2]"}),
        Example(
            "layers.sequence_expand(x=pairs, y=nested, ref_level=0)", {**NESTED, "pairs": "float32[5,2] lod [[2, 3]]"}
        ),
    ],
    "sequence_expand_as": [Example("layers.sequence_expand_as(rows, words)", ROWS)],
    "sequence_concat": [
        Example("layers.sequence_concat([words, more, words])", {"more": "float32[4,6] lod [[1, 0, 3]]"})
    ],
    "sequence_slice": [
        Example(
            "layers.sequence_slice(words, starts, sizes)",
            {"starts": "int64[3,1] = [0, 1, 2]", "sizes": "int64[3,1] = [2, 2, 1]"},
        )
    ],
    "sequence_pad": [
        Example(
            "layers.sequence_pad(words, filler), layers.sequence_pad(gaps, filler)", {**GAPS, "filler": "float32[1]"}
        ),
        "padded, lengths = layers.sequence_pad(x=words, pad_value=v, maxlen=6)\npadded, lengths, list(padded.shape)",
        Example("layers.sequence_pad(few, filler)", SPARSE),
        "layers.sequence_pad(word_ids, layers.fill_constant([1], 'int64', 7))",
    ],
    "sequence_unpad": [
        Example("layers.sequence_unpad(seq, length=lengths), layers.sequence_unpad(ids, lengths)", LENGTHS),
        Example("layers.sequence_unpad(seq, lengths)", {"lengths": "int64[N] = [0, 2, 5, 0]"}),
    ],
    "sequence_reshape": ["layers.sequence_reshape(words, new_dim=3)"],
    "sequence_reverse": [Example("[layers.sequence_reverse(rows) for rows in (words, word_ids, gaps)]", GAPS)],
    "sequence_scatter": [
        Example(
            "layers.sequence_scatter(table, word_ids, updates)",
            {"table": "float32[3,10]", "updates": "float32[9,1] lod [[2, 4, 3]]"},
        )
    ],
    "sequence_enumerate": ["layers.sequence_enumerate(word_ids, 3, pad_value=7)"],
}
for _name, _examples in _SEQUENCE_LAYERS.items():
    api(f"layers.{_name}", f"paddle.static.nn.{_name}", *_examples, modes=STATIC, on3=f"support.{_name}")

_CONV_POOL = (
    "{0}.sequence_pool({0}.sequence_conv("
    "input, num_filters, filter_size, param_attr=param_attr, bias_attr=bias_attr, act=act), pool_type)"
)
api(
    "nets.sequence_conv_pool",
    _CONV_POOL.format("paddle.static.nn"),
    "fluid.nets.sequence_conv_pool(words, 5, 3)",
    "fluid.nets.sequence_conv_pool(words, 5, filter_size=2, act='tanh', pool_type='sqrt', bias_attr=False)",
    modes=STATIC,
    on3=_CONV_POOL.format("support"),
)
api(
    "layers.sequence_mask",
    "F.sequence_mask",
    Example("layers.sequence_mask(lengths)", LENGTHS),
    Example("layers.sequence_mask(lengths, maxlen=7, dtype='float32')", LENGTHS),
    Example("layers.sequence_mask(lengths, maxlen=width, dtype='float32')", {**LENGTHS, "width": "int32[1] = [6]"}),
)

api(
    "create_lod_tensor",
    "paddle.base.create_lod_tensor",
    "fluid.create_lod_tensor(np.ones([5, 2], 'float32'), [[2, 3]], fluid.CPUPlace())",
    "fluid.create_lod_tensor([[1, 2], [3, 4, 5]], recursive_seq_lens=[[2, 3]], place=fluid.CPUPlace())",
    Script(
        """
        word, place = layers.data('word', [1], dtype='int64'), fluid.CPUPlace()
        feed = {'word': fluid.create_lod_tensor([[7], [3]], [[1, 1]], place)}
        result = fluid.Executor(place).run(feed=feed, fetch_list=[word * 2], return_numpy=False)
        result = [np.array(result[0])]
        """
    ),
    modes=STATIC,
)
api(
    "create_random_int_lodtensor",
    "paddle.base.create_random_int_lodtensor",
    "np.random.seed(1)\nfluid.create_random_int_lodtensor([[2, 3]], [1], fluid.CPUPlace(), low=0, high=9)",
    modes=STATIC,
)

api(
    "layers.lod_reset",
    "support.lod_reset",
    Example("layers.lod_reset(flat, words)", {"flat": "float32[9,2]"}),
    Example("layers.lod_reset(x=words, y=offsets)", {"offsets": "int32[3] = [0, 4, 9]"}),
    Example("layers.lod_reset(flat, nested), layers.lod_reset(nested, words)", {**NESTED, "flat": "float32[9,2]"}),
    "layers.lod_reset(words, target_lod=[0, 1, 9])",
    modes=STATIC,
    on3="support.reset_lod",
)
api(
    "layers.lod_append",
    "support.lod_append",
    "layers.lod_append(words, list(range(10)))",
    modes=STATIC,
    on3="support.append_lod",
)
api(
    "layers.im2sequence",
    "support.im2sequence",
    "layers.im2sequence(img, filter_size=[7, 1])",
    "layers.im2sequence(img, 3, stride=[2, 3], padding=[1, 0])",
    modes=STATIC,
    on3="support.image_sequences(input, filter_size=filter_size, stride=stride, padding=padding)",
)
api(
    "layers.row_conv",
    "paddle.static.nn.row_conv",
    "layers.row_conv(words, 2)",
    "layers.row_conv(seq, future_context_size=1, act='tanh')",
    modes=STATIC,
    on3="support.row_conv",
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
