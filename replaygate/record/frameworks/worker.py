"""Imports the agent once, and then runs one conversation after another, each in a fork.

replaygate sends the stack's settings, and then a request for each conversation. The worker's messages are
`ready`, `report`, `failed`, `refused` and `unanswered`, and the questions `result_for` and, offline,
`reply_for` during a run. Each gets one answer.
The request `list_tools` runs nothing, and is answered with `tools`. After an outcome that is `spent`, the
worker must be replaced.
"""

import asyncio
import os
import sys
import traceback
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import asdict
from typing import Any

from . import mcp_calls, state, traffic, variables
from .channel import Channel
from .conversation import Conversation
from .exchanges import Exchanges, go_offline
from .isolation import Isolation
from .lifetime import start_watchdog
from .loading import Target, checked_framework, opened
from .registry import FRAMEWORKS, Framework
from .sources import SourceFiles


def main() -> None:
    start_watchdog()
    channel, files = Channel(), SourceFiles()
    settings = channel.receive()
    state.run_tools += settings["run_tools"]
    # A client that connects at import keeps its connections in this loop.
    loop = asyncio.new_event_loop()
    isolation, worker = Isolation(), os.getpid()
    target: Target

    def load() -> dict[str, Any]:
        nonlocal target
        _install()
        if settings["offline"]:
            go_offline()
        asyncio.set_event_loop(loop)
        sys.path[:0] = filter(os.path.isdir, map(os.path.abspath, (".", "src")))
        del sys.argv[1:]
        target = Target(settings["agent"], settings["deps"])
        return {"ready": True}

    def stored_result(name: str, arguments: Any) -> Any:
        return channel.ask(result_for={"name": name, "arguments": arguments})["result"]

    def stored_reply(sent: dict[str, Any]) -> Any:
        return channel.ask(reply_for=sent)["reply"]

    def own_loop() -> asyncio.AbstractEventLoop:
        """Forks would share what the system keeps for the worker's loop."""
        return loop if os.getpid() == worker else asyncio.new_event_loop()

    def converse() -> dict[str, Any]:
        conversation = Conversation(request, stored_result)
        exchanges = Exchanges.current = Exchanges(stored_reply)

        async def run(framework: Framework, agent: Any, deps: Any) -> None:
            Conversation.current = conversation
            await framework.run(agent, deps, conversation)

        try:
            _with_agent(target, run, own_loop())
        except BaseException:
            if not conversation.stopped:
                raise
        finally:
            Conversation.current = Exchanges.current = None
        # A model that is reached in another way than through httpx cannot be answered from a recording.
        is_whole = exchanges.turns >= conversation.model_turns
        seen = {
            "exchanges": exchanges.kept,
            "key_variables": variables.key_names(),
            "addresses": variables.public_addresses(),
        }
        return {
            "report": conversation.report(),
            "files": files.paths(),
            "traffic": seen if is_whole else None,
        }

    def list_tools() -> dict[str, Any]:
        tools = _with_agent(target, lambda framework, agent, deps: framework.tools(agent, deps), own_loop())
        return {"tools": [asdict(tool) for tool in tools]}

    outcome = _outcome(load)
    while request := channel.ask(**outcome):
        outcome = isolation.run(lambda: _outcome(list_tools if "list_tools" in request else converse))


def _install() -> None:
    variables.install()
    traffic.install()
    mcp_calls.install()
    for framework in FRAMEWORKS:
        os.environ.update(framework.ENVIRONMENT)
        framework.install()


def _with_agent(
    target: Target, use: Callable[[Framework, Any, Any], Awaitable[Any]], loop: asyncio.AbstractEventLoop
) -> Any:
    # Factories are called outside the loop, since one may call `asyncio.run`.
    made_agent, made_deps = target.agent(), target.deps()
    asyncio.set_event_loop(loop)

    async def run() -> Any:
        async with AsyncExitStack() as resources:
            agent, deps = await opened(made_agent, resources), await opened(made_deps, resources)
            return await use(checked_framework(agent, target.name), agent, deps)

    return loop.run_until_complete(run())


def _outcome(step: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    try:
        outcome = step()
    except BaseException as error:
        outcome = _failure(error)
    outcome = {"unanswered": state.unanswered[0]} if state.unanswered else outcome
    outcome = {"refused": state.refusals[0]} if state.refusals else outcome
    return outcome | {"credentials": variables.credentials()}


def _failure(error: BaseException) -> dict[str, Any]:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    project = os.path.join(os.getcwd(), "")
    files = ((frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__))
    places = [
        f" ({file.removeprefix(project)}:{line})"
        for file, line in files
        if file.startswith(project) and "site-packages" not in file and os.path.dirname(__file__) not in file
    ]
    text = " ".join([f"{type(error).__name__}: {error}", *getattr(error, "__notes__", ())])
    return {"failed": text + "".join(places[-1:]), "status": getattr(error, "status_code", None)}
