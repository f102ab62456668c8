"""report.html: one file with everything inside it, written a sample at a time."""

import base64
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import jinja2

from ecpn_jax import __version__
from ecpn_jax.drawing import figures, pictures
from ecpn_jax.grains.flags import EXPLANATIONS
from ecpn_jax.grains.sedimentology import WENTWORTH_LOWER_LIMITS_MM
from ecpn_jax.report.methods import describe_methods
from ecpn_jax.results.records import Record

_PICTURE_BYTES = 12_000_000  # shared among the samples, so that the page still fits in an e-mail
_MOST_BYTES_PER_PICTURE = 2_000_000
_SECTIONS_AT_ONCE = 12
_FOLDERS = re.compile(r"(?<!\S)(?:[A-Za-z]:)?[\\/](?:[^\\/:;,]+[\\/])+")


class _Row(NamedTuple):
    """A sample in the table that compares them. `values` are the sortable columns after its name."""

    number: int
    name: str
    flags: list[str]
    checked: bool
    conventions: tuple[str, str, str]
    values: dict[str, Any]
    curve: list[float]


def write_page(
    path: Path, records: Callable[[], Iterator[Record]], failures: Mapping[str, str], *, title: str
) -> str | None:
    """Write the page, and return its figure of all the samples' curves, if it has one.

    Args:
      records: called twice, for the overview and then for each sample's section.
      failures: a message by the name of each sample that failed.
    """
    rows, methods = [], defaultdict[str, list[int]](list)
    for number, record in enumerate(records()):
        rows.append(_row(number, record))
        methods[describe_methods(record)].append(number)
    comparison, compared = _comparison(rows)
    allowance = min(_PICTURE_BYTES // max(len(rows), 1), _MOST_BYTES_PER_PICTURE)
    conventions = {row.conventions for row in rows}
    page = _template().stream(
        title=title,
        rows=rows,
        shared=conventions.pop() if len(conventions) == 1 else None,
        comparison=comparison,
        compared=compared,
        failures={name: _FOLDERS.sub("", message) for name, message in failures.items()},
        methods=methods,
        sections_at_once=_SECTIONS_AT_ONCE,
        sections=(_section(record, allowance) for record in records()),
    )
    page.dump(str(path), encoding="utf-8", errors="replace")
    return comparison


def compare_samples(records: Iterable[Record]) -> str | None:
    """The page's figure of all the samples' curves."""
    return _comparison([_row(number, record) for number, record in enumerate(records)])[0]


def _comparison(rows: Iterable[_Row]) -> tuple[str | None, int]:
    """Of the most samples that share their conventions, and how many those are."""
    curves = defaultdict[tuple[str, str, str], list[figures.Curve]](list)
    for row in rows:
        if row.curve:
            curves[row.conventions].append(figures.Curve(row.name, row.curve))
    if not curves:
        return None, 0
    (axis, weighting, unit), alike = max(curves.items(), key=lambda item: len(item[1]))
    return figures.compare_curves(alike, axis=axis, unit=unit, weighting=weighting), len(alike)


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"size": _three_digits, "fixed": _fixed}
    environment.globals |= {
        "version": __version__,
        "explanations": EXPLANATIONS,
        "axis_names": figures.AXIS_NAMES,
        "size_classes": WENTWORTH_LOWER_LIMITS_MM,
    }
    return environment.get_template("page.html")


def _row(number: int, record: Record) -> _Row:
    summary = record.summary
    axis, weighting, unit = summary["axis"], summary["weighting"], summary["unit"]
    values = {
        "grains": summary["grains"],
        **{f"d{percent}": summary[f"d{percent}_{weighting}_{unit}"] for percent in (16, 50, 84)},
        "d50_number": summary[f"d50_number_{unit}"],
        "sorting": summary["folk_ward_sorting_phi"],
        "class": summary.get("folk_ward_mean_class"),
        "mean": summary[f"folk_ward_mean_{unit}"],
        "no_grain": summary["no_grain_percent"],
    }
    curve = record.plots.get("curves", {}).get(weighting) or []
    return _Row(
        number, record.name, summary["flags"], record.checked, (axis, weighting, unit), values, curve[::2]
    )


def _section(record: Record, allowance: int) -> dict[str, Any]:
    """The largest preview that fits goes inside the page. The sharpest is linked, for a reader who has it."""
    previews = pictures.find_previews(record.folder)
    fitting = [pair for pair in previews if sum(path.stat().st_size for path in pair) <= allowance]
    embedded = next(iter(fitting or previews[-1:]), ())
    sharper = previews[0] if previews and embedded != previews[0] else ()
    return {
        "record": record,
        "figures": figures.sample_figures(record.summary, record.plots),
        "pictures": [_data_url(path) for path in embedded],
        "sharper": [quote(f"{record.name}/{pictures.PREVIEWS}/{p.name}", errors="replace") for p in sharper],
        "settings": dict(_flattened(record.settings | record.details)),
    }


def _flattened(settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Those that are set, with files by name only: the page is made to be sent."""
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flattened(value)
        elif value is not None:
            shown = f"{value:.4g}" if isinstance(value, float) else str(value)
            yield name.replace("_", " "), Path(shown).name if Path(shown).is_absolute() else shown


def _data_url(path: Path) -> str:
    kind = "png" if path.suffix == ".png" else "jpeg"
    return f"data:image/{kind};base64,{base64.b64encode(path.read_bytes()).decode()}"


def _three_digits(value: float | None) -> str:
    return _fixed(value, max(2 - math.floor(math.log10(abs(float(f"{value:.3g}")))), 0) if value else 0)


def _fixed(value: float | None, decimals: int = 2) -> str:
    return "\N{EN DASH}" if value is None else f"{value:z,.{decimals}f}".replace("-", "\N{MINUS SIGN}")
