"""`replay --resume --offline`: reruns the agent on each stale row, against that row's stored replies."""

import asyncio
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager

from msgspec import Struct
from msgspec.structs import replace

from replaygate.errors import InputError, ReplaygateError
from replaygate.model.trace import JsonObject
from replaygate.record.pool import run_all
from replaygate.record.replay.agents.framework import open_offline
from replaygate.record.replay.case import Case
from replaygate.record.replay.options import ReplayOptions
from replaygate.record.replay.output import (
    journal_path,
    open_journal,
    read_rows,
    recorded_row,
    write_recording,
)
from replaygate.record.replay.plan import Plan, make_plan
from replaygate.record.replay.project_files import ProjectFiles
from replaygate.record.replay.traffic.replies import NotStoredError, StoredReplies
from replaygate.record.replay.traffic.storing import Traffic, read_traffic
from replaygate.record.replay.trial import Trial, trial_of
from replaygate.stack.fingerprint import FILE, CurrentStack
from replaygate.stack.recording import Recording, read_recording, replay_command
from replaygate.stack.retrials import keep_retrials

_NO_TRAFFIC = (
    "its recording holds no exchanges with the model. Only `provider: agent` stores them, "
    "and only for a model client that uses httpx"
)


class OfflineResult(Struct, frozen=True):
    kept: int
    """Rows that were fresh already."""
    renewed: int
    changed: list[str]
    """The fixtures whose renewed row has another outcome than it had."""
    stale: dict[str, list[str]]
    """For each cause, which may have several lines, the trials that stay stale for it."""
    remedy: str
    """The command that records those."""


class _Stored(Struct, frozen=True):
    row: JsonObject
    recording: Recording


class _Job(Struct):
    case: Case
    number: int
    trials: int
    stored: list[_Stored]
    """The journal's rows come before the recording's, as they are newer."""
    usable: list[tuple[_Stored, Traffic]] = []
    outcome: tuple[_Stored, Trial] | None = None
    cause: str = "it was not tried, after so many failures"


def replay_offline(
    options: ReplayOptions,
    notify: Callable[[str], None],
    progress: Callable[[int], AbstractContextManager[Callable[[], None]]],
) -> OfflineResult:
    """A row that cannot be renewed is left as it is. Raises ReplaygateError, and then changes nothing."""
    plan = make_plan(replace(options, resume=False), notify)
    files = ProjectFiles(plan.stack, [*options.paths, options.out, journal_path(options.out)])
    with open_journal(options.out):
        rows = _recorded_rows(options.out)
        jobs, current, pending = list(_jobs(plan, rows)), CurrentStack(plan.stack), []
        for job in jobs:
            if fresh := next((each for each in job.stored if _is_fresh(each, job.case, current)), None):
                old = fresh.recording
                trial = Trial(job.case, job.number, fresh.row["candidate"], old.stopped, old.missing_result)
                rows[_key(trial.row)] = _row(plan, job, fresh, trial, old.stack_fingerprint)
            else:
                _read_traffic(job, plan)
                pending.append(job)
        if runnable := [job for job in pending if job.usable]:
            with progress(len(runnable)) as advance:
                asyncio.run(_rerun(plan, runnable, files, advance))
            _refuse_changed_files(plan, files)
        renewed = [(job, *job.outcome) for job in pending if job.outcome]
        for job, stored, trial in renewed:
            rows[_key(trial.row)] = _row(plan, job, stored, trial, files.parts)
        # While a fixture lacks its row, that of one that is gone may be the same under another id.
        keeps_all, known = options.ids or len(renewed) < len(pending), set(plan.fixture_ids)
        kept = (row for row in rows.values() if keeps_all or row["id"] in known)
        write_recording(options.out, kept, plan.fixture_ids)
    changed = [trial.case.fixture.id for _, stored, trial in renewed if not _is_same(stored, trial)]
    trials = max(job.trials for job in jobs)
    remedy = replay_command(options.paths, options.stack, options.out, trials, options.policy)
    return OfflineResult(
        len(jobs) - len(pending), len(renewed), sorted(set(changed)), _causes(pending), remedy
    )


def _key(row: JsonObject) -> tuple[str, int]:
    return row["id"], row["trial"]


