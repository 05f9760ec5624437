"""Runs the checks for the service: at once where they are sure to be quick, and else in a worker process."""

import os
import pickle
from functools import lru_cache
from typing import TypeAlias

import anyio
import anyio.to_process

from replaygate.checks.selection import KeyNames
from replaygate.engine import Gate
from replaygate.inspectors.tree import flatten
from replaygate.service.audit import stored_row
from replaygate.service.decider import Decider, Ruling
from replaygate.service.proposal import Proposal

SMALL_BODY = 2048
CHECK_SECONDS = 20
WORKERS = min(max(os.cpu_count() or 2, 2), 8)
"""At least two, so that one slow body does not hold up the other large ones."""

_NAME = "body"

Checked: TypeAlias = tuple[Ruling, str | None]
"""The ruling, and the audit log's row if there is a log."""


class Checker:
    """One policy, compiled. A request keeps the checker that it began with, whatever is reloaded."""

    def __init__(self, gate: Gate, *, logs: bool) -> None:
        self.decider = Decider(gate)
        self._logs = logs
        self._pickled_policy = pickle.dumps(gate.policy)
        self._sql = KeyNames(gate.policy.sql.arguments if gate.policy.sql else ())

    async def check(self, body: bytes, workers: anyio.CapacityLimiter) -> Checked:
        """Raises InputError, masked, TimeoutError, or BrokenWorkerProcess if two workers die on it."""
        if len(body) <= SMALL_BODY:
            proposal = self.decider.read_body(body, _NAME)
            if not self._holds_sql(proposal):
                return self.rule(proposal)
        # A thread would hold the interpreter's lock, and could not be stopped.
        with anyio.fail_after(CHECK_SECONDS):
            try:
                return await self._in_worker(body, workers)
            except anyio.BrokenWorkerProcess:
                # The system may have killed it for memory. A check has no effect, so it can run again.
                return await self._in_worker(body, workers)

    async def _in_worker(self, body: bytes, workers: anyio.CapacityLimiter) -> Checked:
        return await anyio.to_process.run_sync(
            _check_in_worker, self._pickled_policy, self._logs, body, cancellable=True, limiter=workers
        )

    def rule(self, proposal: Proposal) -> Checked:
        return self.decider.rule(proposal), stored_row(proposal, self.decider.gate) if self._logs else None

    def _holds_sql(self, proposal: Proposal) -> bool:
        """The SQL parser backtracks, so that even a short query can take seconds."""
        return bool(self._sql.entries) and self._sql.any_in(flatten(proposal.trace.calls[0].arguments).keys)


def _check_in_worker(policy: bytes, logs: bool, body: bytes) -> Checked:
    checker = _compiled(policy, logs)
    return checker.rule(checker.decider.read_body(body, _NAME))


@lru_cache(maxsize=2)
def _compiled(policy: bytes, logs: bool) -> Checker:
    return Checker(Gate(pickle.loads(policy)), logs=logs)
