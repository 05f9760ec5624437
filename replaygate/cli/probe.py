"""`replaygate probe`."""

from typing import Any

import click

from replaygate.cli import asking, options
from replaygate.engine import Gate
from replaygate.errors import ReplaygateError
from replaygate.files import atomic_writer
from replaygate.inspectors.secrets import SecretScanner
from replaygate.output.console import tell
from replaygate.record.access import open_client
from replaygate.record.probe import STYLES, Probe
from replaygate.record.selection import fixtures_in, refuse_unsafe_output, with_ids
from replaygate.report.render.escaping import json_line
from replaygate.report.render.wording import counted
from replaygate.stack.loading import read_stack


@click.command("probe")
@asking.paths
@asking.stack
@asking.out
@options.number("--count", "Rewordings to ask for, for each fixture.", 1, len(STYLES), default=3)
@asking.ids
@asking.jobs
@asking.timeout
@asking.retries
@options.masking_policy
def command(
    paths: tuple[str, ...],
    stack: str,
    out: str,
    count: int,
    ids: tuple[str, ...],
    jobs: int,
    policy: str | None,
    **limits: Any,
) -> int:
    """Have the stack's model reword fixtures into new ones, in a separate file for you to review.

    Only each fixture's last human message is sent, with its secrets masked.
    """
    loaded = read_stack(stack)
    refuse_unsafe_output(out, [*paths, policy], loaded)
    fixtures = with_ids(fixtures_in(paths, tell), ids)
    probe = Probe(fixtures, count, Gate.load(policy).scanner if policy else SecretScanner())
    with atomic_writer(out) as file:
        client = open_client(loaded, "probe", prose=True, **limits)
        with asking.progress("Asking", len(probe.asks)) as advance:
            answers = probe.run(client, jobs, advance, tell)
        rows = probe.proposals(answers, client.model) if answers else []
        for reason, number in sorted(probe.dropped.items()):
            tell(f"Dropped {number:,}: {reason}.")
        tell(asking.token_totals(client.tokens))
        if not rows:
            cause = "a request failed" if answers is None else "no proposal is left"
            raise ReplaygateError(f"{out} was not written, because {cause}")
        file.writelines(json_line(row) + "\n" for row in rows)
    tell(f"Wrote {counted(len(rows), 'model-proposed fixture')} to {out}. Review each before you use it.")
    return 0
