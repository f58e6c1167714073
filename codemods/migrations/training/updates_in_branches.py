"""An optimizer that updates inside a branch of `cond`, `case` or `switch_case`."""

from ....analysis.usage.branch_results import branches_update_parameters
from ..engine import Call, Decline, Script, Site, amendment

_IN_TURN = """
step = layers.autoincreased_step_counter()
weight = layers.create_parameter([2], "float32", attr=fluid.ParamAttr("w"), is_bias=True)
def train(rate, wanted):
    fluid.optimizer.SGD(rate).minimize(layers.reduce_sum(layers.square(weight - wanted)))
layers.case([(step < 3, lambda: train(0.1, 1))], default=lambda: train(0.2, -1))
exe, result = fluid.Executor(fluid.CPUPlace()), []
exe.run(fluid.default_startup_program())
for _ in range(4):
    exe.run(fetch_list=[step])
    result.append(np.array(fluid.global_scope().find_var("w").get_tensor()))
"""


def _updates(site: Site) -> bool:
    return site.mode != "dygraph" and branches_update_parameters(site.module, site.node)


@amendment(
    "update-in-branch",
    ["layers.cond", "layers.case", "layers.switch_case"],
    _updates,
    Script(_IN_TURN, left_on=("3",)),
)
def update_in_branch(call: Call) -> None:
    """An optimizer inside a branch gets a note on 2.6, and a TODO on Paddle 3."""
    if call.target == "3":
        raise Decline(
            "Paddle 3 cannot run an optimizer inside a branch. Choose the loss here and call `minimize` on the result, "
            "or build a program for each optimizer; --target 2.6 keeps it."
        )
    call.note("the updates are the same, but a parameter that the same run fetches may be read before its update.")
