"""What the whole worker shares. Patched functions take no argument of ours, so they look here."""

from fnmatch import fnmatchcase
from typing import NoReturn


class Stop(BaseException):
    """Ends a run. Frameworks wrap or replace it on its way out, so the reason is kept elsewhere."""


run_tools: list[str] = []
tool_names: set[str] = set()
"""The names of all LangChain tools, which are intercepted whoever calls them."""
refusals: list[str] = []
"""Why the promise that no tool runs cannot be kept. After the first, the worker does nothing more."""
is_offline = False
unanswered: list[str] = []
"""Offline, why this conversation cannot be replayed. It counts even if the agent catches the `Stop`."""


def may_run(tool: str) -> bool:
    return any(glob == tool or fnmatchcase(tool, glob) for glob in run_tools)


def refuse(reason: str) -> NoReturn:
    refusals.append(reason)
    raise Stop


def refuse_hosted(tool: str) -> NoReturn:
    refuse(
        f"{tool} is a hosted or built-in tool of the model's provider, so replay cannot keep it from "
        "running. Name a function as `agent` that builds the agent without it"
    )


def refuse_uncovered(what: str) -> NoReturn:
    refuse(f"replay cannot intercept {what}. Name a function as `agent` that builds the agent without it")
