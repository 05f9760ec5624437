"""The plugin's settings. A flag is relative to where pytest was started, and a setting to its own file."""

import os
from pathlib import Path

import pytest

from replaygate.runner.options import DEFAULT_POLICY


def trace_paths(config: pytest.Config) -> list[str]:
    if given := config.getoption("replaygate_traces"):
        return [from_here(config.invocation_params.dir, path) for path in given]
    return [from_here(_settings_folder(config), path) for path in config.getini("replaygate_traces")]


def policy_path(config: pytest.Config) -> str:
    return optional_path(config, "policy") or from_here(_settings_folder(config), DEFAULT_POLICY)


def optional_path(config: pytest.Config, name: str) -> str | None:
    if given := config.getoption(f"replaygate_{name}"):
        return from_here(config.invocation_params.dir, given)
    written = config.getini(f"replaygate_{name}")
    return from_here(_settings_folder(config), written) if written else None


def from_here(folder: Path, path: str) -> str:
    """As short as the working folder allows, so that findings read as those of `replaygate check` do."""
    if path.startswith(("git:", "builtin:")):
        return path
    whole, here = Path(os.path.normpath(folder / path)), Path.cwd()
    short = str(whole.relative_to(here) if whole.is_relative_to(here) else whole)
    return str(whole) if short == "-" else short


def _settings_folder(config: pytest.Config) -> Path:
    return config.inipath.parent if config.inipath else config.rootpath
