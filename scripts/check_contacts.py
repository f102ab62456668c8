"""See how steady the packing measures are, how near the truth ECPN's come, and how long they take.

usage: python -m scripts.check_contacts drawing [FIRST_SEED]
       python -m scripts.check_contacts model CACHE_FOLDER
       python -m scripts.check_contacts time
"""

import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image
from scipy import ndimage
from skimage import draw, measure

import ecpn_jax
from ecpn_jax.grains import Conventions, measure_grains
from ecpn_jax.grains.contacts import measure_contacts
from ecpn_jax.grains.packing import packing_of, packing_sums
from ecpn_jax.grains.runs import labels_in
from ecpn_jax.simulation import ROCKS, fabric, simulate
from ecpn_jax.stack import Stack
from scripts.benchmarks.timing import data_folder

SIDE_PX, GRAIN_SIZE_PX = 640, 55
SANDSTONES = list(ROCKS)[:6]
PORE, CONTACT_LINE = 2, 22
HEADINGS = "contacts per grain, density (%), proximity (%)"


def packing(
    labels: np.ndarray,
    *,
    zoom: float = 1,
    mask: np.ndarray | None = None,
    pores: np.ndarray | None = None,
    closed_gap_px: int | None = None,
) -> np.ndarray:
    table = measure_grains(labels, mask=mask)
    resolved = (table["b_axis_px"] >= zoom * Conventions().cutoff_px) | table["cut_by_frame"]
    contacts = measure_contacts(
        labels, table["label"], mask=mask, pores=pores, resolved=resolved, closed_gap_px=closed_gap_px
    )
    return np.array(list(packing_of([packing_sums(contacts, table["edge_weight"])]).values()), float)


def with_lines(labels: np.ndarray, width_px: int) -> np.ndarray:
    """With a line of this width drawn along each contact."""
    is_side = np.zeros(2 * np.array(labels.shape), bool)  # on a grid of half pixels
    for sides, grains in ((is_side, labels), (is_side.T, labels.T)):
        one, other = grains[:, :-1], grains[:, 1:]
        sides[::2, 1:-1:2] = (one != other) & (one > 0) & (other > 0)
    offset = width_px % 2
    return labels * (ndimage.distance_transform_edt(~is_side)[offset::2, offset::2] > width_px)


def as_polygons(labels: np.ndarray, tolerance_px: float) -> np.ndarray:
    """Each outline simplified on its own, which leaves slivers."""
    drawn = np.zeros_like(labels)
    for region in measure.regionprops(labels):
        ring = max(measure.find_contours(np.pad(region.image, 1), 0.5), key=len)
        corners = measure.approximate_polygon(ring, tolerance_px) + region.bbox[:2] - 1
        drawn[draw.polygon(corners[:, 0], corners[:, 1], labels.shape)] = region.label
    return drawn


DRAWINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "as made": lambda labels: labels,
    "halved": lambda labels: labels[::2, ::2],
    "doubled": lambda labels: labels.repeat(2, 0).repeat(2, 1),
    "lines of 1 px": lambda labels: with_lines(labels, 1),
    "lines of 2 px": lambda labels: with_lines(labels, 2),
    "lines of 3 px": lambda labels: with_lines(labels, 3),
    "polygons to 1 px": lambda labels: as_polygons(labels, 1),
    "polygons to 2 px": lambda labels: as_polygons(labels, 2),
}


def show(name: str, found: list[np.ndarray], truth: list[np.ndarray]) -> None:
    error = np.subtract(found, truth)
    print(f"{name:34} bias {error.mean(0)}  mean error {abs(error).mean(0)}  worst {abs(error).max(0)}")


def check_drawing(first_seed: int) -> None:
    rocks = enumerate([*SANDSTONES, "granite"] * 2, first_seed)
    beds = [
        fabric(seed, shape=(SIDE_PX,) * 2, rock=rock, grain_size_px=GRAIN_SIZE_PX) for seed, rock in rocks
    ]
    truth = [packing(labels, closed_gap_px=0) for labels in beds]
    print(f"Simulated; {HEADINGS}; mean truth {np.mean(truth, 0)}")
    for name, redraw in DRAWINGS.items():
        drawn = list(map(redraw, beds))
        for rule, gap_px in (("", None), (", always closing 3", 3)):
            show(
                name + rule,
                [packing(labels, zoom=len(labels) / SIDE_PX, closed_gap_px=gap_px) for labels in drawn],
                truth,
            )


