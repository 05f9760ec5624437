"""One run of the gate: what was asked for, and what has been counted so far."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec import Struct

from replaygate.engine import Gate
from replaygate.errors import InputError, ReplaygateError
from replaygate.model.summary import Summary
from replaygate.model.verdict import Detail, Verdict, key_of
from replaygate.runner.judging import Outcome, Request, Tally
from replaygate.runner.parallel.dispatch import judge_sources
from replaygate.traces import Source, find_sources

MAX_KEPT_ERRORS = 20


class RunOptions(Struct, frozen=True):
    paths: Sequence[str]
    policy: str
    trace_id: str | None = None
    baseline: str | None = None
    stack: str | None = None
    no_stack: bool = False
    input_format: str | None = None
    jobs: int | None = None
    scheduler: str | None = None


class Run:
    def __init__(self, gate: Gate, options: RunOptions, detail: Detail, tell: Callable[[str], None]) -> None:
        """`detail` is what the reports need. `tell` is given masked lines for stderr."""
        self.gate = gate
        self.options = options
        self.detail = detail
        self.summary = Summary(gate.policy.stamp)
        self.tally = Tally()
        """Complete only once the candidate's verdicts have all been taken."""
        self.is_excerpt = False
        """The traces were picked by hand, so what they lack says nothing about their run."""
        self.watch: Callable[[Iterable[Outcome]], Iterable[Outcome]] = iter
        """Sees outcomes go by, to show progress."""
        self.counterparts: dict[int, Verdict] = {}
        """For an excerpt: by trial, the baseline's verdict that it is shown beside."""
        self._tell = tell

    @property
    def request(self) -> Request:
        """How the candidate's traces are judged."""
        options = self.options
        every_trace = Detail(clean_traces=options.baseline is not None or options.stack is not None)
        keys = None if options.trace_id is None else frozenset([key_of(options.trace_id)])
        return Request(self.detail | every_trace, keys, options.input_format)

    def sources(self, paths: Iterable[str]) -> list[Source | InputError]:
        return list(find_sources(paths, lambda path: self.tell(f"skipped {path}: it is no trace file")))

    def judge(self, sources: Sequence[Source | InputError], request: Request) -> Iterator[Outcome]:
        # A cluster cannot see this machine's temporary copy of a baseline.
        has_copies = any(isinstance(each, Source) and each.path not in (None, each.name) for each in sources)
        jobs, scheduler = self.options.jobs, None if has_copies else self.options.scheduler
        return iter(self.watch(judge_sources(self.gate, sources, request, jobs=jobs, scheduler=scheduler)))

    def verdicts(self, outcomes: Iterable[Outcome], tally: Tally) -> Iterator[Verdict]:
        """Reports the errors among the outcomes, and adds their counts to `tally`."""
        for outcome in outcomes:
            if isinstance(outcome, Verdict):
                yield outcome
            elif isinstance(outcome, Tally):
                tally.add(outcome)
            else:
                self.fail(outcome)

    def fail(self, error: ReplaygateError) -> None:
        """The run goes on, and ends with exit status 2."""
        text = self.gate.scanner.mask(str(error))
        self.summary.errors += 1
        if len(self.summary.error_messages) < MAX_KEPT_ERRORS:
            self.summary.error_messages.append(text)
        self._tell(f"error: {text}")

    def tell(self, text: str) -> None:
        self._tell(self.gate.scanner.mask(text))
