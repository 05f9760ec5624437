"""LangChain: answers every tool from the fixture. Validation, callbacks and middleware stay as they are."""

import copy
import functools
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from . import state
from .conversation import Call, Conversation, as_text, for_tool
from .langchain_turns import active, bound_functions, current_run, running_call, uncovered_tools
from .patching import after_import, required, wrap

_ENTRY_POINTS = ("invoke", "ainvoke", "run", "arun")
_SHELL = "langchain.agents.middleware.shell_tool"
_OUTPUT = "langchain.agents.structured_output"


def install() -> None:
    after_import("langchain_core", _patch)
    after_import(_SHELL, lambda _: wrap(f"{_SHELL}:ShellToolMiddleware._create_resources", _checked_shell))
    after_import(_OUTPUT, lambda _: wrap(f"{_OUTPUT}:OutputToolBinding.parse", _parse_output))


def _patch(_: Any) -> None:
    for body in ("_run", "_arun"):
        required(f"langchain_core.tools:BaseTool.{body}")
    wrap("langchain_core.tools:BaseTool.__init__", _new_tool)
    wrap("langchain_core.tools:BaseTool.run", _run, "tool_input", "tool_call_id")
    wrap("langchain_core.tools:BaseTool.arun", _run_async, "tool_input", "tool_call_id")
    wrap("langchain_core.utils.function_calling:_convert_python_function_to_openai_function", _described)


def _checked_shell(start_shell: Any, middleware: Any) -> Any:
    if not all(state.may_run(tool.name) for tool in middleware.tools):
        state.refuse_uncovered("ShellToolMiddleware, which starts a shell and runs commands in it")
    return start_shell(middleware)


def _parse_output(parse: Any, binding: Any, *args: Any, **kwargs: Any) -> Any:
    for call in Conversation.current.pending() if Conversation.current else ():
        call.is_output = call.is_output or call.name == binding.tool.name
    return parse(binding, *args, **kwargs)


def _described(describe: Any, *args: Any, **kwargs: Any) -> Any:
    description = describe(*args, **kwargs)
    bound_functions.add(description["name"])
    return description


def _new_tool(initialize: Any, tool: Any, /, **fields: Any) -> None:
    initialize(tool, **fields)
    state.tool_names.add(tool.name)
    for method in _ENTRY_POINTS:
        if not getattr(type(tool), method).__module__.startswith("langchain_core."):
            uncovered_tools[tool.name] = f"the tool {tool.name}, whose class has its own `{method}`"
            _disarm(tool.__class__, method)
    for name in ("func", "coroutine"):
        if inspect.isroutine(body := vars(tool).get(name)) and not (_is_agent(tool) or _is_handoff(tool)):
            vars(tool)[name] = _guarded(tool, body)


@functools.cache
def _disarm(kind: type, method: str) -> None:
    """Such a method could do the tool's work before it comes to us. An unused tool does no harm."""
    own = getattr(kind, method)

    @functools.wraps(own)
    def checked(tool: Any, *args: Any, **kwargs: Any) -> Any:
        if not state.may_run(tool.name):
            state.refuse_uncovered(f"the tool {tool.name}, whose class has its own `{method}`")
        return own(tool, *args, **kwargs)

    setattr(kind, method, checked)


def _is_agent(tool: Any) -> bool:
    """Whether `as_tool` made it from a graph."""
    body = vars(tool).get("func")
    if not inspect.isfunction(body) or body.__globals__.get("__name__") != "langchain_core.tools.convert":
        return False
    runnable = inspect.getclosurevars(body).nonlocals.get("runnable")
    return any(kind.__name__ == "Pregel" for kind in type(getattr(runnable, "bound", runnable)).__mro__)


def _is_handoff(tool: Any) -> bool:
    """Whether one of LangGraph's libraries made it, so that its body only names the next agent."""
    module = getattr(vars(tool).get("func"), "__module__", None)
    return module in ("langgraph_supervisor.handoff", "langgraph_swarm.handoff")


