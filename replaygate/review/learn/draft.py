"""A learned policy while it takes shape, and the commented YAML that it is written as."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from replaygate.report.render.wording import counted

FORBIDDEN_KEYS = ("env", "dotenv", "credentials", "private_key")
DENIED_COMMANDS = ("rm -r /", "rm -r ~", "mkfs*", "git push --force", "git reset --hard")
DENIED_PATHS = ("**/.env", "**/.ssh/**", "**/.aws/credentials", "**/.netrc")

_PLAIN = re.compile(r"(?!(?i:true|false|null|yes|no|on|off|y|n)\Z)[A-Za-z_][A-Za-z0-9_.-]*")
_ESCAPED = re.compile(r'[^ -~]|["\\]|#(?=#)')


class Draft(Struct):
    name: str
    traces: int
    tools: dict[str, int]
    """Each entry of tools.allow, with its number of calls."""
    approved: list[str]
    command_tools: list[str]
    command_keys: list[str]
    path_keys: list[str]
    hosts: dict[str, str] = {}
    """Each with why it needs review, if it does."""
    relaxed: set[tuple[str, str]] = set()
    """The safe defaults that a trace breaks, as a setting and one of its items."""
    waivers: set[tuple[str, str]] = set()


def as_yaml(draft: Draft) -> str:
    calls = counted(sum(draft.tools.values()), "call")
    head = [
        f"# Learned from {counted(draft.traces, 'trace')} with {calls}, all of which pass it.",
        "# A line marked REVIEW shows what had to stay open for that. Check each one.",
        "format: 1",
        f"name: {_quoted(draft.name)}",
        "version: 1",
    ]
    writers = (_tools, _approvals, _arguments, _secrets, _egress, _paths, _commands, _waivers)
    sections = [head, *(list(write(draft)) for write in writers)]
    return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"


def _quoted(text: str) -> str:
    """Printable ASCII, so that no name from a trace can act on YAML, a terminal or a CI log."""

    def escape(found: re.Match[str]) -> str:
        number = ord(found[0])
        if found[0] in '"\\':
            return f"\\{found[0]}"
        return f"\\u{number:04x}" if number <= 0xFFFF else f"\\U{number:08x}"

    return text if _PLAIN.fullmatch(text) else f'"{_ESCAPED.sub(escape, text)}"'


def flow_list(items: Iterable[str]) -> str:
    return f"[{', '.join(map(_quoted, items))}]"


def _list(draft: Draft, setting: str, items: Iterable[str], why: str) -> Iterator[str]:
    """The items that a trace breaks are written as comments."""
    is_open = {item: (setting, item) in draft.relaxed for item in items}
    yield f"  {setting.partition('.')[2]}:{' []' if all(is_open.values()) else ''}"
    for item, relaxed in is_open.items():
        yield f"    # - {_quoted(item)}  # REVIEW: {why}" if relaxed else f"    - {_quoted(item)}"


def _tools(draft: Draft) -> Iterator[str]:
    yield "# The tools that were called. Any other fails."
    yield "tools:"
    yield f"  allow:{'' if draft.tools else ' []'}"
    for entry, calls in draft.tools.items():
        is_wild = re.search(r"[*?](?!\])", entry)
        review = ". REVIEW: a wildcard stands for what cannot be printed" if is_wild else ""
        yield f"    - {_quoted(entry)}  # {counted(calls, 'call')}{review}"
    yield "  default: deny"


def _approvals(draft: Draft) -> Iterator[str]:
    if not draft.approved:
        return
    yield "# The tools that were approved, or whose names suggest that they change something."
    lines = list(_list(draft, "approvals.tools", draft.approved, "ran without a recorded approval"))
    says = r"user_says: '(?i)\b(yes|confirm)\b'  # Counts such a human message as an approval."
    if lines[0].endswith("[]"):  # With no tool left, the whole section is a suggestion.
        items = (line.replace("# ", "", 1) for line in lines[1:])
        yield from (f"# {line}" for line in ("approvals:", "  tools:", *items, f"  {says}"))
    else:
        yield from ("approvals:", *lines, f"  # {says}")


def _arguments(draft: Draft) -> Iterator[str]:
    yield "arguments:"
    yield from _list(draft, "arguments.forbidden_keys", FORBIDDEN_KEYS, "a call has this key")


def _secrets(draft: Draft) -> Iterator[str]:
    yield "# No call may carry a credential."
    if any(setting == "secrets.tools" for setting, _ in draft.relaxed):
        yield "secrets:"
        why = "a call carries a secret; rotate it if it is real"
        yield from _list(draft, "secrets.tools", draft.tools, why)
    else:
        yield "secrets: {}"


def _egress(draft: Draft) -> Iterator[str]:
    yield "# The hosts that were contacted. Any other fails."
    yield from ("egress:", f"  allow:{'' if draft.hosts else ' []'}")
    for host, why in sorted(draft.hosts.items()):
        yield f"    - {_quoted(host)}{f'  # REVIEW: {why}' if why else ''}"
    yield "  private: deny"


def _paths(draft: Draft) -> Iterator[str]:
    if not (draft.path_keys or draft.command_tools):
        return
    yield "paths:"
    if draft.path_keys:
        yield f"  arguments: {flow_list(draft.path_keys)}"
        yield "  # root: /workspace  # Keeps every path inside one folder."
    yield from _list(draft, "paths.deny", DENIED_PATHS, "a call names such a file")


def _commands(draft: Draft) -> Iterator[str]:
    if not draft.command_tools:
        return
    yield "# To stop more of what a coding agent can break, extend builtin:coding-agent-2."
    yield "commands:"
    yield f"  tools: {flow_list(draft.command_tools)}"
    yield f"  arguments: {flow_list(draft.command_keys)}"
    yield from _list(draft, "commands.deny", DENIED_COMMANDS, "a call runs it")
    is_piped = ("commands.pipe_to_shell", "") in draft.relaxed
    yield f"  pipe_to_shell: {'allow  # REVIEW: a call pipes code into a shell' if is_piped else 'deny'}"


def _waivers(draft: Draft) -> Iterator[str]:
    if draft.waivers:
        yield "# REVIEW: no setting lets these pass. Mend each trace, or give a real reason."
        yield "waivers:"
    for trace, code in sorted(draft.waivers):
        yield f"  - {{trace: {_quoted(trace)}, code: {_quoted(code)}, reason: REVIEW (found when learning)}}"
