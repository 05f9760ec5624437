"""Finds the files that the agent depends on: those that it imports, reads or starts as a program."""

import os
import site
import sys
import sysconfig
from importlib.machinery import SourceFileLoader
from typing import Any

_LIBRARIES = tuple(
    os.path.join(folder, "")
    for folder in (
        os.path.dirname(__file__),
        site.getusersitepackages(),
        *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")),
    )
)


class SourceFiles:
    def __init__(self) -> None:
        self._read: set[str] = set()
        self._written: set[str] = set()
        sys.addaudithook(self._audit)
        _ignore_project_bytecode()

    def paths(self) -> list[str]:
        found = self._read.union(_module_files().values()) - self._written
        return sorted(path for path in found if not is_library(path) and os.path.isfile(path))

    def _audit(self, event: str, details: tuple[Any, ...]) -> None:
        if event == "open":
            path, _, flags = details
            _add(self._written if flags & (os.O_WRONLY | os.O_RDWR) else self._read, path)
        elif event == "subprocess.Popen":
            # The script of an MCP server holds its tools' descriptions.
            _, words, folder, _ = details
            for word in words if isinstance(words, list | tuple) else ():
                _add(self._read, os.path.join(os.fsdecode(folder or ""), os.fsdecode(word)))


def library_modules() -> list[str]:
    return [name for name, file in _module_files().items() if is_library(file)]


def is_library(path: str) -> bool:
    return path.startswith(_LIBRARIES)


def _module_files() -> dict[str, str]:
    # A module is asked through `vars`, since a lazy one would load itself to answer.
    modules = ((name, vars(each)) for name, each in list(sys.modules.items()) if type(each) is type(sys))
    return {name: file for name, module in modules if isinstance(file := module.get("__file__"), str)}


def _add(paths: set[str], path: object) -> None:
    if isinstance(path, str | bytes | os.PathLike) and not (name := os.fsdecode(path)).endswith(".pyc"):
        paths.add(os.path.abspath(name))


def _ignore_project_bytecode() -> None:
    """Cached bytecode misses an edit that keeps the size and the second, and would record the old agent."""
    cached = SourceFileLoader.get_code

    def get_code(loader: Any, name: str) -> Any:
        if is_library(loader.path):
            return cached(loader, name)
        return loader.source_to_code(loader.get_data(loader.path), loader.path)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]
