"""The OpenAI Agents SDK's saved `RunState`. Python writes its keys in snake case, JavaScript in camel case.

A state repeats each call in several lists. Its run items are read, and the rest add what those lack.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator

from replaygate.model.trace import Call, Json, JsonObject
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.dialect import Dialect, Log
from replaygate.traces.assemble.items import read_items
from replaygate.traces.assemble.outcomes import decide, refuse, wait
from replaygate.traces.calls import UNIQUE_ID_LENGTH
from replaygate.traces.detect.unclaimed import fingerprint
from replaygate.traces.dialects.openai_responses import items
from replaygate.traces.shapes import as_id, as_list, as_object, as_objects, decoded, first_of
from replaygate.traces.usage import read_usage

_RUN_ITEMS = ("generated_items", "generatedItems")


class RunStates(Log):
    self_contained = True

    @staticmethod
    def is_entry(node: JsonObject) -> bool:
        return "$schemaVersion" in node and first_of(node, *_RUN_ITEMS) is not None

    def add(self, entry: JsonObject, line: int) -> Iterable[Conversation]:
        conversation = Conversation()
        _Run(entry, conversation).read()
        # A run shares its counter with the agents that it calls as tools.
        conversation.total_usage = read_usage(as_object(entry.get("context") or {}).get("usage"))
        return [conversation]


class _Run:
    def __init__(self, state: JsonObject, conversation: Conversation) -> None:
        self._state, self._conversation = state, conversation
        self._requests: list[JsonObject] = []
        """The run items that ask for approval."""
        self._decisions = list(_decisions(as_object(state.get("context") or {})))
        lists = (decision.get("approved") for _, _, decision in self._decisions)
        self._approved = {as_id(each) for ids in lists if type(ids) is list for each in ids}
        """The ids of the calls that a reviewer approved, and so may have edited."""

    def read(self) -> None:
        state, conversation = self._state, self._conversation
        history = _input_items(first_of(state, "original_input", "originalInput"))
        read_items(history, conversation)
        start = len(conversation.calls)
        self._read_run_items(history)
        self._read_responses(start)
        for nested in _nested_states(state):
            was_delegated, conversation.delegated = conversation.delegated, True
            _Run(nested, conversation).read()
            conversation.delegated = was_delegated
        step = as_object(first_of(state, "current_step", "currentStep") or {})
        pending = as_objects(as_object(step.get("data") or {}).get("interruptions") or [])
        asked = self._requested_calls([*self._requests, *pending], start)
        for agent, names, decision in self._decisions:
            _apply(decision, agent, names, conversation.calls[start:], asked)

    def _read_run_items(self, history: list[JsonObject]) -> None:
        conversation = self._conversation
        # A handoff's filter may drop items from `generated_items`, or move them into the input.
        moved = {_identity(item) for item in history if len(items.call_id(item) or "") >= UNIQUE_ID_LENGTH}
        for entry in as_objects(self._state.get("session_items") or first_of(self._state, *_RUN_ITEMS) or []):
            item = _raw_item(entry)
            if entry.get("type") == "tool_approval_item":
                self._requests.append(entry)
            elif _identity(item) not in moved:
                conversation.agent = _agent_name(entry)
                count = len(conversation.calls)
                read_items([item], conversation)
                server = as_object(entry.get("tool_origin") or {}).get("mcp_server_name")
                for call in conversation.calls[count:]:
                    call.server = call.server or as_id(server)

    def _read_responses(self, start: int) -> None:
        """Adds the calls that the model asked for and that no run item shows."""
        conversation = self._conversation
        conversation.agent = None
        known = Counter((call.id, fingerprint(call)) for call in conversation.calls)
        responses = as_objects(first_of(self._state, "model_responses", "modelResponses") or [])
        turns = list(map(_calls_in, responses))
        asked = {(call.id, fingerprint(call)) for turn in turns for _, call in turn}
        # An edit that is saved rewrites the run item, and may leave the response as it was.
        edited = Counter(
            (call.id, call.name)
            for call in conversation.calls[start:]
            if call.id in self._approved and (call.id, fingerprint(call)) not in asked
        )
        for turn in turns:
            conversation.end_turn()
            for item, call in turn:
                request = as_id(item.get("approval_request_id"))
                if request and (request, fingerprint(call)) in known:
                    continue
                known[call.id, fingerprint(call)] -= 1
                if known[call.id, fingerprint(call)] >= 0:
                    continue
                edited[call.id, call.name] -= 1
                if edited[call.id, call.name] < 0:
                    items.read_item(item, conversation)

    def _requested_calls(self, requests: list[JsonObject], start: int) -> list[Call]:
        conversation = self._conversation
        known = {(call.id, fingerprint(call)): call for call in conversation.calls}
        latest = {(call.id, call.name): call for call in conversation.calls[start:]}
        calls = []
        for request in requests:
            if not items.is_call(item := _raw_item(request)):
                conversation.scan_for_calls(item)
                continue
            call = items.as_call(item)
            call.agent = _agent_name(request)
            if (key := (call.id, fingerprint(call))) not in known:
                # An edit that holds only for the execution changes the request alone.
                if call.id in self._approved and (edited := latest.get((call.id, call.name))):
                    edited.arguments, edited.malformed = call.arguments, call.malformed
                    known[key] = edited
                else:
                    known[key] = conversation.add(call)
            wait(known[key])
            calls.append(known[key])
        return calls


def _calls_in(response: JsonObject) -> list[tuple[JsonObject, Call]]:
    output = map(items.unwrap_hosted, as_objects(response.get("output") or []))
    return [(item, items.as_call(item)) for item in output if items.is_call(item)]


def _input_items(value: Json) -> list[JsonObject]:
    return [{"role": "user", "content": value}] if type(value) is str else as_objects(value or [])


def _raw_item(entry: JsonObject) -> JsonObject:
    return items.unwrap_hosted(as_object(first_of(entry, "raw_item", "rawItem")))


def _agent_name(entry: JsonObject) -> str | None:
    return as_id(as_object(first_of(entry, "agent", "source_agent", "sourceAgent") or {}).get("name"))


def _identity(item: JsonObject) -> Hashable:
    return str(item.get("type")), items.call_id(item), str(item.get("arguments"))


def _nested_states(state: JsonObject) -> Iterator[JsonObject]:
    """The runs of agents that were called as tools, and are paused."""
    for action in as_objects(as_object(state.get("last_processed_response") or {}).get("functions") or []):
        if nested := action.get("agent_run_state"):
            yield as_object(nested)
    for text in dict.fromkeys(map(str, as_object(state.get("pendingAgentToolRuns") or {}).values())):
        yield as_object(decoded(text))


def _decisions(context: JsonObject) -> Iterator[tuple[str | None, list[Json], JsonObject]]:
    """Each record of a person's answers, after the agent and the tool that it is about."""
    owned = (
        *as_objects(context.get("functionApprovals") or []),
        *as_objects(context.get("approvalInvocations") or []),
    )
    tables = [(as_id(each.get("agentIdentity")), each.get("approvals")) for each in owned]
    tables += [
        (None, context.get(key)) for key in ("approvals", "hostedMcpApprovals", "legacyFunctionApprovals")
    ]
    for agent, table in tables:
        for key, decision in as_object(table or {}).items():
            # A key is a tool's name, or JSON that lists its kind, its namespace or server, and its name.
            names = parts[1:] if type(parts := decoded(key)) is list else [key]
            yield agent, names, as_object(decision)
    for each in as_objects(context.get("function_tool_approvals") or []):
        yield _agent_name(each), [each.get("tool_key")], as_object(each.get("decision"))
    for each in as_objects(context.get("hosted_mcp_approvals") or []):
        identity = as_object(each.get("identity"))
        yield None, [identity.get("server_label"), identity.get("tool_name")], as_object(each.get("decision"))


