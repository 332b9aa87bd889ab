"""A real browser for tests of the pages that we write.

    from tests.browser import browser, open_page  # noqa: F401

    def test_title(open_page, tmp_path):
        page = open_page(tmp_path / "index.html", width=400, dark=True)
        assert page.title() == "..."

The test fails if a page logs an error, throws, or asks for anything but a file.
"""

import shutil
from pathlib import Path

import pytest

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
_LOCAL = ("file:", "data:", "about:", "blob:")


@pytest.fixture(scope="module")
def browser():
    """The Chromium on PATH. One a module: Playwright's event loop must not outlive the tests that use it."""
    executable = next(filter(None, map(shutil.which, _NAMES)), None)
    if executable is None:
        pytest.skip("no Chromium on PATH")
    api = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed (the dev extra)")
    with api.sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=executable, args=_OFFLINE)
        yield chromium
        chromium.close()


@pytest.fixture
def open_page(browser):
    """A function that opens an HTML file and gives its Playwright page; `page.problems` lists its faults."""
    contexts, problems = [], []

    def on_console(message):
        if message.type == "error":
            problems.append(f"console: {message.text}")

    def on_request(request):
        if not request.url.startswith(_LOCAL):
            problems.append(f"network: {request.url}")

    def open_page(path, *, width=1100, height=800, dark=False):
        context = browser.new_context(
            viewport={"width": width, "height": height},
            color_scheme="dark" if dark else "light",
            offline=True,
        )
        contexts.append(context)
        page = context.new_page()
        page.problems = problems
        page.on("console", on_console)
        page.on("request", on_request)
        page.on("pageerror", lambda error: problems.append(f"script: {error}"))
        page.goto(Path(path).resolve().as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not problems, problems
