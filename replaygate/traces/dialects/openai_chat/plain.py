"""The fast path for a list of chat messages. A property test holds it equal to `read_items`."""

from replaygate.inspectors.jsontext import parse_json
from replaygate.model.trace import Call, Json, JsonObject, Message
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.items import read_items
from replaygate.traces.detect.harness_text import may_hold_harness_text
from replaygate.traces.detect.prose import has_markup
from replaygate.traces.mcp_names import NOT_PLAIN_NAMES
from replaygate.traces.registry import REFUSALS


def read_messages(messages: list[Json], conversation: Conversation) -> None:
    """Gives a new conversation what `read_items` would, with the commonest messages read in line."""
    events, calls, unanswered = conversation.events, conversation.calls, conversation.unanswered
    turn, in_turn = conversation.turn, conversation.in_turn
    replies: list[str] = []
    is_plain = not events
    remaining = iter(messages)
    for message in remaining:
        try:
            role, content, size = message["role"], message["content"], len(message)
            if size == 2 and type(content) is str and content:
                if role == "user":
                    if may_hold_harness_text(content):
                        conversation.turn, conversation.in_turn = turn, in_turn
                        conversation.say("user", content)
                        in_turn = conversation.in_turn
                        is_plain = is_plain and events[-1] == Message("user", content)
                    else:
                        events.append(Message("user", content))
                        in_turn = False
                    continue
                if role == "assistant" and not in_turn:
                    turn += 1
                    in_turn = True
                    events.append(Message("assistant", content))
                    replies.append(content)
                    continue
                if role == "system" and not events:
                    events.append(Message("system", content))
                    in_turn = False
                    continue
            elif role == "tool":
                waiting = unanswered[message["tool_call_id"] or ""]
                is_result = type(content) is str and content not in REFUSALS
                if is_result and size == 3 + ("name" in message) and waiting[-1].consent is None:
                    waiting.pop().result = content
                    in_turn = False
                    continue
            elif (
                role == "assistant"
                and not in_turn
                and size == 3
                and (content is None or type(content) is str)
            ):
                call = _only_call(message, len(calls) + 1)
                call.turn = turn = turn + 1
                in_turn = True
                if content:
                    events.append(Message("assistant", content))
                    replies.append(content)
                calls.append(call)
                events.append(call)
                unanswered.setdefault(call.id, []).append(call)
                continue
        except (LookupError, TypeError, ValueError, AttributeError):
            pass  # It is not of the usual shape.
        is_plain, conversation.turn, conversation.in_turn = False, turn, in_turn
        read_items((message,), conversation)
        if conversation.announced is not None:
            read_items(remaining, conversation)
        turn, in_turn = conversation.turn, conversation.in_turn
    conversation.turn, conversation.in_turn = turn, in_turn
    if is_plain and not has_markup("".join(replies)):
        conversation.plain_events = len(events)


def _only_call(message: JsonObject, number: int) -> Call:
    """Raises for a message of any other shape."""
    (entry,) = message["tool_calls"]
    function, call_id = entry["function"], entry["id"]
    name, arguments = function["name"], parse_json(function["arguments"].encode())
    is_usual = (
        len(entry) == 3 and len(function) == 2 and entry["type"] == "function" and type(arguments) is dict
    )
    if is_usual and type(name) is type(call_id) is str and name not in NOT_PLAIN_NAMES and call_id:
        return Call(name, arguments, number, call_id)
    raise ValueError
