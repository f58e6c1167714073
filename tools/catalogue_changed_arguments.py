"""Print the functions, classes and tensor methods whose arguments a target takes otherwise than 2.x did, as JSON.

Usage: python catalogue_changed_arguments.py VERSION=PYTHON..., for each version in `SOURCES` and `TARGETS`.
The output is `analysis/dialects/changed_arguments.json`.
"""

import contextlib
import inspect
import json
import math
import operator
import subprocess
import sys

SOURCES = ("2.0.0b0", "2.2.2", "2.4.2", "2.6.2")
TARGETS = {"2.6": "2.6.2", "3": "3.3.1"}
MODULES = """
nn nn.functional nn.initializer nn.utils optimizer optimizer.lr io static static.nn jit metric amp linalg regularizer
distributed distribution vision.ops vision.transforms Tensor
"""


def signatures_here():
    import paddle

    owners = {"paddle": paddle}
    for name in MODULES.split():
        with contextlib.suppress(AttributeError):
            owners[f"paddle.{name}"] = operator.attrgetter(name)(paddle)
    for prefix, owner in owners.items():
        for name in (name for name in dir(owner) if not name.startswith("_")):
            with contextlib.suppress(TypeError, ValueError):
                parameters = list(inspect.signature(getattr(owner, name)).parameters.values())
                if all(each.kind != each.VAR_POSITIONAL for each in parameters):
                    written = parameters[1:] if inspect.isclass(owner) else parameters
                    yield f"{prefix}.{name}", list(map(described, written))


def described(parameter):
    default = parameter.default
    return {
        "name": "**" if parameter.kind == parameter.VAR_KEYWORD else parameter.name,
        "is_positional": parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD),
        "is_required": default is parameter.empty,
        "default": default if isinstance(default, (bool, int, float)) and math.isfinite(default) else None,
    }


def changes(old, new):
    """Nothing if every old call means the same. A default counts if it was a number or a truth value, and still is."""
    were, are = ({each["name"]: each["default"] for each in side} for side in (old, new))
    before, after = ([each["name"] for each in side if each["is_positional"]] for side in (old, new))
    # An option may have moved into `**kwargs`.
    named = [each["name"] for each in old if each["name"] != "**" and (each["is_required"] or "**" not in are)]
    found = {
        "gone": [name for name in named if name not in are],
        "defaults": {name: was for name, was in were.items() if was is not None and are.get(name) not in (None, was)},
    }
    kept = next((at for at, name in enumerate(before) if after[at : at + 1] != [name]), len(before))
    # The first argument of many functions was only renamed, and nobody passes `name` by position.
    if before[:1] == ["input"] and after[:1] == ["x"] and before[1:] == after[1 : len(before)]:
        kept = len(before)
    if set(before[kept:]) <= {"name"} and not any(found.values()):
        return None
    return {"positional": before, "in_place": kept, **found}


def main(arguments):
    if not arguments:
        print(json.dumps(dict(signatures_here())))
        return
    pythons = dict(argument.split("=") for argument in arguments)
    catalogues = {version: json.loads(subprocess.check_output([pythons[version], __file__])) for version in pythons}
    lines = []
    for source in SOURCES:
        for target, version in TARGETS.items():
            old, new = catalogues[source], catalogues[version]
            for name in sorted(old.keys() & new.keys()):
                found = changes(old[name], new[name])
                if found:  # The beta reads this file on Python 3.7, which has no `:=`.
                    lines.append(f'"{source} {target} {name}": {json.dumps(found)}')
    print("{\n" + ",\n".join(lines) + "\n}")


if __name__ == "__main__":
    main(sys.argv[1:])
