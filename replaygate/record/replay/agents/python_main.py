"""The process in which a stack's `python: module:function` runs: a request on stdin, the answer on stdout.

The stack's interpreter runs it, so it uses only the standard library, as of Python 3.9.
"""

import asyncio
import dataclasses
import inspect
import json
import os
import pkgutil
import sys
import sysconfig
import traceback
from importlib.machinery import SourceFileLoader
from typing import Any

_INSTALLED = frozenset({"site-packages", "dist-packages"})


def main(name: str) -> None:
    # Whatever the agent prints goes to stderr, so that it does not mix with the answer.
    with os.fdopen(os.dup(1), "w") as answers:
        os.dup2(2, 1)
        own_folder = os.path.dirname(os.path.realpath(__file__))
        sys.path[:] = [os.getcwd(), *(each for each in sys.path if os.path.realpath(each) != own_folder)]
        _ignore_project_bytecode()
        try:
            answer = pkgutil.resolve_name(name)(json.load(sys.stdin))
            json.dump(asyncio.run(answer) if inspect.iscoroutine(answer) else answer, answers, default=_plain)
        except Exception as error:
            last = traceback.extract_tb(error.__traceback__)[-1]
            sys.exit(f"{type(error).__name__}: {error} ({os.path.basename(last.filename)}:{last.lineno})")


def _ignore_project_bytecode() -> None:
    """Cached bytecode misses an edit that keeps the size and the second, and would record the old agent."""
    cached, standard = SourceFileLoader.get_code, os.path.join(sysconfig.get_path("stdlib"), "")

    def get_code(loader: Any, name: str) -> Any:
        if loader.path.startswith(standard) or not _INSTALLED.isdisjoint(loader.path.split(os.sep)):
            return cached(loader, name)
        return loader.source_to_code(loader.get_data(loader.path), loader.path)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]


def _plain(value: Any) -> Any:
    """What `replaygate.traces.as_json` makes of an SDK's objects."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "keys"):
        return dict(value)
    return sorted(value, key=str) if isinstance(value, (set, frozenset)) else str(value)


if __name__ == "__main__":
    main(sys.argv[1])
