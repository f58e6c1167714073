"""Makes any program run eagerly on one CPU, save only into the mirror, and download nothing needless."""

from __future__ import annotations

import os
from typing import Any

from ..frames import called_by_user
from ..patching import UNOBSERVED, around, find, replace_everywhere, wrap, wrap_everywhere
from ..session import Session
from ..versions import IS_FLUID, Tensor, base, core, paddle
from .files import NativeFiles


def keep_on_cpu(session: Session) -> None:
    def cpu_place(cls: type, *args: Any) -> Any:
        session.note("The program asks for a GPU; it ran on the CPU.")
        return core.CPUPlace()

    def one_place(original: Any, *args: Any, **kwargs: Any) -> Any:
        return [core.CPUPlace()]

    def has_cuda(original: Any) -> bool:
        if not called_by_user():
            return False
        session.write("asked for cuda")
        return session.plan.pretend_cuda

    def parallel_executor(original: Any, self: Any, *args: Any, **kwargs: Any) -> Any:
        kwargs.pop("use_cuda", None)
        return original(self, False, *args[1:], **kwargs)

    # Classes, so that Paddle's `isinstance` checks still run.
    places = [
        (getattr(core, name), type(name, (), {"__new__": cpu_place})) for name in ("CUDAPlace", "CUDAPinnedPlace")
    ]
    hooks: list[tuple[Any, Any]] = [
        (base.cuda_places, one_place),
        (base.cpu_places, one_place),
        (core.is_compiled_with_cuda, has_cuda),
        (find(base, "is_compiled_with_cuda"), has_cuda),
        (find(paddle, "is_compiled_with_cuda"), has_cuda),
        (find(paddle, "set_device"), lambda original, device: original("cpu")),
    ]
    replace_everywhere(places + [(old, around(old, hook)) for old, hook in hooks if old is not None])
    core.get_cuda_device_count = lambda: 1
    if IS_FLUID:
        wrap(base.ParallelExecutor, "__init__", parallel_executor)
    else:
        paddle.set_device("cpu")
        paddle.seed(session.plan.seed + 1)
        Tensor.cuda = lambda self, *args, **kwargs: self


def run_declarative_code_eagerly() -> None:
    """Inside a program that `to_static` compiles, nothing can be observed. Only an export needs one."""

    def export(original: Any, *args: Any, **kwargs: Any) -> Any:
        paddle.jit.enable_to_static(True)
        try:
            return original(*args, **kwargs)
        finally:
            paddle.jit.enable_to_static(False)

    if not IS_FLUID:
        paddle.jit.enable_to_static(False)
        wrap_everywhere((paddle.jit.save, export))
    elif find(base.dygraph, "ProgramTranslator.enable"):
        base.dygraph.ProgramTranslator().enable(False)


def hide_installation_check() -> None:
    """`run_check` trains a model of its own, which is another one in each version."""

    def check(original: Any, *args: Any, **kwargs: Any) -> Any:
        with UNOBSERVED:
            return original(*args, **kwargs)

    wrap_everywhere((find(base, "install_check.run_check"), check), (find(paddle, "utils.run_check"), check))


def guard_native_files(files: NativeFiles) -> None:
    # Each function is listed with the position of its path argument.
    def saving(position: int) -> Any:
        return lambda original, *args, **kwargs: original(*_with_path(args, position, files.for_writing), **kwargs)

    def loading(position: int) -> Any:
        return lambda original, *args, **kwargs: original(*_with_path(args, position, files.for_reading), **kwargs)

    hooks = {
        "save_func": saving(2),
        "save_combine_func": saving(2),
        "serialize_pir_program": saving(1),
        "save_lod_tensor": saving(1),
        "save_dense_tensor": saving(1),
        "save_selected_rows": saving(1),
        "_save_static_dict": saving(0),
        "_save_dygraph_dict": saving(0),
        "disable_profiler": saving(1),
        "load_func": loading(0),
        "load_combine_func": loading(0),
        "deserialize_pir_program": loading(0),
        "load_lod_tensor": loading(1),
        "load_dense_tensor": loading(1),
        "load_selected_rows": loading(1),
    }
    wrap_everywhere(*((find(core, name), hook) for name, hook in hooks.items()))


def refuse_needless_downloads(session: Session) -> None:
    """Once a static graph is built, synthetic data serves in place of a data set that is not yet cached."""
    common = find(paddle, "dataset.common")

    def download(original: Any, url: str, module_name: str, md5sum: Any, save_name: str | None = None) -> Any:
        cached = os.path.join(common.DATA_HOME, module_name, save_name or url.split("/")[-1])
        if session.passes and not os.path.exists(cached):
            raise FileNotFoundError(f"the data set {module_name!r} has not been downloaded")
        return original(url, module_name, md5sum, save_name)

    wrap_everywhere((find(common, "download"), download))


def _with_path(args: tuple[Any, ...], position: int, redirect: Any) -> tuple[Any, ...]:
    return tuple(
        redirect(item) if index == position and isinstance(item, str) else item for index, item in enumerate(args)
    )
