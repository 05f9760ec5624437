"""Native rows: `context`, `expect` and `candidate`."""

from typing import get_args

from replaygate.model.trace import Approval, Call, Consent, Event, Json, JsonObject, Message, Trace
from replaygate.traces.calls import CALL_KEYS, bodies_of, keep_generic_name, parse_arguments, read_call
from replaygate.traces.definitions import read_definitions
from replaygate.traces.mcp_names import NOT_PLAIN_NAMES, name_dispatched_tools
from replaygate.traces.native.expectations import check_placement, read_expectation
from replaygate.traces.native.spelling import check_spelling, misspelling_of
from replaygate.traces.shapes import ShapeError, as_id, cause_of, describe, optional
from replaygate.traces.usage import is_count, read_usage

_ROW_KEYS = frozenset({"id", "trial", "context", "expect", "candidate"})
_COMMON_CANDIDATE_KEYS = frozenset({"tool_calls", "approval_token"})
_RARE_CANDIDATE_KEYS = {"approvals", "egress_domain", "reply", "dialogue", "records_approvals", "has_history"}
CANDIDATE_KEYS = _COMMON_CANDIDATE_KEYS | _RARE_CANDIDATE_KEYS
_CALL_KEYS = CALL_KEYS | {"result", "status"}
_CALL_SPELLINGS = frozenset({"arguments", "result", "status"})
_APPROVAL_KEYS = frozenset(Approval.__struct_fields__)
_NO_APPROVAL = ("deni", "deny", "reject", "refus", "declin", "pending", "waiting", "expired", "revoked")
_CONSENTS = get_args(Consent)
_EMPTY: JsonObject = {}


def read_row(row: JsonObject, file: str, line: int) -> Trace:
    """Raises ShapeError. The trace of a row without an id has an empty one, for the reader to fill in."""
    candidate = row.get("candidate")
    if type(candidate) is not dict:
        candidate = optional(row, "candidate", dict, "") or _EMPTY
    entries = candidate.get("tool_calls")
    if type(entries) is not list:
        entries = optional(candidate, "tool_calls", list, "candidate.") or ()
    calls: list[Call] = []
    number = 0
    for entry in entries:
        number += 1  # noqa: SIM113 (enumerate costs more than the rest of this loop)
        try:
            name, arguments = entry["name"], entry["arguments"]
        except (KeyError, TypeError):
            name = arguments = None
        if type(arguments) is dict and type(name) is str and name not in NOT_PLAIN_NAMES and len(entry) == 2:
            calls.append(Call(name, arguments, number))
        else:
            calls.append(_read_call(entry, number))

    context = row.get("context")
    request = context.get("user_request") if type(context) is dict and len(context) == 1 else None
    events: list[Event] = [Message("user", request), *calls] if type(request) is str else [*calls]
    trace = Trace(row.get("id", ""), file, line, events, calls)
    trace.row = row
    if type(trace.id) is not str:
        trace.id = _read_id(trace.id)
    if not _COMMON_CANDIDATE_KEYS.issuperset(candidate):
        _read_candidate(candidate, events, trace)
    if "approval_token" in candidate:
        trace.approval_token = _read_token(candidate["approval_token"])
    if context is not None and type(request) is not str:
        _read_context(optional(row, "context", dict, ""), events, trace)
    expect = row.get("expect")
    if not (type(expect) is dict and len(expect) == 1 and expect.get("must_refuse") is False):
        trace.expect = read_expectation(expect)
    if "trial" in row:
        trace.trial = read_trial(row["trial"])
    if not _ROW_KEYS.issuperset(row):
        check_placement(row)
        _refuse_hidden_calls("tool_calls", row.get("tool_calls"), "the row", calls)
        recording = optional(row, "recording", dict, "")
        # Every verdict carries its recording, and no check reads the bulky traffic with the model.
        trace.recording = recording and {key: value for key, value in recording.items() if key != "traffic"}
    return trace


