"""Print the literal keyword defaults that Paddle 2.6 and 3 agree on, as JSON.

Usage: python catalogue_paddle.py PYTHON_WITH_2.6 PYTHON_WITH_3
The output is `codemods/migrations/engine/paddle_defaults.json`.
"""

import inspect
import json
import operator
import subprocess
import sys

MODULES = """
nn nn.functional nn.initializer nn.utils static static.nn optimizer optimizer.lr regularizer metric io linalg
vision.ops incubate.optimizer base base.io base.io.DataLoader base.dygraph distributed tensor
"""


def defaults_here():
    import paddle

    owners = {f"paddle.{name}": operator.attrgetter(name)(paddle) for name in MODULES.split()}
    for prefix, owner in {"paddle": paddle, **owners}.items():
        for name in dir(owner):
            try:
                parameters = inspect.signature(getattr(owner, name)).parameters.values()
            except (TypeError, ValueError):
                continue
            plain = {
                p.name: p.default for p in parameters if isinstance(p.default, (bool, int, float, str, type(None)))
            }
            if plain and not name.startswith("_"):
                yield f"{prefix}.{name}", plain


def main(pythons):
    if not pythons:
        print(json.dumps(dict(defaults_here())))
        return
    old, new = (json.loads(subprocess.check_output([python, __file__])) for python in pythons)
    lines = []
    for name in sorted({*old, *new}):
        first, second = old.get(name, new.get(name)), new.get(name, old.get(name))
        agreed = {key: value for key, value in first.items() if key in second and second[key] == value}
        lines.append(f"{json.dumps(name)}: {json.dumps(agreed)}")
    print("{\n" + ",\n".join(lines) + "\n}")


if __name__ == "__main__":
    main(sys.argv[1:])
