"""The few SVG elements that the figures need, with presentation attributes that any editor keeps."""

import re
from collections.abc import Iterable, Mapping
from html import escape

INK, MUTED, GRID = "#20262b", "#667079", "#dfdcd5"
COLOURS = ("#14537a", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b4c9a", "#555555")
MM_PER_UNIT = 0.28

Style = dict[str, object]


def element(tag: str, content: str = "", /, **attributes: object) -> str:
    """`content` is markup. Underscores in attribute names stand for hyphens."""
    values = (f"{v:.1f}" if isinstance(v, float) else escape(str(v)) for v in attributes.values())
    names = (name.replace("_", "-") for name in attributes)
    listed = "".join(f' {name}="{value}"' for name, value in zip(names, values, strict=True))
    return f"<{tag}{listed}>{content}</{tag}>" if content else f"<{tag}{listed}/>"


def text(words: str, x: float, y: float, **attributes: object) -> str:
    printable = "".join(letter if letter.isprintable() else "\ufffd" for letter in words)
    return element("text", escape(printable), x=x, y=y, **attributes)


def line_through(points: Iterable[tuple[float, float]]) -> str:
    """Path data."""
    return "M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def key_entry(name: str, x: float, y: float, style: Mapping[str, object]) -> list[str]:
    """A stretch of line and its name, which loses its middle if it is too long for a column of the key."""
    short = name if len(name) <= 31 else f"{name[:15]}…{name[-15:]}"
    return [element("path", d=f"M{x},{y - 4}h24", **style), text(short, x + 30, y, text_anchor="start")]


def document(title: str, width: int, height: int, parts: Iterable[str]) -> str:
    return element(
        "svg",
        "".join(parts),
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width} {height}",
        role="img",
        aria_label=title,
        font_family="Helvetica, Arial, sans-serif",
        font_size=12,
        text_anchor="middle",
        fill=INK,
        width=f"{MM_PER_UNIT * width:.1f}mm",
        height=f"{MM_PER_UNIT * height:.1f}mm",
    )


def without_size(svg: str) -> str:
    """As release 0.1.0 wrote a document."""
    return re.sub(r' width="[\d.]+mm" height="[\d.]+mm"', "", svg, count=1)
