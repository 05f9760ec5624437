"""The ways in which a model writes a call as text, and the calls that such a text holds."""

import json
import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from replaygate.model.trace import Call, Json
from replaygate.traces.calls import ARGUMENT_KEYS, CALL_KEYS, NAME_KEYS, parse_arguments
from replaygate.traces.detect.patterns import compiled
from replaygate.traces.detect.printed import WrittenCall
from replaygate.traces.detect.unclaimed import SEE_DOCS, KnownCalls, squeezed
from replaygate.traces.shapes import first_of


class Markup(NamedTuple):
    name: str
    pattern: str
    """Its group `tool`, if it has one, is the tool's name."""
    each: str | None = None
    """Where each call starts, if `pattern` matches them all at once."""
    is_for_calls: bool = True
    """False where people are shown the same markup."""
    is_template: bool = False
    """A model is trained to end its turn with it, and then to wait for the result."""
    holds_code: bool = False
    """What it holds is a command or a program, so JSON in there is not the call."""


# Source code has `List<ToolCall>` and `<ToolCallCard call={call} />`.
_NOT_A_TYPE = r"(?!(?<=\w<)[A-Z][a-z]|[A-Z][a-z][^<>]{0,100}/>)"
_MARKUPS = (
    Markup(
        "ReAct's `Action:` lines, as CrewAI writes them",
        r"Action\**:\** *(?P<tool>.{1,200})\n\s*\**Action Input\**:",
    ),
    Markup("ReAct's `Action:` lines", r"(?m:^)Action(?: \d+)?:\s*(?=```|\{|\w+[\[(:])"),
    Markup("mini-swe-agent's fences", r"```mswea_\w+", holds_code=True),
    Markup(
        "the XML of Cline and Roo Code",
        r"<(?P<tool>[a-z]+(?:_[a-z]+){1,4})>\s*<(?:path|command|mode|server_name|question|result|args|url)>",
    ),
    Markup("SWE-agent's `<command>` elements", r"<command>", holds_code=True),
    Markup("`<function=…>` elements", r"<function=(?P<tool>[\w.-]+)", is_template=True),
    Markup("`<invoke>` elements", r"<[^<>\s]{0,20}invoke name=\"(?P<tool>[\w.-]+)", is_template=True),
    Markup(
        "Open WebUI's `<details>` elements",
        r'<details type="(?:tool_calls|code_interpreter)" done="true"'
        r'(?:[^<>]{0,200}? name="(?P<tool>[^"]+))?',
    ),
    Markup(
        "the Harmony format of gpt-oss",
        r"(?:<\|\w+\|>\w* ?to=(?:functions\.)?|to=functions\.)(?!assistant\b)(?P<tool>[\w.-]+)",
        is_template=True,
    ),
    Markup(
        "a chat template's markup",
        rf"(?<!`)(?:<{_NOT_A_TYPE}"
        r"(?i:[^<>\s]{0,20}(?:tool|function)[^<>\s]?(?:call|use|code)[^<>]{0,100}>)"
        r"|\[TOOL_(?:CALLS|REQUEST)\]|```tool_(?:code|call|use))",
        is_template=True,
    ),
    Markup(
        "an element that holds code or a query",
        r"(?<!`)(?:<execute(?:_\w+)?>|<\|python_tag\|>|<search>(?=[^<]*</search>\s*(?:\Z|<information>)))",
        holds_code=True,
    ),
    Markup(
        "JSON",
        r"\A(?=\s*+(?:```(?:json)?\s*+)?\[?\s*+\{(?s:.{0,2000}?)"
        r"\"(?:name|tool|tool_name|action|function)\": *\"[\w.-]+\",\s*"
        r"\"(?:arguments|args|parameters|input|action_input|tool_input)\""
        r"(?!:\s*\{\s*\"(?:type\": *\"object|properties)\"))",  # That is a tool's definition.
    ),
    Markup(
        "a list of Python calls",
        r"\A\s*+\[[\w.]+\((?:\w+ ?=|\))(?s:.*)\]\s*+\Z",
        each=r"(?:\A\s*+\[|\),\s*+)(?P<tool>[\w.]+)(?=\((?:\w+ ?=|\)))",
    ),
    Markup("a code block", r"```|<code>", each=r"\A", is_for_calls=False, holds_code=True),
    Markup("an XML element", r"</\w+>\s*+\Z", each=r"\A", is_for_calls=False, holds_code=True),
)
_ARGUMENT_NAME = r"(?:<parameter(?:=| name=\")|<arg_key>)(\w+)|[(,]\s*+(\w+)=|'(\w+)':"
_OBJECT_START = r'\{\s*+"'
_CODE = r"(?s)(```|~~~).*?\1|(?<!`)`[^`\n]+`"


