"""Reads what the user's own agent gave back, as a row's `candidate`."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import dropwhile

from msgspec.structs import replace

from replaygate.errors import InputError, ReplaygateError
from replaygate.inspectors.jsontext import as_text, parse_json
from replaygate.model.trace import Call, Event, Json, JsonObject
from replaygate.providers.base import unfinished
from replaygate.record.replay.case import is_system
from replaygate.text import without_bom
from replaygate.traces import CANDIDATE_KEYS, as_sent, read_lines, read_value, to_row

_NAME = "the agent's output"
_STOP_REASON_KEYS = "finish_reason finishReason stop_reason stopReason status".split()
UNFINISHED = (
    "length max_tokens model_context_window_exceeded incomplete content_filter content-filter "
    "content_filtered guardrail_intervened refusal safety recitation blocklist prohibited_content "
    "spii max_output_tokens malformed_function_call"
).split()
_WRAPPERS = "candidate choices candidates response messages message response_metadata".split()


def read_answer(output: bytes, sent: Sequence[Event]) -> JsonObject:
    """Raises ReplaygateError."""
    try:
        return _candidate(_parsed(output), sent)
    except InputError as error:
        raise ReplaygateError(f"{_NAME} cannot be read: {error.cause}") from None


def _parsed(output: bytes) -> Json:
    """One JSON document, or a conversation as JSON Lines."""
    with suppress(ValueError):
        return parse_json(without_bom(output))
    records = [record for _, record, _ in read_lines(output.splitlines(keepends=True), _NAME, 1)]
    if not records or any(isinstance(record, InputError) for record in records):
        raise InputError(_NAME, None, "it is not JSON. Print the answer alone, and any log to stderr")
    return records


def _candidate(answer: Json, sent: Sequence[Event]) -> JsonObject:
    _refuse_unfinished(answer)
    is_bare = isinstance(answer, dict) and answer.keys().isdisjoint(("role", "messages", "candidate"))
    if is_bare and not CANDIDATE_KEYS.isdisjoint(answer):
        answer = {"candidate": answer}
    traces = read_value(answer, _NAME)
    if len(traces) != 1:
        raise InputError(_NAME, None, f"expected one candidate or conversation, but found {len(traces)}")
    (trace,) = traces
    # The echo has each turn as it was sent. After it, pasted text is left out.
    whole = [event for event in as_sent(trace.events) if not is_system(event)]
    new = set(map(id, _without_echo(whole, sent)))
    after_echo = dropwhile(lambda event: id(event) not in new, trace.events)
    events = [event for event in after_echo if not is_system(event)]
    if not events and trace.row is None:
        raise InputError(_NAME, None, "the conversation has no reply and no call after the request")
    candidate: JsonObject = to_row(replace(trace, events=events, row=None))["candidate"]
    return candidate


def _refuse_unfinished(answer: Json) -> None:
    """For an agent that hands back its provider's response, or a conversation that ends with one."""
    if isinstance(answer, dict) and (error := answer.get("error")):
        raise ReplaygateError(f"the agent reports an error: {as_text(error)}")
    while isinstance(answer, dict | list) and answer:
        if isinstance(answer, list):
            answer = answer[-1]
            continue
        for name in _STOP_REASON_KEYS:
            if isinstance(reason := answer.get(name), str) and reason.lower() in UNFINISHED:
                raise unfinished(name, reason.lower())
        answer = next((answer[key] for key in _WRAPPERS if key in answer), None)


def _without_echo(events: list[Event], sent: Sequence[Event]) -> list[Event]:
    """A conversation may begin with what the agent was sent, or with its last turns. That part is history."""
    given = [_comparable(event) for event in sent if not is_system(event)]
    returned = list(map(_comparable, events))
    for start, first in enumerate(given):
        echo = given[start:]
        # Without a human message in it, the same call could be a new one.
        if (first == "user" or not start) and "user" in echo and returned[: len(echo)] == echo:
            return events[len(echo) :]
    return events


def _comparable(event: Event) -> object:
    """A human message counts whatever its text, as agents wrap it in templates."""
    if isinstance(event, Call):
        return event.name, event.arguments
    return "user" if event.role == "user" else [event.text]
