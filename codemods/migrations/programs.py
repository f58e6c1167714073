"""Programs, scopes and names."""

from .engine import Call, api, method

api("data", "paddle.static.data(name=name, shape=shape, dtype=dtype, lod_level=lod_level)")
api("layers.data", "paddle.static.data(name=name, shape=[-1, *shape], dtype=dtype, lod_level=lod_level)")
for name in "Program program_guard default_main_program default_startup_program global_scope scope_guard".split():
    api(name, f"paddle.static.{name}")
api("Scope", "paddle.static.Scope")
api("CPUPlace", "paddle.CPUPlace")
api("CUDAPlace", "paddle.CUDAPlace")
api("DataFeeder", "paddle.base.DataFeeder")
api("unique_name.guard", "paddle.utils.unique_name.guard")
api("unique_name.generate", "paddle.utils.unique_name.generate")
api("Executor", "paddle.static.Executor", on3="support.Executor")


@method("Program.clone")
def clone(call: Call) -> str | None:
    """For Paddle 3, the support module's `clone`."""
    return "support.clone(self, for_test=for_test)" if call.target == "3" and "for_test" in call.supplied else None
