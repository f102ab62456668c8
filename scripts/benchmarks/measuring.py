"""From labels to tables, pictures and the report."""

import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy import ndimage
from skimage.measure import regionprops_table

from ecpn_jax.grains import Conventions, measure_grains
from ecpn_jax.grains.pooling import Field, pool
from ecpn_jax.io.labels.writing import write_labels
from ecpn_jax.io.masks import read_labels
from ecpn_jax.io.sheets import write_csv
from ecpn_jax.pipeline.result import measure
from ecpn_jax.results.findings import Findings
from ecpn_jax.results.output import open_output
from ecpn_jax.results.records import read_record, result_folders, write_record
from ecpn_jax.results.writing import write_folder
from ecpn_jax.samples.finding import find_samples
from ecpn_jax.samples.reading import read_sample
from ecpn_jax.scale import TYPED, Scale
from scripts.benchmarks.timing import Row, best_of, data_folder, run_command

# Solidity and the greatest Feret diameter are shared too, but take scikit-image minutes.
_SHARED_PROPERTIES = (
    "label",
    "centroid",
    "area",
    "equivalent_diameter_area",
    "axis_major_length",
    "axis_minor_length",
    "orientation",
    "perimeter_crofton",
)


def mosaic(grain_px: int, tiles: tuple[int, int]) -> np.ndarray:
    """Voronoi cells, 2,000 to a square tile."""
    side = round(grain_px * np.sqrt(2000))
    seeds = np.zeros((side, side), np.int32)
    seeds.flat[np.random.default_rng(0).choice(seeds.size, 2000, replace=False)] = np.arange(1, 2001)
    tile = seeds[
        tuple(ndimage.distance_transform_edt(seeds == 0, return_distances=False, return_indices=True))
    ]
    return np.block(
        [[tile + 2000 * (row * tiles[1] + col) for col in range(tiles[1])] for row in range(tiles[0])]
    )


def run() -> Iterator[Row]:
    labels = mosaic(16, (5, 10))
    seconds, first = best_of(lambda: measure_grains(labels), repeats=1)
    peer, _ = best_of(lambda: regionprops_table(labels, properties=_SHARED_PROPERTIES), repeats=0)
    note = "all our columns against eight of theirs"
    yield Row("measure 100,000 grains", seconds, first, None, "regionprops_table", peer, note)
    with tempfile.TemporaryDirectory() as scratch:
        yield from _photo_and_report(Path(scratch))
        yield from _classifying(Path(scratch))
    yield from _pooling()


def run_slow() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        for name, tiles in (("20 MP, 10,000 grains", (1, 5)), ("200 MP, 100,000 grains", (5, 10))):
            write_labels(Path(scratch, "slide.tif"), mosaic(45, tiles))
            seconds, peak_gb = run_command("measure", Path(scratch, "slide.tif"), "-o", Path(scratch, name))
            yield Row(f"ecpn measure, {name}", seconds, peak_gb=peak_gb)


def _pooling() -> Iterator[Row]:
    labels, rng = mosaic(16, (1, 1)), np.random.default_rng(0)
    table = measure_grains(labels) | {"confidence": np.ones(2000)}
    for count in (10, 100, 1000):
        chosen = (rng.choice(2000, 300, replace=False) for _ in range(count))
        tables = ({name: column[rows] for name, column in table.items()} for rows in chosen)
        fields = [Field(grains, labels.size, None, 12) for grains in tables]
        yield Row(f"pool {count:,} fields of 300 grains", *best_of(partial(pool, fields, Conventions()), 1))


def _classifying(scratch: Path) -> Iterator[Row]:
    out, examples = scratch / "sections", scratch / "examples.csv"
    run_command("segment", data_folder() / "sandstone/val/images", "-o", out)
    for case, shift in (("six pairs of 2 MP", 0), ("the same, with other examples", 1)):
        rows = (
            (folder.name, label, (label + shift) % 3)
            for folder in result_folders(out)
            for label in range(1, 11)
        )
        write_csv(examples, ("sample", "label", "class"), ((*grain, "abc"[kind]) for *grain, kind in rows))
        seconds, peak_gb = run_command("classify", out, "--examples", examples)
        yield Row(f"ecpn classify, {case}", seconds, peak_gb=peak_gb)


def _photo_and_report(scratch: Path) -> Iterator[Row]:
    mask = data_folder() / "as_saved/4_P1060348_3_mask.tif"
    seconds, peak_gb = run_command("measure", mask, "-o", scratch / "small")
    yield Row("ecpn measure, 512 px mask", seconds, peak_gb=peak_gb)

    (sample,) = find_samples([data_folder() / "gravel/val/images/seg_barton_creek.jpg"])
    labels = read_labels(data_folder() / "gravel/val/labels/seg_barton_creek.tif")
    reading, out = read_sample(replace(sample, scale=Scale(0.5, TYPED))), scratch / "photos"
    edges = np.where(labels, 0, 255).astype(np.uint8)
    findings = Findings(reading.origin, labels, edges=edges, backdrop=reading.stack.backdrop)
    open_output(out)

    def measure_and_write() -> None:
        write_folder(out / sample.name, findings, measure(findings, Conventions()).analysis)

    yield Row("measure and write a 3 MP photo", *best_of(measure_and_write))

    record = read_record(out / sample.name)
    assert record
    for copies in (range(1, 50), range(50, 500)):
        for copy in copies:
            shutil.copytree(
                out / sample.name, out / str(copy), copy_function=lambda a, b: Path(b).hardlink_to(a)
            )
            sources = {scratch / f"site_{copy // 10}" / f"{copy}.jpg": str(copy)}
            write_record(replace(record, folder=out / str(copy), sources=sources, frames=()))
        seconds, peak_gb = run_command("report", out)
        size = f"{(out / 'report.html').stat().st_size / 1e6:.0f} MB page"
        yield Row(f"ecpn report, {copies.stop} photos in groups of 10", seconds, peak_gb=peak_gb, note=size)
    yield Row("the same, with nothing to pool anew", run_command("report", out)[0])
    stones = ((f"site_{site}", size) for site in range(50) for size in np.geomspace(5, 200, 100))
    write_csv(counts := scratch / "counts.csv", ("site", "b_axis_mm"), stones)
    yield Row("the same, compared with 50 field counts", run_command("report", out, "--compare", counts)[0])
