"""Makes a Python that runs in a copy of a project import the copy, even if the project is installed editable.

The user's interpreter finds it on PYTHONPATH, so it uses only the standard library, as of Python 3.9.
"""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from typing import Any


def is_in(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder + os.sep)


def in_copy(path: str) -> str:
    original, copy = os.environ["REPLAYGATE_ORIGINAL"], os.environ["REPLAYGATE_COPY"]
    real = os.path.realpath(path)
    python = os.path.realpath(sys.base_prefix)
    is_pythons_own = is_in(real, python) and not is_in(original, python)
    if not is_in(real, original) or is_in(real, copy) or is_pythons_own:
        return path
    moved = copy + real[len(original) :]
    # The copy only links to a virtual environment in the project.
    return path if os.path.realpath(moved) == real else moved


class Redirected:
    """Wraps a finder that an editable install added."""

    def __init__(self, finder: Any) -> None:
        self._finder = finder

    def __getattr__(self, name: str) -> Any:
        return getattr(self._finder, name)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        spec = self._finder.find_spec(name, path, target)
        if spec is None or not spec.has_location or (moved := in_copy(spec.origin)) == spec.origin:
            return spec
        return spec_from_file_location(name, moved) if os.path.exists(moved) else None


def install() -> None:
    own_folder = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [in_copy(entry) for entry in sys.path if os.path.realpath(entry) != own_folder]
    for index, finder in enumerate(sys.meta_path):
        if hasattr(finder, "find_spec") and not finder.__module__.startswith("_frozen_importlib"):
            sys.meta_path[index] = Redirected(finder)
    # This module hides any other of its name, which must still run.
    if (hidden := PathFinder.find_spec("sitecustomize")) and hidden.loader:
        hidden.loader.exec_module(module_from_spec(hidden))


if __name__ == "sitecustomize":
    install()
