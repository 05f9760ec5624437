"""Pydantic AI."""

import functools
import json
import sys
from collections import Counter
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

from . import state
from .conversation import NO_RESULT, Call, Conversation, Position, as_text, for_tool
from .inventory import Tool
from .patching import after_import, required, wrap

NAME = "Pydantic AI"
ENVIRONMENT = {"PYDANTIC_AI_NO_VERSION_CHECK": "1"}

_CALL_TOOL = ("name", "tool_args", "ctx", "tool")

_caller: ContextVar[Position] = ContextVar("caller", default=())
"""The position of the call within which an agent runs."""


def install() -> None:
    after_import("pydantic_ai", _patch)
    after_import(
        "pydantic_ai.mcp", lambda _: wrap("pydantic_ai.mcp:MCPToolset.call_tool", _call, *_CALL_TOOL)
    )


def owns(agent: Any) -> bool:
    return "pydantic_ai" in sys.modules and isinstance(agent, required("pydantic_ai.agent:AbstractAgent"))


def check(agent: Any) -> None:
    """Toolsets and native tools can change with each step, so they are checked before each request."""


async def tools(agent: Any, deps: Any) -> list[Tool]:
    from pydantic_ai import RunContext, RunUsage
    from pydantic_ai.models.test import TestModel

    context, definitions = RunContext(deps=deps, model=TestModel(), usage=RunUsage()), []
    for toolset in agent.toolsets:
        async with await toolset.for_run(context) as opened:
            for_step = await opened.for_run_step(context)
            definitions += [tool.tool_def for tool in (await for_step.get_tools(context)).values()]
    return [
        Tool(each.name, each.description or "", each.parameters_json_schema, each.kind == "unapproved")
        for each in definitions
    ]


async def run(agent: Any, deps: Any, conversation: Conversation) -> None:
    from pydantic_ai import UsageLimits, UserError
    from pydantic_ai.capabilities import ReinjectSystemPrompt

    # A system message in the history would take the place of the agent's own prompt.
    notes = [each["content"] for each in conversation.messages if each["role"] == "system"]
    messages = [each for each in conversation.messages if each["role"] != "system"]
    prompt = messages.pop()["content"] if messages[-1]["role"] == "user" else None
    has_own = any(isinstance(each, ReinjectSystemPrompt) for each in agent.root_capability.capabilities)
    try:
        await agent.run(
            prompt,
            message_history=list(_history(messages)),
            instructions=notes or None,
            deps=deps,
            usage_limits=UsageLimits(request_limit=None),
            infer_name=False,
            capabilities=[ReinjectSystemPrompt()] if messages and not has_own else [],
        )
    except UserError:
        # So ends a pause that is left open, if the agent's output cannot be `DeferredToolRequests`.
        if not conversation.is_waiting:
            raise


def _history(messages: list[dict[str, Any]]) -> Iterator[Any]:
    from pydantic_ai import messages as parts

    names: dict[str, str] = {}
    for message in messages:
        if message["role"] == "user":
            yield parts.ModelRequest([parts.UserPromptPart(message["content"])])
        elif message["role"] == "tool":
            call_id = message["tool_call_id"]
            yield parts.ModelRequest([parts.ToolReturnPart(names[call_id], message["content"], call_id)])
        else:
            said = [parts.TextPart(message["content"])] if message["content"] else []
            for call in message.get("tool_calls", ()):
                names[call["id"]] = call["function"]["name"]
                said.append(parts.ToolCallPart(names[call["id"]], call["function"]["arguments"], call["id"]))
            yield parts.ModelResponse(said)


def _patch(_: Any) -> None:
    wrap("pydantic_ai.toolsets.function:FunctionToolset.call_tool", _call, *_CALL_TOOL)
    wrap("pydantic_ai._output:execute_output_function", _call_output_function, "run_context", "args")
    wrap("pydantic_ai.tool_manager:ToolManager.resolve_deferred_tool_calls", _resolve_pauses, "requests")
    wrap("pydantic_ai.models:Model.prepare_request", _checked_request)
    wrap("pydantic_ai.agent:Agent.iter", _observed_run, "capabilities")
    toolset = required("pydantic_ai.toolsets:AbstractToolset")
    inherited = vars(toolset).get("__init_subclass__")

    def on_subclass(kind: type, /, **options: Any) -> None:
        initialize = inherited.__get__(None, kind) if inherited else super(toolset, kind).__init_subclass__
        initialize(**options)
        _disarm_if_custom(kind)

    toolset.__init_subclass__ = classmethod(on_subclass)


def _disarm_if_custom(kind: Any) -> None:
    """A toolset with its own `call_tool` runs tools out of our reach, unless it only wraps another's."""

    def is_custom(method: str) -> bool:
        return not getattr(kind, method).__module__.startswith("pydantic_ai.")

    is_wrapper = issubclass(kind, required("pydantic_ai.toolsets:WrapperToolset"))
    if not is_custom("call_tool") or (is_wrapper and not is_custom("get_tools")):
        return
    get_tools = kind.get_tools

    async def checked_tools(self: Any, ctx: Any) -> Any:
        tools = await get_tools(self, ctx)
        if unlisted := [name for name in tools if not state.may_run(name)]:
            state.refuse_uncovered(f"the tool {unlisted[0]} of the custom toolset {kind.__name__}")
        return tools

    kind.get_tools = checked_tools


