"""Runs fixtures against a stack, and writes the recording whole or not at all."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, suppress
from functools import partial
from itertools import chain

from msgspec import Struct, field, to_builtins

from replaygate.errors import InputError, PolicyError, ReplaygateError
from replaygate.files import atomic_writer
from replaygate.inspectors.secrets import SecretScanner
from replaygate.model.trace import JsonObject
from replaygate.policy.loading import read_policy
from replaygate.providers.base import Tokens
from replaygate.record.access import RETRIES, TIMEOUT, open_client
from replaygate.record.pool import run_all
from replaygate.record.replay.case import Performance, Scene
from replaygate.record.replay.journal import Journal, rows_in
from replaygate.record.replay.model_agent import play_with_model
from replaygate.record.replay.own_agent import OwnAgent
from replaygate.record.selection import fixtures_in, refuse_unsafe_output, with_ids
from replaygate.report.render.escaping import json_line
from replaygate.stack.fingerprint import fingerprint, watched_files
from replaygate.stack.fixtures import MAX_MISTAKES, Fixture
from replaygate.stack.loading import read_stack
from replaygate.stack.recording import Recording, read_recording, stored_path

JOBS = 4


class ReplayOptions(Struct, frozen=True, kw_only=True):
    paths: Sequence[str]
    stack: str
    out: str
    trials: int = 1
    ids: Sequence[str] = ()
    jobs: int = JOBS
    resume: bool = False
    timeout: float = TIMEOUT
    retries: int = RETRIES
    policy: str | None = None


class Totals(Struct):
    wanted: int = 0
    recorded: int = 0
    reused: int = 0
    calls: int = 0
    stopped: dict[str, int] = field(default_factory=dict)
    tokens: Tokens | None = None
    """None for the user's own agent."""


