"""Print, as JSON, the APIs and arguments that fluid gained in 1.7 and in 1.8.

Give it the interpreters of Paddle 1.6.1, 1.7.1 and 1.8.5. The output is `analysis/dialects/additions.json`.
"""

import importlib
import inspect
import json
import subprocess
import sys
from pathlib import Path
from typing import Any, Dict, List, Optional

CATALOGUE = Path(__file__).resolve().parents[1] / "analysis/dialects/fluid_api.json"
# These can fail to import for want of another package, which says nothing of the release.
LEFT_OUT = ("fluid.contrib.slim.", "fluid.incubate.")
ANY = "**"

Described = Dict[str, Optional[List[str]]]


def find(name: str) -> Any:
    found, path = importlib.import_module("paddle"), "paddle"
    for part in name.split("."):
        path += "." + part
        try:
            found = getattr(found, part) if hasattr(found, part) else importlib.import_module(path)
        except ImportError:
            return None
    return found


def parameters_of(api: Any) -> List[str]:
    try:
        parameters = inspect.signature(api).parameters.values()
    except (TypeError, ValueError):
        return [ANY]
    return [ANY if parameter.kind == parameter.VAR_KEYWORD else parameter.name for parameter in parameters]


def describe() -> Described:
    """The parameters of each API of 1.8.5 in this Paddle, under any of its names; None if it has no such API."""
    catalogue = json.loads(CATALOGUE.read_text())
    spellings = {name: [name] for name in catalogue["public"] if name in catalogue["signatures"]}
    for alias, name in catalogue["aliases"].items():
        spellings.get(name, []).append(alias)
    described: Described = {}
    for name, names in spellings.items():
        if not name.startswith(LEFT_OUT):
            api = next((api for api in map(find, names) if api is not None), None)
            described[name] = None if api is None else parameters_of(api)
    return described


def additions(older: Described, newer: Described) -> List[str]:
    added = []
    for name, parameters in sorted(newer.items()):
        before = older[name]
        if parameters is not None and before is None:
            added.append(name)
        elif parameters and before is not None and ANY not in before:
            added += [f"{name}({new}=)" for new in parameters if new not in before and new != ANY]
    return added


if __name__ == "__main__":
    if len(sys.argv) == 1:
        print(json.dumps(describe()))
    else:
        outputs = [subprocess.check_output([python, __file__], stderr=subprocess.DEVNULL) for python in sys.argv[1:]]
        oldest, middle, newest = (json.loads(output.splitlines()[-1]) for output in outputs)
        print(json.dumps({">=1.7": additions(oldest, middle), ">=1.8": additions(middle, newest)}, indent=0))
