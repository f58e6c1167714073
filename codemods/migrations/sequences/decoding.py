"""Beam search and the other decoders."""

import ast

from ....analysis.program.modes import program_enables_static
from ....analysis.program.names import qualified_name
from ....analysis.program.outline import mentions
from ....analysis.usage.executors import is_always_eager
from ..engine import STATIC, Example, Script, Site, api, in_second_series, manual, syntax

BEAM = {
    "last_ids": "int64[4,1] = [1, 2, 0, 4] lod [[2, 2], [1, 1, 1, 1]]",
    "last_scores": "float32[4,1] lod [[2, 2], [1, 1, 1, 1]]",
    "candidates": "int64[4,3] in 0..9 lod [[2, 2], [1, 1, 1, 1]]",
    "chances": "float32[4,3] in 0.1..0.9 lod [[2, 2], [1, 1, 1, 1]]",
}
SEARCH = """
    table = layers.create_parameter([7, 6], 'float32', name='table')
    head = layers.create_parameter([6, 7], 'float32', name='head')
    decoder = layers.BeamSearchDecoder(
        layers.GRUCell(6),
        start_token=0,
        end_token={end},
        beam_size=3,
        embedding_fn=lambda tokens: layers.gather_nd(table, layers.unsqueeze(tokens, [2])),
        output_fn=lambda state: layers.matmul(state, head) * 4,
    )
    found = layers.dynamic_decode(decoder, inits=x, max_step_num=6, return_length=True{options})
    found[0], found[2], layers.BeamSearchDecoder.tile_beam_merge_with_batch(seq, 2)
"""
HALVING = """
    class Halving(layers.Decoder):
        def initialize(self, inits):
            return inits, inits * 2, layers.reduce_sum(inits * inits, dim=1) < 0

        def step(self, time, inputs, states):
            return inputs + states, states * 0.5, inputs * 0.5, layers.reduce_sum(inputs * inputs, dim=1) < 0.1

    layers.dynamic_decode(Halving(), inits=x, max_step_num=9, impute_finished=True, return_length=True)
"""
COUNTDOWN = """
    class Countdown(layers.Decoder):
        def initialize(self, inits):
            return inits, inits, inits[:, 0] < 0

        def step(self, time, inputs, states):
            return inputs, states, inputs - 1, inputs[:, 0] < 1

    start = fluid.data('start', [None, 1])
    counted, _ = layers.dynamic_decode(Countdown(), start)
    exe = fluid.Executor(fluid.CPUPlace())
    result = [exe.run(feed={'start': np.float32([[n], [1]])}, fetch_list=[counted]) for n in (4, 2, 3)]
"""

