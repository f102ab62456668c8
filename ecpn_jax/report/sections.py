"""What a sample's section shows, within its share of the page's size. sample.html lays it out."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, get_args
from urllib.parse import quote

from ecpn_jax.drawing import figures, keys, pictures
from ecpn_jax.drawing.pointing import first_grains
from ecpn_jax.grains.conventions import Weighting
from ecpn_jax.grains.flags import EXPLANATIONS, summary_flags
from ecpn_jax.grains.sedimentology import without_unfounded_classes
from ecpn_jax.layout import FIGURE, SIZE_MAP_FIGURE
from ecpn_jax.report.overview import shared_grains
from ecpn_jax.report.wording import masked_percent, settings_in_words
from ecpn_jax.results.records import Record

_MARKUP_BYTES = 16_000  # of a section's figures and tables, and its row and curve in the overview
_PICTURE_SHARE, _MOST_PICTURE_BYTES = 0.8, 2_700_000
_LEAST_GRAIN_BYTES, _MOST_GRAIN_BYTES = 2_000, 1_000_000
_BASE64_GROWTH = 4 / 3


class Viewer(NamedTuple):
    """A picture with its outlines. Links lead into the sample's folder, and are empty where none is needed.

    Attributes:
      pictures, sharper: the picture and the outlines, inside the page and as links.
      grains, all_grains: the first lines of the list of grains, and a link to the whole.
      figure, witness: links to the figure for a paper, and to a picture that is there only while it is ours.
      is_by_number: the outlines are of release 0.1.0.
    """

    pictures: list[str]
    sharper: list[str]
    grains: str
    all_grains: str
    figure: str
    witness: str
    is_by_number: bool


def as_shown(record: Record) -> Record:
    """Earlier results get today's flags and classes, as far as their summary tells."""
    summary = record.summary
    if "grains_effective" in summary:
        return record
    raised = {*summary["flags"], *summary_flags(summary)}
    flags = [flag for flag in EXPLANATIONS if flag in raised]
    return replace(
        record, summary=without_unfounded_classes(summary, summary["grains_counted"]) | {"flags": flags}
    )


def section_of(record: Record, allowance_bytes: int) -> dict[str, Any]:
    summary, plots, size_map = record.summary, record.plots, record.folder / SIZE_MAP_FIGURE
    is_mapped = SIZE_MAP_FIGURE in (record.written or ()) and size_map.is_file()
    map_url = pictures.data_url(size_map.read_bytes()) if is_mapped else ""
    return {
        "record": record,
        "figures": figures.sample_figures(summary, plots),
        "view": _viewer(record, allowance_bytes - _MARKUP_BYTES - len(map_url)),
        "size_map": map_url,
        "colours": keys.describe_colours(
            summary, has_quadrat=record.quadrat is not None, has_non_grains=bool(plots.get("non_grains"))
        ),
        "shared": {weighting: shared_grains(summary, plots, weighting) for weighting in get_args(Weighting)},
        "masked": masked_percent(record),
        "settings": dict(settings_in_words(record.settings | record.details)),
    }


def _viewer(record: Record, room: int) -> Viewer | None:
    """The largest preview that fits goes inside the page, and then as many grains as fit."""

    def link(path: Path) -> str:
        return quote(f"{record.name}/{path.relative_to(record.folder).as_posix()}", errors="replace")

    if not (previews := pictures.find_previews(record.folder)):
        return None
    most = min(_PICTURE_SHARE * room, _MOST_PICTURE_BYTES) / _BASE64_GROWTH
    embedded = next((pair for pair in previews if sum(p.stat().st_size for p in pair) <= most), previews[-1])
    urls = [pictures.data_url(path.read_bytes()) for path in embedded]
    grain_list, grains, is_all = pictures.grain_list_beside(embedded[0]), "", True
    if grain_list and grain_list.is_file():
        with grain_list.open("rb") as file:
            spare = min(max(room - sum(map(len, urls)), _LEAST_GRAIN_BYTES), _MOST_GRAIN_BYTES)
            grains, is_all = first_grains(file.read(spare))
    figure = record.folder / FIGURE
    return Viewer(
        urls,
        [] if embedded == previews[0] else list(map(link, previews[0])),
        grains,
        link(grain_list) if grain_list and not is_all else "",
        link(figure) if grain_list and figure.is_file() else "",
        link(previews[-1][1]),
        is_by_number=grain_list is None,
    )
