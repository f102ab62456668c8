"""A name for each sample that no other shares."""

import dataclasses
import re
from collections import Counter, defaultdict

from ecpn_jax.io.paths import comparable
from ecpn_jax.samples.sample import Sample


def possible_names(sample: Sample, *, with_suffix: bool = False) -> list[str]:
    """From the plainest name to those that add more and more of the sample's folders."""
    parts = sample.location.parts[1:] or ("sample",)
    suffix = sample.files[0].suffix.replace(".", "_") * with_suffix
    names = ("_".join(parts[-count:]) + suffix for count in range(1, len(parts) + 1))
    return [re.sub(r"^\.", "_", name) for name in names]


def named_apart(samples: list[Sample]) -> list[Sample]:
    """Lengthen every name that two samples share, by the suffix or the folders that tell them apart."""
    places = Counter(sample.location for sample in samples)
    choices = [possible_names(sample, with_suffix=places[sample.location] > 1) for sample in samples]
    while True:
        holders = defaultdict[str, list[list[str]]](list)
        for names in choices:
            holders[comparable(names[0])].append(names)
        clashes = [rivals for rivals in holders.values() if len(rivals) > 1]
        if not clashes:
            return [dataclasses.replace(s, name=names[0]) for s, names in zip(samples, choices, strict=True)]
        for rivals in clashes:
            folders_differ = len({comparable(names[-1]) for names in rivals}) > 1
            for number, names in enumerate(rivals, start=1):
                if folders_differ and len(names) > 1:
                    del names[0]
                else:
                    names[:] = [f"{name}_{number}" for name in names]
