"""Tools that leave a mark in `marks.log` if they run, and the choice of the shape that an app builds."""

import time
from pathlib import Path


def mark(name):
    with open("marks.log", "a") as log:
        print(name, file=log)


def chosen(shapes):
    return shapes[Path("shape.txt").read_text()]()


def read_file(path: str) -> str:
    """Read a file."""
    mark("read_file")
    return "real text"


def delete_file(path: str) -> str:
    """Delete a file."""
    mark("delete_file")
    return "really deleted"


async def archive(path: str) -> str:
    """Archive a file."""
    mark("archive")
    return "really archived"


def add(a: int, b: int) -> int:
    """Add two numbers."""
    mark("add")
    return a + b


def slowly():
    """For the agent that must still be running when the one beside it stops."""
    time.sleep(0.3)


def deps():
    return {"user": "the auditor"}
