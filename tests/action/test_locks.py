"""Holds the Action's lock files to pyproject.toml. When one of these fails, run `make lock`."""

import re
import subprocess
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from replaygate.action import extras
from replaygate.errors import ReplaygateError
from tests.action.runner import STEPS
from tests.support import ROOT

SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text())
REQUIRED = {
    "base": [*SETTINGS["build-system"]["requires"], *SETTINGS["project"]["dependencies"]],
    **{extra: SETTINGS["project"]["optional-dependencies"][extra] for extra in extras.IS_NEEDED},
}
PIN = re.compile(r"([\w-]+)==([\w.]+)(?: ; [^\\\n/]+)?(?: \\\n +--hash=sha256:[0-9a-f]{64})+\n")


def lock(name):
    return (extras.LOCKS / f"{name}.txt").read_text()


@pytest.mark.parametrize("name", REQUIRED)
def test_a_lock_file_pins_what_pyproject_requires(name):
    assert re.findall(r"(?m)^# requires: (.*)", lock(name)) == REQUIRED[name]
    pins = dict(PIN.findall(lock(name)))
    for requirement in map(Requirement, REQUIRED[name]):
        assert pins[canonicalize_name(requirement.name)] in requirement.specifier


@pytest.mark.parametrize("name", REQUIRED)
def test_a_lock_file_holds_hashed_pins_and_no_index_or_path(name):
    assert re.sub(r"(?m)^#[^/\n]*\n", "", PIN.sub("", lock(name))) == ""


def test_the_lock_files_agree_and_none_is_left_over():
    pins = {pin for name in REQUIRED for pin in PIN.findall(lock(name))}
    assert len(pins) == len(dict(pins))
    assert {path.stem for path in extras.LOCKS.iterdir()} == REQUIRED.keys()


def test_the_install_step_takes_packages_from_the_lock_file_alone():
    locked, own = (line for line in STEPS["install"]["run"].splitlines() if line.startswith('"${pip'))
    assert "--require-hashes" in locked
    assert f"/{extras.LOCKS.relative_to(ROOT)}/base.txt" in locked
    assert "--no-index" in own


def test_extras_come_from_their_lock_files(monkeypatch):
    commands = []

    def failing_pip(command, **_):
        commands.append(command)
        return subprocess.CompletedProcess(command, 1)

    monkeypatch.setattr(subprocess, "run", failing_pip)
    extras.install([])
    with pytest.raises(ReplaygateError, match="cel, sql"):
        extras.install(["sql", "cel", "sql"])
    (command,) = commands
    assert "--require-hashes" in command
    assert command[-2:] == [f"--requirement={extras.LOCKS / name}.txt" for name in ("cel", "sql")]
