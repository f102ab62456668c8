"""The page in Chromium, against `ecpn review` in a process of its own."""

import signal

import numpy as np
import pytest
import tifffile
from PIL import Image
from playwright.sync_api import expect
from typer.testing import CliRunner

from ecpn_jax.cli import app
from ecpn_jax.results.classification import Classification, write_classification
from ecpn_jax.results.decisions import Decisions, NamedPoint, write_decisions
from scripts.driving import CHROMIUM, Tab, chromium, serving

pytestmark = [
    pytest.mark.skipif(not CHROMIUM, reason="Chromium is absent"),
    pytest.mark.xdist_group("review"),
]
expect.set_options(timeout=30_000)

MARKUP = "<img src=x id=odd>&'\" {{x}} #?%41 岩"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def open_tab(browser):
    tabs = []

    def open_tab(served, **options):
        tabs.append(Tab(browser, served.address, **options))
        return tabs[-1]

    yield open_tab
    for tab in tabs:
        tab.page.close()
    assert not [error for tab in tabs for error in tab.errors]


@pytest.fixture
def measured(out, read_table):
    def measured(unit="px"):
        """D16, D50 and D84 of the first sample after `ecpn measure`."""
        assert CliRunner().invoke(app, ["measure", str(out)]).exit_code == 0
        row = read_table(out / "summary.csv")[0]
        return pytest.approx([float(row[f"d{percent}_area_{unit}"]) for percent in (16, 50, 84)], rel=1e-6)

    return measured


def labels_of(out):
    return tifffile.imread(out / "a/labels.tif")


def colour_at(tab, point):
    x, y = np.subtract(
        tab.on_screen(point), [tab.page.locator("#stage").bounding_box()[side] for side in "xy"]
    )
    read = (
        "([x, y]) => [...document.getElementById('picture').getContext('2d').getImageData(x, y, 1, 1).data]"
    )
    return tab.page.evaluate(read, [x, y])[:3]


def is_outlined(tab, centre, radius):
    """Whether a yellow line crosses the row of the centre near the right of the disc."""
    colours = (colour_at(tab, (centre[0] + radius + step, centre[1])) for step in np.arange(-3, 2, 0.5))
    return any(red > blue + 100 for red, _, blue in colours)


def fill_in(tab, *texts):
    for field, text in zip(tab.page.locator("dialog[open] [name=text]").all(), texts, strict=True):
        field.fill(text)
    tab.press("Enter")


def test_each_gesture_then_undo_reload_and_a_killed_server(out, open_tab, measured):
    with serving(out / "a") as served:
        tab = open_tab(served)
        shown = [tab.percentiles()]
        assert shown[0] == measured()
        assert is_outlined(tab, (450, 250), 36)
        for key, points, count in (
            ("d", [(450, 250)], 22),
            ("s", [(550, 290), (550, 395)], 23),
            ("m", [(350, 350), (450, 350)], 22),
            ("a", [(253, 147)], 23),
            ("a", [(420, 220), (480, 220), (480, 280), (420, 280)], 24),
            ("x", [(5, 5), (200, 5), (200, 100), (5, 100)], 22),
        ):
            tab.press(key)
            tab.drag(*points)
            assert tab.page.inner_text("#grains") == f"{count} grains"
            assert key != "d" or not is_outlined(tab, (450, 250), 36)
            shown.append(tab.percentiles())
        assert len(set(map(tuple, shown))) == len(shown)
        assert is_outlined(tab, (250, 150), 28)
        assert max(colour_at(tab, (50, 50))) < 100

        tab.press("z", "Control+z")
        assert tab.percentiles() == shown[-3]
        tab.page.reload()
        tab.settle()
        assert tab.percentiles() == shown[-3]
        tab.press("y", "Control+Shift+z")
        assert tab.percentiles() == shown[-1]

        served.process.kill()
        served.process.wait()
        tab.press("d")
        tab.drag((550, 50))
        expect(tab.page.locator("#problem")).to_contain_text("The server has stopped")
        assert tab.percentiles() == shown[-1]
    assert shown[-1] == measured()
    areas = [
        np.count_nonzero(labels_of(out) == labels_of(out)[y, x])
        for x, y in ((450, 250), (250, 150), (570, 350))
    ]
    assert areas == pytest.approx([60 * 60, np.pi * 28**2, np.pi * 42**2 / 2], rel=0.1)

    with serving(out / "a") as served:
        tab = open_tab(served)
        tab.press(*"z" * 6)
        assert tab.percentiles() == shown[0]
        expect(tab.page.locator("#undo")).to_have_attribute("aria-disabled", "true")


