"""The operators of sequence tagging. Dygraph had no layers for them, so code for any version appends them itself."""

from ..engine import DYGRAPH, Example
from .table import RawOperator

_ROWS = [
    RawOperator(
        "linear_chain_crf",
        "Emission Transition Label Length?",
        "Alpha? EmissionExps? TransitionExps? LogLikelihood",
        "",
        None,
        on3="support.padded_crf_loss($Emission, $Transition, $Label, $Length)",
        drop="is_test",
        stays_on_2=True,
        counts="Length",
    ),
    RawOperator(
        "crf_decoding",
        "Emission Transition Label? Length?",
        "ViterbiPath",
        "",
        None,
        on3="support.padded_crf_decode($Emission, $Transition, $Label, $Length)",
        drop="is_test",
        has_gradient=False,
        stays_on_2=True,
        counts="Length",
    ),
    RawOperator(
        "chunk_eval",
        "Inference Label SeqLength?",
        "Precision Recall F1-Score NumInferChunks NumLabelChunks NumCorrectChunks",
        "num_chunk_types, chunk_scheme='IOB', excluded_chunk_types=None",
        "support.chunk_eval($Inference, $Label, $chunk_scheme, $num_chunk_types, $excluded_chunk_types, $SeqLength)",
        on3="support.count_padded_chunks($Inference, $Label, $SeqLength, $chunk_scheme, $num_chunk_types, "
        "$excluded_chunk_types)",
        has_gradient=False,
        counts="SeqLength",
    ),
]
DYGRAPH_OPERATORS = {row.name: row for row in _ROWS}

_BATCH = {
    "scores": "float32[4,5,3] in -4..4",
    "transitions": "float32[5,3]",
    "tags": "int64[4,5] in 0..3",
    "guesses": "int64[4,5] in 0..3",
    "sizes": "int64[4] = [5, 1, 0, 3]",
}
_LOSS = """
    class Likelihood(fluid.dygraph.Layer):
        def forward(self, scores, transitions, tags, length=None):
            alpha = self._helper.create_variable_for_type_inference("float32")
            emitted = self._helper.create_variable_for_type_inference("float32")
            moved = self._helper.create_variable_for_type_inference("float32")
            cost = self._helper.create_variable_for_type_inference("float32")
            inputs = {"Emission": [scores], "Transition": transitions, "Label": [tags]}
            if length is not None:
                inputs["Length"] = [length]
            outputs = {"Alpha": [alpha], "EmissionExps": [emitted], "TransitionExps": moved, "LogLikelihood": cost}
            self._helper.append_op(type="linear_chain_crf", inputs=inputs, outputs=outputs, attrs={"is_test": False})
            return cost

    Likelihood()(scores, transitions, tags, sizes)
"""
_DECODING = """
    class Tagger(fluid.dygraph.Layer):
        def forward(self, scores, transitions, lengths, tags=None):
            path = self._helper.create_variable_for_type_inference("int64")
            inputs = {"Emission": [scores], "Transition": transitions, "Label": tags, "Length": [lengths]}
            self._helper.append_op(type="crf_decoding", inputs=inputs, outputs={"ViterbiPath": [path]})
            return path

    Tagger()(scores, transitions, sizes), Tagger()(scores, transitions, sizes, tags)
"""
_CHUNKS = """
    class Chunks(fluid.dygraph.Layer):
        def forward(self, guesses, tags, lengths):
            precision = self._helper.create_variable_for_type_inference("float32")
            recall = self._helper.create_variable_for_type_inference("float32")
            f1 = self._helper.create_variable_for_type_inference("float32")
            inferred = self._helper.create_variable_for_type_inference("int64")
            labelled = self._helper.create_variable_for_type_inference("int64")
            correct = self._helper.create_variable_for_type_inference("int64")
            self._helper.append_op(
                type="chunk_eval",
                inputs={"Inference": [guesses], "Label": [tags], "SeqLength": [lengths]},
                outputs={
                    "Precision": [precision],
                    "Recall": [recall],
                    "F1-Score": [f1],
                    "NumInferChunks": [inferred],
                    "NumLabelChunks": [labelled],
                    "NumCorrectChunks": [correct],
                },
                attrs={"num_chunk_types": 1, "chunk_scheme": "IOB", "excluded_chunk_types": []},
            )
            return precision, recall, f1, inferred, labelled, correct

    Chunks()(guesses, tags, sizes), Chunks()(tags, tags, sizes)
"""
EXAMPLES = [Example(code, _BATCH, DYGRAPH, gradients=code is _LOSS) for code in (_LOSS, _DECODING, _CHUNKS)]
