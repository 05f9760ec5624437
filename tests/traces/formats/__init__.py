"""Every format's test writers: those in `writers.py`, and those of each module in this package.

A module gives `FORMAT_OF`, which maps each of its writers to the format's name. It may list in `CALLS_ONLY`
the writers whose format has no place for the request and the reply.
"""

import pkgutil
from importlib import import_module

from tests.traces import writers

_MODULES = [writers, *(import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__))]

FORMAT_OF = {write: name for module in _MODULES for write, name in module.FORMAT_OF.items()}
CALLS_ONLY = {write for module in _MODULES for write in getattr(module, "CALLS_ONLY", ())}