def test_next_pointing_and_the_keys(out, open_tab):
    with serving(out / "a") as served:
        tab = open_tab(served, reduced_motion="reduce")
        tab.point_at((550, 350))
        expect(tab.page.locator("#tip")).to_contain_text("b-axis84.0 px")
        tab.press("o")
        assert not is_outlined(tab, (550, 350), 42)
        tab.press("o")

        visited = {}
        for _ in range(3):
            tab.press("Space")
            visited[tuple(np.round(tab.camera()[:2], -1))] = text = tab.page.inner_text("#selection")
            tab.press("Enter" if "missed" in text else "Delete")
        assert visited.keys() == {(450, 250), (250, 150), (50, 50)}
        assert "50% doubt" in visited[450, 250]
        assert labels_of(out)[[250, 150, 50], [450, 250, 50]].astype(bool).tolist() == [False, True, False]
        tab.press("b")
        assert tuple(np.round(tab.camera()[:2], -1)) == list(visited)[1]

        tab.press("0", "+", "ArrowRight")
        x, y, zoom = tab.camera()
        assert (x, y) == pytest.approx((300 + 120 / zoom, 200))
        tab.drag((300, 200), (320, 230))
        assert tab.camera() == pytest.approx([x - 20, y - 30, zoom], abs=0.5)
        place, stage = tab.on_screen((300, 200)), tab.page.locator("#stage")
        camera = stage.get_attribute("data-camera")
        tab.page.mouse.wheel(0, -200)
        expect(stage).not_to_have_attribute("data-camera", camera)
        assert tab.camera()[2] > zoom
        assert tab.on_screen((300, 200)) == pytest.approx(place, abs=1)


def test_scale_quadrat_classes_and_check_reach_the_tables_on_leaving(out, open_tab, measured, read_table):
    with serving(out / "a") as served:
        tab = open_tab(served, color_scheme="dark")
        in_pixels = tab.percentiles()
        tab.press("r")
        tab.drag((50, 50))
        tab.drag((550, 50))
        tab.page.get_by_label("Also for the 1 other sample in the folder photos").check()
        fill_in(tab, "25")
        expect(tab.page.locator("dialog[open] .error")).to_contain_text("with a unit")
        fill_in(tab, "25 cm")
        assert tab.percentiles() == pytest.approx(np.multiply(in_pixels, 0.5), rel=0.005)

        expect(tab.page.locator("#stage")).to_have_attribute("data-tool", "look")
        tab.press("q")
        for corner in ((100, 100), (500, 100), (500, 300), (100, 300)):
            tab.drag(corner)
        fill_in(tab, "80 cm", "40 cm")
        assert tab.page.inner_text("#grains") == "7 grains"

        tab.page.get_by_label("A new class").fill(MARKUP)
        tab.press("Enter")
        expect(tab.page.locator("#stage")).to_have_attribute("data-tool", "name")
        tab.drag((150, 250), (250, 250))
        tab.press("k")
        shown = tab.percentiles()
        assert tab.page.locator("#odd").count() == 0
        served.process.send_signal(signal.SIGINT)
        assert served.process.wait(60) == 0
    one, other = read_table(out / "summary.csv")
    assert (one["checked"], other["checked"], one["grains"]) == ("1", "0", "7")
    assert float(other["pixel_size_mm"]) == pytest.approx(0.5, rel=0.005)
    assert [row["class"] for row in read_table(out / "a/grains.csv")].count(MARKUP) == 2
    assert shown == measured("mm")


