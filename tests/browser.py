"""Real Chromium, offline, for the pages that the product writes."""

import os
import shutil

import pytest

PHONE = {"width": 360, "height": 740}
DESKTOP = {"width": 1280, "height": 900}
PROGRAMS = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="module")
def chromium():
    """One browser a module: while it lives, Playwright's event loop bars any other."""
    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    if not program:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("Chromium is not on PATH. On Debian: apt-get install chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def shared_tab(chromium):
    """A new window costs more than most tests do."""
    return chromium.new_page(offline=True)


@pytest.fixture
def open_page(chromium, shared_tab, tmp_path):
    """Return a function that opens a file, or HTML given as text, and returns Playwright's page.

    The test fails if a page raises or logs an error, or asks for anything besides itself. One
    that sets the clock needs `own_window`, since that cannot be undone.
    """
    opened, faults = [], []

    def open_page(source, viewport=DESKTOP, own_window=False, **options):
        path = source
        if isinstance(source, str):
            path = tmp_path / f"page-{len(opened)}.html"
            path.write_text(source, encoding="utf-8")
        address = path.resolve().as_uri()

        def note_request(request):
            if request.url != address:
                faults.append(f"asked for {request.url}")

        def note_message(message):
            if message.type == "error":
                faults.append(f"logged {message.text}")

        def note_error(error):
            faults.append(f"raised {error}")

        is_new = own_window or options or opened
        page = chromium.new_page(offline=True, **options) if is_new else shared_tab
        page.set_viewport_size(viewport)
        listeners = {"request": note_request, "console": note_message, "pageerror": note_error}
        for event, listener in listeners.items():
            page.on(event, listener)
        opened.append((page, listeners))
        page.goto(address)
        return page

    yield open_page
    for page, listeners in opened:
        if page is not shared_tab:
            page.close()
            continue
        page.emulate_media(media="null", color_scheme="null")
        for event, listener in listeners.items():
            page.remove_listener(event, listener)
    assert faults == []


def accessibility_faults(page):
    """Return each of axe-core's rules that the page breaks as it stands, with the places."""
    from axe_playwright_python.sync_playwright import Axe

    # Preloading would fetch stylesheets, which a strict content security policy logs as an error.
    options = {"resultTypes": ["violations"], "preload": False}
    violations = Axe().run(page, options=options).response["violations"]
    return {rule["id"]: [node["html"] for node in rule["nodes"]] for rule in violations}


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > window.innerWidth")
