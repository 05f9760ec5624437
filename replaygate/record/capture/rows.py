"""Joins exchanges into conversations, and makes each a native row with a stable id and no secret."""

import json
import re
from collections import Counter
from collections.abc import Collection, Sequence

from msgspec import Struct

from replaygate.errors import InputError, ReplaygateError
from replaygate.inspectors.secrets import Redactor, SecretScanner
from replaygate.inspectors.secrets.spans import PLACEHOLDER
from replaygate.model.trace import Call, Json, JsonObject, Message, Trace
from replaygate.providers.base import hide_keys
from replaygate.record.capture.exchange import Exchange
from replaygate.stack.fingerprint import digest
from replaygate.traces import to_row, traces_in

_WORDS_IN_ID = 5
_MAX_SLUG = 40
_UNIQUE_ID = re.compile(r'"(?:call_)?id": "([\w-]{16,})"')


class Captured(Struct):
    rows: list[JsonObject] = []
    unanswered: list[str] = []
    """Why a request that was not tried again got no whole reply."""
    errors: list[str] = []
    """What could not be read, and so may hold calls that the rows lack."""


def captured(exchanges: Sequence[Exchange], keys: Collection[str], scanner: SecretScanner) -> Captured:
    result = Captured()
    records: dict[int, JsonObject] = {}
    failed: dict[bytes, int] = {}
    for number, exchange in enumerate(exchanges, 1):
        records.pop(failed.pop(exchange.request.body, 0), None)
        try:
            # Even with no reply, a request holds the results of the calls before it.
            records[number] = {"request": exchange.sent()}
            if (reply := exchange.received()) is None:
                failed[exchange.request.body] = number
            else:
                records[number]["response"] = reply
        except ReplaygateError as error:
            result.errors.append(f"request {number}: {error}")
    result.unanswered = [exchanges[number - 1].why_unanswered() for number in failed.values()]
    if not any("response" in record for record in records.values()):
        return result
    traces = []
    for outcome in traces_in(((n, records[n], 0) for n in _by_conversation(records)), "", None, False, True):
        if isinstance(outcome, InputError):
            result.errors.append(f"request {outcome.line}: {outcome.cause}")
        elif any(isinstance(event, Call) or event.role == "assistant" for event in outcome.events):
            traces.append(outcome)
    traces.sort(key=lambda trace: trace.line)
    for trace, name in zip(traces, _ids(traces, keys, scanner), strict=True):
        result.rows.append(without_secrets(to_row(trace), keys, scanner) | {"id": name})
    return result


def _by_conversation(records: dict[int, JsonObject]) -> list[int]:
    """Conversations that run at the same time can match word for word. The ids that they quote differ."""
    first_request: dict[int, int] = {}
    issued_in: dict[str, int] = {}
    for number, record in records.items():
        quoted, issued = (_UNIQUE_ID.findall(json.dumps(record.get(key))) for key in ("request", "response"))
        first_request[number] = max((issued_in[each] for each in quoted if each in issued_in), default=number)
        issued_in |= dict.fromkeys(issued, first_request[number])
    return sorted(records, key=first_request.__getitem__)


def without_secrets(value: Json, keys: Collection[str], scanner: SecretScanner) -> Json:
    """The agent's keys need no known shape, since its requests gave them away."""
    return Redactor(scanner).redact(json.loads(hide_keys(json.dumps(value).encode(), keys)))


def _ids(traces: Sequence[Trace], keys: Collection[str], scanner: SecretScanner) -> list[str]:
    """Made from the first human message alone, so that a new prompt or model keeps a baseline's ids."""
    ids = [_id_for(without_secrets(_first(trace, "user"), keys, scanner)) for trace in traces]
    seen: Counter[str] = Counter()
    # Agents that are asked the same at the same time start in any order, but their prompts differ.
    for index in sorted(range(len(traces)), key=lambda each: _first(traces[each], "system")):
        seen[name := ids[index]] += 1
        if seen[name] > 1:
            ids[index] = f"{name}#{seen[name]}"
    return ids


def _first(trace: Trace, role: str) -> str:
    texts = (each.text for each in trace.events if isinstance(each, Message) and each.role == role)
    return next(texts, "")


def _id_for(request: str) -> str:
    words = re.findall(r"[^\W_]+", PLACEHOLDER.sub(" ", request[:1000]).lower())
    slug = "-".join(words[:_WORDS_IN_ID])[:_MAX_SLUG].rstrip("-")
    return f"{slug or 'conversation'}-{digest(request)[:8]}"
