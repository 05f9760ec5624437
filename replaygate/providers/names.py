"""Maps tool names to names that the providers allow, and back."""

import re
from collections.abc import Iterable

MAX_NAME = 64

_FORBIDDEN = re.compile(r"[^a-zA-Z0-9_-]")


class ToolNames:
    """`http.request` is sent as `http_request`, or as `http_request_2` if another tool has that name."""

    def __init__(self, names: Iterable[str]) -> None:
        distinct = sorted(set(names))
        self._original = {name: name for name in distinct if _sanitized(name, "") == name}
        for name in [name for name in distinct if name not in self._original]:
            sent, count = _sanitized(name, ""), 1
            while sent in self._original:
                count += 1
                sent = _sanitized(name, f"_{count}")
            self._original[sent] = name
        self._sent = {name: sent for sent, name in self._original.items()}

    def sent(self, name: str) -> str:
        return self._sent[name]

    def original(self, sent: str) -> str:
        """A name that the model made up stays as it is."""
        return self._original.get(sent, sent)


def _sanitized(name: str, suffix: str) -> str:
    return _FORBIDDEN.sub("_", name)[: MAX_NAME - len(suffix)] + suffix