def test_two_tabs_follow_each_other_and_a_name_stays_text(out, open_tab, measured):
    (out / "b").rename(out / f"b{MARKUP}")
    with serving(out / "a") as served:
        one, other = open_tab(served), open_tab(served)
        for tab, point in ((one, (50, 50)), (other, (550, 350))):
            tab.press("d")
            tab.drag(point)
        expect(one.page.locator("#grains")).to_have_text("21 grains")
        one.settle()
        assert not is_outlined(one, (550, 350), 42)
        assert one.percentiles() == other.percentiles() == measured()
        one.press("[")
        assert (one.page.inner_text("h1"), one.page.inner_text("#grains")) == (f"b{MARKUP}", "14 grains")
        assert one.page.locator("#odd").count() == 0


def test_commands_that_outrun_the_server_are_carried_out_in_order(out, open_tab):
    with serving(out / "b") as served:
        tab, held = open_tab(served), []
        tab.drag((50, 50))
        tab.page.route("**/grain?*", lambda route: held.append(route))
        tab.page.mouse.dblclick(*tab.on_screen((350, 250)))
        for key in ("Delete", "z", "y", "k", "]", "k", "k"):
            tab.page.keyboard.press(key)
        tab.page.keyboard.press("d")
        tab.page.mouse.click(*tab.on_screen((150, 150)))
        tab.page.unroute("**/grain?*")
        tab.settle()
        assert tab.page.inner_text("h1") == "a"
        expect(tab.page.locator("#message")).to_contain_text("another sample was being opened")
    labels = tifffile.imread(out / "b/labels.tif")
    assert labels[[50, 250, 150], [50, 350, 150]].astype(bool).tolist() == [True, False, True]
    assert [path.parent.name for path in out.glob("*/review.json")] == ["b"]
    assert len(np.unique(labels_of(out))) - 1 == 23


def test_one_key_flips_through_the_frames(out, open_tab):
    (field := out.parent / "field").mkdir()
    photo = np.asarray(Image.open(out.parent / "photos/a.png"))
    frames = {"ppl": photo, "xpl_0": photo * [0, 1, 0], "xpl_45": photo * [0, 0, 1]}
    for name, frame in frames.items():
        Image.fromarray(frame.astype(np.uint8)).save(field / f"{name}.png")
    options = ["-o", str(out.parent / "stack"), "--angles", "ppl,0,45", "--no-align"]
    assert CliRunner().invoke(app, ["segment", str(field), *options]).exit_code == 0
    with serving(out.parent / "stack") as served:
        tab = open_tab(served)
        for name, frame in zip(("plane light", "crossed 0°", "crossed 45°"), frames.values(), strict=True):
            expect(tab.page.locator("#view")).to_contain_text(name)
            tab.settle()
            assert colour_at(tab, (550, 350)) == pytest.approx(frame[350, 550], abs=4)
            tab.press("f")


def test_next_offers_a_predicted_class_and_leaving_classifies_a_classified_folder(out, open_tab, read_table):
    write_decisions(
        out / "a", Decisions(classes=(NamedPoint(50, 50, "small"), NamedPoint(550, 350, "large")))
    )
    write_classification(out, Classification([], [], None, None, "grains", 0, 0))
    with serving(out / "a") as served:
        tab = open_tab(served)
        expect(tab.page.locator("#predicted")).to_contain_text("21 grains predicted", timeout=120_000)
        tab.press("c", "Space")
        expect(tab.page.locator("#selection")).to_contain_text("may be")
        tab.press("Enter")
        expect(tab.page.locator("#predicted")).to_contain_text("20 grains predicted")
        served.process.send_signal(signal.SIGINT)
        assert served.process.wait(120) == 0
    assert sum(not row["class_probability"] for row in read_table(out / "a/grains.csv")) == 3
    assert all(row["class"] for row in read_table(out / "b/grains.csv"))
