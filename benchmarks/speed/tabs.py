"""Measuring in the browser. Playwright's own waits look too seldom to time anything."""

import psutil

from benchmarks.measuring import cost_of

SIZE = {"width": 1440, "height": 900}
FIRST_IMAGE = '#axial-image[aria-busy="false"]'

_SHOWS = """([selector, text]) => {
  const alert = document.querySelector("[role=alert]:not([hidden])")?.innerText;
  if (alert) throw new Error(alert);
  return [...document.querySelectorAll(selector)].some((each) => each.textContent.includes(text));
}"""


def in_tab(work):
    return cost_of(work, _tabs)


def shown(page, selector, text=""):
    page.wait_for_function(_SHOWS, arg=[selector, text], polling=10)


def press(page, selector):
    """Without Playwright's wait for the button to stand still."""
    page.locator(selector).first.dispatch_event("click")


def opened(page, study_id):
    """Until the viewer has every slice, so that loading them slows nothing that follows."""
    page.goto(f"/studies/{study_id}")
    shown(page, FIRST_IMAGE)
    page.evaluate("async () => { window.viewer = (await import('/static/js/viewer/store.js')).state }")
    page.wait_for_function("() => viewer.loaded === 1 && viewer.read", polling=100)


def downloaded(page, selector):
    with page.expect_download() as download:
        press(page, selector)
    return download.value.path()


def _tabs():
    children = (each.as_dict(["pid", "cmdline"]) for each in psutil.Process().children(recursive=True))
    return [psutil.Process(each["pid"]) for each in children if "--type=renderer" in str(each["cmdline"])]
