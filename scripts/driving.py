"""`ecpn review` in a process of its own, and its page in Chromium, for tests, timings and pictures."""

import contextlib
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from playwright.sync_api import Browser, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
LAPTOP = {"width": 1366, "height": 768}

Point = Sequence[float]


class Served(NamedTuple):
    address: str
    process: subprocess.Popen[str]


@contextlib.contextmanager
def serving(out: Path) -> Iterator[Served]:
    """The server is killed at the end."""
    command = [sys.executable, "-m", "ecpn_jax", "review", str(out), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield Served(re.findall(r"http://\S+", process.stdout.readline())[0], process)
        finally:
            process.kill()


@contextlib.contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM) as browser:
        yield browser


class Tab:
    """Points are in the sample's pixels. Each method returns once the page has shown its effect."""

    def __init__(self, browser: Browser, address: str, **options: Any) -> None:
        self.page, self.errors = browser.new_page(**{"viewport": LAPTOP, **options}), list[Exception]()
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.goto(address)
        self.settle()

    def settle(self) -> None:
        self.page.wait_for_selector("body[aria-busy=false]", timeout=60_000)

    def press(self, *keys: str) -> None:
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def point_at(self, point: Point) -> None:
        self.page.mouse.move(*self.on_screen(point))

    def drag(self, *points: Point) -> None:
        """With one point, it is a click."""
        places = list(map(self.on_screen, points))
        self.page.mouse.move(*places[0])
        self.page.mouse.down()
        for place in places[1:]:
            self.page.mouse.move(*place)
        self.page.mouse.up()
        self.settle()

    def camera(self) -> list[float]:
        """The x and y at the middle of the stage, and the zoom."""
        return list(map(float, (self.page.get_attribute("#stage", "data-camera") or "").split()))

    def on_screen(self, point: Point) -> tuple[float, float]:
        (x, y, zoom), stage = self.camera(), self.page.locator("#stage").bounding_box()
        assert stage
        return (
            stage["x"] + stage["width"] / 2 + (point[0] - x) * zoom,
            stage["y"] + stage["height"] / 2 + (point[1] - y) * zoom,
        )

    def percentiles(self) -> list[float]:
        """D16, D50 and D84, in full."""
        return [float(self.page.get_attribute(f"#d{each}", "data-value") or "nan") for each in (16, 50, 84)]