def _guarded(tool: Any, body: Any) -> Any:
    """For a node that goes round the tool, as in `tool.func(**arguments)`."""

    def reach(args: Any, kwargs: Any) -> Call | None:
        if (
            getattr(running_call.get(), "name", None) == tool.name
            or (conversation := for_tool(tool.name)) is None
        ):
            return None
        arguments = dict(zip(inspect.signature(body).parameters, args, strict=False)) | kwargs
        return _reach_tool(conversation, tool, arguments, None)

    def call_body(*args: Any, **kwargs: Any) -> Any:
        if (call := reach(args, kwargs)) and not state.may_run(tool.name):
            return _answer(tool, call, as_given=True)
        with _really_running(tool, call) as keep:
            return keep(body(*args, **kwargs))

    async def call_body_async(*args: Any, **kwargs: Any) -> Any:
        if (call := reach(args, kwargs)) and not state.may_run(tool.name):
            return _answer(tool, call, as_given=True)
        with _really_running(tool, call) as keep:
            return keep(await body(*args, **kwargs))

    return functools.wraps(body)(call_body_async if inspect.iscoroutinefunction(body) else call_body)


def _run(run: Any, tool: Any, tool_input: Any, *args: Any, **options: Any) -> Any:
    tool, call = _prepared(tool, tool_input, options)
    with _really_running(tool, call) as keep:
        return keep(run(tool, tool_input, *args, **options))


async def _run_async(run: Any, tool: Any, tool_input: Any, *args: Any, **options: Any) -> Any:
    tool, call = _prepared(tool, tool_input, options)
    with _really_running(tool, call) as keep:
        return keep(await run(tool, tool_input, *args, **options))


def _prepared(tool: Any, tool_input: Any, options: dict[str, Any]) -> tuple[Any, Call | None]:
    """The tool with its call, if it is to run. Otherwise a copy whose body asks the fixture."""
    if (conversation := for_tool(tool.name)) is None:
        return tool, None

    def reach() -> Call:
        arguments = (
            tool_input if isinstance(tool_input, dict) else {next(iter(tool.args), "input"): tool_input}
        )
        shown = _without_injected(tool, arguments)
        return _reach_tool(conversation, tool, shown, options.get("tool_call_id"))

    if state.may_run(tool.name) or _is_agent(tool) or _is_handoff(tool):
        return tool, reach()

    def answer(*_: Any, **__: Any) -> Any:
        return _answer(tool, reach(), as_given=options.get("tool_call_id") is None)

    async def answer_async(*_: Any, **__: Any) -> Any:
        return answer()

    stand_in = copy.copy(tool)
    vars(stand_in).update(_run=answer, _arun=answer_async)
    return stand_in, None


def _without_injected(tool: Any, arguments: dict[str, Any]) -> Any:
    """Leaves out what the graph adds to a model's arguments, such as its state."""
    if hasattr(tool, "_filter_injected_args"):
        return tool._filter_injected_args(arguments)
    # Before langchain-core 1.0.
    shown = getattr(tool.tool_call_schema, "model_fields", arguments)
    return {name: value for name, value in arguments.items() if name in shown}


def _reach_tool(conversation: Conversation, tool: Any, arguments: Any, call_id: str | None) -> Call:
    server = (tool.metadata or {}).get("mcp", {}).get("server", {}).get("name")
    position, agent = active.observer.place_within(current_run()) if active.observer else ((), None)
    return conversation.reach_tool(Call(call_id, tool.name, arguments, server), position, agent)


def _answer(tool: Any, call: Call, *, as_given: bool) -> Any:
    """A model gets text, lest a list be taken for content blocks. A node's code gets the value as given."""
    assert Conversation.current is not None
    result = Conversation.current.answer(call)
    content = result if as_given else as_text(result)
    return (content, None) if tool.response_format == "content_and_artifact" else content


@contextmanager
def _really_running(tool: Any, call: Call | None) -> Iterator[Any]:
    """Yields the function that keeps the tool's output as the result of the call, if there is a call."""

    def keep(output: Any) -> Any:
        if call is not None and type(output).__name__ == "Command":
            call.reached_tool = False  # Its result is among the messages that the command adds.
        elif call is not None:
            content = "" if output is None else getattr(output, "content", output)
            # A graph gives back its whole state, in which each message has a random id.
            call.result = call.inner_reply if _is_agent(tool) else content
            call.error = getattr(output, "status", None) == "error"
        return output

    if call is None or (conversation := Conversation.current) is None:
        yield keep
        return
    from langgraph.errors import GraphBubbleUp

    token = running_call.set(call)
    try:
        with conversation.running(call, pauses=(GraphBubbleUp,), is_agent=_is_agent(tool)):
            yield keep
    finally:
        running_call.reset(token)
