"""Runs each script as two trainers on the CPU. Start it under `unshare -Urn`, whose network is loopback alone."""

import fcntl
import os
import runpy
import signal
import socket
import struct
import sys
import traceback

SET_INTERFACE_FLAGS, UP = 0x8914, 1


def train(script, rank, port):
    endpoints = [f"127.0.0.1:{port + number}" for number in range(2)]
    os.environ.update(
        GLOO_SOCKET_IFNAME="lo",
        PADDLE_DISTRI_BACKEND="gloo",
        PADDLE_TRAINER_ID=str(rank),
        PADDLE_TRAINERS_NUM="2",
        PADDLE_TRAINER_ENDPOINTS=",".join(endpoints),
        PADDLE_CURRENT_ENDPOINT=endpoints[rank],
    )
    signal.alarm(120)  # A trainer whose partner has failed would wait for long.
    sys.path.insert(0, os.path.dirname(script))
    try:
        runpy.run_path(script, run_name="__main__")
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


def main(scripts):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "not in a network namespace of its own"
    with socket.socket() as handle:
        fcntl.ioctl(handle, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))
    import paddle  # noqa: F401, PLC0415

    for number, script in enumerate(scripts):
        trainers = []
        for rank in range(2):
            trainers.append(os.fork())
            if not trainers[-1]:
                code = train(script, rank, 6170 + 2 * number)
                sys.stdout.flush()
                os._exit(code)
        statuses = [os.waitpid(trainer, 0)[1] for trainer in trainers]
        if any(statuses):
            sys.exit(f"{script} failed")


main(sys.argv[1:])
