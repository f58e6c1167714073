"""The files beside a journal whose mere presence says something to another process."""

#: Made by the supervisor once every process of the run has ended, however it ended.
CLOSED = "closed"
#: Made by the probe once the first steps are over. From then on the supervisor refuses the network.
OFFLINE = "offline"
#: Made by the probe when it has seen enough. The supervisor then ends every process of the run.
ENOUGH = "enough"
