"""`ecpn review` in Chromium: from the command to the picture, and from a gesture to its new outlines."""

import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

import ecpn_jax
from ecpn_jax.grains import Conventions
from ecpn_jax.grains.facts import Facts
from ecpn_jax.io.images import read_image
from ecpn_jax.pipeline.result import measure
from ecpn_jax.results.findings import Findings
from ecpn_jax.results.output import open_output
from ecpn_jax.results.writing import write_folder
from ecpn_jax.samples.finding import find_samples
from ecpn_jax.samples.reading import read_sample
from scripts.benchmarks.timing import Row, data_folder
from scripts.driving import Tab, chromium, serving

_ROUNDS, _BETWEEN_GESTURES_S = 12, 0.3
_STOPWATCH = """() => {
  const start = (event) => (window.begun = event.timeStamp);
  for (const name of ["pointerup", "keydown"]) addEventListener(name, start, true);
  const stop = () => document.body.ariaBusy === "false" && window.begun &&
    ((window.took = performance.now() - window.begun), (window.begun = 0));
  new MutationObserver(stop).observe(document.body, { attributeFilter: ["aria-busy"] });
}"""


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        yield from timings(*tiled_results(Path(scratch, "photo.jpg"), (3000, 4000)))


def run_slow() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        yield from timings(*tiled_results(Path(scratch, "slide.tif"), (12_500, 16_000)))


def tiled_results(image: Path, shape: tuple[int, int]) -> tuple[Path, str, np.ndarray]:
    """A gravel photo and its grains, many times over: the output folder, a title, and grains' centres."""
    photo = read_image(data_folder() / "gravel/val/images/seg_2346.jpg")[0]
    found = ecpn_jax.segment(photo)
    (down, y), (across, x) = (
        np.divmod(np.arange(n), side) for n, side in zip(shape, photo.shape, strict=False)
    )
    pixels, edges, labels = (np.asarray(each)[y][:, x] for each in (photo, found.edges, found.labels))
    if image.suffix == ".jpg":
        Image.fromarray(pixels).save(image, quality=90)
    else:
        tifffile.imwrite(image, pixels, tile=(512, 512), compression="jpeg")
    count = int(found.labels.max())
    labels += (labels > 0) * (count * (down[:, None] * (across[-1] + 1) + across)).astype(np.int32)
    facts = Facts.about(
        labels, {"confidence": found.table["confidence"][(np.unique(labels)[1:] - 1) % count]}
    )
    reading, out = read_sample(find_samples([image])[0]), image.parent / "out"
    origin = replace(reading.origin, settings={"method": "ecpn"})
    findings = Findings(origin, labels, None, facts, edges, reading.stack.backdrop)
    analysis = measure(findings, Conventions()).analysis
    open_output(out)
    write_folder(out / image.stem, findings, analysis)
    table = analysis.table
    centres = np.column_stack([table["x_px"], table["y_px"]])[table["b_axis_px"] > 30]
    return out, f"{labels.size / 1e6:.0f} MP, {len(table['label']):,} grains", centres


def timings(out: Path, title: str, centres: np.ndarray) -> Iterator[Row]:
    with chromium() as browser:
        start = time.perf_counter()
        with serving(out) as served:
            tab = Tab(browser, served.address)
            yield Row(f"ecpn review, {title}: open", time.perf_counter() - start)
            tab.page.wait_for_selector("#view:empty", state="attached", timeout=120_000)
            yield Row(f"ecpn review, {title}: full detail", time.perf_counter() - start)
            while tab.camera()[2] < 0.7:
                tab.press("+")
            for name, seconds in _edit_times(tab, centres).items():
                note = f"median of {len(seconds)}; slowest {max(seconds):.3f}"
                yield Row(f"ecpn review, {title}: {name}", float(np.median(seconds)), seconds[0], note=note)


def _edit_times(tab: Tab, centres: np.ndarray) -> dict[str, list[float]]:
    """Rounds follow pauses of up to three seconds, so that some meet the tables being written."""
    tab.page.evaluate(_STOPWATCH)
    nearest = centres[np.argsort(np.hypot(*(centres - tab.camera()[:2]).T))]
    square = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    times: dict[str, list[float]] = {}

    def note(name: str, title: str) -> bool:
        if is_done := tab.page.inner_text("#message").startswith(title):
            times.setdefault(name, []).append(tab.page.evaluate("window.took") / 1000)
        return is_done

    for number, centre in enumerate(nearest[:_ROUNDS]):
        time.sleep(number % 4)
        for key, name, points in (
            ("d", "Delete", [centre]),
            ("a", "Add", [centre]),
            ("s", "Split", [centre - (0, 40), centre + (0, 40)]),  # noqa: RUF005
            ("m", "Merge", [centre - (12, 0), centre + (12, 0)]),  # noqa: RUF005
            ("a", "Draw", centre + 25 * square),
            ("x", "Leave out", centre + 150 * square),
        ):
            tab.press(key)
            time.sleep(_BETWEEN_GESTURES_S)
            tab.drag(*points)
            note(name.lower(), name)
        tab.press("z")
        note("undo of leave out", "Undone")
        tab.press("z")
        note("undo", "Undone")
    return times
