"""Inspect's evaluation logs. A sample's messages come first; its events add sub-agents and approvals."""

from collections.abc import Iterable, Iterator

from replaygate.model.trace import Call, Event, Json, JsonObject, Usage
from replaygate.traces import shapes
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.dialect import Dialect, Log
from replaygate.traces.assemble.items import read_items, result_of
from replaygate.traces.assemble.outcomes import decide, ran, refuse
from replaygate.traces.calls import read_call
from replaygate.traces.definitions import definitions_in
from replaygate.traces.native.reading import read_trial
from replaygate.traces.shapes import ShapeError, as_id, as_object, as_objects, first_of

_ATTACHMENT = "attachment://"


class EvalLog(Log):
    self_contained = True

    @staticmethod
    def is_entry(node: JsonObject) -> bool:
        if type(node.get("eval")) is dict:
            return "task" in node["eval"] and "status" in node
        return "epoch" in node and "target" in node and type(node.get("messages")) is list

    def add(self, entry: JsonObject, line: int) -> Iterable[Conversation]:
        if "eval" in entry and not entry.get("samples"):
            raise ShapeError("the Inspect log has no samples; run the evaluation without --no-log-samples")
        samples = as_objects(entry["samples"]) if "eval" in entry else [entry]
        return [_Sample(sample).read() for sample in samples]


class _Sample:
    def __init__(self, sample: JsonObject) -> None:
        self._sample = sample
        trial = read_trial(shapes.required(sample, "epoch"))
        self._conversation = Conversation(id=as_id(sample.get("id")), trial=trial)
        self._unmatched: dict[tuple[str | None, str], list[Call]] = {}
        """The calls of the messages that no event has shown yet, last first."""
        self._open: dict[tuple[str | None, str], Call] = {}
        self._after: dict[int | None, list[Call]] = {}
        """Calls that only events have, by the number of the message's call before them."""
        self._latest: int | None = None
        self._agents: dict[Json, str | None] = {}
        """The agent at work in each span."""

    def read(self) -> Conversation:
        conversation = self._conversation
        for message in as_objects(self._resolved(shapes.required(self._sample, "messages"))):
            call = conversation.find(message.get("tool_call_id")) if message.get("error") else None
            read_items([message], conversation)
            if call is not None:
                _fail(call, message["error"])
        for call in reversed(conversation.calls):
            self._unmatched.setdefault((call.id, call.name), []).append(call)
        events = self._sample.get("events") or self._transcript("events") or []
        for event in _solver_events(events):
            self._read_event(event)
        if not conversation.usages:
            for model, usage in as_object(self._sample.get("model_usage") or {}).items():
                self._count(model, usage)
        if self._after:
            conversation.events = list(self._in_order())
            conversation.renumber()
        return conversation

    def _transcript(self, key: str) -> Json:
        return as_object(self._sample.get("transcript") or {}).get(key)

    def _read_event(self, event: JsonObject) -> None:
        kind = event.get("event")
        if kind == "span_begin":
            outer = self._agents.get(shapes.as_key(event.get("parent_id")))
            name = as_id(event.get("name")) if event.get("type") == "agent" else None
            self._agents[shapes.as_key(event.get("id"))] = name or outer
        elif kind == "model":
            self._conversation.define(definitions_in(event.get("tools")))
            output = as_object(event.get("output") or {})
            self._count(len(self._conversation.usages), output.get("usage"))
            for choice in as_objects(output.get("choices") or []):
                for entry in _calls_in(shapes.object_at(choice, "message")):
                    call = self._call(entry, is_new=True)
                    call.agent = self._agents.get(shapes.as_key(event.get("span_id")))
        elif kind == "tool":
            call = self._call({key: event.get(key) for key in ("id", "function", "arguments")})
            if event.get("error"):
                _fail(call, event["error"])
            elif call.result is None and not event.get("pending"):
                ran(call, result_of(self._resolved(event.get("result"))))
        elif kind == "approval" and shapes.required(event, "decision") != "escalate":
            call = self._call(shapes.required(event, "call"))
            decide(call, event["decision"] in ("approve", "modify"))
            if event["decision"] == "modify" and event.get("modified"):
                modified = shapes.object_at(event, "modified")
                call.name = as_id(modified.get("function")) or call.name
                self._open[call.id, call.name] = call
                self._conversation.set_arguments(call, self._resolved(modified.get("arguments")))

    def _count(self, key: int | str, usage: Json) -> None:
        """Inspect leaves cached tokens out of `input_tokens`."""
        if counts := {name: n for name, n in as_object(usage or {}).items() if type(n) is int}:
            sent = sum(n for name, n in counts.items() if name.startswith("input_tokens"))
            self._conversation.usages[key] = Usage(sent, counts.get("output_tokens", 0))

    def _call(self, entry: JsonObject, is_new: bool = False) -> Call:
        call = read_call(self._resolved(entry))
        key = (call.id, call.name)
        if key in self._open and not is_new:
            return self._open[key]
        if self._unmatched.get(key):
            call = self._unmatched[key].pop()
            self._latest = call.number
        else:
            self._after.setdefault(self._latest, []).append(call)
        self._open[key] = call
        return call

    def _in_order(self) -> Iterator[Event]:
        for event in self._conversation.events:
            if isinstance(event, Call):
                yield from self._after.pop(None, [])
            yield event
            if isinstance(event, Call):
                yield from self._after.get(event.number, [])
        yield from self._after.get(None, [])

    def _resolved(self, value: Json) -> Json:
        if type(value) is str and value.startswith(_ATTACHMENT):
            attachments = self._sample.get("attachments") or self._transcript("content")
            found = first_of(as_object(attachments or {}), value.removeprefix(_ATTACHMENT))
            if found is None:
                self._conversation.faults.append("the sample refers to an attachment that it does not have")
            return found or value
        if type(value) is dict:
            return {key: self._resolved(item) for key, item in value.items()}
        return list(map(self._resolved, value)) if type(value) is list else value


def _calls_in(message: JsonObject) -> list[Json]:
    """The provider's own tools are parts of the content."""
    parts = content if type(content := message.get("content")) is list else []
    hosted = [part for part in parts if type(part) is dict and part.get("type") == "tool_use"]
    return [*hosted, *shapes.as_list(message.get("tool_calls") or [])]


def _fail(call: Call, error: Json) -> None:
    details = error if type(error) is dict else {"message": error}
    call.result = call.result or details.get("message") or ""
    call.error = True
    if details.get("type") == "approval":
        refuse(call)


def _solver_events(events: Json) -> Iterator[JsonObject]:
    """A grader's calls are not the agent's."""
    scoring: set[Json] = set()
    in_scorer_step = False
    for event in as_objects(events):
        is_scorer = event.get("type") in ("scorer", "scorers")
        if event.get("event") == "span_begin" and (
            is_scorer or shapes.as_key(event.get("parent_id")) in scoring
        ):
            scoring.add(shapes.as_key(shapes.required(event, "id")))
        elif event.get("event") == "step" and is_scorer:
            in_scorer_step = event.get("action") == "begin"
        elif not in_scorer_step and shapes.as_key(event.get("span_id")) not in scoring:
            yield event
            yield from _solver_events(event.get("events") or [])


DIALECT = Dialect(log=EvalLog)
