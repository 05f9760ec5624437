import shutil

import pytest

from tests.report.page.shop import write_shop
from tests.report.samples import compared, report
from tests.support import replaygate


@pytest.fixture(scope="package")
def tab():
    """One for all the tests, as each new one starts a process."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(permissions=["clipboard-read", "clipboard-write"])
        tab.set_default_timeout(15_000)
        yield tab
        browser.close()


@pytest.fixture
def visit(tab, tmp_path):
    """Opens report.html from disk. The page must log nothing, and ask for nothing but itself."""
    address = (tmp_path / "report.html").as_uri()
    complaints, requests = [], set()
    listeners = {
        "console": lambda message: complaints.append(message.text),
        "pageerror": lambda error: complaints.append(error),
        "request": lambda request: requests.add(request.url.partition("#")[0]),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size({"width": 1280, "height": 720})
    tab.emulate_media(color_scheme="light")

    def opened(fragment=""):
        if tab.url.startswith(address):
            tab.goto("about:blank")
        tab.goto(address + fragment)
        return tab

    yield opened
    tab.evaluate("localStorage.clear()")
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert (complaints, requests) == ([], {address})


@pytest.fixture
def show(visit, tmp_path):
    """Opens the report of verdicts that were made by hand."""

    def shown(verdicts, **fields):
        (tmp_path / "report.html").write_text(report("html", verdicts, **fields), encoding="utf-8")
        return visit()

    return shown


@pytest.fixture
def page(show):
    verdicts, fields = compared()
    return show(verdicts, **fields)


@pytest.fixture
def check(visit, tmp_path, monkeypatch):
    """Runs `check` beside the shop's files, and opens its report."""
    monkeypatch.chdir(tmp_path)
    write_shop(tmp_path)

    def checked(*words, fragment=""):
        run = replaygate("check", *words, "--policy", "policy.json", "--report", "html=report.html")
        assert run.status < 2, run.err
        return visit(fragment)

    return checked
