"""Every report format. Each is imported only when it is asked for."""

from importlib import import_module

from replaygate.report.base import Reporter

FORMATS = ("text", "jsonl", "junit", "sarif", "github", "markdown", "html")


def reporter_class(name: str) -> type[Reporter]:
    """The format `junit` is `JunitReporter` in `formats/junit.py`."""
    module = import_module(f"replaygate.report.formats.{name}")
    reporter: type[Reporter] = getattr(module, f"{name.title()}Reporter")
    return reporter
