"""LangChain: records each turn of every model in a graph, through a callback handler."""

import functools
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from . import state
from .conversation import Call, Conversation, Position
from .traffic import check_request, offered_names

bound_functions: set[str] = set()
"""The names of the plain functions that were described to a model as tools."""
uncovered_tools: dict[str, str] = {}
"""Describes, by name, each tool that cannot be intercepted."""
running_call: ContextVar[Call | None] = ContextVar("running_call", default=None)
"""The call whose tool has been let through."""


class Observer:
    """LangChain names each run by a random id. A position is the path of graph steps that led to the run."""

    run_inline = True
    raise_error = True

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._runs: dict[Any, tuple[Position, str | None]] = {}
        self._children: Counter[Position] = Counter()

    def place_within(self, parent: Any) -> tuple[Position, str | None]:
        """The position and the agent for the next thing that this run starts."""
        position, agent = self._runs.get(parent, ((), None))
        self._children[position] += 1
        return (*position, (self._children[position], "")), agent

    def current_position(self) -> Position:
        return self._runs.get(current_run(), ((), None))[0]

    def on_chain_start(self, serialized: Any, inputs: Any, **run: Any) -> None:
        self._start(**run)

    def on_tool_start(self, serialized: Any, text: Any, **run: Any) -> None:
        self._start(**run)

    def on_chat_model_start(self, serialized: Any, messages: Any, **run: Any) -> None:
        check_offer(run.get("invocation_params") or {})
        self._note_results(messages[0])
        self._start(**run)
        position, _ = self._runs[run["run_id"]]
        self._conversation.before_model(lambda call: not _side_by_side(position, call.reached_at))

    def on_llm_end(self, response: Any, *, run_id: Any, **_: Any) -> None:
        message = getattr(response.generations[0][0], "message", None)
        if message is None or run_id not in self._runs:
            return
        asked = [*getattr(message, "tool_calls", ()), *getattr(message, "invalid_tool_calls", ())]
        calls = [Call(each["id"], each["name"] or "", each["args"]) for each in asked]
        # Before langchain-core 1.0, `text` was a method.
        text = str(message.text) if isinstance(message.text, str) else message.text()
        if (caller := running_call.get()) is not None:
            caller.inner_reply, text = text, ""
        self._conversation.add_turn(*self._runs[run_id], text, calls)
        usage = getattr(message, "usage_metadata", None) or {}
        self._conversation.after_model(usage.get("input_tokens", 0), usage.get("output_tokens", 0))
        reasons = map(message.response_metadata.get, ("finish_reason", "stop_reason", "stopReason"))
        self._conversation.finish_reason = next(filter(None, reasons), self._conversation.finish_reason)

    def finish(self, output: Any) -> None:
        if isinstance(output, dict):
            self._note_results(output.get("messages") or ())

    def _note_results(self, messages: Any) -> None:
        # Only those since the model last spoke, as an older call can have the same id.
        for message in reversed(messages):
            if getattr(message, "type", None) == "tool":
                self._conversation.note_result(
                    message.tool_call_id, message.content, message.status == "error"
                )
            elif getattr(message, "tool_calls", None):
                return

    def _start(self, *, run_id: Any, parent_run_id: Any = None, **run: Any) -> None:
        metadata = run.get("metadata") or {}
        if any(tag.startswith("graph:step:") for tag in run.get("tags") or ()):
            outer, _ = self._runs.get(parent_run_id, ((), None))
            position = (
                *outer,
                (metadata.get("langgraph_step", 0), _sortable(metadata.get("langgraph_path"))),
            )
        else:
            position, _ = self.place_within(parent_run_id)
        # A subgraph without a name of its own goes by the node that holds it.
        nodes = [part.partition(":")[0] for part in metadata.get("langgraph_checkpoint_ns", "").split("|")]
        holders = [node for node in nodes[:-1] if not node.isdigit()]
        self._runs[run_id] = position, metadata.get("lc_agent_name") or next(reversed(holders), None)


def check_offer(parameters: dict[str, Any]) -> None:
    check_request(parameters)
    for name in offered_names(parameters):
        if state.may_run(name):
            continue
        if name in uncovered_tools:
            state.refuse_uncovered(uncovered_tools[name])
        if name in bound_functions and name not in state.tool_names:
            state.refuse(
                f"the model is offered the plain function {name}, which replay cannot keep from running. "
                "Make it a tool with @tool"
            )


def current_run() -> Any:
    from langchain_core.runnables import ensure_config

    return getattr(ensure_config().get("callbacks"), "parent_run_id", None)


def _side_by_side(one: Position, other: Position) -> bool:
    """Whether the two part ways as different tasks of one step of a graph."""
    # A position begins with a number that changes whenever the graph is resumed.
    parting = next(((a, b) for a, b in zip(one[1:], other[1:], strict=False) if a != b), None)
    return parting is not None and isinstance(parting[1], tuple) and parting[0][0] == parting[1][0]


def _sortable(path: Any) -> str:
    return " ".join(f"{part:09}" if isinstance(part, int) else str(part) for part in path or ())


class _Active:
    """LangChain asks a context variable for the handler. This one answers in every thread."""

    observer: Observer | None = None

    def get(self) -> Observer | None:
        return self.observer


active = _Active()


@functools.cache
def _handler_class() -> Any:
    from langchain_core.callbacks import BaseCallbackHandler
    from langchain_core.tracers.context import register_configure_hook

    register_configure_hook(active, inheritable=True)
    return type("Handler", (Observer, BaseCallbackHandler), {})


@contextmanager
def observer_for(conversation: Conversation) -> Iterator[Observer]:
    active.observer = observer = _handler_class()(conversation)
    conversation.current_node = observer.current_position
    try:
        yield observer
    finally:
        active.observer = None
