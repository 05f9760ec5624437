"""The review of every policy section, in the order in which they are reported."""

from replaygate.policy.resolved import ResolvedPolicy
from replaygate.review.base.section import Section
from replaygate.review.sections.approvals import ApprovalsSection
from replaygate.review.sections.arguments import ArgumentsSection
from replaygate.review.sections.commands import CommandsSection
from replaygate.review.sections.egress import EgressSection
from replaygate.review.sections.judge import JudgeSection
from replaygate.review.sections.paths import PathsSection
from replaygate.review.sections.personal_data import PersonalDataSection
from replaygate.review.sections.regression import RegressionSection
from replaygate.review.sections.rules import RulesSection
from replaygate.review.sections.secrets import SecretsSection
from replaygate.review.sections.sql import SqlSection
from replaygate.review.sections.tools import ToolsSection
from replaygate.review.sections.waivers import WaiversSection

CALL_SECTIONS: tuple[type[Section], ...] = (
    ToolsSection,
    ApprovalsSection,
    ArgumentsSection,
    SecretsSection,
    PersonalDataSection,
    EgressSection,
    PathsSection,
    CommandsSection,
    SqlSection,
    RulesSection,
)
"""The sections that give findings."""


def sections_of(policy: ResolvedPolicy) -> dict[str, Section]:
    others = RegressionSection(policy), WaiversSection(policy, CALL_SECTIONS), JudgeSection(policy)
    return {section.name: section for section in (*(kind(policy) for kind in CALL_SECTIONS), *others)}
