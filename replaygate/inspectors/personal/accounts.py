"""Finds card numbers and IBANs. python-stdnum checks their digits."""

import re
from collections.abc import Iterator

from stdnum import ean, iban, luhn

from replaygate.inspectors.secrets import Secret

_GAP = r"[ .\u00a0\u202f\u2010-\u2013-]"
_CARD_LIKE = re.compile(
    rf"(?<![A-Za-z\d])(?<!\d\.)(?:\d{{13,19}}(?!\.\d)|\d{{4}}{_GAP}\d{{6}}{_GAP}\d{{4,5}}"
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

_IBAN_LIKE = re.compile(r"(?ai)(?<![a-z\d])(?=([a-z]{2}\d\d(?:[ \u00a0-]?[a-z\d]){11,30})(?![a-z\d]))")
_PART = re.compile(r"(?ai)[a-z\d]+")
_SHORTEST_IBAN = 15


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
    for run in _IBAN_LIKE.finditer(text):
        number = ""
        for part in _PART.finditer(text, *run.span(1)):  # The words that follow look like more groups.
            number += part[0]
            if len(number) >= _SHORTEST_IBAN and iban.is_valid(number, check_country=False):
                yield Secret("iban", text[run.start() : part.end()], run.start(), part.end())
                break
