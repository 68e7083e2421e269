"""The system's Chromium, driven by Playwright, with WebGL drawn in software."""

import shutil
from contextlib import contextmanager

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
LAPTOP, PHONE = {"width": 1440, "height": 820}, {"width": 390, "height": 844}
NO_WEBGL = "HTMLCanvasElement.prototype.getContext = () => null"
_OFFLINE = (
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
)
_SOFTWARE_GL = ("--disable-gpu", "--enable-unsafe-swiftshader")
_PATIENCE = 120_000


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=[*_OFFLINE, *_SOFTWARE_GL])


def open_page(browser, path, viewport=LAPTOP, before="", address=""):
    """The page gets `problems`: errors, dialogs and requests for anything but a page."""
    page = browser.new_page(viewport=viewport, reduced_motion="reduce", has_touch=viewport is PHONE)
    page.set_default_timeout(_PATIENCE)
    problems = page.problems = []
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on(
        "dialog", lambda dialog: (problems.append(f"dialog {dialog.message}"), dialog.dismiss())
    )
    page.on(
        "request", lambda request: request.is_navigation_request() or problems.append(request.url)
    )
    page.add_init_script(before or ";")
    page.goto(path.as_uri() + address)
    assert not problems, problems
    if page.locator("#data").count():
        page.wait_for_selector("body[data-ready]")
    return page
