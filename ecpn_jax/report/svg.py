"""The few SVG elements that the figures need, with presentation attributes that any editor keeps."""

from collections.abc import Iterable
from html import escape

INK, MUTED = "#20262b", "#667079"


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
    )
