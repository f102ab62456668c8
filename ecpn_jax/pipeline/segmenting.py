"""From a reading to its findings."""

from dataclasses import replace

from ecpn_jax.grains.facts import Facts
from ecpn_jax.results.findings import Findings
from ecpn_jax.results.pore_maps import with_found_pores
from ecpn_jax.samples.reading import Reading
from ecpn_jax.segmenters.method import Method


def find_grains(reading: Reading, method: Method) -> Findings:
    stack, pixel_size_mm = reading.stack, reading.origin.pixel_size_mm
    found = method.segmenter(pixel_size_mm)(stack)
    details: dict[str, float | str] = {name: float(value) for name, value in found.details.items()}
    origin = replace(reading.origin, settings=method.describe(pixel_size_mm), details=details)
    columns = {} if found.confidence is None else {"confidence": found.confidence}
    facts = Facts.about(found.labels, {**columns, **found.facts})
    return with_found_pores(
        Findings(origin, found.labels, stack.mask, facts, found.edges, stack.backdrop), stack
    )