def _checked_request(prepare_request: Any, *args: Any, **kwargs: Any) -> Any:
    """By now the model has chosen between each native tool and its local fallback."""
    settings, parameters = prepare_request(*args, **kwargs)
    for tool in parameters.native_tools:
        if tool.kind != "tool_search":
            state.refuse_hosted(tool.kind)
    return settings, parameters


def _reach_tool(conversation: Conversation, asked: Call, ctx: Any) -> Call:
    return conversation.reach_tool(asked, (sys.maxsize,), getattr(ctx.agent, "name", None))


async def _call(
    call_tool: Any, toolset: Any, name: str, tool_args: Any, ctx: Any, tool: Any, **rest: Any
) -> Any:
    start = functools.partial(call_tool, toolset, name, tool_args, ctx, tool, **rest)
    if (conversation := for_tool(name)) is None:
        return await start()
    # A prefixed or renamed tool arrives under its inner name, and is found by its id.
    server = toolset.id if hasattr(toolset, "direct_call_tool") else None
    call = _reach_tool(conversation, Call(ctx.tool_call_id, name, tool_args, server), ctx)
    if not state.may_run(call.name):
        return conversation.answer(call)
    return await _really_run(conversation, call, start)


async def _really_run(conversation: Conversation, call: Call, start: Any) -> Any:
    from pydantic_ai import ApprovalRequired, CallDeferred
    from pydantic_core import to_jsonable_python

    token, result = _caller.set(call.position), NO_RESULT
    try:
        with conversation.holding_stop(call), conversation.running(call, (ApprovalRequired, CallDeferred)):
            result = await start()
    finally:
        _caller.reset(token)
    if result is NO_RESULT:
        return result
    returned = getattr(result, "return_value", result)
    call.result = "" if returned is None else to_jsonable_python(returned, fallback=str, bytes_mode="base64")
    return result


async def _call_output_function(
    execute: Any, schema: Any, *, run_context: Any, args: Any, **rest: Any
) -> Any:
    """An output function is a tool that ends the run, so nothing waits for its result."""
    name = getattr(schema.function, "__name__", "output")
    start = functools.partial(execute, schema, run_context=run_context, args=args, **rest)
    if (conversation := for_tool(name)) is None:
        return await start()
    asked = Call(run_context.tool_call_id, name, json.loads(as_text(args)))
    call = _reach_tool(conversation, asked, run_context)
    call.is_output = False
    if state.may_run(name) or state.may_run(call.name):
        return await _really_run(conversation, call, start)
    if not _caller.get():
        conversation.stopped = conversation.stopped or "finished"
    return conversation.stored_result(call) or ""


async def _resolve_pauses(resolve: Any, manager: Any, requests: Any, **options: Any) -> Any:
    """Takes the place of the agent's own handler too, which would ask a real person."""
    from pydantic_ai import DeferredToolResults

    if (conversation := Conversation.current) is None:
        return await resolve(manager, requests, **options)
    results = DeferredToolResults()
    for part in requests.approvals:
        if conversation.approve(conversation.find(_as_call(part), (sys.maxsize,), None)):
            results.approvals[part.tool_call_id] = True
    for part in requests.calls:
        results.calls[part.tool_call_id] = conversation.answer(
            _reach_tool(conversation, _as_call(part), manager.ctx)
        )
    return results if results.approvals or results.calls else None


def _as_call(part: Any) -> Call:
    return Call(part.tool_call_id, part.tool_name, part.args)


def _observed_run(iterate: Any, agent: Any, *args: Any, **options: Any) -> Any:
    """Every run passes here: ours, and that of an agent within a tool that may run."""
    if Conversation.current is not None:
        options["capabilities"] = [*(options.get("capabilities") or ()), _observer_class()()]
    return iterate(agent, *args, **options)


@functools.cache
def _observer_class() -> Any:
    from pydantic_ai.capabilities import AbstractCapability

    class Observer(AbstractCapability):  # type: ignore[misc]
        async def before_model_request(self, ctx: Any, request_context: Any) -> Any:
            if (conversation := Conversation.current) is not None:
                _note_results(conversation, request_context.messages[-1])
                conversation.before_model(lambda call: call.is_within(_caller.get()))
            return request_context

        async def after_model_request(self, ctx: Any, *, request_context: Any, response: Any) -> Any:
            if (conversation := Conversation.current) is not None:
                outputs = {tool.name for tool in request_context.model_request_parameters.output_tools}
                _add_turn(conversation, getattr(ctx.agent, "name", None), response, outputs)
            return response

    return Observer


def _note_results(conversation: Conversation, request: Any) -> None:
    for part in request.parts:
        if getattr(part, "tool_name", None):
            failed = part.part_kind != "tool-return" or getattr(part, "outcome", "success") != "success"
            conversation.note_result(part.tool_call_id, part.content, error=failed)


def _add_turn(conversation: Conversation, agent: str | None, response: Any, outputs: set[str]) -> None:
    calls = [_as_call(part) for part in response.tool_calls]
    caller, turns = _caller.get(), conversation.stand_in(_caller, Counter)
    for call in calls:
        call.is_output = call.name in outputs
    turns[caller] += 1
    conversation.add_turn((*caller, turns[caller]), agent, "" if caller else response.text or "", calls)
    conversation.after_model(response.usage.input_tokens, response.usage.output_tokens)
    conversation.finish_reason = response.finish_reason
