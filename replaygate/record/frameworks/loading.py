"""Turns the stack file's `agent` and `deps` into the objects that one conversation runs with."""

import functools
import inspect
import pkgutil
from contextlib import AbstractAsyncContextManager, AbstractContextManager, AsyncExitStack
from typing import Any

from .registry import FRAMEWORKS, Framework
from .state import refuse


def framework_of(agent: Any) -> Framework | None:
    return next((framework for framework in FRAMEWORKS if framework.owns(agent)), None)


def checked_framework(agent: Any, name: str) -> Framework:
    if (framework := framework_of(agent)) is None:
        known = ", ".join(each.NAME for each in FRAMEWORKS)
        refuse(
            f"{name} gives an object of type {type(agent).__name__}, which is no agent of: {known}. "
            "For any other agent, use `replaygate snapshot` or provider python"
        )
    framework.check(agent)
    return framework


class Target:
    """The user's agent and its dependencies. Making one imports them."""

    def __init__(self, agent: str, deps: str | None) -> None:
        self.name = agent
        self._agent = pkgutil.resolve_name(agent)
        self._deps: Any = pkgutil.resolve_name(deps) if deps else None
        self._is_factory = framework_of(self._agent) is None and callable(self._agent)
        if not self._is_factory:
            checked_framework(self._agent, agent)

    def agent(self) -> Any:
        if not self._is_factory:
            return self._agent
        parameters = inspect.signature(self._agent).parameters.values()
        # LangGraph's server gives a graph's factory the run's configuration.
        needs_config = any(each.name == "config" and each.default is each.empty for each in parameters)
        return self._agent(config={"configurable": {}}) if needs_config else self._agent()

    def deps(self) -> Any:
        return self._deps() if _is_function(self._deps) else self._deps


def _is_function(value: Any) -> bool:
    return inspect.isroutine(inspect.unwrap(value)) or isinstance(value, type | functools.partial)


async def opened(made: Any, resources: AsyncExitStack) -> Any:
    """A factory may be async, or be decorated as a context manager that holds a connection open."""
    if inspect.isawaitable(made):
        return await made
    if type(made).__module__ == "contextlib":
        if isinstance(made, AbstractAsyncContextManager):
            return await resources.enter_async_context(made)
        if isinstance(made, AbstractContextManager):
            return resources.enter_context(made)
    return made
