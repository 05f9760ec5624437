"""Every report format. Its name is also its module's, imported when it is asked for."""

from importlib import import_module

from replaygate.report.base import Reporter

FORMATS = {
    "text": "TextReporter",
    "jsonl": "JsonlReporter",
    "junit": "JunitReporter",
    "sarif": "SarifReporter",
    "github": "GithubReporter",
    "markdown": "MarkdownReporter",
    "html": "HtmlReporter",
}


def reporter_class(name: str) -> type[Reporter]:
    reporter: type[Reporter] = getattr(import_module(f"replaygate.report.formats.{name}"), FORMATS[name])
    return reporter
