"""Chromium. Any script error, breach of the content security policy or call to another host fails the test."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE_MILLISECONDS = 30_000


@pytest.fixture(scope="module")
def browser():
    """Not for the session: Playwright leaves an event loop running in this thread, where other tests start theirs."""
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="module")
def window(browser):
    """Tests share a window, since opening one costs as much as a test. Each tab has its own draft and key."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    context.new_page()  # A window closes with its last tab.
    return context


@pytest.fixture
def visit(browser, window):
    """Opens a server's page at an address: in a new tab or, given a device's options, in a window of its own."""
    pages, faults = [], []

    def note_console(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    def open_page(server, address="", **device):
        page = browser.new_page(**device) if device else window.new_page()
        pages.append(page)
        page.set_default_timeout(PATIENCE_MILLISECONDS)
        page.on("console", note_console)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", lambda request: server.url in request.url or faults.append(request.url))
        page.goto(f"{server.url}/#/{address}")
        return page

    yield open_page
    for page in pages:
        page.close()
    window.set_offline(False)
    assert faults == []
