"""The options that several commands share."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from ecpn_jax.grains.conventions import Axis, Conventions, EdgeRule, Weighting
from ecpn_jax.io.lengths import parse_length_mm, parse_length_px

_DEFAULT = Conventions()

MethodOption = Annotated[
    Literal["ecpn", "gl-slic", "ncut"] | None,
    Option(help="How to find the grains.  [default: ecpn]", case_sensitive=False),
]
WeightsOption = Annotated[str | None, Option(help="A training run or a weights file, for ecpn.")]
GrainSizeOption = Annotated[
    str | None, Option(help="Typical grain diameter, in pixels or as in 0.3mm. Found if not given.")
]
SettingsOption = Annotated[list[str] | None, Option("--set", help="A method's setting, as key=value.")]
PixelSizeOption = Annotated[
    str | None,
    Option(help="Such as 0.39mm, 0.2mm/266px, bar:200um, ruler:1cm or height:1.5m, or a table of these."),
]
CompareOption = Annotated[
    Path | None, Option(help="A table of a field count or a sieve result, to lay over the curve.")
]

AxisOption = Annotated[
    Axis | None,
    Option(help=f"The length that is a grain's size.  [default: {_DEFAULT.axis}]", case_sensitive=False),
]
CutoffOption = Annotated[
    str | None,
    Option(help=f"The least b-axis that counts, as in 20px or 4mm.  [default: {_DEFAULT.cutoff_px:g}px]"),
]
EdgeRuleOption = Annotated[
    EdgeRule | None,
    Option(
        help=f"For grains the frame cuts.  [default: {_DEFAULT.edge_rule}]",
        case_sensitive=False,
    ),
]
WeightingOption = Annotated[
    Weighting | None,
    Option(
        help=f"For Folk & Ward, moments and size classes.  [default: {_DEFAULT.weighting}]",
        case_sensitive=False,
    ),
]
CellOption = Annotated[
    str | None, Option(help="The side of a cell in an orthophoto's map of sizes, as in 2m.  [default: auto]")
]
SaltykovOption = Annotated[
    bool | None, Option(help="Also estimate the sizes of the solid grains in a section.")
]


def given_conventions(cutoff: str | None, cell: str | None = None, **others: Any) -> dict[str, Any]:
    """The fields of `Conventions` that were set on the command line."""
    given = {name: value for name, value in others.items() if value is not None}
    if cell is not None:
        given["cell_mm"] = 0.0 if cell.lower() == "auto" else parse_length_mm(cell, what="cell")
    if cutoff is None:
        return given
    pixels = 0.0 if re.fullmatch(r"0 ?[a-z]*", cutoff.lower()) else parse_length_px(cutoff, bare=False)
    if pixels is not None:
        return given | {"cutoff_px": pixels, "cutoff_mm": 0.0}
    return given | {"cutoff_px": 0.0, "cutoff_mm": parse_length_mm(cutoff, what="cut-off")}
