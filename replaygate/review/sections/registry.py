"""Every section of a policy, in the order in which a review reports on them."""

from importlib import import_module

from replaygate.policy.resolved import ResolvedPolicy
from replaygate.review.sections.base import Section

CALL_SECTIONS = ("tools", "approvals", "arguments", "secrets", "egress", "paths", "commands", "sql", "rules")
SECTIONS = (*CALL_SECTIONS, "regression", "waivers", "judge")


def section_of(policy: ResolvedPolicy, name: str) -> Section:
    """A section's name is also its module's."""
    module = import_module(f"replaygate.review.sections.{name}")
    section: Section = getattr(module, f"{name.title()}Section")(policy)
    return section
