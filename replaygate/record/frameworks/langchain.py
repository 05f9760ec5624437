"""LangChain and LangGraph: runs a graph, and answers its pauses."""

import asyncio
import re
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any

from . import langchain_tools, state
from .conversation import Call, Conversation, as_text
from .inventory import Tool
from .langchain_offers import bound_offers
from .langchain_turns import check_offer, observer_for
from .patching import after_import, required, wrap

NAME = "LangChain and LangGraph"
ENVIRONMENT = dict.fromkeys(("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2"), "false")

_RUNNER = "langgraph.pregel._runner"
_UNANSWERED = object()
_LAST = ((sys.maxsize, ""),)
_RESUME_HINT = (
    "A pause was resumed with `true`. If it takes another value, give that as the approval's `resume`."
)


def install() -> None:
    langchain_tools.install()
    after_import("langgraph.pregel", _isolate_graphs)
    after_import(_RUNNER, lambda _: wrap(f"{_RUNNER}:_should_stop_others", _cancels_other_nodes))
    after_import("langchain.agents.middleware.types", _bridge_middleware)


def owns(agent: Any) -> bool:
    kinds = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(agent).__mro__}
    return not kinds.isdisjoint({("langgraph", "Pregel"), ("langgraph", "StateGraph")})


def check(agent: Any) -> None:
    if "messages" not in agent.channels and hasattr(agent, "builder"):
        state.refuse("the graph's state has no `messages`, so it cannot be given a fixture's conversation")
    for offer in bound_offers(agent):
        check_offer(offer)


async def tools(agent: Any, deps: Any) -> list[Tool]:
    graph = agent.compile() if hasattr(agent, "add_node") else agent
    graphs = [graph, *(inner for _, inner in graph.get_subgraphs(recurse=True))]
    return [tool for each in graphs for tool in _graph_tools(each)]


def _graph_tools(graph: Any) -> Iterator[Tool]:
    from langchain_core.utils.function_calling import convert_to_openai_function

    nodes = {name: node.bound for name, node in graph.nodes.items()}
    middleware = (getattr(getattr(node, "func", None), "__self__", None) for node in nodes.values())
    reviews = (review for each in middleware for review in getattr(each, "interrupt_on", {}).items())
    reviewed = {name for name, settings in reviews if not settings.get("when")}
    for name, node in nodes.items():
        is_held = graph.interrupt_before_nodes == "*" or name in graph.interrupt_before_nodes
        for tool in getattr(node, "tools_by_name", {}).values():
            parameters = convert_to_openai_function(tool).get("parameters", {})
            yield Tool(tool.name, tool.description, parameters, is_held or tool.name in reviewed)


async def run(agent: Any, deps: Any, conversation: Conversation) -> None:
    from langchain_core.globals import set_llm_cache
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.errors import GraphRecursionError

    set_llm_cache(None)
    graph = agent.compile() if hasattr(agent, "add_node") else agent
    graph = graph.copy({"checkpointer": InMemorySaver()})
    config = {"configurable": {"thread_id": "replay"}}
    given: Any = _first_input(graph, conversation)
    with observer_for(conversation) as observer:
        while given is not _UNANSWERED:
            try:
                output = await graph.ainvoke(given, config, context=deps)
            except GraphRecursionError:
                conversation.stopped = conversation.stopped or "max_steps"
                raise
            except BaseException as error:
                # A node may have paused beside the one that lacked a result.
                if conversation.stopped == "no_result" and _open_pauses(await graph.aget_state(config)):
                    output = None
                else:
                    _add_resume_hint(error, given)
                    raise
            observer.finish(output)
            given = _resumption(await graph.aget_state(config), conversation)


def _add_resume_hint(error: BaseException, given: Any) -> None:
    was_guessed = True in (getattr(given, "resume", None) or {}).values()
    if was_guessed and isinstance(error, TypeError | AttributeError | ValueError):
        error.add_note(_RESUME_HINT)


def _first_input(graph: Any, conversation: Conversation) -> dict[str, Any]:
    from langchain_core.messages import convert_to_messages

    known = conversation.state if isinstance(conversation.state, dict) else {}
    fields = {name: value for name, value in known.items() if name in graph.channels}
    # Only `add_messages` would turn dictionaries into messages, and a state can have another reducer.
    return fields | {"messages": convert_to_messages(conversation.messages)}


def _open_pauses(snapshot: Any) -> list[Any]:
    """A task that has ended can still show its last pause."""
    tasks = (task for task in snapshot.tasks if task.result is None and task.error is None)
    return [pause for task in tasks for pause in task.interrupts]


