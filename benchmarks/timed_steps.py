"""`python timed_steps.py SCRIPT` runs a program inside a Paddle runtime, and prints the CPU time of its median step.

A step is one `run` that is fed and fetches, or in dygraph mode lasts from one `backward` to the next. Both are timed
where the script calls them, so that helpers count. The first runs of a graph prepare it, so each is repeated.
"""

import ast
import os
import statistics
import sys
import time

REPEATS = 10
runs, passes = [], []


def timed_run(run, *args, **kwargs):
    for _ in range(REPEATS if len(args) + len(kwargs) > 2 or {"feed", "fetch_list"} <= set(kwargs) else 0):
        start = time.process_time()
        run(*args, **kwargs)
        runs.append(time.process_time() - start)
    return run(*args, **kwargs)


def timed_backward(backward, *args, **kwargs):
    passes.append(time.process_time())
    return backward(*args, **kwargs)


script = sys.argv[1]
with open(script, "rb") as file:
    tree = ast.parse(file.read())
pasted = {node for part in tree.body if getattr(part, "name", "").startswith("_") for node in ast.walk(part)}
for call in [node for node in ast.walk(tree) if isinstance(node, ast.Call) and node not in pasted]:
    if getattr(call.func, "attr", "") in ("run", "backward"):
        call.func, call.args = ast.Name(f"timed_{call.func.attr}", ast.Load()), [call.func, *call.args]
sys.path[0] = os.path.dirname(script)
names = {"__name__": "__main__", "timed_run": timed_run, "timed_backward": timed_backward}
exec(compile(ast.fix_missing_locations(tree), script, "exec"), names)
print("STEP", statistics.median(runs or [end - start for start, end in zip(passes, passes[1:])]), flush=True)  # noqa: B905
os._exit(0)  # a reader's thread may never end
