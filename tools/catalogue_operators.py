"""Records the raw operators of real releases: `python tools/catalogue_operators.py PYTHON...`.

Give the interpreters of 2.2.2, 2.4.2, 2.6.2 and 3.3.1, and write the output to `analysis/dialects/raw_operators.json`.
"""

import json
import subprocess
import sys
from typing import Any

_PROBE = """
import ast, collections, json, pathlib, paddle

if paddle.__version__ < "2.6":
    common = {"op_role", "op_role_var", "op_namescope", "op_callstack", "op_device", "with_quant_attr"}
    core = paddle.fluid.core
    found = {}
    for proto in paddle.fluid.framework.get_all_op_protos():
        extra = core.get_op_extra_attrs(proto.type) if hasattr(core, "get_op_extra_attrs") else ()
        found[proto.type] = sorted({*(each.name for each in proto.attrs), *extra} - common)
else:
    arguments = paddle.base.core.eager.ops.get_core_ops_args_info()
    counts = collections.defaultdict(set)
    for name in arguments:
        if not hasattr(paddle._C_ops, "sparse_" + name):  # Such a twin's entry replaces the operator's own.
            counts[name].add(len(arguments[name]))
    for path in pathlib.Path(paddle.__file__).parent.rglob("*.py"):
        text = path.read_text(encoding="utf-8")
        for node in ast.walk(ast.parse(text if "_C_ops." in text else "")):
            if isinstance(node, ast.Call) and ast.unparse(node.func).split(".")[-2:-1] == ["_C_ops"]:
                if not node.keywords and not any(isinstance(each, ast.Starred) for each in node.args):
                    counts[node.func.attr].add(len(node.args))
    found = {}
    for name in dir(paddle._C_ops):
        function = getattr(paddle._C_ops, name)
        if not name.startswith("__") and callable(function):
            is_also_public = function in (getattr(paddle, name, None), getattr(paddle.nn.functional, name, None))
            found[name] = "" if is_also_public else " ".join(map(str, sorted(counts[name])))
print(json.dumps([paddle.__version__, found]))
"""
_TARGETS = {"2.6.2": "2.6", "3.3.1": "3"}


def main(interpreters: list[str]) -> None:
    attributes: dict[str, set[str]] = {}
    arities: dict[str, Any] = {}
    for python in interpreters:
        output = subprocess.run([python, "-c", _PROBE], check=True, capture_output=True, text=True).stdout
        version, found = json.loads(output.splitlines()[-1])
        if version in _TARGETS:
            arities[_TARGETS[version]] = found
            continue
        for operator, names in found.items():
            attributes.setdefault(operator, set()).update(names)
    joined = {operator: " ".join(sorted(names)) for operator, names in attributes.items() if names}
    print(json.dumps({"attributes": joined, "arities": arities}, indent=0, sort_keys=True))


if __name__ == "__main__":
    main(sys.argv[1:])
