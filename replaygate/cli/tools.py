"""`replaygate tools`."""

import click

from replaygate.cli import options, reviewing
from replaygate.review.reviews import review_tools


@click.group("tools")
def command() -> None:
    """Compare tool definitions."""


@command.command()
@reviewing.old
@reviewing.new
@options.file("--policy", help="Also fail on what this policy forbids.")
@reviewing.accept
@reviewing.output_format
def diff(old: str, new: str, policy: str | None, accepted: tuple[str, ...], output_format: str) -> int:
    """Show what changed between two files of tool definitions.

    OLD and NEW are JSON files, or git:REF:PATH, with OpenAI, Anthropic, Gemini, Bedrock or MCP definitions.

    Exits 1 on a removed tool, on an argument that is newly required, narrowed or removed, on a change that
    cannot be classified, and on a new tool or argument that the policy forbids.
    """
    return reviewing.finish(review_tools(old, new, accepted=accepted, policy=policy), output_format)
