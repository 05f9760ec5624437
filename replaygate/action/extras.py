"""Installs the extras that the policies need, and only those: the largest is 60 MB."""

import importlib
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from replaygate.errors import ReplaygateError
from replaygate.policy.loading import read_policy
from replaygate.policy.resolved import ResolvedPolicy

LOCKS = Path(__file__).with_name("locks")
"""`base.txt`, and a file for each extra below. `make lock` writes them."""

IS_NEEDED: dict[str, Callable[[ResolvedPolicy], bool]] = {
    "cel": lambda policy: any(rule.deny_when or rule.when for rule in policy.rules),
    "sql": lambda policy: policy.sql is not None,
    "secrets": lambda policy: policy.secrets is not None and policy.secrets.extended,
    "personal": lambda policy: policy.personal_data is not None,
}


def extras_of(location: str) -> set[str]:
    try:
        policy = read_policy(location)
    except ReplaygateError:
        # The part that loads it next says why.
        return set()
    return {extra for extra, is_needed in IS_NEEDED.items() if is_needed(policy)}


def install(extras: Iterable[str]) -> None:
    """Wheels only, since building a package would fetch tools that no lock file names."""
    if not (wanted := sorted(set(extras))):
        return
    pip = [sys.executable, "-I", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    pip += ["--require-hashes", "--only-binary=:all:"]
    pip += [f"--requirement={LOCKS / f'{extra}.txt'}" for extra in wanted]
    if subprocess.run(pip, stdin=subprocess.DEVNULL, check=False).returncode:
        raise ReplaygateError(f"pip could not install the extras that the policy needs: {', '.join(wanted)}")
    importlib.invalidate_caches()
