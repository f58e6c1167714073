"""`python launch.py PLAN`: loads the probe under a name that no project has, and starts it."""

import importlib
import os
import sys
import types

if __name__ == "__main__":
    folder = os.path.dirname(os.path.abspath(__file__))
    del sys.path[0]
    package = types.ModuleType("_unfluid_probe")
    package.__path__ = [folder]
    sys.modules[package.__name__] = package
    importlib.import_module("_unfluid_probe.main").main(sys.argv[1])
