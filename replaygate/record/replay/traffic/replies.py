"""Answers a rerun's requests from one trial's stored exchanges, each of which is used once."""

import json
import re
from itertools import groupby

from msgspec import to_builtins

from replaygate.errors import ReplaygateError
from replaygate.inspectors.secrets import map_strings
from replaygate.model.trace import Json, JsonObject
from replaygate.record.replay.case import Case
from replaygate.record.replay.traffic.differences import SECRET, differences
from replaygate.record.replay.traffic.storing import Traffic, history_key, seen_part

_MARK = re.compile(r"<secret:[\w.:-]+>")
_RESULT_ID_KEYS = ("tool_call_id", "call_id", "tool_use_id")
_MAX_DIFFERENCES = 5


class NotStoredError(ReplaygateError):
    """The agent needs something that only a model, or a network, could give it."""


class StoredReplies:
    def __init__(self, traffic: Traffic, case: Case) -> None:
        self._case, self._count = case, 0
        self.key_variables = traffic.key_variables
        self._own_marks = set(_MARK.findall(json.dumps(case.row)))
        # Masked again, since this run's policy may know more kinds of secret.
        self._unused = [
            (self._comparable(each["request"], each["url"], each.get("headers", {})), each)
            for each in case.redact(
                [to_builtins(each) | {"request": each.request} for each in traffic.exchanges]
            )
        ]
        self.miss: NotStoredError | None = None
        """About the first request that had no reply."""

    def reply_for(self, sent: JsonObject) -> JsonObject | None:
        self._count += 1
        request, urls, headers = self._case.redact([seen_part(sent), sent["urls"], sent["headers"]])
        now = self._comparable(request, urls[0], headers)
        found = []
        for index, (then, exchange) in enumerate(self._unused):
            same_url = {"URL": then["URL"]} if exchange["url"] in urls else {}
            found.append(list(differences(then, now | same_url)))
            if not found[-1]:
                del self._unused[index]
                return {
                    "stream": exchange.get("stream"),
                    "reply": self._case.with_stand_ins(exchange["reply"]),
                }
        self.miss = self.miss or self._miss(min(found, key=len, default=[]))
        return None

    def _miss(self, closest: list[str]) -> NotStoredError:
        if not closest:
            return NotStoredError(f"the agent now sends a request {self._count}, and no reply is left for it")
        more = [f"and {extra:,} more"] if (extra := len(closest[_MAX_DIFFERENCES:])) else []
        heading = f"request {self._count} differs from the stored one:"
        return NotStoredError("\n  ".join([heading, *closest[:_MAX_DIFFERENCES], *more]))

    def _comparable(self, request: JsonObject, url: str, headers: dict[str, str]) -> JsonObject:
        if key := history_key(request):
            request = request | {key: _in_call_order(request[key], {})}
        named = {f"header {name}": value for name, value in headers.items()}
        whole: JsonObject = map_strings({"URL": url} | named | request, self._unnumbered, str)
        return whole

    def _unnumbered(self, text: str) -> str:
        """Only the fixture's secrets are sure to get the same number on every run."""
        return _MARK.sub(lambda mark: mark[0] if mark[0] in self._own_marks else SECRET, text)


def _in_call_order(items: list[Json], numbers: dict[str, int]) -> list[Json]:
    """Numbers the calls, whose ids a framework may draw, and puts a turn's results in their order.

    The Agents SDK sends an approved call's result last, so dropping an approval moves it.
    """
    ordered: list[Json] = []
    for are_results, run in groupby(items, lambda item: _answered_id(item) is not None):
        if are_results:
            run = iter(sorted(run, key=lambda item: numbers.get(_answered_id(item) or "", 0)))
        ordered += (_numbered(item, numbers) for item in run)
    return ordered


def _answered_id(item: Json) -> str | None:
    if not isinstance(item, dict) or item.get("type") == "function_call":
        return None
    return next((item[key] for key in _RESULT_ID_KEYS if isinstance(item.get(key), str)), None)


def _numbered(item: Json, numbers: dict[str, int]) -> Json:
    if not isinstance(item, dict):
        return item
    item = dict(item)
    is_call = "function" in item or item.get("type") == "tool_use"
    for key in ("id",) if is_call else _RESULT_ID_KEYS:
        if isinstance(name := item.get(key), str):
            item[key] = f"call {numbers.setdefault(name, len(numbers) + 1)}"
    for key in ("tool_calls", "content"):
        if isinstance(item.get(key), list):
            item[key] = _in_call_order(item[key], numbers)
    return item
