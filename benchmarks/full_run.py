"""`python full_run.py SCRIPT ARGS` runs migrated code as Python would, then prints a digest of its final weights.

It runs inside a Paddle runtime, and shares no code with the probe, whose verdicts it is there to judge.
"""

import hashlib
import os
import runpy
import sys

import numpy as np
import paddle

tensors, programs = [], {}
create_parameter, run = paddle.nn.Layer.create_parameter, paddle.static.Executor.run


def keep_parameter(*args, **kwargs):
    parameter = create_parameter(*args, **kwargs)
    tensors.extend([parameter] if paddle.in_dynamic_mode() and parameter is not None else [])
    return parameter


def keep_program(executor, program=None, *args, **kwargs):
    plain = getattr(program, "_program", None) or program or paddle.static.default_main_program()
    programs[id(plain)] = plain
    return run(executor, program, *args, **kwargs)


paddle.nn.Layer.create_parameter, paddle.static.Executor.run = keep_parameter, keep_program
del sys.argv[0]
sys.path[0] = os.getcwd()
runpy.run_path(sys.argv[0], run_name="__main__")
names = {each.name for program in programs.values() for each in program.global_block().all_parameters()}
tensors += [each.get_tensor() for each in map(paddle.static.global_scope().find_var, sorted(names)) if each]
print("LEARNED", hashlib.sha256(b"".join(np.array(each).tobytes() for each in tensors)).hexdigest(), flush=True)
os._exit(0)  # a reader's thread may never end
