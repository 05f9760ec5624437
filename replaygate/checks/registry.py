"""Finds the check of each section that `policy/sections.py` declares, by the name of the section."""

from collections.abc import Iterator
from importlib import import_module

from replaygate.checks.base import Check
from replaygate.checks.expect import ExpectCheck
from replaygate.policy.resolved import ResolvedPolicy
from replaygate.policy.sections import CALL_SECTIONS

# These also run without their section, for `tools.default: review` and for unparsable arguments.
_ALWAYS = ("approvals", "arguments")


def compile_checks(policy: ResolvedPolicy) -> Iterator[Check]:
    """A check's module is imported only for a policy that has its section."""
    for section in CALL_SECTIONS:
        if getattr(policy, section) or section in _ALWAYS:
            yield check_class(section)(policy)
    yield ExpectCheck(policy)


def check_class(section: str) -> type[Check]:
    """The section `tools` has `ToolsCheck`, in `checks/tools.py`."""
    module = import_module(f"replaygate.checks.{section}")
    check: type[Check] = getattr(module, f"{section.title().replace('_', '')}Check")
    return check
