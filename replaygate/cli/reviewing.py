"""What the review commands share: their options, and how they end."""

import sys

import click

from replaygate.review.pages import FORMATS, Page

output_format = click.option(
    "--format", "output_format", type=click.Choice(FORMATS), default="text", help="The report on stdout."
)
accept = click.option(
    "--accept",
    "accepted",
    metavar="DIGEST",
    multiple=True,
    help="Admit the reviewed NEW that has this digest. Repeatable.",
)
old = click.argument("old", type=click.Path(readable=False))
new = click.argument("new", type=click.Path(readable=False))


def finish(page: Page, output_format: str) -> int:
    page.write(output_format, sys.stdout)
    return page.status
