"""Versions, flags, errors, logging and other small tools."""

from ..engine import REMOVE, STATIC, Call, Script, api, manual, mapping

api(
    "core.EnforceNotMet",
    "support.PADDLE_ERRORS",
    Script("""
        square = layers.reshape(fluid.data("x", [None]), [2, 2])
        try:
            fluid.Executor(fluid.CPUPlace()).run(feed={"x": np.ones(3, "float32")}, fetch_list=[square])
        except fluid.core.EnforceNotMet:
            result = "caught"
    """),
    note="Paddle now raises Python's own exceptions, so this also catches those that other code raises.",
)


@mapping("require_version", "[fluid.require_version('1.6.0')]", "[fluid.require_version('1.6', max_version='1.9.0')]")
def require_version(call: Call) -> str:
    """Keeps the lower bound. An upper bound was written for 1.x and would reject the target, so it goes."""
    call.ignore("max_version")
    return "paddle.utils.require_version(min_version)"


_FLAG = "'FLAGS_check_nan_inf'"
api("get_flags", "paddle.get_flags", f"fluid.get_flags([{_FLAG}])")
api("set_flags", "paddle.set_flags", f"fluid.set_flags({{{_FLAG}: False}})\nfluid.get_flags({_FLAG})")
api("install_check.run_check", "paddle.utils.run_check", "callable(fluid.install_check.run_check)")
api("log_helper.get_logger", "paddle.base.log_helper.get_logger", "fluid.log_helper.get_logger('a', 20).level")
for _name in ("signature_safe_contextmanager", "wrap_decorator"):
    api(
        f"wrapped_decorator.{_name}",
        f"paddle.base.wrapped_decorator.{_name}",
        f"fluid.wrapped_decorator.{_name}(lambda f: f) is not None",
    )
for _name in ("memory_optimize", "release_memory"):
    api(
        _name,
        REMOVE,
        f"fluid.{_name}(x.block.program, skip_opt_set=['x'])\nx + y",
        drop="input_program skip_opt_set print_log level skip_grads",
        modes=STATIC,
    )

manual(
    "load_op_library",
    "libraries that were built for 1.x do not load. Port the operator to `PD_BUILD_OP`, and build it with "
    "`paddle.utils.cpp_extension.load`.",
)
manual(
    "default_scope_funcs",
    "the thread-local stack of scopes is gone. Keep a `paddle.static.Scope()` and enter it with "
    "`paddle.static.scope_guard`.",
)
manual("annotations.deprecated", "it is gone. Use `paddle.utils.deprecated(update_to=..., since=...)`.")
