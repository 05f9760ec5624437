"""What the review commands share: their options, and how they end."""

import sys

import click

from replaygate.cli import options
from replaygate.review.pages import FORMATS, Page

output_format = options.output_format(*FORMATS)
accept = options.repeatable("--accept", "accepted", "DIGEST", "Admit the reviewed NEW that has this digest.")
old = click.argument("old", type=options.PATH)
new = click.argument("new", type=options.PATH)


def finish(page: Page, output_format: str) -> int:
    page.write(output_format, sys.stdout)
    return page.status
