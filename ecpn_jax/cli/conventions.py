"""The options that set how statistics are made."""

import re
from typing import Annotated, Any, Literal

from typer import Option

Axis = Annotated[
    Literal["b_axis", "a_axis", "equivalent_diameter", "feret_min", "feret_max"] | None,
    Option(help="The length that is a grain's size.  [default: b_axis]", case_sensitive=False),
]
Cutoff = Annotated[
    str | None, Option(help="Leave out grains with a smaller b-axis, as in 20px or 4mm.  [default: 12px]")
]
EdgeRule = Annotated[
    Literal["weighted", "include", "exclude"] | None,
    Option(help="What to do with grains that the frame cuts.  [default: weighted]", case_sensitive=False),
]
Weighting = Annotated[
    Literal["area", "number", "grid"] | None,
    Option(help="For Folk & Ward, moments and size classes.  [default: area]", case_sensitive=False),
]
Saltykov = Annotated[bool | None, Option(help="Also estimate the sizes of the solid grains in a section.")]


def given_conventions(cutoff: str | None, **others: Any) -> dict[str, Any]:
    """The fields of `Conventions` that were set on the command line."""
    from ecpn_jax.io.scales import parse_length_mm, parse_length_px

    given = {name: value for name, value in others.items() if value is not None}
    if cutoff is None:
        return given
    pixels = 0.0 if re.fullmatch(r"0 ?[a-z]*", cutoff.lower()) else parse_length_px(cutoff, bare=False)
    if pixels is not None:
        return given | {"cutoff_px": pixels, "cutoff_mm": 0.0}
    return given | {"cutoff_px": 0.0, "cutoff_mm": parse_length_mm(cutoff, what="cut-off")}
