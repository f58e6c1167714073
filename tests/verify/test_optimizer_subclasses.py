"""What a subclass of an optimizer does around its update is compared as part of that update."""

import pytest

from kit.verifying import DYGRAPH_MODEL, replaced, write
from unfluid.api import Outcome, VerifyOptions, migrate, verify

pytestmark = pytest.mark.paddle

DECAYING = """
    class Decaying(fluid.optimizer.AdamOptimizer):
        def apply_optimize(self, loss, startup_program, params_grads):
            super().apply_optimize(loss, startup_program, params_grads)
            for parameter, _ in params_grads:
                fluid.layers.assign(parameter * 0.9, parameter)

    clip = fluid.clip.GradientClipByGlobalNorm(0.01)
    optimizer = Decaying(0.05, parameter_list=model.parameters(), grad_clip=clip)
    for _ in range(4):
        print(train())
"""


@pytest.mark.parametrize("target", ["2.6", "3"])
@pytest.mark.parametrize(("factor", "outcome"), [("0.9", Outcome.PASSED), ("0.8", Outcome.FAILED)])
def test_a_decay_after_a_clipped_update(tmp_path, target, factor, outcome):
    original, new = write(tmp_path / "old/train.py", DYGRAPH_MODEL, DECAYING), tmp_path / "new/train.py"
    migrate(original.parent, target=target, output=new.parent)
    write(new, replaced(new.read_text(encoding="utf-8"), {"parameter * 0.9": f"parameter * {factor}"}))
    verdict = verify(new, against=original, options=VerifyOptions(target=target))
    assert verdict.outcome is outcome, verdict.summary
