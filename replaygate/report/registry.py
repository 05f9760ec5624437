"""Every report format. Each is imported only when it is asked for."""

from importlib import import_module

from replaygate.report.base import Reporter

FORMATS = ("text", "jsonl", "junit", "sarif", "github", "markdown", "html")


def reporter_class(name: str, group_by: str = "trace") -> type[Reporter]:
    """The format `junit` is `JunitReporter` in `formats/junit.py`. Only `text` can be grouped by rule."""
    name = "causes" if (name, group_by) == ("text", "rule") else name
    module = import_module(f"replaygate.report.formats.{name}")
    reporter: type[Reporter] = getattr(module, f"{name.title()}Reporter")
    return reporter
