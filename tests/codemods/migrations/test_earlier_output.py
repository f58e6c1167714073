"""What an earlier run delivered is known by what a name resolves to and by its content, never by its spelling."""

from kit.modules import last_expression, load
from unfluid.codemods.migrations import migrate_text
from unfluid.codemods.migrations.engine.earlier_output import library_part

DROPOUT = "import paddle.fluid as fluid\ndef f(x, act):\n    return fluid.layers.elementwise_add(x, x, act=act)\n"
RELEASED = '"""Static-graph support for Paddle 3.\n"""\ndef fc(x):\n    return x\ndef mine(): pass\n'


def test_a_pasted_part_is_known_under_any_name(tmp_path):
    pasted = migrate_text(DROPOUT, "2.6").text
    for name in ("_activate_by_name", "activate"):
        module = load(tmp_path, pasted.replace("_activate_by_name", name))
        call = last_expression(module)
        assert library_part(module, call) == library_part(module, call.func) == "activate_by_name"


def test_a_part_is_known_where_it_is_imported(tmp_path):
    others = {"net.py": migrate_text(DROPOUT, "2.6").text}
    module = load(tmp_path, "import net\nnet._activate_by_name(x, None)", others)
    assert library_part(module, last_expression(module)) == "activate_by_name"


def test_a_namesake_is_not_a_part(tmp_path):
    module = load(tmp_path, "def _activate_by_name(x):\n    return {}\n_activate_by_name(1)")
    assert library_part(module, last_expression(module)) is None


def test_a_part_is_known_through_a_support_module(tmp_path):
    cases = {
        "import static_support as s\ns.fc(1)": "fc",
        "from static_support import fc\nfc(1)": "fc",
        "import static_support\nstatic_support.mine()": None,
        "import static_support_2\nstatic_support_2.fc(1)": None,
    }
    for text, part in cases.items():
        module = load(tmp_path, text, {"static_support.py": RELEASED, "static_support_2.py": "def fc(x): pass"})
        assert library_part(module, last_expression(module)) == part
    module = load(tmp_path / "far" / "below", "import static_support\nstatic_support.fc(1)")
    assert library_part(module, last_expression(module)) == "fc"
