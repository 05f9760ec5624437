"""Writes lines for a person: always inert, and in colour only on a terminal."""

import os
from typing import Any, TextIO

import click

from replaygate.report.render.escaping import inert


class Terminal:
    def __init__(self, out: TextIO) -> None:
        self._out = out
        self._has_colour = out.isatty() and not os.environ.get("NO_COLOR")

    def line(self, text: str = "", *, indent: int = 0, **style: Any) -> None:
        """`style` is as for `click.style`."""
        text = inert(text)
        if style and self._has_colour:
            text = click.style(text, **style)
        self._out.write(f"{' ' * indent}{text}\n" if text else "\n")
