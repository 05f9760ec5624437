"""Finds phone numbers. The phonenumbers library knows which numbers each country assigns."""

import re
import sys
from collections.abc import Iterator, Sequence

import phonenumbers

from replaygate.inspectors.secrets import Secret

REGIONS = phonenumbers.SUPPORTED_REGIONS

_INTERNATIONAL = re.compile(r"(?<![A-Za-z\d+])\+\(?\d[\d ()./\u00a0\u202f\u2010-\u2013-]{5,28}\d(?!\d)")
_DIALLED_ABROAD = re.compile(r"(?<![\w.-])(?<!\d )00([1-9]\d{0,2}(?:[ -]\d{1,8}){1,6}+)(?![\w.:-]?\d)")
_AFTER_A_NOUN = re.compile(
    r"(?i)(?:phone|mobile|msisdn|whatsapp|(?<![a-z])(?:tel|fax|cell))(?:[ _-]?(?:number|num|no))?(?: is)?"
    r"[ \"'#:=.]{1,5}(?!\d{4}-\d\d-\d\d)(\(?\d[\d ().-]{5,22}\d)(?![A-Za-z\d])"
)
_AFTER_A_VERB = re.compile(
    r"(?i)\b(?:call|ring|dial|text|reach|contact)(?: [a-z]{1,20}){0,3} (\d{3} \d{3} \d{4})(?! ?\d)"
)
_NORTH_AMERICAN = re.compile(
    r"(?<![A-Za-z\d.+-])(?:1[ .-])?(?:\(\d{3}\) ?\d{3}[ .-]|\d{3}([.-])\d{3}\1)\d{4}(?![A-Za-z\d]|[.-]\d)"
)
_DECIMAL = re.compile(r"\+(?!1\.\d{10}$)\d+\.\d+(?![\d.])")
_DIGITS = re.compile(r"\d+")
_MANY_DIGITS = re.compile(r"\d(?:\D{0,2}\d){6}")
_ONLY_A_NUMBER = re.compile(r"[\d ().-]{7,24}")


def phones(text: str, regions: Sequence[str]) -> Iterator[Secret]:
    if not _MANY_DIGITS.search(text):
        return
    for run in _INTERNATIONAL.finditer(text):
        if _DECIMAL.match(run[0]):
            continue
        for group in reversed(list(_DIGITS.finditer(run[0]))):  # A date or an amount may follow.
            if _is_valid(number := run[0][: group.end()], None):
                yield Secret("phone", number, run.start(), run.start() + len(number))
                break
    for run in _NORTH_AMERICAN.finditer(text):
        if _is_valid(run[0], "US"):
            yield Secret("phone", run[0], *run.span())
    for run in _DIALLED_ABROAD.finditer(text):
        if _is_valid(f"+{run[1]}", None):
            yield Secret("phone", run[0], *run.span())
    for run in (*_AFTER_A_NOUN.finditer(text), *_AFTER_A_VERB.finditer(text)):
        if is_phone(run[1], regions):
            yield Secret("phone", run[1], *run.span(1))
    yield from _national(text, regions)


def _national(text: str, regions: Sequence[str]) -> Iterator[Secret]:
    leniency = phonenumbers.Leniency.EXACT_GROUPING
    for region in regions:
        for match in phonenumbers.PhoneNumberMatcher(text, region, leniency, max_tries=sys.maxsize):
            # Bare digits are as likely an order or a time, unless they start as a dialled number does.
            if not match.raw_string.isdigit() or match.raw_string.startswith("0"):
                yield Secret("phone", match.raw_string, match.start, match.end)


def is_phone(value: str, regions: Sequence[str]) -> bool:
    """For a value whose key says that it is one, and which therefore needs no punctuation."""
    if not _ONLY_A_NUMBER.fullmatch(value):
        return False
    return _is_valid(f"+{value}", None) or any(_is_valid(value, region) for region in (*regions, "US"))


def _is_valid(number: str, region: str | None) -> bool:
    try:
        return phonenumbers.is_valid_number(phonenumbers.parse(number, region))
    except phonenumbers.NumberParseException:
        return False
