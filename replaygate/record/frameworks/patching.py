"""Changes a library as soon as it is imported, before the user's code can take a reference to its parts."""

import functools
import importlib
import inspect
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from typing import Any, NoReturn

from .state import refuse


def after_import(name: str, change: Callable[[Any], None]) -> None:
    """Calls `change` with the module, if it is ever imported."""
    if name in sys.modules:
        change(sys.modules[name])
    else:
        sys.meta_path.insert(0, _Finder(name, change))


def required(path: str, *parameters: str) -> Any:
    """The object at `module:attribute`, which must take these parameters."""
    module, _, attributes = path.partition(":")
    try:
        found: Any = importlib.import_module(module)
        for attribute in filter(None, attributes.split(".")):
            found = getattr(found, attribute)
    except (ImportError, AttributeError):
        _lacks(path)
    if parameters and not inspect.signature(found).parameters.keys() >= set(parameters):
        _lacks(f"{path}({', '.join(parameters)})")
    return found


def wrap(path: str, wrapper: Callable[..., Any], *parameters: str) -> None:
    """Replaces a function or method. The wrapper is given the original, and then the arguments."""
    original = required(path, *parameters)
    module, _, attributes = path.partition(":")
    owner, _, name = attributes.rpartition(".")

    def call(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *args, **kwargs)

    async def call_async(*args: Any, **kwargs: Any) -> Any:
        return await wrapper(original, *args, **kwargs)

    replacement = call_async if inspect.iscoroutinefunction(original) else call
    setattr(required(f"{module}:{owner}"), name, functools.wraps(original)(replacement))


def _lacks(hook: str) -> NoReturn:
    refuse(
        f"the installed version of {hook.partition(':')[0].partition('.')[0]} lacks {hook}, which keeps "
        "tools from running. Install a version that docs/agents.md lists"
    )


class _Finder:
    def __init__(self, name: str, change: Callable[[Any], None]) -> None:
        self._name, self._change = name, change

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        if name != self._name:
            return None
        specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, specs), None)
        if spec is not None and spec.loader is not None:
            spec.loader = _Loader(spec.loader, self._change)  # type: ignore[assignment]
        return spec


class _Loader:
    def __init__(self, loader: Any, change: Callable[[Any], None]) -> None:
        self._loader, self._change = loader, change

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__spec__.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        self._change(module)
