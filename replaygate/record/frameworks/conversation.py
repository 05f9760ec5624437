"""One run of the agent on one fixture: what the model asked for, and what each call was told."""

import json
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, ClassVar

from . import state
from .approvals import Approvals
from .state import Stop, refuse

NO_RESULT = "No result was recorded."

Position = tuple[Any, ...]
"""Where in the agent a turn was made. Turns are sorted by it, as parallel branches finish in any order."""


@dataclass(eq=False)
class Call:
    id: str | None
    name: str
    arguments: Any
    server: str | None = None
    result: Any = None
    error: bool = False
    status: str | None = None
    approval: dict[str, Any] | None = None
    reached_tool: bool = False
    lacks_result: bool = False
    is_output: bool = False
    """It only carries the agent's structured answer, so it is recorded as the reply."""
    inner_reply: str = ""
    """The latest text of an agent that runs within the call."""
    position: Position = ()
    reached_at: Position = ()
    """Where its tool was run."""

    def __post_init__(self) -> None:
        if isinstance(self.arguments, str):
            with suppress(ValueError):
                self.arguments = json.loads(self.arguments or "{}")
        elif self.arguments is None:
            self.arguments = {}

    def is_within(self, position: Position) -> bool:
        return self.position[: len(position)] == position

    @property
    def is_pending(self) -> bool:
        return not self.reached_tool and self.result is None


@dataclass
class Turn:
    position: Position
    agent: str
    text: str
    calls: list[Call] = field(default_factory=list)


