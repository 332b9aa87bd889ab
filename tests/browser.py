"""A real browser for tests of the pages that we write.

    from tests.browser import browser, open_page  # noqa: F401

    def test_title(open_page, tmp_path):
        page = open_page(tmp_path / "index.html", width=400, dark=True)
        assert page.title() == "..."

The test fails if a page logs an error, throws, or asks for anything but a file. That browser is Chromium;
`in_firefox` runs a script in a second one.
"""

import contextlib
import json
import shutil
import socket
import subprocess
import time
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
#: Each window would load two pages for its address bar, at more cost than ours. This list takes the place of
#: Playwright's, so its last two lines repeat what matters of that.
_LEFT_OUT = (
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess,"
    "AimEnabled,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PreconnectToSearch,"
    "AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,PaintHolding"
)
#: Firefox picks a free port on loopback, and looks up no host.
_FIREFOX_PREFERENCES = 'user_pref("marionette.port", 0); user_pref("network.dns.disabled", true);'
_LOCAL = ("file:", "data:", "about:", "blob:")


@pytest.fixture(scope="module")
def browser():
    """The Chromium on PATH. One a module: Playwright's event loop must not outlive the tests that use it."""
    executable = next(filter(None, map(shutil.which, _NAMES)), None)
    if executable is None:
        pytest.skip("no Chromium on PATH")
    api = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed (the dev extra)")
    with api.sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=executable, args=[*_OFFLINE, _LEFT_OUT])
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


@contextlib.contextmanager
def firefox(profile):
    """A function that gives the Firefox on PATH a command of Marionette, its own remote control."""
    executable = shutil.which("firefox") or shutil.which("firefox-esr")
    if executable is None:
        pytest.skip("no Firefox on PATH")
    (profile / "user.js").write_text(_FIREFOX_PREFERENCES)
    arguments = [executable, "--headless", "--marionette", "--no-remote", "--profile", str(profile)]
    process = subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        port, deadline = profile / "MarionetteActivePort", time.monotonic() + 120
        while not (port.exists() and port.read_text()):
            assert process.poll() is None and time.monotonic() < deadline, "Firefox did not start"
            time.sleep(0.1)
        with (
            socket.create_connection(("127.0.0.1", int(port.read_text())), 120) as link,
            link.makefile("rb") as replies,
        ):

            def receive():
                return json.loads(replies.read(int(b"".join(iter(lambda: replies.read(1) or b":", b":")))))

            def command(name, **parameters):
                message = json.dumps([0, 0, f"WebDriver:{name}", parameters]).encode()
                link.sendall(b"%d:%b" % (len(message), message))
                *_, error, result = receive()
                assert error is None, error
                return result.get("value")

            receive()
            command("NewSession")
            yield command
    finally:
        process.terminate()
        process.wait()


@pytest.fixture
def in_firefox(tmp_path_factory):
    """A function that opens each HTML file, and gives the value of a JavaScript expression in each."""
    with firefox(tmp_path_factory.mktemp("firefox")) as command:

        def values(paths, expression):
            for path in paths:
                command("Navigate", url=Path(path).resolve().as_uri())
                yield command("ExecuteScript", script=f"return {expression}", args=[])

        yield values
