"""Pages opened in headless Chromium with the network blocked. Import `browser` and `visit` into a test module."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any

import pytest

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

READY = "main[data-ready]"  # what is shown has been there long enough to take a decision
PATIENCE = 120_000  # ms that any wait may take on a busy machine
# The review page tells commands from typing by the time between keys. Here that is `pace`, however slow the machine is.
_KEY_CLOCK = """{
    let now = 0;
    window.pace = 10_000;
    addEventListener("keydown", () => { now += pace; }, true);
    Object.defineProperty(KeyboardEvent.prototype, "timeStamp", { get: () => now });
}"""


@dataclass
class Visit:
    page: Any
    blocked: list[str] = field(default_factory=list)  # the addresses that it asked for in vain
    errors: list[str] = field(default_factory=list)  # of its scripts, and breaches of its security policy


def type_words(page: Any, words: str) -> None:
    """After a pause, and then as fast as a typist."""
    page.keyboard.press(words[0])
    page.evaluate("pace = 100")
    page.keyboard.type(words[1:])
    page.evaluate("pace = 10_000")


@pytest.fixture(scope="module")
def browser() -> Iterator[Any]:
    chromium = shutil.which("chromium")
    if chromium is None or find_spec("playwright") is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs playwright, and chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        yield launched
        launched.close()


@pytest.fixture
def visit(browser):
    """Opens an address. Only requests that start with `allow`, by default the address itself, get through."""
    context = browser.new_context(viewport={"width": 1200, "height": 900})
    context.set_default_timeout(PATIENCE)
    context.add_init_script(_KEY_CLOCK)

    def open_page(address: str, allow: str | None = None) -> Visit:
        seen = Visit(context.new_page())

        def guard(route) -> None:
            if route.request.url.startswith(allow or address):
                route.continue_()
            else:
                seen.blocked.append(route.request.url)
                route.abort()

        seen.page.route("**/*", guard)
        seen.page.on("pageerror", lambda error: seen.errors.append(str(error)))
        seen.page.on("console", lambda message: seen.errors.append(message.text) if message.type == "error" else None)
        seen.page.goto(address)
        return seen

    yield open_page
    context.close()
