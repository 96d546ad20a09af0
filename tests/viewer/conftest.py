import os
import shutil

import pytest

from support.viewer import Viewer

# Read on import, because each test runs with a nearly empty environment.
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
REQUIRED = os.environ.get("CI") == "true"


@pytest.fixture
def start():
    """Starts viewers, and checks that each ends well and has nothing to complain of."""
    started = []

    def start(*arguments, **options):
        started.append(Viewer(*arguments, **options))
        return started[-1]

    yield start
    complaints = [viewer.stop().splitlines()[1:] for viewer in started]
    assert not any(complaints)


@pytest.fixture
def viewer(shop, start):
    return start(shop.root)


@pytest.fixture
def browser():
    if not CHROMIUM:
        (pytest.fail if REQUIRED else pytest.skip)("chromium is not on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser, viewer):
    """A tab that has been let in. A script error, or anything that the policy had to block, fails the test."""
    page, faults = browser.new_context().new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    page.goto(viewer.url)
    yield page
    assert not faults


@pytest.fixture
def go(page, viewer):
    def go(path):
        page.goto(viewer.origin + viewer.base + path)
        page.wait_for_selector("#main")

    return go
