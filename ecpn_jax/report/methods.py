"""A methods paragraph that can be pasted into a paper."""

from ecpn_jax.drawing.figures import AXIS_NAMES
from ecpn_jax.grains import Conventions
from ecpn_jax.grains.percentiles import RESAMPLES
from ecpn_jax.grains.surroundings import GRID_NODES
from ecpn_jax.results.records import Record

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


def describe_methods(record: Record) -> str:
    """The same text for all samples that were treated alike."""
    conventions, method = Conventions(**record.conventions), record.settings.get("method")
    program = f"ecpn-jax {record.version}"
    found = f"Grains were outlined in {program} by {_METHODS.get(method or '', method)}"
    size = AXIS_NAMES[conventions.axis]
    if conventions.axis.endswith("_axis"):
        size += " of the ellipse with the grain's second moments"
    limits = ((conventions.cutoff_px, "px"), (conventions.cutoff_mm, "mm"))
    cutoff = " or ".join(f"{limit:g} {unit}" for limit, unit in limits if limit)
    sentences = [
        f"{found}{' and then corrected' * record.corrected}." if method else "",
        "" if method else f"Existing grain outlines were measured in {program}.",
        "The outlines were checked by eye." * record.checked,
        "Perspective was corrected from the four corners of a quadrat of known size, and only what lay "
        "within it was measured; its sides are the frame." * (record.quadrat is not None),
        f"Size is the {size}, as it appears in the {'corrected ' * (record.quadrat is not None)}image.",
        "" if record.pixel_size_mm else "There was no scale, so sizes are in pixels.",
        f"Grains with a b-axis under {cutoff} were left out." if cutoff else "",
        _EDGE_RULES[conventions.edge_rule],
        f"Percentiles are by number, by area, and on a grid of about {GRID_NODES} nodes (Wolman count).",
        f"Their 95% intervals come from {RESAMPLES:,} Bayesian bootstrap resamples of the grains, and cover "
        "sampling error but not errors of outlining.",
        f"Folk & Ward (1957) and moment statistics are by {conventions.weighting}, in φ, with the verbal "
        "classes of GRADISTAT (Blott & Pye 2001).",
        "Size classes follow Wentworth (1922)." if record.pixel_size_mm else "",
        "Sizes in three dimensions are by volume, from equivalent diameters by Saltykov's method."
        * conventions.saltykov,
    ]
    return " ".join(filter(None, sentences))
