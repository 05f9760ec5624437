"""The Python API. docs/python.md says which attributes of its types are promised."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from replaygate.engine import Gate
from replaygate.errors import InputError as InputError
from replaygate.errors import PolicyError as PolicyError
from replaygate.errors import ReplaygateError as ReplaygateError
from replaygate.inspectors.secrets import SecretScanner
from replaygate.model.trace import Trace as Trace
from replaygate.model.verdict import Finding as Finding
from replaygate.model.verdict import Verdict as Verdict
from replaygate.runner.inputs import find_inputs, read_inputs
from replaygate.service.decider import Decider
from replaygate.service.decision import Decision as Decision
from replaygate.service.once import decide_once
from replaygate.traces import NAME, as_json, trace_of, with_approvals


class Policy:
    """A compiled policy, from `load_policy`. Load it once and judge many traces with it."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._decider = Decider(gate)
        stamp = gate.policy.stamp
        self.name, self.version, self.digest = stamp.name, stamp.version, stamp.digest

    def __repr__(self) -> str:
        return f"<Policy {self.name} {self.version}>"


def load_policy(path: str | os.PathLike[str]) -> Policy:
    """`path` may also be `git:REF:PATH` or `builtin:NAME`. Raises PolicyError, which lists every mistake."""
    try:
        return Policy(Gate.load(path))
    except PolicyError as error:
        raise PolicyError(_masked(mistake, SecretScanner()) for mistake in error.mistakes) from None


def read_traces(path: str | os.PathLike[str]) -> Iterator[Trace]:
    """The traces of a file or folder, one at a time. Raises InputError at a record that cannot be read."""
    for trace in read_inputs(find_inputs([os.fspath(path)], lambda _: None)):
        if isinstance(trace, InputError):
            raise _masked(trace, SecretScanner())
        yield trace


def judge(trace: object, policy: Policy, *, approvals: Sequence[dict[str, Any]] | None = None) -> Verdict:
    """`trace` is a Trace, a native row, one conversation in any known format, or a framework's run result.

    `approvals` lists what a person approved, as a row does, for a result that keeps no record of it.
    Waivers and baselines act on a whole run, so `replaygate check` applies them and this does not.
    """
    try:
        read = trace if isinstance(trace, Trace) else trace_of(trace)
        return policy._gate.judge(read if approvals is None else with_approvals(read, approvals))
    except InputError as error:
        raise _masked(error, policy._gate.scanner) from None


def decide(call: dict[str, Any], policy: Policy, *, log: str | os.PathLike[str] | None = None) -> Decision:
    """Allow, deny or review one call before it runs. It may wait for the judge, where the policy has one.

    Raises InputError for a call that cannot be read, and ReplaygateError if `log` cannot be written.
    """
    try:
        proposal = policy._decider.read(as_json(call), NAME)
    except InputError as error:
        raise _masked(error, policy._gate.scanner) from None
    return decide_once(proposal, policy._decider, None if log is None else os.fspath(log))


def _masked(error: InputError, scanner: SecretScanner) -> InputError:
    return InputError(error.file, error.line, scanner.mask(error.cause))
