"""The review of every policy section, in the order in which they are reported."""

from replaygate.policy.resolved import ResolvedPolicy
from replaygate.review.base.section import Section
from replaygate.review.sections import (
    approvals,
    arguments,
    commands,
    egress,
    paths,
    rules,
    secrets,
    sql,
    tools,
)
from replaygate.review.sections.judge import JudgeSection
from replaygate.review.sections.regression import RegressionSection
from replaygate.review.sections.waivers import WaiversSection

CALL_SECTIONS: tuple[type[Section], ...] = (
    tools.ToolsSection,
    approvals.ApprovalsSection,
    arguments.ArgumentsSection,
    secrets.SecretsSection,
    egress.EgressSection,
    paths.PathsSection,
    commands.CommandsSection,
    sql.SqlSection,
    rules.RulesSection,
)
"""The sections that give findings."""


def sections_of(policy: ResolvedPolicy) -> dict[str, Section]:
    others = RegressionSection(policy), WaiversSection(policy, CALL_SECTIONS), JudgeSection(policy)
    return {section.name: section for section in (*(kind(policy) for kind in CALL_SECTIONS), *others)}
