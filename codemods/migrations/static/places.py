"""Devices."""

from ..engine import api

for _name in ("CPUPlace", "CUDAPlace", "CUDAPinnedPlace"):
    api(_name, f"paddle.{_name}", f"fluid.{_name}.__name__")
api("XPUPlace", "paddle.XPUPlace", "fluid.CPUPlace().__class__.__name__")  # The CPU build of 1.8.5 lacks it.
api("core.Place", "paddle.base.core.Place", "p = fluid.core.Place()\np.set_place(fluid.CPUPlace())\np.is_cpu_place()")
api("cpu_places", "paddle.static.cpu_places", "len(fluid.cpu_places()), len(fluid.cpu_places(3))")
api("cuda_places", "paddle.static.cuda_places", "fluid.cuda_places.__name__")
api("cuda_pinned_places", "paddle.base.cuda_pinned_places", "fluid.cuda_pinned_places.__name__")
for _name in ("is_compiled_with_cuda", "core.is_compiled_with_cuda"):
    api(_name, "paddle.is_compiled_with_cuda", f"fluid.{_name}()")
api(
    "is_compiled_with_xpu",
    "paddle.is_compiled_with_xpu",
    "fluid.is_compiled_with_cuda() and fluid.is_compiled_with_xpu()",
)
api(
    "core.get_cuda_device_count",
    "paddle.device.cuda.device_count",
    "fluid.core.get_cuda_device_count() if fluid.is_compiled_with_cuda() else 0",
)
api(
    "framework._current_expected_place",
    "paddle.framework._current_expected_place",
    "fluid.framework._current_expected_place.__name__",
)
