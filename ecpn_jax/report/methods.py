"""A methods paragraph that can be pasted into a paper: one for all samples with the same options."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ecpn_jax.drawing.size_axes import AXIS_NAMES
from ecpn_jax.grains import Conventions
from ecpn_jax.grains.percentiles import RESAMPLES
from ecpn_jax.grains.sedimentology import FEWEST_FOR_CLASS
from ecpn_jax.grains.surroundings import GRID_NODES
from ecpn_jax.report.wording import in_range, listed, masked_percent, scale_source_in_words, settings_in_words
from ecpn_jax.results.records import Record
from ecpn_jax.scale import Scale

_METHODS = {
    "ecpn": "an edge network after ECPN (doi:10.1007/s40747-023-01208-y)",
    "gl-slic": "merged GL-SLIC superpixels (doi:10.3390/min14080799)",
    "ncut": "automatic normalized cuts (doi:10.4236/jamp.2019.73044)",
}
_EDGE_RULES = {
    "weighted": (
        "To avoid a bias against large grains, those cut by the frame were represented by whole grains with "
        "Miles-Lantuéjoul weights; by area, any cut area that these did not account for was kept at its "
        "visible size."
    ),
    "include": "Grains cut by the frame were counted at their visible size.",
    "exclude": "Grains cut by the frame were left out, with no correction.",
}
_PACKING = (
    "Contacts per grain (Taylor 1950) is the mean number of grains above the cut-off that a whole one "
    "touches. Packing density and packing proximity (Kahn 1956) are the share of a traverse that lies on "
    "such grains, and the share of its exits from them that enter another, over all possible traverses."
)
POOLING = (
    "The grains of each group's samples were pooled, so that each sample counts by its area on the ground, "
    "above one cut-off: the largest of the samples' own. Cut grains were treated over the whole pool. A "
    "group's 95% intervals are Woodruff's (1952), with a leave-one-sample-out variance and Student's t, so "
    "they include the variation between samples. They take the samples as a fair draw from the site."
)


class Options(NamedTuple):
    """`weights` is None for the shipped ones, and `settings` are the others that the method was given."""

    version: str
    method: str | None
    weights: str | None
    settings: tuple[tuple[str, str], ...]
    conventions: Conventions


class Treatment(NamedTuple):
    """A sample's options, and what may differ from one sample to the next within a paragraph."""

    options: Options
    scale: Scale | None
    grain_size_px: float | None
    masked_percent: float
    corrected: bool
    checked: bool
    aligned: bool
    has_packing: bool
    has_own_pores: bool


def treatment_of(record: Record) -> Treatment:
    settings = dict(record.settings)
    method, weights, grain_size_px = (
        settings.pop(name, None) for name in ("method", "weights", "grain_size_px")
    )
    options = Options(
        record.version,
        method,
        None if weights == "default" else weights,
        tuple(sorted(settings_in_words(settings))),
        Conventions(**record.conventions),
    )
    masked = masked_percent(record)
    return Treatment(
        options,
        record.scale,
        grain_size_px,
        masked,
        record.corrected,
        record.checked,
        record.aligned,
        record.has_fabric,
        record.has_own_pores,
    )


def describe_methods(treatments: Sequence[Treatment]) -> list[tuple[str, list[int]]]:
    """Each paragraph, with the indices of its samples."""
    alike = defaultdict[Options, list[int]](list)
    for index, treatment in enumerate(treatments):
        alike[treatment.options].append(index)
    return [(_paragraph([treatments[index] for index in indices]), indices) for indices in alike.values()]


def _paragraph(samples: Sequence[Treatment]) -> str:
    conventions = samples[0].options.conventions
    sentences = [
        *_outlining(samples),
        *_scales(samples),
        *_sizes(samples),
        _EDGE_RULES[conventions.edge_rule],
        f"Percentiles are by number, by area, and on a grid of about {GRID_NODES} nodes (Wolman count).",
        f"Their 95% intervals come from {RESAMPLES:,} Bayesian bootstrap resamples of the grains, and cover "
        "sampling error but not errors of outlining.",
        f"Folk & Ward (1957) and moment statistics are by {conventions.weighting}, in φ, with the verbal "
        "classes of GRADISTAT (Blott & Pye 2001).",
        "Size classes follow Wentworth (1922)." * any(sample.scale for sample in samples),
        "A verbal class is named only where the effective number of grains (Kish 1965) is at least "
        "{mean} for the mean, {sorting} for sorting, and {skewness} for skewness and kurtosis.".format(
            **FEWEST_FOR_CLASS
        ),
        "Sizes in three dimensions are by volume, from equivalent diameters by Saltykov's method."
        * conventions.saltykov,
        _PACKING * any(sample.has_packing for sample in samples),
    ]
    return " ".join(filter(None, sentences))


