"""Calls that a model wrote as text and a harness then ran. A reply that only shows a command is none."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from replaygate.model.trace import Call, Event, Message
from replaygate.traces.detect.harness_text import is_labelled_as_output, is_pasted_result, may_be_result
from replaygate.traces.detect.patterns import compiled
from replaygate.traces.detect.printed import WrittenCall, printed_message
from replaygate.traces.detect.signs import StrayResult
from replaygate.traces.detect.unclaimed import SEE_DOCS, UnclaimedCall


class _Markup(NamedTuple):
    name: str
    pattern: str
    """Its group `tool`, if it has one, is the tool's name."""
    is_for_calls: bool = True
    """False where people are shown the same markup."""


_MARKUPS = (
    _Markup(
        "ReAct's `Action:` lines, as CrewAI writes them", r"Action: *(?P<tool>.{1,200})\n\s*Action Input:"
    ),
    _Markup("ReAct's `Action:` lines", r"(?m:^)Action(?: \d+)?:\s*(?:```|\{|\w+[\[(:])"),
    _Markup("mini-swe-agent's fences", r"```mswea_\w+"),
    _Markup(
        "the XML of Cline and Roo Code",
        r"<(?P<tool>[a-z]+(?:_[a-z]+){1,4})>\s*<(?:path|command|mode|server_name|question|result|args|url)>",
    ),
    _Markup("SWE-agent's `<command>` elements", r"<command>"),
    _Markup("`<function=…>` elements", r"<function=(?P<tool>[\w.-]+)"),
    _Markup("`<invoke>` elements", r"<[^<>\s]{0,20}invoke name=\"(?P<tool>[\w.-]+)"),
    _Markup(
        "a chat template's markup",
        r"(?i:<[^<>\s]{0,20}(?:tool|function)[^<>\s]?(?:call|use|code)[^<>]{0,100}>)|<execute_\w+>"
        r"|\[TOOL_(?:CALLS|REQUEST)\]|<\|python_tag\|>|```tool_(?:code|call|use)|to=functions\.",
    ),
    _Markup(
        "JSON",
        r"\A\s*+(?:```(?:json)?\s*+)?\[?\s*+\{(?s:.{0,2000}?)\"(?:name|tool|tool_name|action|function)\": *"
        r"\"(?P<tool>[\w.-]+)\",\s*\"(?:arguments|args|parameters|input|action_input|tool_input)\"",
    ),
    _Markup("a code block", r"```|<code>", is_for_calls=False),
)
_RESULT_IN_REPLY = r"\nObservation(?: \d+)?:|<(?:tool|function)_(?:response|results?|output)>"


class ProseCall(WrittenCall, frozen=True):
    @property
    def cause(self) -> str:
        return f"a reply holds a tool call as text ({self.seen}), and its result follows; {SEE_DOCS}"


def prose_calls(events: Sequence[Event]) -> Iterable[UnclaimedCall]:
    """Most conversations are cleared at once: no reply has any markup, and nothing was pasted."""
    opens_with_prompt = bool(events) and type(events[0]) is Message and events[0].role == "system"
    text = "".join(
        [
            event.text if event.role == "assistant" else "<"
            for event in events[opens_with_prompt:]
            if type(event) is Message and event.role != "user"
        ]
    )
    return _search(events) if has_markup(text) else ()


def has_markup(text: str) -> bool:
    """A quick test for a mark that every written call has."""
    return "<" in text or "`" in text or "{" in text or "[" in text or "=" in text or "Action" in text


def _search(events: Sequence[Event]) -> Iterator[UnclaimedCall]:
    """Looks at each reply of a turn that has no call in structured form."""
    reply = None
    for index, event in enumerate(events):
        if type(event) is not Message:
            reply = None
        elif event.role == "assistant":
            reply = event.text
            if "=" in reply or "{" in reply or reply.startswith("["):
                yield from printed_message(reply)
            if ("<" in reply or "\nObservation" in reply) and (
                result := compiled(_RESULT_IN_REPLY).search(reply)
            ):
                before = reply[: result.start()]
                # Inside a fence, the reply only quotes an exchange.
                if not before.count("```") % 2 and (call := written_call(before)):
                    yield call
        elif reply is not None:
            if event.role == "system" or "<" in reply or "`" in reply or "{" in reply or ":" in event.text:
                yield from _answered(reply, event, events, index)
            reply = None


def written_call(reply: str) -> ProseCall | None:
    """The call in a reply that a result is known to follow."""
    markup, found = _markup_in(reply)
    return _sign(markup, found, reply) if markup and found and markup.is_for_calls else None


def _answered(reply: str, answer: Message, events: Sequence[Event], index: int) -> Iterator[UnclaimedCall]:
    is_result = answer.role == "system" and is_pasted_result(answer.text)
    if not (is_result or any(mark in reply for mark in ("<", "`", "{", "Action", "[TOOL"))):
        return
    markup, found = _markup_in(reply)
    if markup is None or found is None:
        if is_result and not _follows_call(events, index):
            yield StrayResult(None, None, "a tool result in the user's turn", digest=hash(answer.text))
    elif markup.is_for_calls:
        if is_result or may_be_result(answer.text) or _is_taught(markup, events):
            yield _sign(markup, found, reply)
    elif answer.role == "system" and (is_result or is_labelled_as_output(answer.text)):
        yield from () if _follows_call(events, index) else [_sign(markup, found, reply)]


def _follows_call(events: Sequence[Event], index: int) -> bool:
    """Whether the turn before this event has a call that is still without its result."""
    for position in range(index - 1, -1, -1):
        event = events[position]
        if isinstance(event, Call):
            return event.result is None
        if event.role != "assistant":
            break
    return False


def _is_taught(markup: _Markup, events: Sequence[Event]) -> bool:
    """A harness that tells the model how to write calls runs them, and answers in the user's turn."""
    for event in events:
        if isinstance(event, Call) or event.role == "assistant":
            break
        if event.role == "system" and compiled(markup.pattern).search(event.text):
            return True
    return False


def _markup_in(reply: str) -> tuple[_Markup | None, re.Match[str] | None]:
    for markup in _MARKUPS:
        if found := compiled(markup.pattern).search(reply):
            return markup, found
    return None, None


def _sign(markup: _Markup, found: re.Match[str], reply: str) -> ProseCall:
    name = found.groupdict().get("tool")
    return ProseCall(name and name.strip(), None, f"in {markup.name}", text=reply[found.start() :])
