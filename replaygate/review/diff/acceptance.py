"""`--accept DIGEST`: how a diff ends once a person has reviewed it."""

from collections.abc import Sequence
from typing import NamedTuple

from replaygate.model.trace import JsonObject
from replaygate.review.pages import Line, Verbatim


class Outcome(NamedTuple):
    objections: list[str]
    """Why the change needs review. Empty if it does not."""
    digest: str
    """Of NEW."""
    accepted: Sequence[str] = ()
    """The digests that the user gave."""

    @property
    def is_accepted(self) -> bool:
        return _hex_digits(self.digest) in map(_hex_digits, self.accepted)

    @property
    def passed(self) -> bool:
        return not self.objections or self.is_accepted

    def lines(self, success_text: str) -> list[Line]:
        if not self.objections:
            return [Line(f"PASSED: {success_text}.")]
        objections = ", ".join(self.objections)
        if self.is_accepted:
            return [Line(f"ACCEPTED: {objections}. The reviewed digest is", Verbatim(self.digest))]
        lines = [Line(f"FAILED: {objections}.")]
        if any(map(_hex_digits, self.accepted)):
            lines += [Line("The digest given to --accept is not that of NEW, which may have changed since.")]
        flag = Verbatim(f"--accept {self.digest}")
        return [*lines, Line("To admit exactly this change after review, add:", flag)]

    def data(self) -> JsonObject:
        return {
            "passed": self.passed,
            "accepted": bool(self.objections) and self.is_accepted,
            "objections": self.objections,
            "digest": Verbatim(self.digest),
        }


def _hex_digits(digest: str) -> str:
    return digest.strip().lower().removeprefix("sha256:")
