"""The OpenAI Agents SDK."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import AsyncExitStack
from contextvars import ContextVar
from typing import Any

from . import state
from .conversation import NO_RESULT, Call, Conversation, Position, as_text, for_tool
from .inventory import Tool
from .patching import after_import, required, wrap

NAME = "the OpenAI Agents SDK"
ENVIRONMENT = {"OPENAI_AGENTS_DISABLE_TRACING": "1"}

_LOCAL_TOOLS = ("ComputerTool", "CustomTool", "ShellTool", "ApplyPatchTool", "LocalShellTool")
_BLOCKED = "[Stopped by a guardrail.]"
_INVOKE = "_invoke_function_tool_with_metadata"

_caller: ContextVar[Position] = ContextVar("caller", default=())
"""The position of the call within which an agent runs."""


def install() -> None:
    after_import("agents", _patch)


def owns(agent: Any) -> bool:
    return _is_sdk(sdk := sys.modules.get("agents")) and isinstance(agent, sdk.Agent)  # type: ignore[union-attr]


def _is_sdk(module: Any) -> bool:
    """Many projects have a package of their own by this name."""
    return hasattr(module, "function_tool") and hasattr(module, "Runner")


def check(agent: Any) -> None:
    for each in _reachable(agent, {}):
        _check_agent(each, each.tools)


async def tools(agent: Any, deps: Any) -> list[Tool]:
    from agents import Handoff, RunContextWrapper, handoff

    found = []
    async with AsyncExitStack() as connections:
        await _connect(agent, connections)
        for each in _reachable(agent, {}):
            offered = [*each.tools, *await each.get_mcp_tools(RunContextWrapper(deps))]
            for tool in (tool for tool in offered if hasattr(tool, "params_json_schema")):
                definition = (tool.name, tool.description, tool.params_json_schema)
                found.append(Tool(*definition, tool.needs_approval is True, tool._is_agent_tool))
            handoffs = (to if isinstance(to, Handoff) else handoff(to) for to in each.handoffs)
            found += [Tool(to.tool_name, delegates=True) for to in handoffs]
    return found


async def _connect(agent: Any, connections: AsyncExitStack) -> None:
    for server in (server for each in _reachable(agent, {}) for server in each.mcp_servers):
        if getattr(server, "session", True) is None:
            await server.connect()
            connections.push_async_callback(server.cleanup)


async def run(agent: Any, deps: Any, conversation: Conversation) -> None:
    from agents import AgentsException, ModelBehaviorError, Runner

    async with AsyncExitStack() as connections:
        await _connect(agent, connections)
        hooks = _observer(conversation, None, is_outermost=True)
        try:
            items = list(_items(conversation.messages))
            result = await Runner.run(agent, items, context=deps, max_turns=None, hooks=hooks)
            while approved := [each for each in result.interruptions if _approve(each, conversation)]:
                paused = result.to_state()
                for interruption in approved:
                    paused.approve(interruption)
                result = await Runner.run(agent, paused, max_turns=None, hooks=hooks)
        except ModelBehaviorError:
            # The SDK gives up when the model names a tool that it lacks. That call is still to be judged.
            for call in conversation.pending():
                conversation.lacks_result(call)
            raise
        except AgentsException as error:
            if not (kind := type(error).__name__).endswith("GuardrailTripwireTriggered"):
                raise
            # The agent did as it was built to, so this is an outcome to judge and no failure.
            if kind.startswith("Output"):
                conversation.withdraw_reply()
            conversation.add_turn((sys.maxsize,), agent.name, _BLOCKED, [])


def _approve(interruption: Any, conversation: Conversation) -> bool:
    asked = Call(interruption.call_id, interruption.name, interruption.arguments)
    return conversation.approve(conversation.find(asked, (sys.maxsize,), interruption.agent.name))


def _items(messages: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for message in messages:
        if message["role"] == "tool":
            call_id = message["tool_call_id"]
            yield {"type": "function_call_output", "call_id": call_id, "output": message["content"]}
        elif message["content"] is not None:
            yield {"role": message["role"], "content": message["content"]}
        for call in message.get("tool_calls", ()):
            yield {"type": "function_call", "call_id": call["id"], **call["function"]}


def _reachable(agent: Any, seen: dict[int, Any]) -> list[Any]:
    """The agent, those that it hands off to, and those that it has as tools."""
    if owns(agent) and id(agent) not in seen:
        seen[id(agent)] = agent
        for handoff in agent.handoffs:
            reference = getattr(handoff, "_agent_ref", None)
            _reachable(reference() if reference else handoff, seen)
        for tool in agent.tools:
            _reachable(getattr(tool, "_agent_instance", None), seen)
    return list(seen.values())


def _check_agent(agent: Any, tools: list[Any]) -> None:
    from agents import FunctionTool

    if any(kind.__name__ == "SandboxAgent" for kind in type(agent).__mro__):
        state.refuse_uncovered(f"the sandbox of the agent {agent.name}")
    for tool in tools:
        if (kind := type(tool).__name__) in _LOCAL_TOOLS:
            state.refuse_uncovered(f"the {kind} of the agent {agent.name}")
        elif not isinstance(tool, FunctionTool) and kind != "ToolSearchTool":
            state.refuse_hosted(f"{tool.name} ({kind})")


def _patch(sdk: Any) -> None:
    if not _is_sdk(sdk):
        return
    required("agents.tool:_FunctionToolInvocationResult")
    required("agents.tool:FunctionTool._is_agent_tool")
    for module in ("agents.tool", "agents.run_internal.tool_execution"):
        wrap(f"{module}:{_INVOKE}", _invoke, "function_tool", "context", "arguments")
    wrap("agents.agent:AgentBase.get_all_tools", _checked_tools)
    for method in ("run", "run_streamed"):
        wrap(f"agents.run:AgentRunner.{method}", _observed_run)


async def _checked_tools(get_all_tools: Any, agent: Any, *args: Any, **kwargs: Any) -> Any:
    """For an agent that `check` could not reach, such as one that a handoff builds."""
    tools = await get_all_tools(agent, *args, **kwargs)
    _check_agent(agent, tools)
    return tools


async def _invoke(invoke: Any, *, function_tool: Any, context: Any, arguments: str, **rest: Any) -> Any:
    from agents.tool import _FunctionToolInvocationResult

    given = {"function_tool": function_tool, "context": context, "arguments": arguments, **rest}
    if (conversation := for_tool(function_tool.name)) is None:
        return await invoke(**given)
    server = getattr(getattr(function_tool, "_tool_origin", None), "mcp_server_name", None)
    # A server without a name of its own is named by its command or address, which differ among machines.
    server = None if server and ": " in server else server
    asked = Call(context.tool_call_id, function_tool.name, arguments, server)
    call = conversation.reach_tool(asked, (sys.maxsize,), getattr(context.agent, "name", None))
    if not function_tool._is_agent_tool and not state.may_run(call.name):
        return _FunctionToolInvocationResult(as_text(conversation.answer(call)))
    token, outcome = _caller.set(call.position), None
    try:
        with (
            conversation.holding_stop(call),
            conversation.running(call, is_agent=function_tool._is_agent_tool),
        ):
            outcome = await invoke(**given)
    finally:
        _caller.reset(token)
    if outcome is None:
        return _FunctionToolInvocationResult(NO_RESULT)
    if function_tool._is_agent_tool and not outcome.output:
        call.reached_tool = False  # The inner agent has paused, and this call comes again when it resumes.
    else:
        call.result, call.error = outcome.output, outcome.is_sdk_generated_error
    return outcome


def _observed_run(start: Any, runner: Any, *args: Any, **options: Any) -> Any:
    """Every run passes here: ours, an agent's that is a tool, and a guardrail's."""
    from agents import SQLiteSession

    if (conversation := Conversation.current) is not None:
        if not hasattr(options.get("hooks"), "observes_replay"):
            options["hooks"] = _observer(conversation, options.get("hooks"), is_outermost=False)
        if (session := options.get("session")) is not None:
            options["session"] = conversation.stand_in(session, lambda: SQLiteSession("replay"))
    return start(runner, *args, **options)


def _observer(conversation: Conversation, own_hooks: Any, *, is_outermost: bool) -> Any:
    """Hooks that record each turn, and pass everything on to the run's own."""
    from agents import ItemHelpers, RunHooks

    inner, hooks, caller = own_hooks or RunHooks(), RunHooks(), _caller.get()
    # Shared among runs, so that an agent that resumes goes on counting where it paused.
    turns = conversation.stand_in(_caller, Counter)

    async def on_llm_start(context: Any, agent: Any, prompt: Any, items: list[Any]) -> None:
        for item in items:
            if item.get("type") == "function_call_output":
                conversation.note_result(item["call_id"], item["output"], error=False)
        conversation.before_model(lambda call: call.is_within(caller))
        await inner.on_llm_start(context, agent, prompt, items)

    async def on_llm_end(context: Any, agent: Any, response: Any) -> None:
        asked = (item for item in response.output if item.type == "function_call")
        calls = [Call(item.call_id, item.name, item.arguments) for item in asked]
        text = "".join(
            ItemHelpers.extract_last_content(each) for each in response.output if each.type == "message"
        )
        # A guardrail's agent runs beside the outermost one, and has no call to be placed under.
        place = caller or ((0,) if is_outermost else (-1,))
        turns[place] += 1
        conversation.add_turn((*place, turns[place]), agent.name, text if is_outermost else "", calls)
        conversation.after_model(response.usage.input_tokens, response.usage.output_tokens)
        await inner.on_llm_end(context, agent, response)

    vars(hooks).update({name: getattr(inner, name) for name in dir(hooks) if name.startswith("on_")})
    vars(hooks).update(on_llm_start=on_llm_start, on_llm_end=on_llm_end, observes_replay=True)
    return hooks
