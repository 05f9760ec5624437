"""What `replay --base` compares with: the stack and the recording as they are at a git ref."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from replaygate.baseline.noisy_status import noisy_entries
from replaygate.engine import Gate
from replaygate.errors import InputError, ReplaygateError
from replaygate.model.trace import Trace
from replaygate.model.verdict import Detail, Verdict
from replaygate.record.access import key_for
from replaygate.record.checkout import Checkout, checkout_at
from replaygate.record.replay.options import ReplayOptions
from replaygate.runner.judging import Request, judge_stream
from replaygate.stack.fingerprint import differing, fingerprint
from replaygate.stack.loading import Stack
from replaygate.traces import Source, read_source


@contextmanager
def open_base(options: ReplayOptions, notify: Callable[[str], None]) -> Iterator["Base | None"]:
    """None if there is nothing to compare. An unusable base is refused before anything is paid for."""
    if options.base is None:
        yield None
        return
    if options.policy is None:
        raise ReplaygateError("--base needs --policy, which says what is a finding and which ones are noisy")
    gate = Gate.load(options.policy)
    with checkout_at(options.base, options.stack) as checkout:
        if noisy_entries(gate.policy)[0]:
            yield Base(checkout, options.out, gate, notify)
        else:
            notify(
                f"note: {options.policy} lists nothing under regression.noisy, so --base has nothing to retry"
            )
            yield None


class Base:
    def __init__(self, checkout: Checkout, out: str, gate: Gate, notify: Callable[[str], None]) -> None:
        self.ref, self.gate, self._checkout = checkout.ref, gate, checkout
        self.verdicts = self.judged(self._recorded_traces(out))
        self._stack = checkout.read_stack()
        try:
            key_for(self._stack)
        except InputError as error:
            raise ReplaygateError(f"the stack at {self.ref} cannot be run: {error}") from None
        if parts := self._parts_changed_since_recorded():
            notify(
                f"warning: {out} at {self.ref} is stale there ({', '.join(parts)}). Retrials compare with "
                f"the stack at {self.ref}, so they cannot see what a change before that did"
            )

    def judged(self, traces: Iterable[Trace | InputError]) -> list[Verdict]:
        """As `check --baseline` judges them. Raises the first InputError."""
        verdicts = []
        for outcome in judge_stream(self.gate, traces, Request(Detail(clean_traces=True), retrials=True)):
            if isinstance(outcome, InputError):
                raise outcome
            if isinstance(outcome, Verdict):
                verdicts.append(outcome)
        return verdicts

    def runnable_stack(self) -> Stack:
        stack = self._checkout.runnable(self._stack)
        command = tuple(map(self._in_copy, stack.settings.command))
        return replace(stack, settings=replace(stack.settings, command=command))

    def as_named(self, text: str) -> str:
        return self._checkout.as_named(text)

    def refuse_changed_files(self, paths: Iterable[str]) -> None:
        """An old agent that runs today's code would fail as the new one does, and so excuse it."""
        checkout = self._checkout
        for path in paths:
            if (name := self._changed.get(os.path.realpath(path))) is None:
                continue
            # Git also lists a file that was only touched.
            if os.path.isfile(path) and checkout.original_bytes(name) != Path(path).read_bytes():
                raise ReplaygateError(
                    f"the agent uses {os.path.relpath(path)} by an absolute path, so it cannot be run as "
                    f"it was at {self.ref}. Name it relative to the stack file, or to __file__"
                )

    def _in_copy(self, word: str) -> str:
        """A command may name its script by an absolute path, which would run today's code."""
        checkout = self._checkout
        name = checkout.name_of(word) if os.path.isabs(word) else None
        return str(checkout.root / name) if name and checkout.original_bytes(name) is not None else word

    @cached_property
    def _changed(self) -> dict[str, str]:
        """By real path, each changed file's name in the project."""
        paths = {self._checkout.original / name: name for name in self._checkout.changed_files()}
        return {
            str(path): name for path, name in paths.items() if not path.is_relative_to(self._checkout.root)
        }

    def _recorded_traces(self, out: str) -> Iterator[Trace | InputError]:
        # A file that git ignores is located in its own place, where it would be compared with itself.
        copy = Path(self._checkout.locate(out))
        if not (copy.is_relative_to(self._checkout.root) and copy.is_file()):
            cause = f"is not in {self.ref}, so there is nothing to compare with. Record it without --base"
            raise InputError(out, None, cause)
        return iter(read_source(Source(self.as_named(str(copy)), str(copy))))

    def _parts_changed_since_recorded(self) -> list[str]:
        """Only the settings, the prompt and the tools, as the other files may not have been copied."""
        now = fingerprint(self._stack)
        recorded = ((each.recording or {}).get("stack_fingerprint") for each in self.verdicts)
        parts = {part for then in recorded if isinstance(then, dict) for part in differing(then, now)}
        return sorted(part for part in parts if ":" not in part)
