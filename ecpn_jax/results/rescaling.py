"""A scale that is given for results that are there already."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ecpn_jax.io.pixels import in_both
from ecpn_jax.results.decisions import undecided
from ecpn_jax.results.findings import Findings
from ecpn_jax.results.own_masks import hide_in_own_mask, own_mask_file
from ecpn_jax.results.records import Record
from ecpn_jax.results.reopening import sample_of
from ecpn_jax.results.rulings import has_own_scale
from ecpn_jax.samples.sample import Sample
from ecpn_jax.samples.stated_scales import on_upright_photo, stated_scale
from ecpn_jax.scale import Clue, NoScaleError, Scale


class Rescaling(NamedTuple):
    """The scale, and a mask that hides the bar or ruler that it was found from."""

    scale: Scale | None
    mask: np.ndarray | None = None

    def masked(self, findings: Findings) -> Findings:
        if self.mask is None:
            return findings
        return replace(findings, labels=findings.labels * self.mask, mask=in_both(findings.mask, self.mask))


def rescaling_of(record: Record, given: Scale | Clue | None, image: Sample | None) -> Rescaling:
    """`image` is given only to results that have no image file. The caller holds the sample's lock."""
    if not isinstance(given, Clue):
        return Rescaling(given and on_upright_photo(given, record))
    from ecpn_jax.samples.reading import read_sample  # labels alone are measured sooner without its imports

    all_of_it = np.ones(record.upright.shape, bool)  # so that nothing else is left out
    sample = replace(image or sample_of(record), scale=given, mask=all_of_it, mask_is_final=False)
    try:
        if isinstance(scale := stated_scale(sample), Scale):
            return Rescaling(scale)
        reading = read_sample(sample)
    except NoScaleError:
        if has_own_scale(record, record):
            return Rescaling(None)
        raise
    if not own_mask_file(record):
        return Rescaling(reading.origin.scale, reading.stack.mask)
    if reading.stack.mask is not None and not undecided(record).gauge:  # once, so that a person can undo it
        hide_in_own_mask(record, reading.stack.mask, f"the {given.source}")
    return Rescaling(reading.origin.scale)
