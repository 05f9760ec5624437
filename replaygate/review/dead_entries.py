"""Finds the entries of a valid policy that can never apply."""

from contextlib import suppress

from replaygate.errors import UndecidableError
from replaygate.policy.resolved import ResolvedPolicy
from replaygate.review.registry import sections_of


def warnings_for(policy: ResolvedPolicy) -> list[str]:
    """Each starts with its file and line. They are not masked."""
    found = []
    for section in sections_of(policy).values():
        with suppress(UndecidableError):
            for setting, text in section.dead_entries():
                line = section.nearest_line(setting)
                # A preset names the tools of many agents, and its user cannot edit it.
                if not line.file.startswith("builtin:") or line.file == policy.file:
                    found.append((line.file, line.line, f"{line}: {setting} {text}"))
    return [text for _, _, text in sorted(found)]
