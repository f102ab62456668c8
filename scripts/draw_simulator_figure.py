"""Draw docs/figures/simulator.jpg: real thin sections above simulated ones.

Run `python -m scripts.draw_simulator_figure`, with ECPN_TEST_DATA naming the folder of public rock images.
"""

from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from ecpn_jax.simulation import simulate
from scripts.benchmarks.timing import data_folder

FIGURE = Path(__file__).parents[1] / "docs" / "figures" / "simulator.jpg"
SIDE_PX, GAP_PX = 220, 4
# The real files below unlabelled/, the side of the crop in their pixels, and the simulation to set below.
COLUMNS = (
    (("sandstone/california_3/ppl.jpg", "sandstone/california_3/xpl.jpg"), 1000, ("arkose", 5, 44)),
    (("sandstone/gabon_3/ppl.jpg", "sandstone/gabon_3/xpl.jpg"), 600, ("wacke", 0, 44)),
    (("loose_sand/NZ23-054 01 2.5x PPL00 final.jpg",), 800, ("loose_sand", 5, 40)),
)


def tiles() -> list[tuple[Image.Image, Image.Image]]:
    """Pairs of a real and a simulated picture."""
    pairs = []
    for files, crop_px, (rock, seed, grain_size_px) in COLUMNS:
        section = simulate(seed, shape=(SIDE_PX, SIDE_PX), rock=rock, grain_size_px=grain_size_px)
        for file, frame in zip(files, section.stack.frames, strict=False):
            with Image.open(data_folder() / "unlabelled" / file) as real:
                crop = real.resize((SIDE_PX, SIDE_PX), Image.Resampling.LANCZOS, (0, 0, crop_px, crop_px))
            pairs.append((crop, Image.fromarray(frame)))
    return pairs


def main() -> None:
    pairs, step_px = tiles(), SIDE_PX + GAP_PX
    sheet = Image.new("RGB", (len(pairs) * step_px - GAP_PX, 2 * step_px - GAP_PX), "white")
    for column, pair in enumerate(pairs):
        for row, tile in enumerate(pair):
            sheet.paste(tile, (column * step_px, row * step_px))
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(15)
    for row, caption in enumerate(("real", "simulated")):
        draw.rectangle((0, row * step_px, draw.textlength(caption, font) + 10, row * step_px + 21), "white")
        draw.text((4, row * step_px + 2), caption, "black", font)
    sheet.save(FIGURE, quality=85)


if __name__ == "__main__":
    main()
