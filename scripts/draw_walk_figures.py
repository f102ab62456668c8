"""The pictures of the two walks in the manual. It runs their commands, and needs chromium on the PATH.

usage: python scripts/draw_walk_figures.py DATA
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageOps

FIGURES = Path(__file__).parents[1] / "docs/figures"
PANEL_PX, GAP_PX = (640, 480), 6
FIELD_BOXES = {"field_1": (0, 0, 1600, 1200), "field_2": (2000, 2000, 3600, 3200)}


def segment(folder: Path, *arguments: str) -> None:
    subprocess.run(
        [sys.executable, "-m", "ecpn_jax", "segment", *arguments, "-o", "out"], cwd=folder, check=True
    )


def draw_panels(paths: list[Path], name: str) -> None:
    """Two to a row."""
    width, height = (side + GAP_PX for side in PANEL_PX)
    sheet = Image.new("RGB", (2 * width - GAP_PX, len(paths) // 2 * height - GAP_PX), "white")
    for index, path in enumerate(paths):
        sheet.paste(ImageOps.fit(Image.open(path), PANEL_PX), (index % 2 * width, index // 2 * height))
    sheet.save(FIGURES / name, quality=78)


def draw_report(folder: Path, name: str, height_px: int) -> None:
    shot = folder / "report.png"
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--hide-scrollbars"]
    window = [
        f"--user-data-dir={folder / 'browser'}",
        f"--window-size=1200,{height_px}",
        f"--screenshot={shot}",
    ]
    subprocess.run(["chromium", *flags, *window, (folder / "out/report.html").as_uri()], check=True)
    Image.open(shot).convert("RGB").save(FIGURES / name, quality=78)


def photos(data: Path, folder: Path) -> None:
    (folder / "photos").mkdir(parents=True)
    photo = shutil.copyfile(data / "gravel/val/images/seg_barton_creek.jpg", folder / "photos/creek.jpg")
    segment(folder, "photos", "--pixel-size", "ruler:1cm")
    draw_panels([photo, folder / "out/creek/overlay.jpg"], "photo-outlines.jpg")
    draw_report(folder, "photo-report.jpg", 1250)


def sections(data: Path, folder: Path) -> None:
    names = ("ppl.jpg", "xpl_0.jpg", "xpl_45.jpg")
    for field, box in FIELD_BOXES.items():
        (folder / "sections" / field).mkdir(parents=True)
        for path, name in zip(sorted((data / "unlabelled/loose_sand").iterdir()), names, strict=True):
            Image.open(path).crop(box).save(folder / "sections" / field / name, quality=92)
    segment(folder, "sections", "--pixel-size", "2.5um")
    frames = [folder / "sections/field_1" / name for name in names]
    draw_panels([*frames, folder / "out/field_1/overlay.jpg"], "section-outlines.jpg")
    draw_report(folder, "section-report.jpg", 900)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for walk in (photos, sections):
            walk(Path(sys.argv[1]), Path(scratch, walk.__name__))
