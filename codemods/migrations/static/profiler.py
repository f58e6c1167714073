"""The profiler."""

from ..engine import Script, api, manual

_PROFILED = Script("""
    x = fluid.data("x", [None, 2])
    doubled = x * 2
    exe, feed = fluid.Executor(fluid.CPUPlace()), {"x": np.ones((3, 2), "float32")}
    with fluid.profiler.profiler("CPU", "total", "profile"):
        result = exe.run(feed=feed, fetch_list=[doubled])
    fluid.profiler.start_profiler("All")
    fluid.profiler.reset_profiler()
    result += exe.run(feed=feed, fetch_list=[doubled])
    fluid.profiler.stop_profiler("ave", "profile")
""")
api("profiler.profiler", "support.profiling(state, sorted_key, profile_path)", _PROFILED, drop="tracer_option")
api("profiler.start_profiler", "support.start_profiling(state)", _PROFILED, drop="tracer_option")
api("profiler.stop_profiler", "support.stop_profiling", _PROFILED)
api("profiler.reset_profiler", "paddle.base.core.reset_profiler", "[fluid.profiler.reset_profiler()]")
manual(
    "profiler.cuda_profiler",
    "nvprof's interface is gone. Use `paddle.profiler.Profiler`, or run the script under Nsight Systems.",
)
