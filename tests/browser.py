"""Real headless Chromium, for tests of pages."""

import shutil
from contextlib import contextmanager
from dataclasses import dataclass, field

import pytest

# Without these, Chromium calls home at every start.
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@dataclass
class Log:
    errors: list[str] = field(default_factory=list)
    """Console errors and uncaught exceptions."""
    requests: list[str] = field(default_factory=list)
    """Every address that the page asked for, its own included."""


@contextmanager
def chromium():
    """A Playwright browser. The test is skipped on a machine that has none."""
    path = shutil.which("chromium")
    if path is None:
        pytest.skip("No chromium on PATH, so pages are not tested in a browser.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=FLAGS)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def open_page(browser, url, width=1280, height=900):
    """The loaded page, and the log of what it does."""
    page, log = browser.new_page(viewport={"width": width, "height": height}), Log()
    page.on("console", lambda line: line.type == "error" and log.errors.append(line.text))
    page.on("pageerror", lambda error: log.errors.append(str(error)))
    page.on("request", lambda request: log.requests.append(request.url))
    try:
        page.goto(url)
        yield page, log
    finally:
        page.close()