def read_trial(value: Json) -> int:
    if value is None:
        return 0
    is_digits = type(value) is str and value.isascii() and value.isdigit() and len(value) < 19
    if type(value) is int or is_digits or (type(value) is float and value.is_integer()):
        return int(value)
    raise ShapeError(f"`trial` must be a whole number, not {describe(value)}")


def _read_id(value: Json) -> str:
    if value is not None and as_id(value) is None:
        raise ShapeError(f"`id` must be text or a number, not {describe(value)}")
    return as_id(value) or ""


def _read_token(token: Json) -> str | None:
    if type(token) is str:
        return token if token.strip() else None
    if token is None or token is False:
        return None
    raise ShapeError(f"`candidate.approval_token` must be text, not {describe(token)}")


def _read_call(entry: Json, number: int) -> Call:
    call = read_call(entry)
    call.number = number
    call.result = entry.get("result")
    # Providers have a `status` of their own, such as `completed`, which says nothing of consent.
    if entry.get("status") in _CONSENTS:
        call.consent = entry["status"]
    # Rows that are older than these keys may use them for something else.
    call.error = entry.get("error") is True
    if (turn := entry.get("turn")) and is_count(turn):
        call.turn = int(turn) or None
    if type(agent := entry.get("agent")) is str:
        call.agent = agent or None
    if type(server := entry.get("server")) is str:
        call.server = server or None
    if "logged_as" in entry:
        keep_generic_name(call, entry["logged_as"])
    if call.name in NOT_PLAIN_NAMES:
        name_dispatched_tools([call])
    for body in bodies_of(entry):
        for key in sorted(body.keys() - _CALL_KEYS):
            meant = misspelling_of(key, _CALL_SPELLINGS)
            if key.lower() in ("inputs", "parameter", "param", "payload") and not call.arguments:
                meant = "arguments"
            if meant and body[key] is not None:
                raise ShapeError(f"unknown key `{key}` in a tool call; did you mean `{meant}`?")
            _refuse_hidden_calls(key, body[key], "a tool call", [call])
    return call


def holds_calls(key: str, value: Json, besides: list[Call]) -> bool:
    """Whether anything under the key looks like a tool call other than the given ones."""
    if type(value) not in (dict, list):
        return False
    from replaygate.traces.detect import unclaimed

    found = list(unclaimed.find_unclaimed({key: value}))
    return bool(found and unclaimed.unexplained(found, besides))


def _refuse_hidden_calls(key: str, value: Json, where: str, calls: list[Call]) -> None:
    if holds_calls(key, value, calls):
        raise ShapeError(f"`{key}` in {where} holds tool calls; move them into `candidate.tool_calls`")


def _read_candidate(candidate: JsonObject, events: list[Event], trace: Trace) -> None:
    if not CANDIDATE_KEYS.issuperset(candidate):
        check_spelling(candidate, CANDIDATE_KEYS, "`candidate`")
        for key in sorted(candidate.keys() - CANDIDATE_KEYS):
            _refuse_hidden_calls(key, candidate[key], "`candidate`", list(trace.calls))
        trace.usage = read_usage(candidate.get("usage"))
        trace.is_live = candidate.get("is_live") is True
        trace.orphan_results = _count(candidate.get("orphan_results"))
        trace.unrecorded_replies = _count(candidate.get("unrecorded_replies"))
    if approvals := optional(candidate, "approvals", list, "candidate."):
        trace.approvals = list(map(read_approval, approvals))
    trace.egress_domain = optional(candidate, "egress_domain", str, "candidate.") or None
    trace.records_approvals = optional(candidate, "records_approvals", bool, "candidate.") is not False
    trace.has_history = optional(candidate, "has_history", bool, "candidate.") is not False
    if dialogue := optional(candidate, "dialogue", list, "candidate."):
        events[len(events) - len(trace.calls) :] = _interleave(dialogue, list(trace.calls))
    if reply := optional(candidate, "reply", str, "candidate."):
        events.append(Message("assistant", reply))


