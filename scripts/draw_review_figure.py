"""Draw docs/figures/review.jpg: the editor on a gravel photo, at the first place that Next goes to.

usage: python -m scripts.draw_review_figure DATA
"""

import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect

from ecpn_jax.batch import segment_all
from scripts.driving import Tab, chromium, serving

FIGURE = Path(__file__).parents[1] / "docs/figures/review.jpg"


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as out, chromium() as browser:
        segment_all([data / "gravel/val/images"], out)
        with serving(Path(out, "seg_barton_creek")) as served:
            tab = Tab(browser, served.address)
            expect(tab.page.locator("#view")).to_be_empty()
            tab.press("s", "Space", "-")
            x, y, _ = tab.camera()
            tab.point_at((x + 230, y - 60))
            expect(tab.page.locator("#tip")).to_be_visible()
            tab.page.screenshot(path=FIGURE, quality=84)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
