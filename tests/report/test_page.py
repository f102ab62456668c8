import html
import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
import tifffile
from PIL import Image

from ecpn_jax.drawing import pictures
from ecpn_jax.measuring.files import find_label_files
from ecpn_jax.measuring.request import Request
from ecpn_jax.measuring.running import measure_files
from ecpn_jax.report import page
from ecpn_jax.report.joining import join_results
from ecpn_jax.samples.scales import PixelSizes
from scripts.driving import CHROMIUM

MARKUP = "<b id=odd>&'\"{{x}} #岩"
USE_THE_PAGE = """
<script>
const all = (selector) => [...document.querySelectorAll(selector)];
const names = () => all("#samples tbody a").map((link) => link.textContent);
const packed = all(".viewer").length;
dispatchEvent(new Event("beforeprint"));
const seen = { first: names(), markup: all("#odd").length, viewers: [packed, all(".viewer").length] };
const d50 = all("#samples thead button")[3];
seen.sorted = [0, 1].map(() => (d50.click(), names()));
const viewer = all(".viewer")[1], part = (selector) => viewer.querySelector(selector);
const width = (selector) => part(selector).getBoundingClientRect().width;
const bar = () => [part(".scale").textContent, width(".scale") / width(".picture")];
seen.bars = [0, 2, 2].map((factor) => (part(`[data-zoom="${factor}"]`).click(), bar()));
seen.outlines = [0, 1].map(() => (part("input").click(), getComputedStyle(part(".outlines")).visibility));
part(".picture").decode().finally(() => {
  seen.picture = part(".picture").naturalWidth;
  document.body.dataset.seen = JSON.stringify(seen);
});
</script>
"""


def discs(diameter, shape=(400, 600)):
    y, x = np.indices(shape)
    pitch = diameter + 6
    inside = np.hypot(y % pitch - pitch / 2, x % pitch - pitch / 2) < diameter / 2
    return inside * (y // pitch * 100 + x // pitch + 1)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("masks")
    for name, labels in {"a": discs(40), "b": discs(24), "c": discs(100), "d": discs(9) * 0}.items():
        tifffile.imwrite(folder / f"{name}.tif", labels)
    request = Request(PixelSizes.parse("20um"))
    list(measure_files(find_label_files([folder]), folder / "out", request))
    (folder / "out/c").rename(folder / "out" / MARKUP)
    join_results(folder / "out")
    return folder / "out"


def test_the_page_needs_nothing_else_and_names_no_folder(out):
    text = (out / "report.html").read_text(encoding="utf-8")
    links = re.findall(r' (?:src|href)="([^"#][^"]*)"', text)
    assert {link[:5] for link in links if not link.endswith("/figure.svg")} == {"data:"}
    assert str(out.parent) not in text
    assert MARKUP not in text
    assert "b-axis under 12 px" in text


def test_the_figures_are_svg_with_d50_at_its_place_on_the_phi_axis(out):
    assert [ElementTree.parse(path).getroot().get("width")[-2:] for path in out.rglob("*.svg")] == ["mm"] * 13
    texts = {t.text: float(t.get("x")) for t in ElementTree.parse(out / "a/sizes.svg").iterfind("{*}text")}
    d50 = ElementTree.parse(out / "a/sizes.svg").findall("{*}circle")[1]
    assert texts["0.5"] < texts["coarse sand"] < texts["0"]
    assert (texts["0"] - float(d50.get("cx"))) / (texts["0"] - texts["0.5"]) == pytest.approx(0.322, abs=0.02)


def test_many_samples_get_smaller_pictures(out, tmp_path, monkeypatch):
    shutil.copytree(out, tmp_path / "out")
    monkeypatch.setattr(page, "_PAGE_BYTES", 1)
    join_results(tmp_path / "out")
    assert (tmp_path / "out/report.html").stat().st_size < 0.7 * (out / "report.html").stat().st_size
    assert 'data-sharper="a/previews/600-' in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_outlines_lie_on_the_grains_of_a_shrunken_picture():
    labels = discs(94)
    frames = [np.dstack([np.uint8(255 * (labels % 2 == parity) * (labels > 0))] * 3) for parity in (0, 1)]
    ((picture, outlines),) = pictures.draw_views(labels, np.array([1]), frames, [150])
    assert picture.size == outlines.size == (150, 100)
    expected = Image.fromarray(np.uint8(255 * (labels > 0))).reduce(4)
    assert (np.asarray(picture)[..., 0] == expected).all()
    rows, columns = np.nonzero(np.asarray(outlines) == 1)
    assert np.hypot(rows - 12, columns - 12) == pytest.approx(11.4, abs=1)


@pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH")
def test_the_page_in_a_browser(out, tmp_path, monkeypatch):
    out = shutil.copytree(out, tmp_path / "out")
    monkeypatch.setattr(page, "_SECTIONS_AT_ONCE", 0)
    join_results(out)
    sent = tmp_path / "sent.html"
    sent.write_text((out / "report.html").read_text(encoding="utf-8") + USE_THE_PAGE, encoding="utf-8")
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags = [
        "--headless",
        "--no-sandbox",
        "--virtual-time-budget=2000",
        f"--user-data-dir={tmp_path}",
        *offline,
    ]
    done = subprocess.run([CHROMIUM, *flags, "--dump-dom", sent.as_uri()], capture_output=True, timeout=300)
    seen = json.loads(html.unescape(re.search(r'data-seen="(.*?)"', done.stdout.decode())[1]))
    assert seen["first"] == [MARKUP, "d", "a", "b"]
    assert seen["sorted"] == [["b", "a", MARKUP, "d"], [MARKUP, "a", "b", "d"]]
    assert seen["markup"] == 0
    assert seen["viewers"] == [0, 4]
    assert seen["outlines"] == ["hidden", "visible"]
    assert seen["picture"] == 600
    assert [label for label, _ in seen["bars"]] == ["2 mm", "1 mm", "500 µm"]
    assert [12 * share for _, share in seen["bars"]] == pytest.approx([2, 1, 0.5], rel=0.02)
