"""`replaygate replay`."""

from typing import Any

import click

from replaygate.cli import asking
from replaygate.output.console import tell
from replaygate.record.replay.run import Replay, ReplayOptions, Totals
from replaygate.report.render.wording import counted
from replaygate.stack.recording import MAX_TRIALS

_EARLY_STOPS = {"no_result": "at a call that has no stored result", "max_steps": "at max_steps"}


@click.command("replay")
@asking.paths
@asking.stack
@asking.out
@click.option(
    "--trials",
    metavar="N",
    type=click.IntRange(1, MAX_TRIALS),
    default=1,
    help="Record each fixture N times.",
)
@asking.ids
@click.option("--resume", is_flag=True, help="Keep what is finished and still fresh, and record the rest.")
@asking.jobs
@asking.timeout
@asking.retries
@asking.policy
def command(**given: Any) -> int:
    """Run fixtures against a stack, and record the calls that it proposes. No tool is run.

    A PATH is a file or a folder of fixtures. With --id, the other rows of the recording are kept.
    """
    options = ReplayOptions(**given)
    replay = Replay(options, asking.scanner_for(options.policy), tell)
    totals, written = replay.totals, False
    try:
        with asking.progress("Replaying", totals.wanted - totals.reused) as advance:
            written = replay.run(advance)
    finally:
        _sum_up(totals, options.out, written)
    return 0 if written else 2


def _sum_up(totals: Totals, out: str, written: bool) -> None:
    if written:
        reused = f" ({totals.reused:,} reused)" if totals.reused else ""
        traces, calls = counted(totals.wanted, "trace"), counted(totals.calls, "call")
        tell(f"Recorded {traces}{reused} with {calls} in {out}.")
        for reason, where in _EARLY_STOPS.items():
            if reason in totals.stopped:
                tell(f"{totals.stopped[reason]:,} stopped {where}.")
    elif finished := totals.recorded + totals.reused:
        tell(f"{out} was not changed. {finished:,} of {totals.wanted:,} are finished: go on with --resume.")
    else:
        tell(f"{out} was not changed.")
    if totals.tokens is not None:
        tell(asking.token_totals(totals.tokens))
