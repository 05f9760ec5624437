"""The fixture's approvals, which stand in for the person whom the agent asks."""

from typing import Any

_MATCHED = ("call_id", "tool", "arguments")


class Approvals:
    def __init__(self, records: list[dict[str, Any]], has_token: bool) -> None:
        # The most exact record is used first, so that a looser one is left for another call.
        self._unused = sorted(records, key=lambda record: sum(record.get(key) is None for key in _MATCHED))
        self._has_token = has_token

    def take(self, **call: Any) -> dict[str, Any] | None:
        """Uses up a record whose every field matches. A token answers any number of pauses."""
        for record in self._unused:
            if all(record.get(key) in (None, call[key]) for key in _MATCHED):
                self._unused.remove(record)
                return record
        return {} if self._has_token else None

    def take_for_any(self, tools: set[str]) -> dict[str, Any] | None:
        record = next((record for record in self._unused if record.get("tool") in tools), None)
        if record is not None:
            self._unused.remove(record)
        return record

    def add(self, record: dict[str, Any]) -> None:
        self._unused.append(record)