class ProseCall(WrittenCall, frozen=True):
    """Each one takes a call of its own to explain it."""

    names_tool: bool = False
    argument_names: frozenset[str] = frozenset()
    values: frozenset[tuple[str, str]] = frozenset()
    """The arguments, where they are written as JSON."""
    times: int = 1

    @property
    def cause(self) -> str:
        return f"a reply holds a tool call as text ({self.seen}), and its result follows; {SEE_DOCS}"

    def is_explained(self, known: KnownCalls) -> bool:
        self._take(known, (call for call in self.quoted_calls(known) if id(call) in known.untaken))
        # Written calls come in the order of the structured ones, so this search is short.
        self._take(known, filter(self._fits, self.alike(known.untaken.values())))
        return known.taken[self.text] >= self.times

    def _take(self, known: KnownCalls, calls: Iterator[Call]) -> None:
        for call in list(islice(calls, max(self.times - known.taken[self.text], 0))):
            known.untaken.pop(id(call), None)
            known.taken[self.text] += 1

    def _fits(self, call: Call) -> bool:
        given = squeezed(str(call.arguments))
        has_all = all(squeezed(name) in given for name in self.argument_names)
        is_named = not self.names_tool or call.name in self.text
        return is_named and has_all and self.values.issubset(_leaves(call.arguments))


def markup_in(reply: str) -> tuple[Markup, re.Match[str]] | None:
    for markup in _MARKUPS:
        if found := compiled(markup.pattern).search(reply):
            return markup, found
    return None


def is_only_quoted(reply: str, start: int) -> bool:
    """Whether the mark that starts there is in a fence or a code span, and no other is outside them."""
    if not any(code.start() < start < code.end() for code in compiled(_CODE).finditer(reply)):
        return False
    other = markup_in(compiled(_CODE).sub("", reply))
    return other is None or not other[0].is_for_calls


def calls_in(reply: str, markup: Markup) -> list[ProseCall]:
    """Each call that a reply writes in this markup."""
    marks = list(compiled(markup.each or markup.pattern).finditer(reply))
    seen = f"in {markup.name}"
    if "tool" not in marks[0].groupdict():
        # The marks of a template also close a call and divide it, so only JSON tells the calls apart.
        del marks[1:]
        objects = [] if markup.holds_code else list(_objects(reply[marks[0].start() :]))
        if calls := list(_json_calls(objects, seen)):
            return calls
    spans = pairwise([*(mark.start() for mark in marks), len(reply)])
    return [
        _call(mark.groupdict().get("tool"), reply[start:end], seen, markup)
        for mark, (start, end) in zip(marks, spans, strict=True)
    ]


def _call(name: str | None, text: str, seen: str, markup: Markup) -> ProseCall:
    if markup.holds_code:
        return ProseCall(None, None, seen, text=text)
    names = frozenset(map("".join, compiled(_ARGUMENT_NAME).findall(text))) - CALL_KEYS
    return ProseCall(
        name and name.strip(" \r*`"),
        None,
        seen,
        text=text,
        names_tool=True,
        argument_names=names,
        values=frozenset(() if names else _leaves(next(_objects(text), None))),
    )


def _objects(text: str) -> Iterator[Json]:
    """The JSON objects in a text, up to the first that is broken."""
    end = 0
    while start := compiled(_OBJECT_START).search(text, end):
        try:
            value, end = json.JSONDecoder().raw_decode(text, start.start())
        except (ValueError, RecursionError):
            return
        yield value


def _json_calls(values: list[Json], seen: str) -> Iterator[ProseCall]:
    pending = values[::-1]
    while pending:
        value = pending.pop()
        if type(value) is list:
            pending += reversed(value)
        elif type(value) is dict:
            name = first_of(value, *NAME_KEYS, "action")
            arguments = first_of(value, *ARGUMENT_KEYS, "action_input")
            if type(name) is str and arguments is not None:
                leaves = frozenset(_leaves(parse_arguments(arguments)))
                yield ProseCall(name, None, seen, text=json.dumps(value), values=leaves)
            else:
                pending += reversed(value.values())


def _leaves(arguments: Json) -> Iterator[tuple[str, str]]:
    """Each value with the key above it, the same whether or not a harness has converted its type."""
    pending = [("", arguments)]
    while pending:
        key, value = pending.pop()
        if type(value) is dict:
            pending += value.items()
        elif type(value) is list:
            pending += ((key, each) for each in value)
        elif value is not None:
            yield key, str(value).strip().lower().removesuffix(".0")
