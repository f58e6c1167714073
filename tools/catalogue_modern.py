"""Print the functions and classes that `import paddle` reaches outside fluid, with their parameters, as JSON.

`catalogue_releases.py` runs it on each release.
"""

import contextlib
import importlib
import inspect
import json
import sys
import types

import paddle

# Their parents do not import them.
IMPORTED_BY_HAND = ("paddle.static.quantization", "paddle.compat", "paddle.utils.profiler")
IMPORTED_BY_HAND += ("paddle.distributed.fs_wrapper", "paddle.distributed.launch_ps")


def parameters(value):
    with contextlib.suppress(TypeError, ValueError):
        return list(inspect.signature(value).parameters)
    return None


def main():
    for name in IMPORTED_BY_HAND:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    found, pending = {}, [("paddle", paddle)]
    for home, module in pending:  # It grows meanwhile.
        for name, value in list(vars(module).items()):
            spelling = f"{home}.{name}"
            if name.startswith("__") or spelling == "paddle.fluid":
                continue
            if not isinstance(value, types.ModuleType):
                owner = str(getattr(value, "__module__", ""))
                is_exported = name in getattr(module, "__all__", ())
                found[spelling] = {"parameters": parameters(value), "home": owner, "is_exported": is_exported}
            elif value.__name__.startswith("paddle."):
                found[spelling] = {"module": value.__name__}
                is_below = value.__name__ == spelling or (home == "paddle" and "fluid" not in value.__name__)
                if is_below or spelling == "paddle.base.core":
                    pending.append((spelling, value))
    json.dump(found, sys.stdout)


if __name__ == "__main__":
    main()
