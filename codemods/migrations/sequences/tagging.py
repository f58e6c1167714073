"""Sequence labelling and recognition: CRF, chunk counts, CTC and edit distance."""

from ..engine import DYGRAPH, STATIC, Call, Example, Script, api, manual

BOTH = STATIC + DYGRAPH
TAGS = {
    "tags": "int64[9,1] in 0..5 lod [[2, 4, 3]]",
    "guesses": "int64[9,1] in 0..5 lod [[2, 4, 3]]",
    "padded_tags": "int64[N,5] in 0..5",
    "padded_guesses": "int64[N,5] in 0..5",
    "lengths": "int64[N] = [5, 2, 3, 4]",
    "length_column": "int64[N,1] = [5, 2, 3, 4]",
}
CTC = {
    "text": "int32[4,1] = [1, 2, 3, 1] lod [[1, 2, 1]]",
    "frames": "float32[5,4,6]",
    "padded_text": "int32[4,2] in 1..5",
    "frame_counts": "int64[4] = [5, 3, 4, 5]",
    "text_lengths": "int64[4] = [2, 1, 2, 2]",
}

api(
    "layers.linear_chain_crf",
    "support.linear_chain_crf",
    Example("layers.linear_chain_crf(words, tags)", TAGS),
    Example(
        "layers.linear_chain_crf(long * 3, long_tags) * 0.01",
        {
            "long": "float32[950,9] lod [[16, 0, 900, 1, 33]]",
            "long_tags": "int64[950,1] in 0..9 lod [[16, 0, 900, 1, 33]]",
        },
    ),
    Example("layers.linear_chain_crf(seq, padded_tags, param_attr='crfw', length=length_column)", TAGS),
    modes=STATIC,
    on3="support.crf_loss",
)
api(
    "layers.crf_decoding",
    "support.crf_decoding",
    Example(
        """
        attr = fluid.ParamAttr(name='crfw')
        layers.linear_chain_crf(words, tags, attr)
        layers.crf_decoding(words, attr), layers.crf_decoding(words, param_attr=attr, label=tags)
        """,
        TAGS,
    ),
    Example(
        """
        layers.linear_chain_crf(seq, padded_tags, 'crfw', length_column)
        layers.crf_decoding(seq, fluid.ParamAttr(name='crfw'), length=length_column)
        """,
        TAGS,
    ),
    modes=STATIC,
    on3="support.crf_decode",
)
api(
    "layers.chunk_eval",
    "support.chunk_eval",
    Example("layers.chunk_eval(guesses, tags, 'IOB', 2)", TAGS),
    Example("layers.chunk_eval(padded_guesses, padded_tags, 'plain', 4, [1], seq_length=lengths)", TAGS, BOTH),
    modes=STATIC,
    on3="support.count_chunks",
)


def _ctc_on_3(call: Call) -> str:
    """`F.ctc_loss` where both lengths are given, and else a helper that pads the sequences for it."""
    if not all(call.value(name).likely.is_tensor for name in ("input_length", "label_length")):
        return f"support.sequence_ctc_loss({call.same_arguments()})"
    return (
        "F.ctc_loss(input, label, input_length, label_length, blank=blank, reduction='none', "
        "norm_by_times=norm_by_times).unsqueeze(1)"
    )


api(
    "layers.warpctc",
    "support.warpctc",
    Example("layers.warpctc(words, text)", CTC),
    Example("layers.warpctc(words, text, blank=5, norm_by_times=True)", CTC),
    Example("layers.warpctc(frames, padded_text, 5, input_length=frame_counts, label_length=text_lengths)", CTC, BOTH),
    modes=STATIC,
    on3=_ctc_on_3,
)
api(
    "layers.ctc_greedy_decoder",
    "support.ctc_greedy_decoder",
    "layers.ctc_greedy_decoder(words, blank=0)",
    Example(
        "found = layers.ctc_greedy_decoder(blanks, 1)\nfound, layers.edit_distance(found, tags)",
        {**TAGS, "blanks": "float32[3,2] = [0, 1, 0, 1, 0, 1] lod [[1, 1, 1]]"},
    ),
    Example("layers.ctc_greedy_decoder(seq, 2, input_length=length_column, padding_value=-1)", TAGS, BOTH),
    modes=STATIC,
    on3="support.ctc_greedy_decode",
)
api(
    "layers.edit_distance",
    "support.edit_distance",
    Example("layers.edit_distance(guesses, tags, False, ignored_tokens=[0])", TAGS, gradients=False),
    Example(
        "layers.edit_distance(padded_guesses, padded_tags, input_length=lengths, label_length=lengths)",
        TAGS,
        BOTH,
        gradients=False,
    ),
    modes=STATIC,
    on3="support.sequence_edit_distance",
)
api(
    "evaluator.EditDistance",
    "support.EditDistanceEvaluator",
    Script(
        """
        guess = fluid.data('guess', [None, 1], 'int64', lod_level=1)
        truth = fluid.data('truth', [None, 1], 'int64', lod_level=1)
        evaluator = fluid.evaluator.EditDistance(input=guess, label=truth)
        place = fluid.CPUPlace()
        exe = fluid.Executor(place)
        exe.run(fluid.default_startup_program())
        result = [[state.name for state in evaluator.states]]
        single = fluid.create_lod_tensor([[1]], [[1]], place)
        result.append(exe.run(feed={'guess': single, 'truth': single}, fetch_list=evaluator.metrics))
        for epoch in range(2):
            evaluator.reset(exe)
            for step in range(2):
                feed = {
                    'guess': fluid.create_lod_tensor([[1, 2], [3, step, epoch]], [[2, 3]], place),
                    'truth': fluid.create_lod_tensor([[1, 2], [3, 0]], [[2, 2]], place),
                }
                result.append(exe.run(feed=feed, fetch_list=evaluator.metrics))
            result.append(evaluator.eval(exe))
        """
    ),
    on3="support.EditDistanceTotals",
)
manual(
    "evaluator.ChunkEvaluator",
    "it kept its totals inside the graph. Fetch the three counts of `chunk_eval` and add them up in Python.",
)
manual(
    "evaluator.DetectionMAP",
    "it kept its totals inside the graph. Fetch the detections and score them with `pycocotools` or PaddleDetection.",
)
