"""Which uses of `paddle.nn.dynamic_decode` get the helper. The examples of `modern-decoding` run it."""

import pytest

from kit.modules import write_files
from unfluid.api import migrate

MODEL = """import paddle
from paddle.nn import dynamic_decode as search

class Translator(paddle.nn.Layer):
    def forward(self, decoder, state, **options):
        return paddle.nn.dynamic_decode(decoder, state, **options), search(decoder, state)
"""
SCRIPT = "import paddle\nimport model\n{}\nmodel.Translator()\n"


@pytest.mark.parametrize("target", ["2.6", "3"])
def test_a_layer_of_a_static_program_gets_the_helper(tmp_path, target):
    write_files(tmp_path, {"model.py": MODEL, "infer.py": SCRIPT.format("paddle.enable_static()")})
    assert migrate(tmp_path, target=target, paddle="2.2.2", write=True).exit_code == 0
    assert (tmp_path / "model.py").read_text().count("run_decoder(") == 2
    assert migrate(tmp_path, target=target, paddle="2.2.2").changes == ()


def test_a_dygraph_program_stays_as_it_is(tmp_path):
    write_files(tmp_path, {"model.py": MODEL, "infer.py": SCRIPT.format("# paddle.enable_static()")})
    result = migrate(tmp_path, paddle="2.2.2")
    assert (result.changes, result.findings, result.notes) == ((), (), ())


@pytest.mark.parametrize(
    "users",
    [{}, {"infer.py": SCRIPT.format("paddle.jit.to_static(model.Translator())")}],
    ids=["library", "to_static"],
)
def test_a_layer_that_may_become_a_graph_gets_a_note(tmp_path, users):
    write_files(tmp_path, {"model.py": MODEL} | users)
    notes = migrate(tmp_path, paddle="2.2.2").notes
    assert [(note.path.name, note.line) for note in notes if "to_static" in note.message] == [("model.py", 6)] * 2
