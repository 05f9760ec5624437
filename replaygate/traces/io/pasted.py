"""Names what pasting or editing leaves in a file, which a parser calls only an unexpected character."""

_FENCE = "a Markdown code fence is no part of a log; remove it"
_COMMENT = "JSON has no comments; remove it"
_NO_BREAK_SPACE = "a no-break space (U+00A0) stands for a space; replace it"
_TAB = "a tab indents this line; use spaces"
_NBSP = "\xa0"


def json_leftover(data: bytes, line: int = 1, column: int = 1) -> str | None:
    """What stands at the place where a JSON parser stopped."""
    start = 0
    for _ in range(line - 1):
        start = data.find(b"\n", start) + 1
    start += max(column - 1, 0)
    if data.startswith(b"```", start):
        return _FENCE
    if data.startswith((b"//", b"/*", b"#"), start):
        return _COMMENT
    return _NO_BREAK_SPACE if data.startswith(_NBSP.encode(), start) else None


def yaml_leftover(text: str, line: int) -> tuple[int, str] | None:
    """The line and the cause. A YAML parser may stop a line after the fault."""
    first = max(line - 1, 1)
    for number, each in enumerate(text.split("\n", line)[first - 1 : line], first):
        if each.startswith("```"):
            return number, _FENCE
        content = each.lstrip(" -")
        if content.startswith("\t"):
            return number, _TAB
        if content.startswith(_NBSP) or content.partition(":")[2].startswith(_NBSP):
            return number, _NO_BREAK_SPACE
    return None
