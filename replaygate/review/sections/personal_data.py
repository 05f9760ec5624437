"""`personal_data`, for review."""

from collections.abc import Iterator
from typing import Self

from replaygate.checks.personal_data import NOUNS
from replaygate.policy.sections import PersonalDataOptions
from replaygate.review.base.scoped import ScopedSection
from replaygate.review.base.section import Entry, Gap, Note, calls_any, tool_entry
from replaygate.review.examples import Example, calling
from replaygate.review.wording import listed


class PersonalDataSection(ScopedSection[PersonalDataOptions]):
    name = "personal_data"
    fields = ("tools", "kinds", "regions")
    absent = PersonalDataOptions(tools=())

    @property
    def violation(self) -> str:
        return f"that carries personal data ({listed(self.options.kinds)})"

    def violating_calls(self, tool: str) -> list[Example]:
        return [_carrying(tool, kind) for kind in self.options.kinds]

    def inner_gaps(self, other: Self, tool: str) -> Iterator[Gap]:
        mine, theirs = self.options, other.options
        for kind in dict.fromkeys(mine.kinds):
            if kind not in theirs.kinds:
                setting = self.at("kinds", kind)
                yield Gap(
                    setting, f"a call that carries {NOUNS[kind]}", [_carrying(tool, kind)], setting.is_cited
                )
        for region in dict.fromkeys(mine.regions) if "phone" in mine.kinds else ():
            if region not in theirs.regions:
                what = f"a phone number of {region} without its country code"
                examples = [calling(tool, {"text": _national_number(region)})]
                yield Gap(self.at("regions", region), what, examples, self.at("kinds", "phone").is_cited)

    def dead_entries(self) -> Iterator[Note]:
        yield from super().dead_entries()
        if self.options.regions and "phone" not in self.options.kinds:
            yield Note(self.at("regions"), "has no effect, as personal_data.kinds lacks phone")

    def entries(self) -> Iterator[Entry]:
        for glob in self.options.tools or ():
            yield tool_entry(self.at("tools", glob), glob, self.at().covers)
        for setting in (self.at("kinds", kind) for kind in self.options.kinds):
            yield Entry(setting, calls_any(self.options.tools), setting.is_cited)


def _carrying(tool: str, kind: str) -> Example:
    """A mask counts as its kind, and so the example still fails once it has been printed."""
    return calling(tool, {"text": f"<secret:{kind}>"})


def _national_number(region: str) -> str:
    import phonenumbers

    number = phonenumbers.example_number(region)
    return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.NATIONAL) if number else ""
