"""Print the names and signatures of `paddle.fluid` as JSON.

On Paddle 1.8.5 the output is `analysis/dialects/fluid_api.json`; `catalogue_releases.py` runs it on the others.
"""

import ast
import contextlib
import importlib
import inspect
import json
import os
import pkgutil
import re
import sys
import tempfile
import types

import paddle.fluid as fluid

# When an object has several spellings, the first of these modules that exports it names it.
SUBMODULES = "layers dygraph io optimizer initializer regularizer clip backward nets metrics".split()
HOMES = [f"fluid.{name}" for name in SUBMODULES] + ["fluid"]
SKIPPED = ("tests", "_pb2", "core_avx", "core_noavx", "libpaddle", "libs", "distributed.")
BINARY = re.compile(r"core_(no)?avx|libpaddle")
ENUM_DEFAULTS = {"VarType.FP32": "'float32'", "<VarType.FP32: 5>": "'float32'", "paddle.float32": "'float32'"}


def fluid_modules():
    for found in pkgutil.walk_packages(fluid.__path__, "paddle.fluid.", onerror=lambda name: None):
        if not any(part in found.name for part in SKIPPED):
            with contextlib.suppress(Exception, SystemExit), contextlib.redirect_stdout(sys.stderr):
                importlib.import_module(found.name)
    loaded = {name: module for name, module in sys.modules.items() if (name + ".").startswith("paddle.fluid.")}
    return {name[len("paddle.") :]: module for name, module in loaded.items() if not BINARY.search(name) and module}


def members(module):
    exported = getattr(module, "__all__", ())
    for name, value in vars(module).items():
        owner = value.__name__ if isinstance(value, types.ModuleType) else getattr(value, "__module__", None)
        if not name.startswith("__") and (name in exported or str(owner).startswith("paddle.fluid")):
            yield name, value


def is_exported(spelling, modules):
    home, name = spelling.rsplit(".", 1)
    return name in getattr(modules[home], "__all__", ())


def preference(spelling, value, modules):
    """The spelling with the lowest of these keys becomes the canonical name."""
    home, name = spelling.rsplit(".", 1)
    exported = is_exported(spelling, modules)
    defined = BINARY.sub("core", str(getattr(value, "__module__", ""))) == "paddle." + home
    rank = HOMES.index(home) if exported and home in HOMES else len(HOMES)
    return rank, not exported, not defined, home.count("."), len(name), spelling


def default_text(value):
    text = ENUM_DEFAULTS.get(repr(value), repr(value))
    try:
        ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return "..."
    return text


def signature(value, skip_self=False):
    try:
        parameters = list(inspect.signature(value).parameters.values())
    except (TypeError, ValueError):
        return None
    texts = []
    for parameter in parameters[1:] if skip_self else parameters:
        stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(parameter.kind, "")
        if parameter.kind is parameter.KEYWORD_ONLY and not any(text.startswith("*") for text in texts):
            texts.append("*")
        default = "" if parameter.default is parameter.empty else "=" + default_text(parameter.default)
        texts.append(stars + parameter.name + default)
    return ", ".join(texts)


def signatures(name, value):
    yield name, signature(value) if callable(value) else None
    if inspect.isclass(value):
        for method, raw in vars(value).items():
            if not method.startswith("_") and isinstance(raw, (types.FunctionType, staticmethod, classmethod)):
                yield (
                    f"{name}.{method}",
                    signature(getattr(value, method), skip_self=isinstance(raw, types.FunctionType)),
                )


def main():
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)  # Some of fluid's modules open a log file when they are imported.
        modules = fluid_modules()
    module_names = {id(module): name for name, module in modules.items()}
    module_names.update((id(value), "fluid.core") for name, value in vars(fluid).items() if BINARY.search(name))
    spellings = {}
    for home, module in modules.items():
        for name, value in members(module):
            spellings.setdefault(id(value), (value, []))[1].append(f"{home}.{name}")

    catalogue = {"modules": {}, "aliases": {}, "signatures": {}}
    public = set()
    for value, names in spellings.values():
        canonical = module_names.get(id(value)) or min(names, key=lambda name: preference(name, value, modules))
        catalogue["aliases"].update((name, canonical) for name in names if name != canonical)
        if not isinstance(value, types.ModuleType):
            catalogue["signatures"].update(item for item in signatures(canonical, value) if item[1] is not None)
            if is_exported(canonical, modules):
                public.add(canonical)
    for home, module in modules.items():
        exported = getattr(module, "__all__", [name for name, _ in members(module) if not name.startswith("_")])
        catalogue["modules"][home] = " ".join(sorted(set(exported)))
    catalogue["public"] = sorted(public)
    print(json.dumps(catalogue, indent=0, sort_keys=True))


if __name__ == "__main__":
    main()
