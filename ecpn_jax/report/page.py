"""report.html: one file with everything inside it, written a sample at a time."""

import contextlib
import functools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import jinja2

from ecpn_jax import __version__
from ecpn_jax.comparing.figure import comparison_figure
from ecpn_jax.drawing import keys
from ecpn_jax.drawing.scale_bars import length_in_words
from ecpn_jax.drawing.size_axes import AXIS_NAMES
from ecpn_jax.grains.flags import EXPLANATIONS
from ecpn_jax.grains.sandstones import SCHEME
from ecpn_jax.grains.sedimentology import FEWEST_FOR_CLASS, WENTWORTH_LOWER_LIMITS_MM
from ecpn_jax.report import wording
from ecpn_jax.report.comparisons import Comparisons
from ecpn_jax.report.composition_sections import Compositions
from ecpn_jax.report.group_sections import count_to_check, group_row, group_section_of
from ecpn_jax.report.groups import Group
from ecpn_jax.report.methods import POOLING, describe_methods, treatment_of
from ecpn_jax.report.overview import overview_of, row_of
from ecpn_jax.report.sections import as_shown, section_of
from ecpn_jax.results.records import Record

_PAGE_BYTES = 24_000_000  # shared among the samples, so that the page still fits in an e-mail
_GROUP_BYTES, _PART_BYTES = 12_000, 550
_SECTIONS_AT_ONCE = 12
_FOLDERS = re.compile(r"(?<!\S)(?:[A-Za-z]:)?[\\/](?:[^\\/:;,]+[\\/])+")


def write_page(
    path: Path,
    records: Callable[[], Iterator[Record]],
    failures: Mapping[str, str],
    groups: Sequence[Group],
    comparisons: Comparisons,
    compositions: Compositions,
    *,
    title: str,
) -> str | None:
    """Write the page, and return its fullest figure of the samples' curves, if it has one.

    Args:
      records: called twice, for the overview and then for each sample's section.
      failures: a message by the name of each sample that failed.
    """
    rows, treatments = [], []
    for number, record in enumerate(map(as_shown, records())):
        anchor = f"sample-{number}"
        rows.append(row_of(record.name, anchor, record.summary, record.plots, checked=record.checked))
        treatments.append(treatment_of(record))
    groups = groups if any(group.samples[1:] for group in groups) else []
    room = _PAGE_BYTES - _GROUP_BYTES * (len(groups) + len(comparisons.made))
    room -= _PART_BYTES * sum(len(rock.parts) for rock in compositions.listed)
    samples, allowance = overview_of(rows), room // max(len(rows), 1)
    anchors = {row.name: row.anchor for row in rows}
    group_rows = [group_row(number, group, anchors) for number, group in enumerate(groups)]
    page = _template().stream(
        title=title,
        samples=samples,
        to_check=count_to_check(rows, groups),
        groups=overview_of(group_rows),
        group_sections=(
            group_section_of(row, group, anchors)
            for row, group in zip(group_rows, groups, strict=True)
            if group.samples[1:]
        ),
        pooled_in={
            name: row
            for row, group in zip(group_rows, groups, strict=True)
            for name in group.samples
            if group.samples[1:]
        },
        comparisons=comparisons,
        compositions=compositions,
        anchors={"sample": anchors, "group": {row.name: row.anchor for row in group_rows}},
        pooling=POOLING * bool(groups),
        failures={name: _FOLDERS.sub("", message) for name, message in failures.items()},
        methods=describe_methods(treatments),
        sections_at_once=_SECTIONS_AT_ONCE,
        sections=(section_of(as_shown(record), allowance) for record in records()),
    )
    page.dump(str(path), encoding="utf-8", errors="replace")
    return samples.figures[0][0] if samples.figures else None


class _CompiledTemplates(jinja2.FileSystemBytecodeCache):
    """Compiling them is a quarter of a small command's time. A damaged or full cache only costs that time."""

    def load_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with contextlib.suppress(Exception):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with contextlib.suppress(OSError):
            super().dump_bytecode(bucket)


def _compiled_templates() -> _CompiledTemplates | None:
    """None where Jinja finds no temporary folder that is the user's alone."""
    with contextlib.suppress(OSError, RuntimeError):
        return _CompiledTemplates(pattern=f"ecpn-jax-{__version__}-%s.cache")
    return None


@functools.cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        bytecode_cache=_compiled_templates(),
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "size": wording.three_digits,
        "fixed": wording.fixed,
        "in_range": wording.in_range,
        "listed": wording.listed,
        "looked_up": lambda names, table: [table[name] for name in names],
        "scale_source": wording.scale_source_in_words,
        "in_units": length_in_words,
    }
    environment.globals |= {
        "version": __version__,
        "explanations": EXPLANATIONS,
        "axis_names": AXIS_NAMES,
        "size_classes": WENTWORTH_LOWER_LIMITS_MM,
        "fewest_for_class": FEWEST_FOR_CLASS,
        "keys": keys,
        "scheme": SCHEME,
        "comparison_figure": comparison_figure,
    }
    return environment.get_template("page.html")
