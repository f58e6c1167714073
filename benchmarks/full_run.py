"""`python full_run.py SCRIPT ARGS` runs a script as Python would, then prints a digest of all that it has learned.

It runs inside a Paddle runtime, and shares no code with the probe, whose verdicts it is there to judge.
"""

import gc
import hashlib
import os
import runpy
import sys

import numpy as np

del sys.argv[0]
sys.path[0] = os.getcwd()
names = runpy.run_path(sys.argv[0], run_name="__main__")
paddle = sys.modules["paddle"]
if hasattr(paddle, "base"):
    scope = paddle.static.global_scope()
    stored = [scope.find_var(name).get_tensor() for name in scope.local_var_names() if name not in ("feed", "fetch")]
    arrays = [np.array(each) for each in stored if each._is_initialized()]
    arrays += [each.numpy() for each in gc.get_objects() if type(each) is paddle.base.framework.EagerParamBase]
    print("LEARNED", hashlib.sha256(b"".join(sorted(each.tobytes() for each in arrays))).hexdigest())
sys.stdout.flush()
os._exit(0)  # a reader's thread may never end