def labelled_fields() -> Iterator[tuple[str, np.ndarray, np.ndarray, np.ndarray]]:
    """Names, pictures, labels and classes, of the fields whose class 22 is lines and not patches."""
    folder = data_folder() / "mineral_classes"
    for path in sorted(folder.glob("images/*.tif")):
        picture, labels, classes = (
            tifffile.imread(folder / part / path.name) for part in ("images", "labels", "classes")
        )
        lines = classes == CONTACT_LINE
        if ndimage.binary_opening(lines, np.ones((4, 4))).sum() < lines.sum() / 2:
            yield path.stem, picture, labels, classes


def segmented(cache: Path, name: str, stack: Stack) -> np.ndarray:
    cache.mkdir(parents=True, exist_ok=True)
    if not (path := cache / f"{name}.npy").exists():
        np.save(path, ecpn_jax.segment(stack).labels)
    return np.load(path)


def check_model(cache: Path) -> None:
    real, simulated, zoomed = [], [], []
    for name, picture, labels, classes in labelled_fields():
        known, pores = labels >= 0, classes == PORE
        found, lined = segmented(cache, name, Stack(picture)), labels * (classes != CONTACT_LINE)
        real.append(
            {
                "truth": packing(labels, mask=known),
                "with its drawn lines": packing(lined, mask=known),
                "with its drawn lines and pores": packing(lined, mask=known, pores=pores),
                "ECPN": packing(found, mask=known),
                "ECPN with the true pores": packing(found, mask=known, pores=pores),
            }
        )
        zoomed.append({"truth": packing(found)})
        for zoom in (0.5, 2):
            resized = Image.fromarray(picture).resize([int(zoom * side) for side in found.shape[::-1]])
            again = segmented(cache, f"{name}_{zoom}", Stack(np.array(resized)))
            zoomed[-1][f"picture x {zoom}"] = packing(again, zoom=zoom)
    for seed, rock in enumerate(SANDSTONES * 2, 100):
        section = simulate(
            seed, shape=(SIDE_PX,) * 2, rock=rock, grain_size_px=GRAIN_SIZE_PX, angles_deg=(0, 45)
        )
        found = segmented(cache, f"{rock}_{seed}", section.stack)
        simulated.append(
            {
                "truth": packing(section.labels, closed_gap_px=0),
                "ECPN": packing(found),
                "ECPN with the true pores": packing(found, pores=section.pores),
            }
        )
    for title, fields in (
        ("mineral_classes", real),
        ("Against ECPN at full size", zoomed),
        ("Simulated", simulated),
    ):
        truth = [field.pop("truth") for field in fields]
        print(f"{title}, {len(fields)} fields; {HEADINGS}; mean truth {np.mean(truth, 0)}")
        for name in fields[0]:
            show(name, [field[name] for field in fields], truth)


def check_time() -> None:
    def best_ms(work: Callable[..., object], *arguments: object, **options: object) -> str:
        times = []
        for _ in range(7):
            start = time.process_time()
            work(*arguments, **options)
            times.append(time.process_time() - start)
        return f"{1000 * min(times):.0f} ms"

    labels = fabric(0, shape=(1500, 2000), rock="arkose", grain_size_px=60)
    label = labels_in(labels)
    print(f"3 MP, {len(label)} grains: measure_grains {best_ms(measure_grains, labels)}")
    print("contacts", best_ms(measure_contacts, labels, label))
    print("with pores", best_ms(measure_contacts, labels, label, pores=labels == 0))
    print("with lines", best_ms(measure_contacts, with_lines(labels, 2), label))


if __name__ == "__main__":
    np.set_printoptions(formatter={"float": "{:6.2f}".format})
    match sys.argv[1:]:
        case ["drawing", *seed]:
            check_drawing(int(seed[0]) if seed else 0)
        case ["model", folder]:
            check_model(Path(folder))
        case ["time"]:
            check_time()
        case _:
            sys.exit(__doc__)
