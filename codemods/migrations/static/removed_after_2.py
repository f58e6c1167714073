"""Names outside fluid that 2.0 to 2.4 had, and that went with it."""

from ..engine import DYGRAPH, Example, api, in_second_series, manual


def _removed(name: str, form: str, code: str, note: str = "") -> None:
    example = Example(code, modes=DYGRAPH, gradients=False, reference="2.4.2")
    if note:
        api(name, form, example, when=in_second_series, note=note)
    else:
        api(name, form, example, when=in_second_series)


api(
    "paddle.compat.to_text(obj, encoding='utf-8', inplace=False)",
    "support.decoded(obj, encoding=encoding)",
    "paddle.compat.to_text(b'a'), paddle.compat.to_text(['b', b'c'])",
)
api(
    "paddle.compat.to_bytes(obj, encoding='utf-8', inplace=False)",
    "support.encoded(obj, encoding=encoding)",
    "[list(item) for item in paddle.compat.to_bytes(['b', b'c'])]",
)
api("paddle.compat.floor_division(x, y)", "x // y", "[paddle.compat.floor_division(-7, 2)]")
api("paddle.compat.get_exception_message(exc)", "str(exc)", "[paddle.compat.get_exception_message(ValueError('no'))]")
for _home in ("paddle", "paddle.device"):
    for _device in ("npu", "mlu"):
        _name = f"{_home}.is_compiled_with_{_device}"
        _removed(f"{_name}()", f"paddle.device.is_compiled_with_custom_device({_device!r})", f"[{_name}()]")
for _name in ("paddle.framework.in_dygraph_mode", "paddle.framework._non_static_mode"):
    _removed(f"{_name}()", "paddle.in_dynamic_mode", f"[{_name}()]")
_removed(
    "paddle.jit.ProgramTranslator()",
    "types.SimpleNamespace(enable=paddle.jit.enable_to_static)",
    "[paddle.jit.ProgramTranslator().enable(True)]",
    note="only its `enable` is left, as `paddle.jit.enable_to_static`.",
)
# These are the functions of `fluid.profiler`, whose examples run them. The GPU builds of 2.x cannot without a driver.
_PROFILED = Example(
    "[0 and paddle.utils.profiler.start_profiler('CPU'), 0 and paddle.utils.profiler.stop_profiler('total')]",
    reference="2.4.2",
)
api(
    "paddle.utils.profiler.start_profiler(state, tracer_option='Default')",
    "support.start_profiling(state)",
    _PROFILED,
    drop="tracer_option",
    when=in_second_series,
)
api(
    "paddle.utils.profiler.stop_profiler(sorted_key=None, profile_path='/tmp/profile')",
    "support.stop_profiling",
    _PROFILED,
    when=in_second_series,
)
manual(
    "paddle.jit.TracedLayer",
    "tracing is gone. Export with `paddle.jit.save(layer, path, input_spec=[...])`.",
    when=in_second_series,
)