def _resumption(snapshot: Any, conversation: Conversation) -> Any:
    """The input with which a graph that has paused goes on."""
    from langgraph.types import Command

    if pauses := _open_pauses(snapshot):
        taken: list[Call] = []
        answers = {each.id: _answer(each.value, conversation, taken) for each in pauses}
        given = {key: answer for key, answer in answers.items() if answer is not _UNANSWERED}
        return Command(resume=given) if given else _UNANSWERED
    # `interrupt_before` and `interrupt_after` hold whatever the model has asked for.
    return None if snapshot.next and _approve_all(_held(conversation), conversation) else _UNANSWERED


def _answer(value: Any, conversation: Conversation, taken: list[Call]) -> Any:
    """`taken` has the calls of the pauses before this one, since two calls can be alike."""
    described = value if isinstance(value, dict) else {}
    if described.get("type") == "tool_approval":
        asked = Call(described["tool_call_id"], described["name"], described["args"])
        is_approved = conversation.approve(conversation.find(asked, _LAST, None))
        return {"type": "approve"} if is_approved else _UNANSWERED
    if "action_requests" in described:
        calls = []
        for request in described["action_requests"]:
            asked = Call(None, request["name"], request["args"])
            calls.append(conversation.find(asked, _LAST, None, excluded=taken))
            taken.append(calls[-1])
        decisions = {"decisions": [{"type": "approve"} for _ in calls]}
        return decisions if _approve_all(calls, conversation) else _UNANSWERED
    return _answer_custom(as_text(value), conversation)


def _answer_custom(question: str, conversation: Conversation) -> Any:
    """A node's own `interrupt` is about the calls that it names, or else about all that are held."""
    words, pending = set(re.findall(r"[\w-]+", question)), conversation.pending()
    named = [call for call in pending if call.id in words] or [call for call in pending if call.name in words]
    if calls := named or _held(conversation):
        return (
            (calls[0].approval or {}).get("resume", True)
            if _approve_all(calls, conversation)
            else _UNANSWERED
        )
    # A node can ask first, and then call a tool that the model never asked for.
    approval = conversation.approve_ahead(words)
    return _UNANSWERED if approval is None else approval.get("resume", True)


def _held(conversation: Conversation) -> list[Call]:
    """A router's structured answer is a call too, which never reaches a tool."""
    pending = conversation.pending()
    return [call for call in pending if call.name in state.tool_names] or pending


def _approve_all(calls: list[Call], conversation: Conversation) -> bool:
    answers = [conversation.approve(call) for call in calls]
    return bool(answers) and all(answers)


def _cancels_other_nodes(decide: Any, *args: Any, **kwargs: Any) -> Any:
    """A node that stops for lack of a result lets those beside it finish."""
    return not (Conversation.current and Conversation.current.stopped) and decide(*args, **kwargs)


def _isolate_graphs(_: Any) -> None:
    """Gives each conversation its own memory in every graph, however deep, and leaves the user's alone."""
    for name, kind, make in _memories():
        setattr(required("langgraph.pregel:Pregel"), name, _replaced_attribute(name, kind, make))


def _memories() -> Iterator[tuple[str, type, Callable[[Any], Any]]]:
    from langgraph.cache.base import BaseCache
    from langgraph.cache.memory import InMemoryCache
    from langgraph.checkpoint.base import BaseCheckpointSaver
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.store.base import BaseStore
    from langgraph.store.memory import InMemoryStore

    yield "checkpointer", BaseCheckpointSaver, lambda own: InMemorySaver(serde=own.serde)
    # What the agent put in memory as it was loaded is part of the agent.
    yield "store", BaseStore, lambda own: own if isinstance(own, InMemoryStore) else InMemoryStore()
    yield "cache", BaseCache, lambda _: InMemoryCache()


def _replaced_attribute(name: str, kind: type, make: Callable[[Any], Any]) -> property:
    def read(graph: Any) -> Any:
        own, conversation = vars(graph).get(name), Conversation.current
        return (
            conversation.stand_in(own, lambda: make(own)) if conversation and isinstance(own, kind) else own
        )

    return property(read, lambda graph, value: vars(graph).update({name: value}))


def _bridge_middleware(types: Any) -> None:
    """Only `ainvoke` can run async nodes, and it fails on middleware that has just the sync hook."""
    for hook in ("wrap_tool_call", "wrap_model_call"):

        async def in_thread(
            original: Any, middleware: Any, request: Any, handler: Any, hook: str = hook
        ) -> Any:
            loop = asyncio.get_running_loop()

            def handle(changed: Any) -> Any:
                return asyncio.run_coroutine_threadsafe(handler(changed), loop).result()

            # A pool of its own, since the handler needs a free thread of the loop's pool.
            pool = ThreadPoolExecutor(1)
            try:
                return await loop.run_in_executor(
                    pool, copy_context().run, getattr(middleware, hook), request, handle
                )
            finally:
                pool.shutdown(wait=False)

        wrap(f"{types.__name__}:AgentMiddleware.a{hook}", in_thread)
