"""`replaygate tools`."""

import click

from replaygate.cli import reviewing
from replaygate.engine import Gate
from replaygate.inspectors.secrets import SecretScanner
from replaygate.review.diff.tools import diff_tools, digest_of, read_tools
from replaygate.review.diff.tools_page import tools_diff_page


@click.group("tools")
def command() -> None:
    """Compare tool definitions."""


@command.command()
@reviewing.old
@reviewing.new
@click.option(
    "--policy", metavar="FILE", type=click.Path(readable=False), help="Also fail on what this policy forbids."
)
@reviewing.accept
@reviewing.output_format
def diff(old: str, new: str, policy: str | None, accepted: tuple[str, ...], output_format: str) -> int:
    """Show what changed between two files of tool definitions.

    OLD and NEW are JSON files, or git:REF:PATH, with OpenAI, Anthropic, Gemini, Bedrock or MCP definitions.

    Exits 1 on a removed tool, on an argument that is newly required, narrowed or removed, on a change that
    cannot be classified, and on a new tool or argument that the policy forbids.
    """
    before, after = read_tools(old), read_tools(new)
    gate = None if policy is None else Gate.load(policy)
    changes = diff_tools(before, after, gate.policy if gate else None)
    scanner = gate.scanner if gate else SecretScanner()
    page = tools_diff_page(changes, f"Tools: {old} to {new}", digest_of(after), accepted, scanner.mask)
    return reviewing.finish(page, output_format, [scanner])