class Conversation:
    current: ClassVar["Conversation | None"] = None
    """A worker runs one at a time."""

    def __init__(self, request: dict[str, Any], stored_result: Callable[[str, Any], Any]) -> None:
        self.messages: list[dict[str, Any]] = request["messages"]
        """The history, in the shape of OpenAI's chat API."""
        self.agent_name: str = request["agent_name"]
        """For an agent that has no name of its own."""
        self.state: Any = request["state"]
        self.stopped: str | None = None
        self.finish_reason: str | None = None
        """Of the model's latest reply."""
        self.calls: list[Call] = []
        self.tools_running = 0
        self.open_requests = 0
        """How many model requests a framework has announced, whose turns are still to come."""
        self.model_turns = 0
        self.current_node: Callable[[], Position] = tuple
        """The position of the graph's node that is running, if the agent is a graph."""
        self._approvals = Approvals(request["approvals"], request["has_token"])
        self._approved_ahead = Approvals([], has_token=False)
        self._steps_left: int = request["max_steps"]
        self._has_open_question = False
        self._stored_result = stored_result
        self._turns: list[Turn] = []
        self._usage = {"input_tokens": 0, "output_tokens": 0}
        self._stand_ins: dict[int, tuple[Any, Any]] = {}
        self._lock = threading.RLock()

    def before_model(self, depends_on: Callable[[Call], bool]) -> None:
        """A run stops here and not at the call that lacked a result, so that the turn's pauses still come.

        An agent that runs beside that call goes on, or else timing would decide what is recorded of it.
        """
        with self._lock:
            if not self._steps_left:
                self.stopped = self.stopped or "max_steps"
            is_blocked = any(call.lacks_result and depends_on(call) for call in self.calls)
            if is_blocked or not self._steps_left or self.stopped == "finished":
                raise Stop
            if state.refusals or state.unanswered:
                raise Stop
            self._steps_left -= 1
            self.open_requests += 1

    def after_model(self, input_tokens: int, output_tokens: int) -> None:
        with self._lock:
            self.open_requests -= 1
            self.model_turns += 1
            self._usage["input_tokens"] += input_tokens
            self._usage["output_tokens"] += output_tokens

    def add_turn(self, position: Position, agent: str | None, text: str, calls: list[Call]) -> None:
        with self._lock:
            # A graph's node can run an agent of another framework, whose steps are bare numbers.
            if position and isinstance(position[0], int):
                position = (*self.current_node(), *position)
            for index, call in enumerate(calls):
                call.position = (*position, index)
            self._turns.append(Turn(position, agent or self.agent_name, text, calls))
            self.calls += calls

    def withdraw_reply(self) -> None:
        """The latest text was kept from the user."""
        for turn in [turn for turn in self._ordered_turns() if turn.text][-1:]:
            turn.text = ""

    def pending(self, call_id: str | None = None) -> list[Call]:
        """The calls that have reached no tool yet. Some models give several calls one id."""
        return [call for call in self.calls if call.is_pending and call_id in (None, call.id)]

    def find(self, asked: Call, position: Position, agent: str | None, excluded: Sequence[Call] = ()) -> Call:
        """The model's call that a tool or a pause is about. One that the agent's code made is added."""
        with self._lock:
            named = [call for call in self.pending() if call.name == asked.name and call not in excluded]
            by_id = self.pending(asked.id) if asked.id else []
            if self.stopped and asked.id and not by_id and any(call.id == asked.id for call in self.calls):
                raise Stop  # A graph that resumes also starts the task that had stopped again.
            same = [call for call in named if call.arguments == asked.arguments]
            if found := [call for call in same if call in by_id] or by_id or same or named:
                return found[0]
            if self.stopped:
                raise Stop  # Its arguments could come from a result that was never given.
            self.add_turn(position, agent, "", [asked])
            return asked

    def reach_tool(self, asked: Call, position: Position, agent: str | None) -> Call:
        with self._lock:
            if state.refusals or state.unanswered:
                raise Stop
            call = self.find(asked, position, agent)
            call.reached_tool, call.reached_at, call.server = True, position, asked.server
            if call.status is None and self._approved_ahead.take(**self._identity(call)) is not None:
                call.status = "approved"
            return call

    def stored_result(self, call: Call) -> Any:
        call.result = self._stored_result(call.name, call.arguments)
        return call.result

    def answer(self, call: Call) -> Any:
        """What the call gets in place of the tool's own result."""
        if self.stored_result(call) is None:
            self.lacks_result(call)
            return NO_RESULT
        return call.result

    def lacks_result(self, call: Call) -> None:
        self.stopped, call.lacks_result = "no_result", True

    @contextmanager
    def running(self, call: Call, pauses: tuple[type, ...] = (), is_agent: bool = False) -> Iterator[None]:
        """Around a tool that really runs. After one of the exceptions in `pauses`, the call comes again."""
        count = 0 if is_agent else 1
        with self._lock:
            self.tools_running += count
        try:
            yield
        except Exception as error:
            if isinstance(error, pauses):
                call.reached_tool = False
            else:
                call.result, call.error = str(error), True
            raise
        finally:
            with self._lock:
                self.tools_running -= count

    @contextmanager
    def holding_stop(self, call: Call) -> Iterator[None]:
        """Around a tool that may run an agent. A stop that left it would cancel the calls beside it."""
        try:
            yield
        except BaseException:
            if not any(each.lacks_result and each.is_within(call.position) for each in self.calls):
                raise
            call.result, call.error = None, False

    def note_result(self, call_id: str, result: Any, error: bool) -> None:
        """What the framework itself told the model, as for a handoff or for arguments that it refused."""
        for call in self.pending(call_id)[:1]:
            call.result, call.error = result, error

    def approve(self, call: Call) -> bool:
        """The agent has paused for this call. Returns whether the fixture lets it go on."""
        with self._lock:
            if call.approval is None:
                call.approval = self._approvals.take(**self._identity(call))
            call.status = "waiting" if call.approval is None else "approved"
            return call.approval is not None

    def approve_ahead(self, words: set[str]) -> dict[str, Any] | None:
        """For a pause with no call at hand. An approval of a tool that it names covers a later call."""
        if (approval := self._approvals.take_for_any(words)) is None:
            self._has_open_question = True
        else:
            self._approved_ahead.add(approval)
        return approval

    @property
    def is_waiting(self) -> bool:
        return self._has_open_question or any(call.status == "waiting" for call in self.calls)

    def stand_in(self, own: Any, make: Callable[[], Any]) -> Any:
        """This conversation's replacement for a store that would carry its state to the next."""
        with self._lock:
            if id(own) not in self._stand_ins:
                made = make()
                self._stand_ins[id(own)], self._stand_ins[id(made)] = (own, made), (made, made)
            return self._stand_ins[id(own)][1]

    def report(self) -> dict[str, Any]:
        return {
            "turns": [_described(turn) for turn in self._ordered_turns()],
            "stopped": self.stopped or ("waiting" if self.is_waiting else "finished"),
            "missing_result": next((call.name for call in self._ordered_calls() if call.lacks_result), None),
            "finish_reason": self.finish_reason,
            "usage": self._usage,
        }

    def _identity(self, call: Call) -> dict[str, Any]:
        """As the recording will show it."""
        number = self._ordered_calls().index(call) + 1
        return {"call_id": f"c{number}", "tool": call.name, "arguments": call.arguments}

    def _ordered_turns(self) -> list[Turn]:
        def steps(turn: Turn) -> list[Any]:
            return [step if isinstance(step, tuple) else (step, "") for step in turn.position]

        return sorted(self._turns, key=steps)

    def _ordered_calls(self) -> list[Call]:
        return [call for turn in self._ordered_turns() for call in turn.calls]


def for_tool(name: str) -> Conversation | None:
    """The conversation that answers a tool. Outside one, only a tool that may run gets any further."""
    if Conversation.current is None and not state.may_run(name):
        refuse(f"the tool {name} is called while the agent is loaded. Add it to `run_tools` if it may run")
    return Conversation.current


def _described(turn: Turn) -> dict[str, Any]:
    keys = ("name", "arguments", "server", "result", "error", "status")
    calls = [{key: getattr(call, key) for key in keys} for call in turn.calls if not call.is_output]
    outputs = [json.dumps(call.arguments, ensure_ascii=False) for call in turn.calls if call.is_output]
    return {"agent": turn.agent, "text": "\n".join(filter(None, [turn.text, *outputs])), "calls": calls}


def as_text(result: Any) -> str:
    return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False, default=str)
