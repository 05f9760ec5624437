"""The Agent Trajectory Interchange Format, which Harbor writes."""

from collections.abc import Iterable

from replaygate.model.trace import JsonObject
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.dialect import Dialect, Log
from replaygate.traces.assemble.items import read_content, result_of, role_of
from replaygate.traces.assemble.outcomes import ran
from replaygate.traces.calls import read_call
from replaygate.traces.definitions import definitions_in
from replaygate.traces.shapes import as_id, as_list, as_object, as_objects, first_of, required, without

_READ_KEYS = ("message", "tool_calls", "observation", "metrics", "extra")


class Trajectories(Log):
    self_contained = True

    @staticmethod
    def is_entry(node: JsonObject) -> bool:
        return str(node.get("schema_version")).startswith("ATIF-v")

    def add(self, entry: JsonObject, line: int) -> Iterable[Conversation]:
        conversation = Conversation(id=as_id(first_of(entry, "session_id", "trajectory_id")))
        _read_trajectory(entry, conversation, False)
        if not conversation.usages:
            totals = as_object(entry.get("final_metrics") or {})
            conversation.add_usage({key.removeprefix("total_"): value for key, value in totals.items()})
        return [conversation]


def _read_trajectory(trajectory: JsonObject, conversation: Conversation, delegated: bool) -> None:
    agent = as_object(trajectory.get("agent") or {})
    conversation.define(definitions_in(agent.get("tool_definitions")))
    unread = as_objects(trajectory.get("subagent_trajectories") or [])
    for step in as_objects(required(trajectory, "steps")):
        if delegated and step.get("is_copied_context"):
            continue
        conversation.delegated, conversation.agent = delegated, as_id(agent.get("name"))
        results = as_objects(as_object(step.get("observation") or {}).get("results") or [])
        _read_step(step, results, conversation)
        refs = (ref for each in results for ref in as_objects(each.get("subagent_trajectory_ref") or []))
        started = [ref.get("trajectory_id") for ref in refs]
        for child in [child for child in unread if child.get("trajectory_id") in started]:
            unread.remove(child)
            _read_trajectory(child, conversation, True)
    for child in unread:
        _read_trajectory(child, conversation, True)


def _read_step(step: JsonObject, results: list[JsonObject], conversation: Conversation) -> None:
    conversation.end_turn()
    conversation.scan_for_calls(without(step, _READ_KEYS))
    read_content(step.get("message"), role_of(step.get("source")), conversation)
    unanswered = [conversation.add(read_call(entry)) for entry in as_list(step.get("tool_calls") or [])]
    for result in results:
        call_id = as_id(result.get("source_call_id"))
        index = next((n for n, call in enumerate(unanswered) if call_id in (None, call.id)), None)
        if index is not None:
            failed = as_object(result.get("extra") or {}).get("is_error") is True
            ran(unanswered.pop(index), result_of(result.get("content")), error=failed)
        elif call_id is not None:
            conversation.answer(call_id, result_of(result.get("content")))
    if not step.get("is_copied_context"):
        conversation.add_usage(step.get("metrics"), step.get("step_id"))


DIALECT = Dialect(log=Trajectories)
