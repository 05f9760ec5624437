"""A run: judge the traces, compare them with their stack and their baseline, and sum them up.

Each stage is a generator of events, so a run of any size takes little memory. The stages that most runs do
not need are imported only when they are used.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from replaygate.model.verdict import Verdict
from replaygate.runner.events import Event, Note, UnusedWaivers
from replaygate.runner.inputs import opening_tally, skipped_line
from replaygate.runner.judging import Outcome, Tally
from replaygate.runner.parallel.dispatch import judge_sources
from replaygate.runner.plan import RunPlan
from replaygate.runner.summarize import RunResult, Summarizer
from replaygate.traces import find_sources


def run(
    plan: RunPlan,
    show: Callable[[Verdict], None],
    tell: Callable[[str], None] = lambda _: None,
    outcomes: Iterable[Outcome] | None = None,
) -> RunResult:
    """Gives `show` each final verdict in input order, and `tell` each line for stderr. All are masked.

    `outcomes`, such as those that shards hold, take the place of judging the plan's paths.
    """

    summarizer = Summarizer(plan, show, tell)

    def skipped(path: str) -> None:
        summarizer.add(Tally(skipped_files={path}))
        tell(plan.gate.scanner.mask(skipped_line(path)))

    if outcomes is None:
        sources = list(find_sources(plan.options.paths, skipped))
        summarizer.add(opening_tally(sources))
        outcomes = judge_sources(plan, sources, plan.request)
    events = _with_staleness(plan, iter(outcomes))
    if plan.options.baseline is not None or plan.gate.policy.waivers:
        events = _with_statuses(plan, events, skipped)
    for event in events:
        summarizer.add(event)
    return summarizer.result()


def _with_staleness(plan: RunPlan, outcomes: Iterator[Outcome]) -> Iterator[Event]:
    if plan.options.no_stack:
        yield Note("--no-stack: recordings were not compared with their stack and fixtures.")
        yield from outcomes
        return
    tally, has_errors = Tally(), False
    for outcome in outcomes:
        if isinstance(outcome, Tally):
            tally.add(outcome)
        elif not isinstance(outcome, Verdict):
            has_errors = True
        elif outcome.recording is not None or plan.options.stack is not None:
            from replaygate.runner.compare.staleness import compare_with_stack

            yield from compare_with_stack(plan, chain([outcome], outcomes))
            return
        yield outcome
    if tally.read and not (tally.total or has_errors or plan.is_excerpt):
        from replaygate.runner.compare.staleness import unrecorded_fixtures

        yield from unrecorded_fixtures(plan)


def _with_statuses(plan: RunPlan, events: Iterable[Event], skipped: Callable[[str], None]) -> Iterator[Event]:
    """Marks the findings that are waived, known or tolerated."""
    from replaygate.baseline.waivers import Waivers

    waivers, baseline = Waivers(plan.gate.policy, plan.gate.scanner.mask), plan.options.baseline
    if baseline is not None:
        from replaygate.runner.compare.baseline import compare_with_baseline

        yield from compare_with_baseline(plan, baseline, events, waivers, skipped)
    else:
        for event in events:
            if isinstance(event, Verdict):
                waivers.apply(event)
            yield event
    if not plan.is_excerpt:
        yield UnusedWaivers(waivers.unused(plan.request.keys, has_baseline=baseline is not None))
