"""The options of a whole replay, and the part of them that a single trial needs."""

from collections.abc import Sequence

from msgspec import Struct

from replaygate.engine import Gate
from replaygate.inspectors.secrets import SecretScanner
from replaygate.policy.loading import read_policy
from replaygate.policy.resolved import ResolvedPolicy
from replaygate.record.access import RETRIES, TIMEOUT

JOBS = 4


class ReplayOptions(Struct, frozen=True, kw_only=True):
    paths: Sequence[str]
    stack: str
    out: str
    trials: int = 1
    ids: Sequence[str] = ()
    jobs: int = JOBS
    resume: bool = False
    offline: bool = False
    timeout: float = TIMEOUT
    retries: int = RETRIES
    policy: str | None = None
    base: str | None = None
    budget: int | None = None
    """The most retrials. The default grows with the number of fixtures."""


class TrialOptions(Struct, frozen=True):
    scanner: SecretScanner
    policy: ResolvedPolicy
    """Says which arguments are shell commands, in which a secret's placeholder must be quoted."""
    timeout: float
    retries: int


def trial_options(policy: str | None, timeout: float = TIMEOUT, retries: int = RETRIES) -> TrialOptions:
    if not policy:
        return TrialOptions(SecretScanner(), read_policy("builtin:coding-agent"), timeout, retries)
    gate = Gate.load(policy)
    return TrialOptions(gate.scanner, gate.policy, timeout, retries)