api(
    "layers.beam_search",
    "support.beam_search",
    Example("layers.beam_search(last_ids, last_scores, candidates, chances, 2, end_id=0)", BEAM, gradients=False),
    Example(
        "layers.beam_search(last_ids, last_scores, None, chances, 2, 0, is_accumulated=False, return_parent_idx=True)",
        BEAM,
        gradients=False,
    ),
    modes=STATIC,
    on3="support.beam_search_step",
)
api(
    "layers.beam_search_decode",
    "support.beam_search_decode",
    Script(
        """
        first_ids = fluid.data('first_ids', [None, 1], 'int64', lod_level=2)
        first_scores = fluid.data('first_scores', [None, 1], 'float32', lod_level=2)
        table = layers.assign(np.random.RandomState(0).rand(6, 6).astype('float32'))
        step, limit = layers.zeros([1], 'int64'), layers.fill_constant([1], 'int64', 4)
        all_ids, all_scores = layers.array_write(first_ids, step), layers.array_write(first_scores, step)
        goes_on = layers.less_than(step, limit)
        with layers.While(goes_on).block():
            ids, scores = layers.array_read(all_ids, step), layers.array_read(all_scores, step)
            best, tokens = layers.topk(layers.softmax(layers.gather(table, layers.reshape(ids, [-1]))), k=2)
            total = layers.elementwise_add(layers.log(best), layers.reshape(scores, [-1]), axis=0)
            ids, scores = layers.beam_search(ids, scores, tokens, layers.lod_reset(total, ids), 2, end_id=1)
            layers.increment(step)
            layers.array_write(ids, step, all_ids)
            layers.array_write(scores, step, all_scores)
            layers.logical_and(layers.less_than(step, limit), layers.logical_not(layers.is_empty(ids)), out=goes_on)
        found = layers.beam_search_decode(all_ids, all_scores, beam_size=2, end_id=1)
        place, lod = fluid.CPUPlace(), [[1, 1], [1, 1]]
        feed = {
            'first_ids': fluid.create_lod_tensor(np.array([[0], [3]], 'int64'), lod, place),
            'first_scores': fluid.create_lod_tensor(np.zeros([2, 1], 'float32'), lod, place),
        }
        result = fluid.Executor(place).run(feed=feed, fetch_list=list(found), return_numpy=False)
        """
    ),
    on3="support.beam_search_results",
)
api(
    "layers.gather_tree",
    "F.gather_tree",
    Example(
        "layers.gather_tree(tokens, parents)", {"tokens": "int64[3,2,2] in 0..9", "parents": "int64[3,2,2] in 0..2"}
    ),
)
api(
    "layers.BeamSearchDecoder",
    "paddle.nn.BeamSearchDecoder",
    Example(SEARCH.format(end=1, options=""), gradients=False),
    modes=STATIC,
)
api(
    "layers.dynamic_decode",
    "support.dynamic_decode",
    Example(SEARCH.format(end=2, options=", output_time_major=True, is_test=True"), gradients=False),
    Script(COUNTDOWN),
    modes=STATIC,
)
api(
    "layers.dynamic_decode",
    "support.run_decoder",
    # Static only: beside NumPy 2.4, the `BeamSearchDecoder` of 2.6 fails in dygraph mode.
    Example(SEARCH.format(end=1, options=""), modes=STATIC, gradients=False, reference="2.2.2"),
    Example(SEARCH.format(end=2, options=", is_test=True"), modes=STATIC, gradients=False, reference="2.4.2"),
    Example(HALVING, gradients=False, reference="2.2.2"),
    Script("    paddle.enable_static()" + COUNTDOWN, reference="2.2.2"),
    when=in_second_series,
)

_MODERN_NAMES = ("paddle.nn.dynamic_decode", "paddle.nn.decode.dynamic_decode")


def _as_static_2(code: str) -> str:
    return "    paddle.enable_static()" + code.replace("layers.dynamic_decode", "paddle.nn.dynamic_decode")


@syntax(
    "modern-decoding",
    [ast.Attribute, ast.Name],
    lambda node: isinstance(node.ctx, ast.Load) and (isinstance(node, ast.Name) or node.attr == "dynamic_decode"),
    Example(_as_static_2(SEARCH.format(end=1, options="")), modes=STATIC, gradients=False, reference="2.2.2"),
    Script(_as_static_2(COUNTDOWN), reference="2.2.2"),
    when=in_second_series,
    in_files=lambda module: mentions(module, "dynamic_decode"),
)
def modern_decoding(site: Site) -> str | None:
    """In a program that may be static, `paddle.nn.dynamic_decode` becomes a helper with 2.x's loop."""
    if qualified_name(site.module, site.node) not in _MODERN_NAMES:
        return None
    # A Layer shows no mode of its own: the script that imports it may switch. The helper suits either mode.
    if site.mode == "static" or program_enables_static(site.module):
        return "support.run_decoder"
    if not is_always_eager(site.module):
        site.note(
            "in a static graph, which `to_static` builds too, its loop now fails or gives other results than in "
            "Paddle 2.x. In dygraph mode it is the same."
        )
    return None


api(
    "layers.Decoder",
    "paddle.nn.decode.Decoder",
    Example(HALVING, gradients=False),
    modes=STATIC,
)
manual(
    "layers.BasicDecoder layers.DecodeHelper layers.TrainingHelper layers.GreedyEmbeddingHelper"
    " layers.SampleEmbeddingHelper",
    "Paddle has no decoding helpers. Train with `paddle.nn.RNN`; to decode, subclass `paddle.nn.decode.Decoder`, "
    "choose the next token in its `step`, and run it with `paddle.nn.dynamic_decode`.",
)
manual(
    "contrib.decoder",
    "it was built on `DynamicRNN`. Write the step as a `paddle.nn.RNNCellBase`, train it with `paddle.nn.RNN`, and "
    "decode with `paddle.nn.BeamSearchDecoder`.",
)