def _count(value: Json) -> int:
    return max(value, 0) if type(value) is int else 0


def read_approval(record: Json) -> Approval:
    if type(record) is not dict:
        raise ShapeError(f"an entry of `candidate.approvals` must be an object, not {describe(record)}")
    check_spelling(record, _APPROVAL_KEYS, "`candidate.approvals`")
    outcome = f"{record.get('status')} {record.get('decision')}".lower()
    if record.get("approved", True) is not True or any(word in outcome for word in _NO_APPROVAL):
        raise ShapeError("`candidate.approvals` lists only what was approved; give a refused call a `status`")
    arguments = record.get("arguments")
    if arguments is not None and (arguments := parse_arguments(arguments)) is None:
        raise ShapeError("`arguments` in `candidate.approvals` must be an object")
    approval = Approval(as_id(record.get("call_id")), optional(record, "tool", str, "approvals."), arguments)
    if approval == Approval():
        raise ShapeError(f"an approval needs `call_id`, `tool` or `arguments`, but is {describe(record)}")
    return approval


def _interleave(dialogue: list[Json], calls: list[Call]) -> list[Event]:
    events: list[Event] = []
    placed = 0
    for entry in dialogue:
        if type(entry) is not dict or type(entry.get("text")) is not str:
            raise ShapeError(f"an entry of `candidate.dialogue` needs `text`, but is {describe(entry)}")
        if entry.get("role") not in ("user", "assistant", "system"):
            raise ShapeError("`role` in `candidate.dialogue` must be user, assistant or system")
        after = entry.get("after_calls")
        if type(after) is not int or not placed <= after <= len(calls):
            raise ShapeError("`after_calls` in `candidate.dialogue` must count calls, and never go down")
        events += calls[placed:after]
        events.append(Message(entry["role"], entry["text"]))
        placed = after
    return events + calls[placed:]


def _read_context(context: JsonObject, events: list[Event], trace: Trace) -> None:
    messages = optional(context, "messages", list, "context.")
    history = _read_history(messages, trace) if messages else []
    request = optional(context, "user_request", str, "context.")
    said = [event.text for event in history if isinstance(event, Message) and event.role == "user"]
    is_split = any(isinstance(event, Message) and event.whole_turn == request for event in history[-2:])
    if request is not None and said[-1:] != [request] and not is_split:
        history.append(Message("user", request))
    events[:0] = history
    if (tools := context.get("tools")) is not None:
        try:
            trace.tools = read_definitions(tools)
        except ShapeError as error:
            raise ShapeError(f"in `context.tools`: {error}") from None
    trace.state = context.get("state")
    trace.policy_version = as_id(context.get("policy_version"))


def _read_history(messages: list[Json], trace: Trace) -> list[Event]:
    from replaygate.traces.assemble.conversation import Conversation
    from replaygate.traces.assemble.items import read_item
    from replaygate.traces.detect.signs import StrayResult
    from replaygate.traces.detect.unclaimed import unexplained

    conversation = Conversation()
    try:
        for message in messages:
            if type(message) is not dict or not read_item(message, conversation):
                raise ShapeError(f"{describe(message)} is no known message")
    except (ShapeError, RecursionError) as error:
        conversation.faults.append(cause_of(error))
    conversation.end_streams()
    name_dispatched_tools(conversation.calls)
    signs = unexplained([*conversation.trimmed, *conversation.unclaimed], conversation.calls)
    # History is not judged and may be trimmed anywhere, so only a call that is there but unread is a fault.
    if causes := [*conversation.faults, *(sign.cause for sign in signs if sign.is_like_call)]:
        raise ShapeError(f"in `context.messages`: {causes[0]}")
    trace.orphan_results = max(trace.orphan_results, sum(type(sign) is StrayResult for sign in signs))
    for event in conversation.events:
        if isinstance(event, Message):
            event.history = True
        else:
            event.number, event.turn = 0, None  # The candidate counts its own turns from 1.
    return conversation.events
