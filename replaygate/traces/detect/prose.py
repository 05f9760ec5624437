"""Calls that a model wrote as text and a harness then ran. A reply that only shows a command is none."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from msgspec.structs import replace

from replaygate.model.trace import Call, Event, Message
from replaygate.traces.detect.harness_text import (
    RESULT_TOKEN,
    is_labelled_as_output,
    is_pasted_result,
    may_be_result,
)
from replaygate.traces.detect.markup import Markup, ProseCall, calls_in, is_only_quoted, markup_in
from replaygate.traces.detect.patterns import compiled
from replaygate.traces.detect.printed import printed_reply
from replaygate.traces.detect.signs import StrayResult
from replaygate.traces.detect.unclaimed import UnclaimedCall

_RESULT_IN_REPLY = (
    rf"\n\**Observation(?: \d+)?\**:|(?<!`)(?:{RESULT_TOKEN}|\[TOOL_RESULTS\]|```tool_outputs?\n"
    r"|<(?:(?:tool|function)_(?:response|results?|output)|observation|observe|information)>)"
    # Open WebUI has one element for a call and its result.
    r'|(?m:^)<details type="(?:tool_calls|code_interpreter)" done="true"[^<>]*>'
)
_IN_SENTENCE = r"(?<=>)(?: (?:tags?|elements?|blocks?|tokens?)\b|[.,](?: |\Z))"
_THANKS = r"\b(?:danke|merci|gracias|grazie|obrigad[oa]|bedankt|спасибо)\b|谢谢|謝謝|ありがとう|감사|고마워"
# What a person's first line is likely to have, and a tool's is not.
_SPEECH = (
    r"(?i)\s*+(?:(?:yes|now|go|do|try|run|continue|great|good|nice|perfect|and|but)\b"
    rf"|.{{0,300}}?(?:[?\uff1f\u061f]|{_THANKS}"
    r"|\b(?:(?-i:I)|me|my|we|you|your|please|thanks?|hello|again|got it)(?![\w./-]\w)\b))"
)
_QUESTION = r"[^\n]{0,300}[?\uff1f]\s*+"
_ONLY_DATA = r"(?s)\s*+[\[{].*[\]}]\s*+"
_ONLY_WORDS = r"[^\d\n_:=/<>{}\[\]\"]{1,300}\s{0,8}"
_INTENT = r"(?i)\b(?:let me|let.s|I.ll|I will|I need to|I.m going to|calling|checking|running)\b"
_FIRST_LINE = 100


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
    return _counted(_search(events)) if has_markup(text) else ()


def has_markup(text: str) -> bool:
    """A quick test for a mark that every written call has."""
    return "<" in text or "`" in text or "{" in text or "[" in text or "=" in text or "Action" in text


def written_calls(reply: str, times: int = 1) -> list[UnclaimedCall]:
    """The calls in a reply that a result is known to follow, and that the model gave so many times."""
    return _counted(_calls_before_result(reply), times)


def _counted(signs: Iterable[UnclaimedCall], times: int = 1) -> list[UnclaimedCall]:
    counts = Counter(signs).items()
    return [replace(sign, times=n * times) if type(sign) is ProseCall else sign for sign, n in counts]


def _search(events: Sequence[Event]) -> Iterator[UnclaimedCall]:
    """Looks at each reply of a turn that has no call in structured form."""
    reply = None
    for index, event in enumerate(events):
        if type(event) is not Message:
            reply = None
        elif event.role == "assistant":
            reply = event.text
            if "=" in reply or "{" in reply or reply.startswith("["):
                yield from printed_reply(reply)
            if "<" in reply or "Observation" in reply or "[TOOL" in reply or "`tool_" in reply:
                calls, rest = _answered_within(reply)
                yield from calls
                reply = rest if not calls or markup_in(rest) else None
        elif reply is not None:
            is_result = event.role == "system" and is_pasted_result(event.text)
            if is_result or _may_write_call(reply):
                yield from _answered(reply, event, is_result, events, index)
            reply = None


def _may_write_call(reply: str) -> bool:
    if "<" in reply or "`" in reply or "{" in reply or "[TOOL" in reply or ")]" in reply:
        return True
    return "Action" in reply and compiled(r"Action[ \d*]*:").search(reply) is not None


def _calls_before_result(text: str) -> list[ProseCall]:
    found = markup_in(text)
    return calls_in(text, found[0]) if found and found[0].is_for_calls else []


def _answered_within(reply: str) -> tuple[list[ProseCall], str]:
    """The calls whose results are in the same reply, and what follows the last of them."""
    calls: list[ProseCall] = []
    start = searched = fences = 0
    for result in compiled(_RESULT_IN_REPLY).finditer(reply):
        fences += reply.count("```", searched, result.start())
        # Inside a fence, the reply only quotes an exchange. A sentence may only name a tag.
        if not (fences % 2 or compiled(_IN_SENTENCE).match(reply, result.end())):
            calls += _calls_before_result(reply[start : result.end()])
            start = result.end()
        searched = result.start()
    return calls, reply[start:] if calls else reply


def _answered(
    reply: str, answer: Message, is_result: bool, events: Sequence[Event], index: int
) -> Iterator[UnclaimedCall]:
    """The calls in a reply, if the answer to it is their result."""
    if (found := markup_in(reply)) is None:
        if is_result and not _follows_call(events, index):
            yield StrayResult(None, None, "a tool result in the user's turn", digest=hash(answer.text))
        return
    markup, mark = found
    if not markup.is_for_calls or (not is_result and _is_shown(reply, mark.start(), answer)):
        is_output = is_result or (answer.role == "system" and is_labelled_as_output(answer.text))
        is_asked = compiled(_QUESTION).fullmatch(answer.whole_turn or answer.text)
        if is_output and not is_asked and not _follows_call(events, index):
            yield from calls_in(reply, markup)
        return
    calls = calls_in(reply, markup)
    if is_result or may_be_result(answer.text) or _is_taught(markup, events):
        yield from calls
    elif not compiled(_SPEECH).match(answer.text):
        line = answer.text[:_FIRST_LINE].partition("\n")[0]
        is_labelled = any(call.name and _is_label(call.name, line) for call in calls)
        if is_labelled or (markup.is_template and _stops_for_result(reply, mark.start(), answer.text)):
            yield from calls


def _is_shown(reply: str, start: int, answer: Message) -> bool:
    """A harness may have its calls in a fence too, but then they end the reply or get data in answer."""
    if not is_only_quoted(reply, start):
        return False
    if not reply[:start].rstrip(" \t").endswith(("\n", "`")):
        return True
    if compiled(_ONLY_DATA).fullmatch(answer.text):
        return False
    is_spoken = answer.role == "user" and compiled(_SPEECH).match(answer.text) is not None
    return is_spoken or not reply.rstrip().endswith("```")


def _is_label(name: str, line: str) -> bool:
    """As in `[lookup] paid`, or `The tool lookup gave: paid`."""
    before, _, after = line.partition(name)
    return (":" in after or after.startswith("]")) and not (before[-1:].isalpha() or after[0].isalpha())


def _stops_for_result(reply: str, start: int, answer: str) -> bool:
    """Whether a reply ends with its call, and does not show it in a fence, in a sentence or as an example."""
    before = reply[:start].rstrip(" ")
    stands_apart = not before or before.endswith(("\n", ">"))
    if not stands_apart or before.count("```") % 2 or not reply.rstrip().endswith((">", "}", "]")):
        return False
    introduces = before.rstrip().endswith((":", "\uff1a")) and not compiled(_INTENT).search(before)
    return not (introduces and compiled(_ONLY_WORDS).fullmatch(answer))


def _follows_call(events: Sequence[Event], index: int) -> bool:
    """Whether the turn before this event has a call that is still without its result."""
    for position in range(index - 1, -1, -1):
        event = events[position]
        if isinstance(event, Call):
            return event.result is None
        if event.role != "assistant":
            break
    return False


def _is_taught(markup: Markup, events: Sequence[Event]) -> bool:
    """A harness that tells the model how to write calls runs them, and answers in the user's turn."""
    for event in events:
        if isinstance(event, Call) or event.role == "assistant":
            break
        if event.role == "system" and _mentions(event.text, markup):
            return True
    return False


@lru_cache(maxsize=8)  # It is asked again for each reply.
def _mentions(prompt: str, markup: Markup) -> bool:
    return compiled(markup.pattern).search(prompt.replace("`<", "<")) is not None
