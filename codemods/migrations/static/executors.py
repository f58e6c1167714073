"""The executor and its `run`."""

import ast

from ....analysis.usage.feeds import goes_to_other_program
from ..engine import STATIC, Call, Decline, api, code_for, method
from .example_model import with_model

api(
    "Executor",
    "paddle.static.Executor",
    with_model("""
        fluid.data("unused", [None, 2], "int64")
        feed = dict(batch, extra=np.zeros(1))
        result = [exe.run(feed=feed, fetch_list=[loss, [hidden, prediction], loss, "fc_0.w_0"])]
        result += [exe.run(test, [batch], [prediction], return_numpy=False), exe.run(main, batch), step()]
        result += [exe.run(main, batch, [prediction], return_numpy=False) for _ in range(2)]
        result.append(isinstance(exe, fluid.Executor))
        exe.close()
    """),
    on3="support.Executor",
)


_SHARED_FEED = with_model("""
    other = fluid.Program()
    with fluid.program_guard(other):
        doubled = fluid.data("x", [None, 3]) * 2
    result = []
    for feed in (dict(batch), [dict(batch)]):
        result += [exe.run(other, feed=feed, fetch_list=[doubled]), exe.run(main, feed=feed, fetch_list=[loss])]
    both = {"x": batch["x"], "y": batch["y"]}
    result += [exe.run(other, both, [doubled]), exe.run(main, both, [loss])]
""")


@method(
    "Executor.run",
    _SHARED_FEED,
    with_model("result = exe.run(main, feed=batch, fetch_list=[loss], use_program_cache=True, return_merged=True)"),
    with_model("result = [exe.run(main, batch, [loss], use_prune=True) for _ in range(2)]", only_2_6=True),
)
def run(call: Call) -> str | None:
    """Stays as it is, without `return_merged`. Paddle 3 ignores `use_prune`, which gets a TODO there.

    2.6 deletes from a feed what the program does not read, so a feed that several programs get is copied.
    """
    if call.target == "2.6" and (feed := call["feed"]) and goes_to_other_program(call.module, feed):
        is_dict = all(isinstance(origin.node, ast.Dict | ast.DictComp) for origin in call.value("feed").origins())
        call.editor.replace(feed, code_for(call, "dict(feed)" if is_dict else "support.copied_feed(feed)"))
    if call.target == "3" and not call.is_default("use_prune"):
        raise Decline(
            "Paddle 3 ignores `use_prune`, so this run would also train. Run a clone that was made with "
            "`for_test=True`; --target 2.6 keeps it."
        )
    if "return_merged" not in call.supplied:
        return None
    if call.constant("return_merged") is not True:
        raise Decline("`return_merged` is gone, with the results of several devices. Remove it and the device axis.")
    return f"self.run({call.same_arguments(without=('return_merged',))})"


api(
    "executor._fetch_var",
    "paddle.base.executor._fetch_var",
    with_model("result = fluid.executor._fetch_var('fc_0.w_0')"),
)
api(
    "executor.as_numpy",
    "paddle.base.executor.as_numpy",
    "fluid.executor.as_numpy([])",
    modes=STATIC,
)
