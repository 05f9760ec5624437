"""The worker's line to replaygate: one JSON object a line, out of reach of `print` and `input`."""

import json
import os
import threading
from typing import Any


class Channel:
    def __init__(self) -> None:
        self._incoming, self._outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        self._lock = threading.RLock()
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)

    def receive(self) -> Any:
        """None once replaygate has closed the line."""
        line = self._incoming.readline()
        return json.loads(line) if line else None

    def ask(self, **message: Any) -> Any:
        """Each message gets one answer. Safe in the threads in which frameworks run tools."""
        with self._lock:
            self._outgoing.write(json.dumps(message, default=str).encode() + b"\n")
            self._outgoing.flush()
            return self.receive()