def _among(count: int, samples: Sequence[Treatment]) -> str:
    return "" if count == len(samples) else f" in {count:,} of the {len(samples):,} samples"


def _outlining(samples: Sequence[Treatment]) -> Iterator[str]:
    version, method, weights, settings, _ = samples[0].options
    if method is None:
        yield f"Existing grain outlines were measured in ecpn-jax {version}."
    else:
        used = ", with the shipped weights" * (method == "ecpn")
        if weights is not None:
            used = f", with fine-tuned or retrained weights{f' ({weights})' * bool(weights)}"
        yield f"Grains were outlined in ecpn-jax {version} by {_METHODS.get(method, method)}{used}."
        changed = [f"{name} = {value}" for name, value in settings]
        if sizes := [sample.grain_size_px for sample in samples if sample.grain_size_px]:
            changed.append(f"grain size = {in_range(sizes, 'px')}{_among(len(sizes), samples)}")
        yield f"Settings were the defaults{f', except {listed(changed)}' * bool(changed)}."
    counts = {
        "The pores were drawn or corrected by hand": sum(sample.has_own_pores for sample in samples),
        "The frames were not aligned": sum(not sample.aligned for sample in samples),
        "The outlines were then corrected": sum(sample.corrected for sample in samples),
        "The outlines were checked by eye": sum(sample.checked for sample in samples),
    }
    yield from (f"{words}{_among(count, samples)}." for words, count in counts.items() if count)
    if masked := [sample.masked_percent for sample in samples if sample.masked_percent]:
        share = in_range([float(f"{percent:.2g}") if percent < 10 else percent for percent in masked], "%")
        yield (
            f"A mask left out {share} of the area{_among(len(masked), samples)}; "
            "its border cuts grains as the frame does."
        )


def _scales(samples: Sequence[Treatment]) -> Iterator[str]:
    by_source = defaultdict[str, list[Scale]](list)
    for scale in filter(None, (sample.scale for sample in samples)):
        by_source[scale_source_in_words(scale.source)].append(scale)
    for source, scales in by_source.items():
        lengths = [scale.gauge.length_mm for scale in scales if scale.gauge]
        gauge = f", measured over {in_range(lengths, 'mm')}" if lengths else ""
        sizes = in_range([scale.pixel_size_mm or 0 for scale in scales], "mm per pixel")
        yield f"The scale{_among(len(scales), samples)}, {sizes}, came from {source}{gauge}."
    if unscaled := sum(not sample.scale for sample in samples):
        yield f"There was no scale{_among(unscaled, samples)}, so sizes are in pixels."
    if quadrats := sum(bool(sample.scale and sample.scale.quadrat) for sample in samples):
        yield (
            f"Perspective was corrected{_among(quadrats, samples)} from the four corners of a quadrat of "
            "known size, and only what lay within it was measured; its sides are the frame."
        )


def _sizes(samples: Sequence[Treatment]) -> Iterator[str]:
    conventions, scales = samples[0].options.conventions, [each.scale for each in samples if each.scale]
    size = AXIS_NAMES[conventions.axis]
    if conventions.axis.endswith("_axis"):
        size += " of the ellipse with the grain's second moments"
    corrected = ", after any such correction" * any(scale.quadrat for scale in scales)
    yield f"Size is the {size}, as it appears in the image{corrected}."
    limits = ((conventions.cutoff_px, "px"), (conventions.cutoff_mm, "mm"))
    if not (cutoff := " or ".join(f"{limit:g} {unit}" for limit, unit in limits if limit)):
        yield "No grain was left out for its size."
        return
    if conventions.cutoff_px and scales:
        cutoff += f" ({in_range([conventions.cutoff(scale.pixel_size_mm) for scale in scales], 'mm')})"
    yield f"Grains with a b-axis under {cutoff} were left out."