def _apply(
    decision: JsonObject, agent: str | None, names: list[Json], calls: list[Call], asked: list[Call]
) -> None:
    """A decision lists call ids, or is `true` for "always" and then holds from the first request on."""
    approved, rejected = decision.get("approved"), decision.get("rejected")
    of_tool = [call for call in calls if agent in (None, call.agent) and _is_named(call, names)]
    if approved is True or rejected is True:
        numbers = {call.number for call in of_tool}
        first = min((call.number for call in asked if call.number in numbers), default=0)
        message = first_of(decision, "sticky_rejection_message", "stickyRejectMessage")
        for call in of_tool:
            is_open = call.number >= first and call.consent in (None, "waiting")
            if is_open and (approved is True or call.result in (None, message)):
                decide(call, approved is True)
    for ids, is_approved in ((approved, True), (rejected, False)):
        for call_id in [] if type(ids) is bool else as_list(ids or []):
            having = [call for call in of_tool if call.id == call_id] or [c for c in calls if c.id == call_id]
            if not is_approved:
                refuse(having[-1] if having else None)
            elif having and having[-1].consent != "refused":
                decide(having[-1], True)


def _is_named(call: Call, names: list[Json]) -> bool:
    is_of_server = len(names) < 2 or call.server in (None, names[0])
    return is_of_server and any(
        name == call.name or str(name).endswith(f".{call.name}") for name in names[-1:]
    )


DIALECT = Dialect(log=RunStates)
