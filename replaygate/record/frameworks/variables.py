"""The variables that hold the agent's keys and its model's address. No private value of one is stored."""

import os
import re
import sys
from typing import Any

from . import state

_SECRET_NAME = re.compile(r"(?i)(api_?key|access_key|secret_key|_token|secret|password)$")
# `os.environ` reads every variable in these, as it is listed or copied.
_BULK_READERS = ("__iter__", "copy", "__or__", "__ror__")
# Clients send this host other requests than they send the rest, so no made-up address can stand for it.
_OPENAI = re.compile(r"https://api\.openai\.com(/v1)?")

sent_keys: set[str] = set()
_read: set[str] = set()
_addresses: dict[str, str] = {}


def install() -> None:
    # An address that the agent's code sets is part of that code, so only inherited ones go by their name.
    _addresses.update(
        {name: url.rstrip("/") for name, url in os.environ.items() if re.match("https?://.", url)}
    )
    kind = type(os.environ)
    read = kind.__getitem__

    def read_and_note(environment: Any, name: Any) -> Any:
        value = read(environment, name)
        if environment is os.environ and sys._getframe(1).f_code.co_name not in _BULK_READERS:
            _read.add(name)
        return value

    kind.__getitem__ = read_and_note  # type: ignore[method-assign]


def credentials() -> list[str]:
    """The agent's keys. It may load them from a file, where replaygate would not see them."""
    named = set(key_names())
    held = (value for name, value in os.environ.items() if name in named or name.endswith("API_KEY"))
    return sorted(sent_keys.union(held))


def key_names() -> list[str]:
    """Those without which the agent may not even be imported."""
    # Offline, all keys have the same made-up value, which tells nothing of where it came from.
    sent = () if state.is_offline else sent_keys
    return sorted(
        name
        for name, value in os.environ.items()
        if value in sent or (value and name in _read and _SECRET_NAME.search(name))
    )


def public_addresses() -> dict[str, str]:
    return {name: url for name, url in sorted(_addresses.items()) if name in _read and _OPENAI.fullmatch(url)}


def spellings(url: str) -> list[str]:
    """The address as `$NAME/path` for each variable that it may have come from, and then as it is."""
    names = [name for name, start in _addresses.items() if f"{url}/".startswith(f"{start}/")]
    names.sort(key=lambda name: (name not in _read, -len(_addresses[name]), name))
    return [*(f"${name}{url.removeprefix(_addresses[name])}" for name in names), url]
