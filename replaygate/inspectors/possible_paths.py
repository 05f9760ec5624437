"""Reads a value that may be a path, a search tool's glob, XML with paths in it, or none of these."""

import re

_ELEMENT = re.compile(r"<path>([^<]*+)</path>")
_BRACES = re.compile(r"\{([^{}]*+)\}")
_LONGEST = 1024


def possible_paths(text: str) -> list[str]:
    if elements := _ELEMENT.findall(text):
        return elements
    if len(text) > _LONGEST or "\n" in text or ("://" in text and not text.startswith("file:")):
        return []
    braces = _BRACES.search(text)
    choices = braces[1].split(",") if braces else []
    globs = (
        [text[: braces.start()] + each + text[braces.end() :] for each in choices]
        if braces
        else text.split(",")
    )
    # A search tool's `*.env` also finds `.env`, which a shell's does not.
    return [re.sub(r"(^|/)\*(?=\.\w+\*?$)", r"\1", glob.strip()) for glob in globs]
