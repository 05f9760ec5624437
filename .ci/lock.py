"""Writes the Action's lock files with the newest versions that pyproject.toml allows. Run by `make lock`."""

import subprocess
import sys
import tomllib
from pathlib import Path

import yaml

from replaygate.action.extras import IS_NEEDED, LOCKS

ROOT = Path(__file__).parents[1]


def write_lock(name: str, requirements: list[str], *options: str) -> None:
    python = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][0]["with"]["python-version"]
    command = [sys.executable, "-m", "uv", "pip", "compile", "-", "--quiet", "--native-tls", "--universal"]
    command += [f"--python-version={python}", "--generate-hashes", "--no-header", "--no-annotate", *options]
    pins = subprocess.check_output(command, input="\n".join(requirements), text=True)
    asked = "".join(f"# requires: {requirement}\n" for requirement in requirements)
    (LOCKS / f"{name}.txt").write_text(f"# Written by `make lock`. Do not edit.\n{asked}{pins}")


if __name__ == "__main__":
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    project = settings["project"]
    write_lock("base", [*settings["build-system"]["requires"], *project["dependencies"]])
    # Extras are installed together, so each must agree with the files before it.
    earlier = [f"--constraint={LOCKS / 'base.txt'}"]
    for extra in IS_NEEDED:
        write_lock(extra, project["optional-dependencies"][extra], *earlier)
        earlier.append(f"--constraint={LOCKS / f'{extra}.txt'}")
