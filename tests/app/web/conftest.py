"""Chromium. Any script error, breach of the content security policy or call to another host fails the test."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE_MILLISECONDS = 15_000


@pytest.fixture(scope="module")
def browser():
    """Not for the session: Playwright leaves an event loop running in this thread, where other tests start theirs."""
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser):
    """Opens a server's page at an address, in a browser profile of its own."""
    contexts, faults = [], []

    def note_console(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    def open_page(server, address="", **options):
        context = browser.new_context(**options)
        contexts.append(context)
        context.on("console", note_console)
        context.on("weberror", lambda event: faults.append(event.error.stack))
        context.on("request", lambda request: server.url in request.url or faults.append(request.url))
        page = context.new_page()
        page.goto(f"{server.url}/#/{address}")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
