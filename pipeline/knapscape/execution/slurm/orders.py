"""How the batch process and a node talk: in lines, which srun carries to and from the step.

An order is a line of JSON: a list of options for `ray start`, `STOP` or `LEAVE`. An empty line only says that
the batch process lives. The node prints `ARRIVED`, `JOINED` and `ENDED`.
"""

import io
import json
import threading
import time
from multiprocessing.connection import Pipe

STOP = "stop"
"""Stop Ray, but stay on the node."""
LEAVE = "leave"
"""Stop Ray, and end the step. The end of the input is no such order: the first node may have died."""

ARRIVED = "knapscape: arrived from "
"""The step has begun. The first node's address follows, as this node sees it."""
JOINED = "knapscape: joined "
"""Ray runs on this node. The address and port of its head follow."""
ENDED = "knapscape: ended"
"""Ray no longer runs on this node."""

HEARTBEAT_SECONDS = 3


class Orders:
    """The node's side: reads standard input, and passes each order to `connection`."""

    def __init__(self) -> None:
        self.connection, self._sender = Pipe(duplex=False)
        self._heard = time.monotonic()
        threading.Thread(target=self._listen, daemon=True).start()

    def silence(self) -> float:
        """The seconds since the last line."""
        return time.monotonic() - self._heard

    def _listen(self) -> None:
        # Not sys.stdin, whose lock this thread would still hold when Python exits.
        for line in io.FileIO(0, closefd=False):
            self._heard = time.monotonic()
            if line.strip():
                self._sender.send(json.loads(line))
