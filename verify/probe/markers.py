"""The files beside a journal whose mere presence says something to another process."""

import os

#: Made by the supervisor once every process of the run has ended, however it ended.
CLOSED = "closed"
#: Made by the probe once the first steps are over. From then on the supervisor refuses the network.
OFFLINE = "offline"
#: Made by the probe when it has seen enough. The supervisor then ends every process of the run.
ENOUGH = "enough"


def put_marker(journal: str, name: str) -> None:
    """Not through `open`, which the probe watches for what the program saves."""
    os.close(os.open(os.path.join(journal, name), os.O_WRONLY | os.O_CREAT))
