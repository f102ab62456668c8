"""A quadrat in each row of a table: its corners on the photo, and its sides."""

import math
import re
from pathlib import Path

from ecpn_jax.config import require
from ecpn_jax.io.lengths import ANY_UNIT, parse_length_px
from ecpn_jax.io.paths import comparable
from ecpn_jax.io.sheets import Row, Sheet
from ecpn_jax.quadrats import Quadrat
from ecpn_jax.samples.scale_text import long_length_mm
from ecpn_jax.samples.size_columns import IN_UNIT, has_sizes, unit_in

_ALL_CORNERS = r"(?:quadrat )?corners(?: px)?"
_COORDINATE = r"(?:quadrat )?(?:(?:corner ?)?{axis} ?{number}|corner ?{number} ?{axis})(?: px)?"
_COORDINATES = [_COORDINATE.format(axis=axis, number=number) for number in "1234" for axis in "xy"]
_SIZE = rf"quadrat(?: (?:size|sides?))?{IN_UNIT}"
_SIDES = (rf"(?:quadrat )?width{IN_UNIT}", rf"(?:quadrat )?(?:height|length){IN_UNIT}")
_SIZE_CELL = re.compile(r"([\d.,]+) *([^\W\dx]*)(?: *(?:x|\N{MULTIPLICATION SIGN}|\*|by) *([\d.,]+) *(\w*))?")
_MOST_LIKELY_STRETCH = 1.5


def has_quadrats(sheet: Sheet) -> bool:
    """Other tables have corners too, so a heading must speak of a quadrat, or of a width with its unit."""
    has_corners = sheet.columns(f"{_ALL_CORNERS}|{_COORDINATES[-1]}")
    return bool(
        has_corners and (sheet.columns(rf".*quadrat.*|width (?:in )?(?:{ANY_UNIT})") or not has_sizes(sheet))
    )


class QuadratColumns:
    """`x1` to `y4`, or `corners`; and `quadrat_size`, or a width and a height."""

    def __init__(self, sheet: Sheet, path: Path) -> None:
        def first_found(*choices: tuple[str, ...], what: str) -> list[int]:
            for patterns in choices:
                found = [sheet.only(sheet.columns(pattern), what, path) for pattern in patterns]
                if None not in found:
                    return [column for column in found if column is not None]
            return []

        self._headings = sheet.headings
        self._corners = first_found(tuple(_COORDINATES), (_ALL_CORNERS,), what="a corner")
        named_sides = tuple(side.replace("(?:quadrat )?", "quadrat ") for side in _SIDES)
        self._sides = first_found(named_sides, (_SIZE,), _SIDES, what="the quadrat's size")
        require(bool(self._corners), f"{path}: a quadrat needs the columns x1, y1, x2, y2, x3, y3, x4 and y4")
        require(bool(self._sides), f"{path}: a quadrat needs its size, in a column such as quadrat_size_mm")

    def is_blank(self, row: Row) -> bool:
        return not any(row.cells[column] for column in (*self._corners, *self._sides))

    def lacks_corners(self, row: Row) -> bool:
        return not any(row.cells[column] for column in self._corners)

    def quadrat(self, row: Row) -> Quadrat:
        numbers = self._coordinates(row)
        corners = tuple(zip(numbers[::2], numbers[1::2], strict=True))
        width_mm, height_mm = self._sides_mm(row)
        quadrat = Quadrat(corners, width_mm, height_mm)
        first_px, second_px = (math.dist(*corners[at : at + 2]) for at in (0, 1))
        stretch, if_swapped = (
            abs(math.log(first_px / second_px * shape))
            for shape in (height_mm / width_mm, width_mm / height_mm)
        )
        require(
            stretch < max(math.log(_MOST_LIKELY_STRETCH), 2 * if_swapped),
            "the quadrat's sides seem swapped; the width is the side from the first corner to the second",
        )
        return quadrat

    def _coordinates(self, row: Row) -> list[float]:
        cells = [row.cells[column] for column in self._corners]
        if len(cells) == 1:
            cells = re.findall(r"[^\s,;:()\[\]]+", cells[0])
        lengths = [parse_length_px(cell.removeprefix("-"), bare=True) for cell in cells]
        require(
            len(cells) == len(_COORDINATES) and None not in lengths,
            "a quadrat's corners must be eight numbers, the x and y of each in pixels",
        )
        require(
            not any(re.fullmatch(r"[1-9],\d{3}", cell) for cell in cells),
            "a corner could have decimals or thousands; leave out marks for thousands",
        )
        return [
            (length or 0) * (-1 if cell[0] == "-" else 1) for cell, length in zip(cells, lengths, strict=True)
        ]

    def _sides_mm(self, row: Row) -> tuple[float, float]:
        sides = []
        for column in self._sides:
            cell, heading = row.cells[column], self._headings[column]
            found = _SIZE_CELL.fullmatch(comparable(cell))
            require(bool(found), f"'{cell}' under '{heading}' must be a size, such as 0.5m or 500x400mm")
            first, first_unit, second, second_unit = found.groups() if found else ()
            unit = second_unit or first_unit or unit_in(heading)
            texts = [first + first_unit, *([second + second_unit] if second else [])]
            sides += [long_length_mm(text, "the quadrat's side", unit) for text in texts]
        return sides[0], sides[-1]