def _recorded_rows(out: str) -> dict[tuple[str, int], JsonObject]:
    if not os.path.isfile(out):
        raise ReplaygateError(f"{out} does not exist, so there are no stored replies. Record it with a key")
    rows: dict[tuple[str, int], JsonObject] = {}
    for row in read_rows(out):
        if isinstance(row, InputError):
            raise InputError(row.file, row.line, f"{row.cause}; --offline would lose this row")
        if rows.setdefault(_key(row), row) != row:
            raise InputError(out, None, f"{row['id']} has two rows for one trial; --offline would lose one")
    return rows


def _jobs(plan: Plan, recorded: dict[tuple[str, int], JsonObject]) -> Iterator[_Job]:
    """A fixture keeps the trials that it has, even without --trials, since they were paid for."""
    journal = (row for row in read_rows(journal_path(plan.options.out)) if not isinstance(row, InputError))
    stored: dict[str, list[_Stored]] = {}
    for row in reversed([*recorded.values(), *journal]):
        try:
            if recording := read_recording(row.get("recording")):
                stored.setdefault(row["id"], []).append(_Stored(row, recording))
        except ValueError as error:
            raise InputError(plan.options.out, None, f"{row['id']}: {error}") from None
    for case in dict.fromkeys(case for case, _ in plan.pending):
        own = stored.get(case.fixture.id, [])
        trials = max([plan.options.trials, *(each.recording.trials for each in own)])
        for number in range(trials):
            yield _Job(case, number, trials, [each for each in own if each.row["trial"] == number])


def _is_fresh(stored: _Stored, case: Case, current: CurrentStack) -> bool:
    is_same_context = (
        stored.recording.fixture_fingerprint.get("context") == case.fixture.fingerprint["context"]
    )
    return is_same_context and not current.changed_parts(stored.recording.stack_fingerprint)


def _read_traffic(job: _Job, plan: Plan) -> None:
    cause = _NO_TRAFFIC if job.stored else "it was never recorded"
    for stored in job.stored:
        try:
            if plan.stack.settings.agent and stored.recording.traffic is not None:
                job.usable.append((stored, read_traffic(stored.recording.traffic)))
        except ReplaygateError as error:
            cause = str(error)
    if not job.usable:
        job.cause = cause


async def _rerun(plan: Plan, jobs: list[_Job], files: ProjectFiles, advance: Callable[[], None]) -> None:
    async def rerun(job: _Job) -> None:
        for stored, traffic in job.usable:
            try:
                result = await agent.run(job.case, StoredReplies(traffic, job.case))
            except NotStoredError as error:
                job.cause = str(error)
            else:
                files.add(result.files)
                job.outcome = stored, trial_of(result, job.case, job.number)
                break
        advance()

    def failed(job: _Job, error: ReplaygateError) -> None:
        job.cause = str(error)

    traffics = [traffic for job in jobs for _, traffic in job.usable]
    async with open_offline(plan.stack, plan.trial_options, traffics) as agent:
        await run_all(jobs, rerun, plan.options.jobs, failed, lambda job: job.case)


def _refuse_changed_files(plan: Plan, files: ProjectFiles) -> None:
    if changed := CurrentStack(plan.stack).changed_parts(plan.recording.stack_fingerprint | files.parts):
        raise ReplaygateError(
            f"{', '.join(part.removeprefix(FILE) for part in changed)} changed during the run, so nothing "
            "was renewed. If the agent itself writes a file, have git ignore it"
        )


def _is_same(stored: _Stored, trial: Trial) -> bool:
    return bool(stored.row["candidate"] == trial.candidate and stored.recording.stopped == trial.stopped)


def _row(plan: Plan, job: _Job, stored: _Stored, trial: Trial, parts: dict[str, str]) -> JsonObject:
    trial = replace(trial, traffic=trial.traffic or stored.recording.traffic)
    return keep_retrials(stored.row, recorded_row(trial, replace(plan.recording, trials=job.trials), parts))


def _causes(jobs: list[_Job]) -> dict[str, list[str]]:
    causes: dict[str, list[str]] = {}
    for job in jobs:
        if job.outcome is None:
            which = f" (trial {job.number})" if job.trials > 1 else ""
            causes.setdefault(job.cause, []).append(job.case.fixture.id + which)
    return causes
