"""Run inside a Paddle runtime: imports Paddle once, then runs each given script in a process and folder of its own."""

import os
import runpy
import signal
import sys
import traceback

import numpy  # noqa: F401  First, as in the scripts: Paddle 2.6 can crash on import without it.
import paddle  # noqa: F401

SECONDS_PER_SCRIPT = 300


def run(script):
    os.chdir(os.path.dirname(script))
    sys.path[0], sys.argv = os.getcwd(), [script]
    with open("output.txt", "w") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    signal.alarm(SECONDS_PER_SCRIPT)
    try:
        runpy.run_path(script, run_name="__main__")
    except BaseException:
        traceback.print_exc()
    else:
        print("FINISHED")
    sys.stdout.flush()
    os._exit(0)


if __name__ == "__main__":
    for path in sys.argv[1:]:
        os.waitpid(os.fork() or run(path), 0)
