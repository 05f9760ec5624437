"""`replaygate record`."""

import click

from replaygate.cli import options, reporting
from replaygate.engine import Gate
from replaygate.inspectors.secrets import SecretScanner
from replaygate.output.console import tell
from replaygate.record.capture.command import ending
from replaygate.record.capture.record import record
from replaygate.report.render.wording import counted


@click.command("record", context_settings={"allow_interspersed_args": False})
@options.file("--out", required=True, help="The file to write.")
@options.masking_policy
@click.argument("argv", metavar="-- COMMAND...", nargs=-1, required=True, type=click.UNPROCESSED)
def command(out: str, policy: str | None, argv: tuple[str, ...]) -> int:
    """Run an agent unchanged, and record its conversations. Its tools really run.

    The base-URL variables of the OpenAI, Anthropic and Gemini SDKs point at a proxy on this machine, which
    passes each request on. Each conversation becomes one row. No key is stored.
    """
    if out == "-":
        raise click.UsageError("--out must be a file, since stdout belongs to the command.")
    reporting.refuse_overwriting([policy], [out])
    result = record(argv, out, Gate.load(policy).scanner if policy else SecretScanner(), tell)
    rows, errors = result.captured.rows, result.captured.errors
    calls = sum(len(row["candidate"]["tool_calls"]) for row in rows)
    tell(f"Recorded {counted(len(rows), 'conversation')} with {counted(calls, 'call')} in {out}.")
    if unanswered := result.captured.unanswered:
        tell(f"warning: {counted(len(unanswered), 'request')} got no whole reply: {unanswered[0]}")
    for error in errors:
        tell(f"error: {out} may lack calls: {error}")
    if result.status != 0:
        how = "was interrupted" if result.status is None else ending(result.status)
        tell(f"error: the command {how}, so {out} holds only what came before that")
    return 0 if result.status == 0 and not errors else 2
