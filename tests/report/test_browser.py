"""The page in Chromium: by mouse, touch and keyboard, on a phone and on paper."""

import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

from ecpn_jax.report import page as report_page
from ecpn_jax.report import sections
from scripts.driving import CHROMIUM, LAPTOP, chromium

pytestmark = [
    pytest.mark.skipif(not CHROMIUM, reason="Chromium is absent"),
    pytest.mark.xdist_group("report"),
]
expect.set_options(timeout=30_000)

A4_PX = 186 / 25.4 * 96
LEAST_TYPE_PX = """() => Math.min(...[...document.querySelectorAll(".plot text")].map((text) => {
  const { a, b } = text.getScreenCTM();
  return Math.hypot(a, b) * parseFloat(getComputedStyle(text).fontSize);
}))"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, tmp_path):
    pages, errors = [], []

    def visit(name="out/report.html", **options):
        pages.append(page := browser.new_page(**{"viewport": LAPTOP, **options}))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto((tmp_path / name).as_uri())
        return page

    yield visit
    for page in pages:
        page.close()
    assert not errors


@pytest.fixture
def crowded(monkeypatch):
    """As among hundreds of samples."""
    monkeypatch.setattr(report_page, "_PAGE_BYTES", 1)
    monkeypatch.setattr(sections, "_LEAST_GRAIN_BYTES", 100)


def place(page, x, y):
    box = page.locator(".window").bounding_box()
    return {"x": x / 400 * box["width"], "y": y / 300 * box["height"]}


def test_any_grain_tells_its_size_and_share(store, report, visit, field):
    store("a", field, pixel_size_mm=0.5, conventions={"edge_rule": "include"})
    report()
    page, areas = visit(has_touch=True), np.bincount(field.ravel())[1:5]
    window, readout = page.locator(".window"), page.locator(".readout")
    shares = [f"{100 * area / areas.sum():.2g}%" for area in areas]
    expect(readout).to_contain_text(
        f"Largest. Grain 1: b-axis 86.6 mm, cut by the frame or mask, {shares[0]}"
    )
    expect(window.locator(".tag").first).to_have_text(shares[0])
    window.hover(position=place(page, 245, 80))
    expect(readout).to_contain_text(f"Grain 2: b-axis 39.9 mm, {shares[1]} of the weight")
    window.tap(position=place(page, 320.5, 160.5))
    expect(readout).to_contain_text("under the cut-off, no weight")


def test_the_keyboard_alone_steps_zooms_and_pans(store, report, visit, field):
    store("a", field)
    report()
    page = visit()
    for _ in range(30):
        if not page.locator(".window:focus").count():
            page.keyboard.press("Tab")
    for key in "nnnp":
        page.keyboard.press(key)
    expect(page.locator(".readout")).to_contain_text("Rank 2 by size. Grain 2:")
    page.keyboard.press("+")
    before = page.locator(".stage").bounding_box()
    page.keyboard.press("ArrowRight")
    after = page.locator(".stage").bounding_box()
    assert after["width"] == pytest.approx(2 * page.locator(".window").bounding_box()["width"])
    assert after["x"] < before["x"] - 20


def test_a_kept_copy_loads_its_own_run_or_nothing(store, report, visit, field, crowded, tmp_path):
    def zoomed(name):
        page = visit(name)
        page.locator(".window").hover(position=place(page, 320, 60))
        page.locator(".window").press("+")
        return page

    store("a", field)
    report()
    shutil.copy(tmp_path / "out/report.html", tmp_path / "out/kept.html")
    page = zoomed("out/kept.html")
    expect(page.locator(".outlines")).to_have_js_property("naturalWidth", 400)
    page.wait_for_function("![...viewers.values()][0].isPartial")
    page.get_by_text("Figure for a paper").click()
    page.wait_for_url("**/a/figure.svg")

    store("a", field * (field != 2))
    report()
    page = zoomed("out/kept.html")
    page.get_by_text("Figure for a paper").click()
    expect(page.locator("[data-witness]")).to_contain_text("not beside it")
    expect(page.locator(".outlines")).to_have_js_property("naturalWidth", 160)
    page.locator(".window").press("0")
    page.locator(".window").hover(position=place(page, 320, 60))
    expect(page.locator(".readout")).to_contain_text("knows only the")


def test_mixed_units_on_a_phone_and_on_paper(store, report, visit, field):
    for name, size_mm in {"a": 10, "b": None, "c": 0.1}.items():
        store(name, field, pixel_size_mm=size_mm)
    report()
    page = visit(viewport={"width": 390, "height": 800})
    for order in ("cab", "acb"):
        page.locator("thead button").nth(3).press("Enter")
        expect(page.locator("tbody th a")).to_have_text(list(order))
    page.locator(".scroller").evaluate("scroller => scroller.scrollLeft = 400")
    assert 0 < page.locator("tbody th a").first.bounding_box()["x"] < 50
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    page.emulate_media(media="print")
    page.set_viewport_size({"width": int(A4_PX), "height": 1000})
    assert page.evaluate("document.documentElement.scrollWidth") <= A4_PX  # or it would be shrunk to fit
    assert page.evaluate(LEAST_TYPE_PX) * 72 / 96 >= 7
