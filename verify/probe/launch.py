"""`python launch.py PLAN first|child ARGUMENTS OF PYTHON`: loads the probe under a name that no project has."""

import importlib
import os
import sys
import types

if __name__ == "__main__":
    folder = os.path.dirname(os.path.abspath(__file__))
    if sys.path[0] == os.path.realpath(folder):
        del sys.path[0]
    package = types.ModuleType("_unfluid_probe")
    package.__path__ = [folder]
    sys.modules[package.__name__] = package
    importlib.import_module("_unfluid_probe.main").main(sys.argv[1], sys.argv[2] == "first", sys.argv[3:])
