"""Finds the command, and turns every way of ending into an exit status."""

import gc
import io
import os
import sys
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any, NoReturn

import click

from replaygate.cli.repeats import repeated_options
from replaygate.errors import ReplaygateError
from replaygate.output.termination import interrupt_on_termination

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

# Each is the `command` of the module with its name. Its callback returns the exit status.
COMMANDS = {
    "check": "Judge recorded traces against a policy.",
    "explain": "Show one trace, call by call.",
    "blame": "Find the change that made a fixture fail.",
    "shrink": "Write the smallest fixture that still fails.",
    "init": "Write a starter policy, fixtures and a workflow.",
    "convert": "Write logs of any known format as native rows.",
    "mine": "Turn logs into small fixtures.",
    "replay": "Run fixtures against a stack and record its calls.",
    "record": "Run any agent unchanged, and record its conversations.",
    "snapshot": "Write what an agent's code sends as a stack file.",
    "probe": "Have a model propose new fixtures.",
    "policy": "Validate, compare, learn and measure policies.",
    "tools": "Compare tool definitions.",
    "decide": "Allow, deny or review one call before it runs.",
    "serve": "Answer the same over HTTP.",
    "merge": "Join the shards of a run into its report.",
}
CANNOT_JUDGE = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"replaygate.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, words = super().resolve_command(ctx, args)
        for warning in repeated_options(command, words) if command and not ctx.resilient_parsing else ():
            print(warning, file=sys.stderr)
        return name, command, words

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        """Click would import every command to name it."""
        from click.shell_completion import CompletionItem

        names = (name for name in COMMANDS if name.startswith(incomplete))
        items = [CompletionItem(name, help=COMMANDS[name]) for name in names]
        return items + click.Command.shell_complete(self, ctx, incomplete)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            status = super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:
            # Click would end with 1, which means findings.
            raise ReplaygateError("stdout was closed before the report was written") from None
        return status


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="replaygate", message="replaygate %(version)s")
def replaygate() -> None:
    """A deterministic CI gate for AI agents' tool calls.

    Exit status: 0 pass, 1 findings, 2 the gate could not do its job.
    """


def run(arguments: list[str] | None = None) -> int:
    try:
        status = replaygate.main(arguments, prog_name="replaygate", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
    except SystemExit:
        raise
    except BaseException as error:  # A panic in a Rust library is no Exception, and would end with 1.
        _report(error)
    else:
        return int(status or 0)
    return CANNOT_JUDGE


def _report(error: BaseException) -> None:
    from replaygate.output.console import error_lines, tell

    match error:
        case click.UsageError(ctx=click.Context(command_path=command)):
            lines = [f"error: {' '.join(error.format_message().split())}", f"See `{command} --help`."]
        case click.ClickException():
            lines = [f"error: {error.format_message()}"]
        case _:
            lines = error_lines(KeyboardInterrupt() if isinstance(error, click.Abort) else error)
    with suppress(OSError):
        for line in lines:
            tell(line)


def main() -> NoReturn:
    # Python gives None for a stream that was closed at the start, as by `>&-`.
    sys.stdin = sys.stdin or open(os.devnull, encoding="utf-8")  # noqa: SIM115
    sys.stderr = sys.stderr or io.StringIO()
    if not sys.stdout:
        _report(ReplaygateError("stdout is closed"))
        sys.exit(CANNOT_JUDGE)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    # Traces hold no cycles, and the default would have the collector walk each batch of them many times.
    gc.set_threshold(50_000)
    interrupt_on_termination()
    status = run()
    gc.freeze()  # Spares a last walk over everything, just before the process ends.
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            # Python flushes again as it ends, and a second failure would change the exit status.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            status = CANNOT_JUDGE
    sys.exit(status)
