"""`replaygate replay`."""

from functools import partial
from typing import Any

import click

from replaygate.cli import asking, options
from replaygate.output.console import tell
from replaygate.record.replay.offline import OfflineResult, replay_offline
from replaygate.record.replay.options import ReplayOptions
from replaygate.record.replay.run import ReplayResult, replay
from replaygate.report.render.wording import counted, retrials_line
from replaygate.stack.recording import MAX_TRIALS
from replaygate.text import first_few

_MAX_NAMES = 20
_STOPS = {
    "no_result": "at a call that has no stored result",
    "max_steps": "at max_steps",
    "waiting": "to wait for an approval",
}


@click.command("replay")
@asking.paths
@asking.stack
@asking.out
@options.number("--trials", "Record each fixture N times.", 1, MAX_TRIALS, default=1, show_default=False)
@asking.ids
@click.option("--resume", is_flag=True, help="Keep what is finished and still fresh, and record the rest.")
@click.option(
    "--offline",
    is_flag=True,
    help="With --resume: rerun an agent against its stored model replies, with no key and no request.",
)
@click.option(
    "--base",
    metavar="REF",
    help="Where a noisy finding is new since this git ref, run more trials on both stacks. Needs --policy.",
)
@options.number(
    "--budget", "The most such retrials.  [default: 3 a fixture, at least 100]", 2, show_default=False
)
@asking.jobs
@asking.timeout
@asking.retries
@options.file("--policy", help="Hide secrets as this policy defines them. With --base, also what is noisy.")
def command(**given: Any) -> int:
    """Run fixtures against a stack, and record the calls that it proposes.

    Whether tools run depends on the stack's provider:

    \b
    openai, anthropic  No tool is run. The fixture answers each call.
    agent              Only the tools in run_tools run. The fixture answers
                       the rest. Your agent's code outside its tools runs.
    command, python    Your program really runs, with any tool that it calls.

    A PATH is a file or a folder of fixtures. With --id, the other rows of the recording are kept.
    """
    if given["budget"] is not None and given["base"] is None:
        raise click.UsageError("--budget needs --base.")
    if given["offline"] and given["base"] is not None:
        raise click.UsageError("--base asks the model, so it cannot go with --offline.")
    progress = partial(asking.progress, "Replaying")
    if given["offline"]:
        if not given["resume"]:
            raise click.UsageError("--offline needs --resume, as it goes on from a recording.")
        return _sum_up_offline(replay_offline(ReplayOptions(**given), tell, progress), given["out"])
    result = replay(ReplayOptions(**given), tell, progress)
    _sum_up(result, given["out"], given["base"])
    if result.error:
        raise result.error
    return 0 if result.written else 2


def _sum_up_offline(result: OfflineResult, out: str) -> int:
    for cause, names in result.stale.items():
        for line in f"error: {first_few(names, _MAX_NAMES)}: {cause}".split("\n"):
            tell(line)
    stale = sum(map(len, result.stale.values()))
    total = counted(result.kept + result.renewed + stale, "trace")
    tell(f"Of {total} in {out}: {result.renewed:,} renewed offline, {result.kept:,} fresh, {stale:,} stale.")
    if result.changed:
        tell(f"The outcome changed for: {first_few(result.changed, _MAX_NAMES)}")
    if stale:
        tell(f"Record the rest with the model's key: {result.remedy}")
    return 2 if stale else 0


def _sum_up(result: ReplayResult, out: str, base: str | None) -> None:
    if result.written:
        reused = f" ({result.reused:,} reused)" if result.reused else ""
        calls = sum(len(trial.candidate.get("tool_calls") or ()) for trial in result.trials)
        tell(f"Recorded {counted(result.wanted, 'trace')}{reused} with {counted(calls, 'call')} in {out}.")
        for reason, where in _STOPS.items():
            if stopped := [trial for trial in result.trials if trial.stopped == reason]:
                tools = ", ".join(sorted({trial.missing_result for trial in stopped if trial.missing_result}))
                hint = f" Add a result for {tools} to `context.tool_results`." if tools else ""
                tell(f"{len(stopped):,} stopped {where}.{hint}")
        if base is not None:
            where = f", on the stack at {base} and on this one" if result.retrials else ""
            tell(f"Ran {counted(result.retrials, 'retrial')}{where}.")
            for each in result.retrial_results:
                tell(retrials_line(each))
    elif len(result.trials) == result.wanted and base is not None:
        tell(f"{out} was not changed. Only retrials are left: go on with --resume.")
    elif finished := len(result.trials):
        tell(f"{out} was not changed. {finished:,} of {result.wanted:,} are finished: go on with --resume.")
    else:
        tell(f"{out} was not changed.")
    if result.tokens is not None:
        tell(asking.token_totals(result.tokens))
