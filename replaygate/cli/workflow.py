"""The steps of the workflow of `init --agent` that install the agent and rerun it offline."""

import os
import re
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import PurePosixPath

from replaygate.stack.loading import Stack

# Each installs into the active environment. The first file that the project has decides.
_INSTALLERS = {
    "uv.lock": "pipx run uv sync --locked --active",
    "poetry.lock": "pipx run poetry install",
    "pdm.lock": "pipx run pdm sync",
    "Pipfile.lock": "pipx run pipenv sync",
    "requirements.lock": "python -m pip install -r requirements.lock",
    "requirements.txt": "python -m pip install -r requirements.txt",
    "pyproject.toml": "python -m pip install -e .",
    "setup.py": "python -m pip install -e .",
}
_NO_INSTALLER = "# Install the agent's dependencies here."
# Whatever a policy may come to need.
_PACKAGE = "replaygate[cel,personal,secrets,sql]"
_VERSION = "import sys; print(*sys.version_info[:2], sep='.')"


def offline_commands(stack: Stack, action: str, replay: str) -> list[str]:
    """replaygate gets an environment of its own, unless the stack runs the agent in replaygate's."""
    own = '"$RUNNER_TEMP/replaygate"'
    agents = shlex.quote(folder) if (folder := _environment(stack)) else '"$RUNNER_TEMP/agent"'
    if stack.settings.interpreter is None:
        agents = own
    return [
        *(f"python -m venv {each}" for each in dict.fromkeys((own, agents))),
        f"source {agents}/bin/activate",
        _installer() or _NO_INSTALLER,
        f'{own}/bin/python -m pip install "{_PACKAGE} @ {_source(action)}"',
        f"{own}/bin/{replay}",
    ]


def offline_advice(stack: Stack, workflow: str) -> list[str]:
    """What the user must still do before those commands can work."""
    advice = (
        [] if _installer() else [f"In {workflow}, add the command that installs the agent's dependencies."]
    )
    interpreter = stack.settings.interpreter or ""
    if os.path.dirname(interpreter) and _environment(stack) is None:
        advice.append(f"CI will lack {interpreter}. In {stack.file}, name a Python such as .venv/bin/python.")
    return advice


def python_version(stack: Stack) -> str:
    """The agent's own, since a tool's schema and description can differ between versions."""
    with suppress(OSError):
        said = subprocess.run([stack.interpreter, "-c", _VERSION], capture_output=True, check=False).stdout
        if found := re.fullmatch(rb"(\d+\.\d+)\s*", said):
            return found[1].decode()
    return f"{sys.version_info.major}.{sys.version_info.minor}"


def _environment(stack: Stack) -> str | None:
    """The virtual environment that the stack names, if another checkout can have it too."""
    path = PurePosixPath(stack.settings.interpreter or "")
    is_portable = not str(path).startswith(("/", "~")) and path.parent.name == "bin" and len(path.parts) > 2
    return f"./{path.parent.parent}" if is_portable else None


def _installer() -> str | None:
    return next((command for file, command in _INSTALLERS.items() if os.path.isfile(file)), None)


def _source(action: str) -> str:
    if action.startswith("./"):
        return f"file://$GITHUB_WORKSPACE/{action.removeprefix('./')}"
    path, _, ref = action.partition("@")
    owner, name, *folder = path.split("/", 2)
    return f"git+https://github.com/{owner}/{name}@{ref}" + "".join(
        f"#subdirectory={each}" for each in folder
    )