class Replay:
    """Reads and checks every input before anything is asked of a model."""

    def __init__(self, options: ReplayOptions, scanner: SecretScanner, tell: Callable[[str], None]) -> None:
        if any(path == "-" or (os.path.exists(path) and not _is_stored(path)) for path in options.paths):
            raise ReplaygateError("a recording names its fixtures, so they must be in a file and not a pipe")
        self._options, self._scanner, self._tell = options, scanner, tell
        # Without a policy, the preset says which arguments are commands.
        self._policy = read_policy(options.policy or "builtin:coding-agent")
        self._stack = read_stack(options.stack)
        for pattern, names in watched_files(self._stack).items():
            if not names:
                raise InputError(options.stack, None, f"watch: {pattern} matches no file")
        refuse_unsafe_output(options.out, [*options.paths, options.policy], self._stack)
        self._fingerprint = fingerprint(self._stack)
        self._stored_stack = stored_path(options.stack, options.out)
        self._stored_fixtures = tuple(stored_path(path, options.out) for path in options.paths)
        self._fixtures = fixtures_in(options.paths, tell)
        self._scenes = self._staged(with_ids(self._fixtures, options.ids))
        self._others = self._rows_of_other_ids() if options.ids else []
        self._journal = Journal(options.out)
        self._rows: dict[tuple[str, int], JsonObject] = {}
        if options.resume:
            self._reuse()
        self.totals = Totals(wanted=len(self._scenes) * options.trials, reused=len(self._rows))

    def run(self, advance: Callable[[], None]) -> bool:
        """Whether the recording was written. If not, the finished rows are in the journal."""
        pending = [
            (scene, trial)
            for scene in self._scenes.values()
            for trial in range(self._options.trials)
            if (scene.fixture.id, trial) not in self._rows
        ]
        try:
            if pending and not asyncio.run(self._record(pending, advance)):
                return False
        finally:
            if self._journal.is_new and not self.totals.recorded:
                self._journal.remove()
        self._write()
        return True

    def _staged(self, fixtures: list[Fixture]) -> dict[str, Scene]:
        scenes, mistakes = {}, []
        for fixture in fixtures:
            try:
                scenes[fixture.id] = Scene(fixture, self._stack, self._scanner)
            except InputError as mistake:
                mistakes.append(mistake)
        if mistakes:
            raise PolicyError(mistakes[:MAX_MISTAKES])
        if self._stack.settings.url and not any(scene.tools for scene in scenes.values()):
            self._tell(
                f"note: the model is offered no tool. Name a file of them as `tools` in {self._stack.file}"
            )
        return scenes

    def _rows_of_other_ids(self) -> list[JsonObject]:
        rows = []
        for row in rows_in(self._options.out):
            if isinstance(row, InputError):
                raise InputError(row.file, row.line, f"{row.cause}; --id would lose this row")
            if row["id"] not in self._scenes:
                rows.append(row)
        return rows

    def _reuse(self) -> None:
        """The model never sees `expect`, so a change to that alone needs no new answer."""
        for row in chain(rows_in(self._options.out), self._journal.rows()):
            if isinstance(row, InputError) or row["id"] not in self._scenes:
                continue
            scene = self._scenes[row["id"]]
            with suppress(ValueError):
                if (
                    (old := read_recording(row.get("recording")))
                    and old.stack_fingerprint == self._fingerprint
                    and old.fixture_fingerprint.get("context") == scene.fixture.fingerprint["context"]
                    and 0 <= row["trial"] < self._options.trials
                ):
                    self._keep(scene, row["trial"], row["candidate"], old.stopped)

    async def _record(self, pending: list[tuple[Scene, int]], advance: Callable[[], None]) -> bool:
        async def record(job: tuple[Scene, int]) -> None:
            scene, trial = job
            done = await play(scene)
            candidate = scene.stored(done.candidate, self._policy)
            self._journal.add(self._keep(scene, trial, candidate, done.stopped))
            self.totals.recorded += 1
            advance()

        def failed(job: tuple[Scene, int], error: ReplaygateError) -> None:
            scene, trial = job
            which = f"trial {trial}: " if self._options.trials > 1 else ""
            self._tell(f"error: {scene.fixture.mistake(f'{which}{error}')}")

        async with AsyncExitStack() as resources:
            play = await self._agent(resources)
            self._journal.open()
            return await run_all(pending, record, self._options.jobs, failed)

    async def _agent(self, resources: AsyncExitStack) -> Callable[[Scene], Awaitable[Performance]]:
        options, settings = self._options, self._stack.settings
        if settings.url is None:
            return OwnAgent(self._stack, options.timeout, self._scanner).play
        client = open_client(self._stack, "replay", timeout=options.timeout, retries=options.retries)
        self.totals.tokens = client.tokens
        return partial(play_with_model, await resources.enter_async_context(client), settings.max_steps)

    def _keep(self, scene: Scene, trial: int, candidate: JsonObject, stopped: str) -> JsonObject:
        model = self._stack.settings.model
        recording = Recording(
            stack=self._stored_stack,
            fixtures=self._stored_fixtures,
            model=model and self._scanner.mask(model),
            trials=self._options.trials,
            stopped=stopped,
            stack_fingerprint=self._fingerprint,
            fixture_fingerprint=scene.fixture.fingerprint,
        )
        row = {"id": scene.fixture.id, "trial": trial} | scene.row
        row |= {"candidate": candidate, "recording": to_builtins(recording)}
        self._rows[scene.fixture.id, trial] = row
        return row

    def _write(self) -> None:
        with atomic_writer(self._options.out) as out:
            out.writelines(json_line(row) + "\n" for row in self._in_input_order())
        # Under --id, an older journal may hold the work of other fixtures.
        if self._journal.is_new or not self._options.ids:
            self._journal.remove()
        totals = self.totals
        for row in self._rows.values():
            totals.calls += len(row["candidate"].get("tool_calls") or ())
            stopped = row["recording"]["stopped"]
            totals.stopped[stopped] = totals.stopped.get(stopped, 0) + 1
        if fingerprint(self._stack) != self._fingerprint:
            self._tell("warning: a watched file changed during the run, so the recording is already stale")

    def _in_input_order(self) -> list[JsonObject]:
        places = {fixture.id: place for place, fixture in enumerate(self._fixtures)}
        rows = [*self._rows.values(), *self._others]
        return sorted(rows, key=lambda row: (places.get(row["id"], len(places)), row["id"], row["trial"]))


def _is_stored(path: str) -> bool:
    return os.path.isfile(path) or os.path.isdir(path)
