"""The Action's inputs, as this run has them or as a workflow file writes them."""

import os
import posixpath
from collections.abc import Mapping

from msgspec import Struct

from replaygate.runner.options import DEFAULT_POLICY, DEFAULT_TRACES

NONE = "none"
_PATHS = ("traces", "policy", "tools", "baseline")


class Inputs(Struct, frozen=True):
    traces: str = DEFAULT_TRACES
    policy: str = DEFAULT_POLICY
    tools: str = ""
    stack: str = ""
    baseline: str = ""
    base: str = ""
    accept_policy: str = ""
    accept_tools: str = ""

    @classmethod
    def from_environment(cls) -> "Inputs":
        return cls.read({name: os.environ.get(f"INPUT_{name.upper()}") for name in cls.__struct_fields__})

    @classmethod
    def read(cls, given: Mapping[str, object]) -> "Inputs":
        values = {str(name).lower().replace("-", "_"): value or "" for name, value in given.items()}
        known = {name: text for name in cls.__struct_fields__ if (text := str(values.get(name, "")).strip())}
        return cls(**{name: _from_root(text) if name in _PATHS else text for name, text in known.items()})


def _from_root(path: str) -> str:
    """One spelling for each path, the one that git uses."""
    here = os.getcwd() + os.sep
    return posixpath.normpath(path.removeprefix(here).replace(os.sep, "/"))
