"""Finds card numbers and IBANs. python-stdnum checks their digits."""

import re
from collections.abc import Iterator
from functools import cache

from stdnum import ean, iban, luhn, numdb

from replaygate.inspectors.secrets import Secret

# A URL's query writes a space as `+`, and a file's name as `_`.
_GAP = r"(?: - |  |[ .+_\u00a0\u202f\u2010-\u2013-])"
_CARD_LIKE = re.compile(
    r"(?=\d)(?:(?<![A-Za-z\d])|(?<=(?i:card)))(?<!\d\.)"
    rf"(?:\d{{13,19}}(?!\.\d)|\d{{4}}{_GAP}\d{{6}}{_GAP}\d{{4,5}}"
    rf"|3\d{{3}}(?:{_GAP}\d{{4}}){{2}}{_GAP}\d\d"
    rf"|\d{{4}}({_GAP})\d{{4}}(?:\1\d{{4}}(?!\d))++(?:\1\d{{3}}(?!\d))?)(?![A-Za-z\d])"
)
# One number in ten passes the check digit by chance, so it must also have a network's prefix and length.
_NETWORKS = {
    "Visa": r"4\d{12}(?:\d{3}){0,2}",
    "Mastercard": r"(?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720)\d{12}",
    "American Express": r"3[47]\d{13}",
    "Diners Club": r"3(?:0[0-5]|[689]\d)\d{11}(?:\d\d)?",
    "Discover, RuPay and UnionPay": r"6(?:[025]\d|4[4-9])\d{13,16}",
    "JCB": r"35(?:2[89]|[3-8]\d)\d{12}",
    "Maestro": r"(?:5018|5020|5038|5893|6304|6759|676[1-3])\d{12,15}",
    "Mir": r"220[0-4]\d{12}",
}
_ISSUED = re.compile("|".join(_NETWORKS.values()))
_DIGITS = re.compile(r"\d+")
_EXPIRY = re.compile(r"(?:0[1-9]|1[0-2])[2-4]\d")
_YEAR = re.compile(r"20\d\d")

_IBAN_START = re.compile(r"(?ai)(?:(?<![a-z\d])|(?<=iban))([a-z]{2}) ?\d\d")
_PART = re.compile(r"(?ai)[a-z\d]+")


def cards(text: str) -> Iterator[Secret]:
    for run in _CARD_LIKE.finditer(text):
        for groups in _card_groups(list(_DIGITS.finditer(text, *run.span()))):
            if _is_card("".join(str(int(digit)) for group in groups for digit in group[0])):
                start, end = groups[0].start(), groups[-1].end()
                yield Secret("card", text[start:end], start, end)


def _card_groups(groups: list[re.Match[str]]) -> Iterator[list[re.Match[str]]]:
    """The readings of a run. Not every four groups in a row, or long parcel numbers would hold cards."""
    if len(groups) % 4 == 0:
        yield from (groups[start : start + 4] for start in range(0, len(groups), 4))
    elif len(groups) <= 5:
        yield groups
    if len(groups) in (5, 6) and (len(groups[4][0]) == 3 or _EXPIRY.fullmatch(groups[4][0])):
        yield groups[:4]
    if len(groups) == 5 and _YEAR.fullmatch(groups[0][0]):
        yield groups[1:]


def _is_card(number: str) -> bool:
    is_barcode = len(number) == 13 and ean.is_valid(number)
    return _ISSUED.fullmatch(number) is not None and luhn.is_valid(number) and not is_barcode


def ibans(text: str) -> Iterator[Secret]:
    for start in _IBAN_START.finditer(text):
        account = _account_pattern(start[1].upper())
        if account is not None and (rest := account.match(text, start.end())):
            written = text[start.start() : rest.end()]
            if iban.is_valid("".join(_PART.findall(written)), check_country=False):
                yield Secret("iban", written, start.start(), rest.end())


@cache
def _account_pattern(country: str) -> re.Pattern[str] | None:
    """What follows the check digits. Its length tells it from the words after it, which look like groups."""
    layout = numdb.get("iban").info(country)[0][1].get("bban", "")
    kinds = {"n": r"\d", "a": "[a-z]", "c": r"[a-z\d]"}
    parts = [f"(?:{_GAP}?{kinds[kind]}){{{count}}}" for count, kind in re.findall(r"(\d+)!(\w)", layout)]
    return re.compile(rf"(?ai){''.join(parts)}(?![a-z\d])") if parts else None
