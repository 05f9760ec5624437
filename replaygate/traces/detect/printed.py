"""SDK objects that a logger printed, as `json.dumps(…, default=str)` does, with their calls inside."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from replaygate.model.trace import Call
from replaygate.traces.detect.patterns import compiled
from replaygate.traces.detect.unclaimed import SEE_DOCS, KnownCalls, UnclaimedCall, squeezed

# How Python, Pydantic, Node, Java and protobuf print an object. Talk about one does not start so.
_OPENING = (
    r"[\[(\s]{0,8}(?:[A-Za-z_][\w.]{0,200} ?[({]\s*\w+ ?[=:]|\w+=\S|\{\s*(?:'\w+'|\w+):"
    r"|(?:[a-z_]+: \S+\n){0,8}[a-z_]+ \{\n)"
)
# It is also searched for in JSON, where a line break is escaped.
CALL_MARK = (
    r"(?:Tool|Function)(?:Call|Use|ExecutionRequest)[A-Za-z]{0,20} ?[({](?:\s|\\n)*\w+ ?[=:]"
    r"|function_call \{(?:\s|\\n)*(?:name|id|args)|tool='[^']*',? tool_input="
    r"|(?:tool_calls|toolCalls|function_call|functionCall|toolUse)'?(?:=|: )\[?\s*(?:\{\s*['\w]|[A-Z]\w*\()"
    r"|(?:type|part_kind)'?(?:=|: )'(?:tool_use|function_call|tool_call|tool-call)'|'toolCallId': '"
    r"|'id': '[^']*', 'name': '[^']*', 'arguments':"
)
_NAME = r"""\b(?:tool_name|toolName|tool(?==')|name)'?(?: ?= ?|: )['"]?(?!None\b)([\w.:/-]+)"""
_CALL_ID = r"""id['"]?[=:] ?['"]((?:call|toolu)_\w+)['"]"""
# A message's parts that were saved as JSON text. A call that a model merely writes out has no id.
_SAVED_PARTS = r'\[?\s*\{\s*"'
_SAVED_CALL = (
    r'"(?:toolCallId|toolUseId)": ?"|"functionCall": ?\{|"id": ?"toolu_'
    r'|"id": ?"[^"]*", ?"name": ?"[^"]*", ?"(?:arguments|input)":'
)
_OPAQUE = r"\[?<[\w.]+ object at 0x[0-9a-fA-F]+>|\[object Object\]"
_QUOTED = r"""['"]([^'"]++)(?=['"])"""
_TALK_AFTER = r"(?s:.*)[)\]}>](?:,?\s++[^\W\d_]++){3}[^)\]}>=]*[.!?]\s*+"
_COMPARED = 60


class WrittenCall(UnclaimedCall, frozen=True):
    """A call that is there only as text, unless one that was read has its name and its values."""

    text: str = ""

    def quoted_calls(self, known: KnownCalls) -> list[Call]:
        """The calls whose ids the text quotes."""
        ids = dict.fromkeys(compiled(_QUOTED).findall(self.text))
        return [call for each in ids for call in known.by_id.get(each, ()) if self.name in (None, call.name)]

    def alike(self, calls: Iterable[Call]) -> Iterator[Call]:
        """Those whose name and values the text has."""
        text = squeezed(self.text)
        for call in (each for each in calls if self.name in (None, each.name)):
            values = [squeezed(str(each)) for each in call.arguments.values() if type(each) in (str, int)]
            is_named = self.name is not None or any(values) or call.name in self.text
            if is_named and all(value[:_COMPARED] in text for value in values):
                yield call


class PrintedObject(WrittenCall, frozen=True):
    @property
    def cause(self) -> str:
        advice = "save it as JSON, such as with `model_dump()`"
        return f"an SDK object was printed as text, so its tool calls cannot be read; {advice}; {SEE_DOCS}"

    def is_explained(self, known: KnownCalls) -> bool:
        ids = set(compiled(_CALL_ID).findall(self.text))
        return len(ids) <= len(known.calls) and any(self.quoted_calls(known) or self.alike(known.calls))


def printed_objects(text: str) -> list[UnclaimedCall]:
    """A sign for each call in a text that is a printed object."""
    if not ("=" in text or ":" in text):
        return []
    if not (compiled(_OPENING).match(text) and (first := compiled(CALL_MARK).search(text))):
        return []
    names = compiled(_NAME).findall(text, first.start()) or compiled(_NAME).findall(text)[-1:] or [None]
    # LangChain's actions have the name inside the mark.
    marks = [
        mark.start() if mark[0].startswith("tool=") else mark.end()
        for mark in compiled(CALL_MARK).finditer(text)
    ]
    if len(names) > 1:
        # An argument or a tool's definition has a name too, so only the first after each mark counts.
        following = (
            compiled(_NAME).search(text, max(at - 10, 0), end) for at, end in pairwise([*marks, len(text)])
        )
        names = [found[1] for found in following if found] or names[:1]
    return [PrintedObject(name, None, "", text=text) for name in dict.fromkeys(names)]


def printed_message(text: str) -> list[UnclaimedCall]:
    """Where a message should be, an object that was printed without its fields may hide a call too."""
    if compiled(_SAVED_PARTS).match(text) and compiled(_SAVED_CALL).search(text):
        return [PrintedObject(None, None, "", text=text)]
    return [PrintedObject("", None, "")] if compiled(_OPAQUE).match(text) else printed_objects(text)


def printed_reply(text: str) -> list[UnclaimedCall]:
    """A model may open with such an object, and go on to explain it."""
    signs = printed_message(text)
    return [] if signs and compiled(_TALK_AFTER).fullmatch(text) else signs
