"""`judge`, for review. Only a model could show its changes, so they have no examples."""

from collections.abc import Iterator
from typing import Self

from replaygate.model.trace import Json
from replaygate.review.base.scoped import ScopedSection
from replaygate.review.base.section import Gap, Note
from replaygate.review.wording import tool_words

DEFAULTS = {
    "instructions": "",
    "on_failure": "review",
    "timeout_seconds": 10,
    "max_tokens": None,
    "unlisted": False,
}


class JudgeSection(ScopedSection):
    name = "judge"
    settings = ("tools", *DEFAULTS)

    def _value(self, key: str) -> Json:
        value = self.policy.settings.get(self.name, {}).get(key, DEFAULTS[key])
        return value.strip() if isinstance(value, str) else value

    def gaps(self, other: Self) -> Iterator[Gap]:
        for glob, tool in self.lost_tools(other, self.scope, other.scope).items():
            setting = self.at("tools", None if self.listed_tools is None else glob)
            yield Gap(setting, f"a live call of {tool_words(glob, tool)} that the judge would stop")
        if other._value("unlisted") and not self._value("unlisted") and self.tools.default != "allow":
            yield Gap(self.at(), "a live call of an unlisted tool, on the judge's word alone")
        if not (self.is_present and other.is_present):
            return
        if self._value("on_failure") == "deny" and other._value("on_failure") == "review":
            yield Gap(
                self.at("on_failure"), "a live call on which the judge fails, once a person approves it"
            )
        for key in ("instructions", "timeout_seconds", "max_tokens"):
            if self._value(key) != other._value(key):
                yield Gap(
                    self.at(key), "a live call that the judge now answers differently", certainty="unknown"
                )

    def dead_entries(self) -> Iterator[Note]:
        if not self._value("unlisted"):
            yield from super().dead_entries()
