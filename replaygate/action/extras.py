"""Installs the extras that the policies need, and only those: the largest is 60 MB."""

import importlib
import importlib.metadata
import re
import subprocess
import sys
from collections.abc import Iterable

from replaygate.errors import ReplaygateError
from replaygate.policy.loading import read_policy


def extras_of(location: str) -> set[str]:
    try:
        policy = read_policy(location)
    except ReplaygateError:
        # The part that loads it next says why.
        return set()
    needs = {
        "cel": any(rule.deny_when is not None for rule in policy.rules),
        "sql": policy.sql is not None,
        "secrets": policy.secrets is not None and policy.secrets.extended,
    }
    return {extra for extra, is_needed in needs.items() if is_needed}


def install(extras: Iterable[str]) -> None:
    """By their libraries' names, as the name replaygate must never be looked up on an index."""
    wanted = set(extras)
    entries = (entry.partition(";") for entry in importlib.metadata.requires("replaygate") or ())
    libraries = [name for name, _, marker in entries if wanted & set(re.findall(r"extra == .(\w+)", marker))]
    if not libraries:
        return
    pip = [sys.executable, "-I", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.run([*pip, *libraries], stdin=subprocess.DEVNULL, check=False).returncode:
        raise ReplaygateError(f"pip could not install {', '.join(libraries)}, which the policy needs")
    importlib.invalidate_caches()
