"""`needs_approval`, for review. It has one value, so only the rule around it can change."""

from msgspec.structs import replace

from replaygate.review.base.section import Section
from replaygate.review.conditions.base import Condition
from replaygate.review.examples import Example, calling


class NeedsApproval(Condition[bool]):
    def violations(self, tool: str, other: Section) -> list[Example]:
        return [calling(tool)]

    def completed(self, example: Example) -> Example:
        return replace(example, approval_token="approved")

    def summary(self) -> str:
        return self.name
