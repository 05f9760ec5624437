"""Finds credentials in text, hides them, and makes up stand-ins for them."""

from replaygate.inspectors.secrets.redaction import Redactor
from replaygate.inspectors.secrets.scanner import SecretScanner
from replaygate.inspectors.secrets.spans import Secret, kind_named
from replaygate.inspectors.secrets.standins import KINDS, StandIns, made_up
from replaygate.inspectors.secrets.trees import map_strings, name_of_item, name_of_member

__all__ = [
    "KINDS",
    "Redactor",
    "Secret",
    "SecretScanner",
    "StandIns",
    "kind_named",
    "made_up",
    "map_strings",
    "name_of_item",
    "name_of_member",
]
