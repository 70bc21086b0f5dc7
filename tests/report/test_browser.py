"""Pages as a real browser shows them."""

import os
import shutil

import pytest

from kerdaa_cli.report.page import to_html
from tests.report.pictured import AS_SHOWN, CASES, result_of

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
LABELLED = [case for case in CASES if case.endswith("labels")]
PANELS = """() => [...document.querySelectorAll(".panel svg")].map(svg => {
    const box = svg.getBoundingClientRect();
    const texts = [...svg.querySelectorAll("text")];
    const outside = text => {
        const own = text.getBoundingClientRect();
        return own.left < box.left - 2 || own.right > box.right + 2
            || own.top < box.top - 2 || own.bottom > box.bottom + 2;
    };
    const sizes = texts.map(text => parseFloat(getComputedStyle(text).fontSize));
    return {
        marks: [...svg.querySelectorAll("[clip-path], image")].filter(m => m.getBBox().width > 0).length,
        texts: texts.map(text => text.textContent),
        cut: texts.filter(outside).map(text => text.textContent),
        smallest: Math.min(...sizes) * box.width / svg.viewBox.baseVal.width,
    };
})"""


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("chromium is not on PATH")
    api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium's sandbox refuses to start as root
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET, chromium_sandbox=not root)


@pytest.mark.parametrize("case", [*LABELLED, "qq", "power", "inspect"])
def test_a_page_is_whole_silent_and_legible(case, browser, tmp_path):
    path = tmp_path / "report.html"
    command = "kerdaa --x '</pre><script>alert(1)</script>'"
    path.write_bytes(to_html(result_of(case), command))
    page, trouble, requests = browser.new_page(offline=True), [], []
    for event in ("console", "pageerror", "dialog", "requestfailed"):
        page.on(event, lambda what: trouble.append(str(what)))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())

    for width, medium in ((1280, "screen"), (360, "screen"), (673, "print")):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(media=medium)
        panels = page.evaluate(PANELS)
        assert len(panels) == sum(CASES[case][1])
        assert all(panel["marks"] and panel["smallest"] >= 8 for panel in panels)
        assert [text for panel in panels for text in panel["cut"]] == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width

    assert page.inner_text("#reproduce pre >> nth=0") == command
    assert page.locator("script").count() == 0
    if case in LABELLED:
        in_figures = "\n".join(text for panel in panels for text in panel["texts"])
        for text in (in_figures, page.inner_text("#results")):
            assert [name for name in AS_SHOWN if name not in text] == []
    assert trouble == []
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    page.close()
