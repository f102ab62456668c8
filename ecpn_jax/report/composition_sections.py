"""What the report shows of compositions. compositions.html lays it out."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

from ecpn_jax.errors import EcpnError
from ecpn_jax.grains import poles
from ecpn_jax.grains.composition import CLASS, UNNAMED
from ecpn_jax.grains.modes import BETWEEN, MATRIX, NON_GRAIN, WITHIN
from ecpn_jax.grains.proportions import BLOCKS_A_SIDE
from ecpn_jax.grains.sandstones import SCHEME
from ecpn_jax.layout import CLASSIFICATION
from ecpn_jax.report.compositions import Rock, Rocks
from ecpn_jax.results.classification import Classification, read_classification
from ecpn_jax.results.notes import note

# Blue is for pores, and grey for what has no class.
_CLASS_COLOURS = (
    *("#e9c46a", "#d55e00", "#3d8259", "#cc79a7", "#6b4c9a", "#8c564b"),
    *("#9acd6b", "#a3122e", "#f4a988", "#5c5c14", "#c9b3e6", "#20262b"),
)
_PART_COLOURS = {
    UNNAMED: "#8d9399",
    BETWEEN: "#2f8fd6",
    WITHIN: "#a5d3f5",
    MATRIX: "#dfdcd5",
    NON_GRAIN: "#f1efea",
}
_PLACES = {
    poles.Q: "Q",
    poles.F: "F",
    poles.L: "L",
    poles.OTHER_GRAINS: "At no pole",
    poles.FILLING: "At no pole",
    poles.UNKNOWN: "At no pole, as the word is not recognised",
}


class Compositions(NamedTuple):
    """All that the page says of them.

    Attributes:
      listed: the rows of the overview.
      colours: by a part and its class or None, for those that any listed row has.
      places: the classes at each pole, and at none, by a heading. Empty without a triangle.
      doubtful: the classes that sound like no grains, but count as such.
      classification: None if the folder has none, or no classes.
    """

    rocks: Rocks
    listed: list[Rock]
    colours: dict[tuple[str, str | None], str]
    places: dict[str, list[str]]
    doubtful: list[str]
    classification: Classification | None
    methods: str


def compositions_of(out: Path, rocks: Rocks) -> Compositions:
    listed = [rock for rock in rocks.all if rock.level == "sample" or rock.samples > 1]
    present = dict.fromkeys((part["part"], part["class"]) for rock in rocks.all for part in rock.parts)
    classes = dict.fromkeys([*rocks.classes, *(name for part, name in present if part == CLASS)])
    colours: dict[tuple[str, str | None], str] = {
        (CLASS, name): colour for name, colour in zip(classes, cycle(_CLASS_COLOURS), strict=False)
    }
    colours |= {(part, None): colour for part, colour in _PART_COLOURS.items() if (part, None) in present}
    places: dict[str, list[str]] = {heading: [] for heading in _PLACES.values() if rocks.triangle}
    for name in rocks.classes if rocks.triangle else ():
        places[_PLACES[poles.pole_of(name)]].append(name)
    doubtful = [name for name in rocks.classes if poles.pole_of(name) == poles.FILLING]
    samples = list(rocks.samples.values())
    classification = _classification_in(out) if rocks.classes else None
    methods = (
        " ".join(_methods(samples, classification, has_triangle=bool(rocks.triangle))) if samples else ""
    )
    return Compositions(rocks, listed, colours, places, doubtful, classification, methods)


def _classification_in(out: Path) -> Classification | None:
    try:
        return read_classification(out)
    except EcpnError as error:
        path = out / CLASSIFICATION
        note(path, f"left out of the report: it {str(error).removeprefix(f'{path}: ')}")
        return None


def _methods(
    samples: Sequence[Rock], classification: Classification | None, *, has_triangle: bool
) -> Iterator[str]:
    parts = [part for rock in samples for part in rock.parts]
    if dyed := sum(part["part"] == MATRIX for part in parts):
        yield (
            f"Porosity is the share of the area that shows dyed epoxy, found by its colour in {dyed:,} "
            f"sample{'s' * (dyed > 1)}; pores finer than a pixel, or that the dye did not reach, are missed. "
            "Dye is within a grain whose outline encloses it, unless it lies only along the rim."
        )
    named, predicted = (
        sum(part.get(key, 0) for part in parts) for key in ("grains_named_by_user", "grains_predicted")
    )
    if named or predicted:
        yield f"Of the grains with a class, {named:,} were named by eye and {predicted:,} by a classifier."
    if predicted and classification:
        yield from _accuracy(classification)
    yield (
        "Modal percentages are by area, and by a count of the points of the sampling grid. Their 95% "
        "intervals are Wilson's (1927), for the effective number of points that follows from the sizes of "
        f"the grains and from the variation between {BLOCKS_A_SIDE**2} blocks of each field; a group's "
        "include the variation between its samples. They cover sampling, and not wrong names or outlines."
    )
    if has_triangle:
        yield (
            f"Sandstones are named after {SCHEME} from the areas of whole grains: Q is quartz and quartzite, "
            "F is feldspar with granite and gneiss fragments, and L is all other rock fragments with chert. "
            "These are not Gazzi-Dickinson counts."
        )


def _accuracy(found: Classification) -> Iterator[str]:
    which = f"That saved classifier ({found.classifier}) had" if found.classifier else "It"
    samples = f"{found.samples:,} sample{'s' * (found.samples != 1)}"
    yield f"{which} learnt from {found.examples:,} examples in {samples}."
    if found.accuracy_by_number_percent is None or found.accuracy_by_area_percent is None:
        yield "Its accuracy could not be cross-validated."
    else:
        tried = "them" if found.tried == found.examples else f"the {found.tried:,} that could be tried"
        yield (
            f"With {found.held_out} held out in turn, it named {found.accuracy_by_number_percent:.0f}% of "
            f"{tried} rightly by number and {found.accuracy_by_area_percent:.0f}% by area."
        )
