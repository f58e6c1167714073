"""Runs a batch of jobs inside a Paddle runtime. Paddle is imported once; a crash costs only the job that caused it."""

import json
import os
import runpy
import signal
import sys
import traceback
from pathlib import Path

import evaluation

SECONDS_PER_JOB = 120


def outcome_of(job):
    os.chdir(job["folder"])
    try:
        if job["mode"] == "script":
            return {"result": evaluation.plain(runpy.run_path(job["path"], run_name="__main__").get("result"))}
        run = evaluation.run_static if job["mode"] == "static" else evaluation.run_dygraph
        return run(runpy.run_path(job["path"])["case"], job["inputs"], job["gradients"])
    except BaseException:
        return {"error": traceback.format_exc()[-3000:]}


def run_until_spoilt(jobs):
    """A script, or an error, may leave Paddle in any state, so the process ends after one."""
    for index, job in enumerate(jobs):
        if index and job["mode"] == "script":
            break
        output = Path(job["output"])
        output.write_text(json.dumps({"error": "the process crashed or hung"}))
        signal.alarm(SECONDS_PER_JOB)
        outcome = outcome_of(job)
        output.write_text(json.dumps(outcome))
        if "error" in outcome or job["mode"] == "script":
            break


def main(folder):
    sys.path.insert(0, folder)
    jobs = json.load(sys.stdin)
    while jobs:
        child = os.fork()
        if not child:
            run_until_spoilt(jobs)
            os._exit(0)
        os.waitpid(child, 0)
        jobs = [job for job in jobs[1:] if not os.path.exists(job["output"])]


if __name__ == "__main__":
    main(sys.argv[1])
