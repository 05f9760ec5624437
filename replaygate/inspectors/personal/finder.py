"""Finds the kinds of personal data that a policy names, through the same wrappings as secrets."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from replaygate.errors import UndecidableError
from replaygate.inspectors.patterns import encodable
from replaygate.inspectors.personal.accounts import cards, ibans
from replaygate.inspectors.personal.emails import emails, is_login
from replaygate.inspectors.personal.phones import is_phone, phones
from replaygate.inspectors.secrets import Secret
from replaygate.inspectors.secrets.wrapping import MAX_WRAPPINGS, TOO_DEEP, through_wrappings

_HINT = re.compile(r"@|\d\d")
_MASK = re.compile(r"<secret:(card|iban|phone|email)>")
_PHONE_KEY = re.compile(r"(?i)(?:phone|mobile|msisdn|(?<![a-z])(?:tel|fax|cell))[ _-]?(?:number|num|no)?s?\Z")
_OTHER_NUMBER = re.compile(
    r"(?i)(?<![a-z])(?:(?:order|ord|parcel|tracking|shipment|invoice|inv|ticket|serial|imei|sku|awb|barcode)s?"
    r"|(?:booking|reservation|confirmation|transaction|consignment|package)(?=[ _-]?(?:n[uor]|id|code|ref)))"
    r"[ _-]?(?:(?:number|num|no|nr|id|code|ref|reference)s?(?: is| was)?)?[ \"'#:=./_-]{0,5}\Z"
)
_LOOK_BACK = 40


def names_a_phone(key: str) -> bool:
    return _PHONE_KEY.search(key[-_LOOK_BACK:]) is not None


class PersonalData:
    def __init__(self, kinds: Sequence[str], regions: Sequence[str] = ()) -> None:
        self._kinds, self._regions = kinds, regions
        finders: dict[str, Callable[[str], Iterator[Secret]]]
        finders = {"iban": ibans, "card": cards, "phone": partial(phones, regions=regions), "email": emails}
        self._finders = [find for kind, find in finders.items() if kind in kinds]

    def kinds_in(self, text: str, key: str = "") -> list[str]:
        """What to report. A mask counts, so that an audit log gives the findings of its calls."""
        found = through_wrappings(encodable(text), partial(self._reported, key)) + self.under_key(text, key)
        kinds = dict.fromkeys([*(each.kind for each in found), *_MASK.findall(text)])
        if TOO_DEEP in kinds:
            raise UndecidableError(f"a value is encoded more than {MAX_WRAPPINGS} times over")
        return [kind for kind in self._kinds if kind in kinds]

    def to_hide(self, text: str) -> list[Secret]:
        """All that `kinds_in` could report, whatever stands around it."""
        found = through_wrappings(encodable(text), lambda layer: list(self._candidates(layer)))
        return [each for each in found if each.kind in self._kinds]

    def under_key(self, text: str, key: str) -> list[Secret]:
        is_found = "phone" in self._kinds and names_a_phone(key) and is_phone(text, self._regions)
        return [Secret("phone", text, 0, len(text))] if is_found else []

    def _candidates(self, text: str) -> Iterator[Secret]:
        for find in self._finders if _HINT.search(text) else ():
            yield from find(text)

    def _reported(self, key: str, text: str) -> list[Secret]:
        return [each for each in self._candidates(text) if not _is_something_else(each, text, key)]


def _is_something_else(found: Secret, text: str, key: str) -> bool:
    if found.kind == "email":
        return is_login(text, found)
    # The grouping of a card, or a country code, says more than a label does.
    if not (found.value.isdigit() or (found.kind == "phone" and found.value[0].isdigit())):
        return False
    label = text[max(found.start - _LOOK_BACK, 0) : found.start] or key[-_LOOK_BACK:]
    return _OTHER_NUMBER.search(label) is not None
