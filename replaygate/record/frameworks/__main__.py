"""Run by its path. Loads this folder as a package, and makes nothing else of replaygate importable."""

import importlib
import os
import sys
import types

if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("provider agent needs an interpreter of Python 3.11 or later")
    folder = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != folder]
    package = sys.modules["_replaygate_worker"] = types.ModuleType("_replaygate_worker")
    package.__path__ = [folder]
    importlib.import_module("_replaygate_worker.worker").main()
