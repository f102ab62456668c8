"""Which folder each sample gets in an output folder that earlier runs may have used."""

import functools
import itertools
from collections.abc import Sequence
from pathlib import Path

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.paths import comparable
from ecpn_jax.results.records import read_record
from ecpn_jax.samples.naming import possible_names
from ecpn_jax.samples.sample import Sample

_DEEPEST_NAME = 4


def named_for_output(samples: Sequence[Sample], out: Path) -> list[str]:
    """A sample keeps the folder that it has, and never takes one that holds the results of other images."""

    @functools.cache
    def sources_in(name: str) -> dict[Path, str]:
        try:
            record = read_record(out / name)
        except EcpnError:
            return {}  # reported when the sample's turn comes
        return record.sources if record else {}

    def is_free_for(sample: Sample, name: str) -> bool:
        sources = sources_in(name)
        if not sources or not sources.keys().isdisjoint(path.resolve() for path in sample.files):
            return True
        return set(sources.values()) == set(sample.checksums.values())  # the images were moved or copied

    names: dict[int, str] = {}
    taken = set()
    for index, sample in enumerate(samples):
        files = {path.resolve() for path in sample.files}
        earlier = [sample.name, *_other_names(sample), sample.location.parent.name]
        kept = next((name for name in earlier if sources_in(name).keys() == files), None)
        if kept and comparable(kept) not in taken:
            names[index] = kept
            taken.add(comparable(kept))
    wanted = {comparable(sample.name) for sample in samples}
    for index, sample in enumerate(samples):
        if index not in names:
            longer = (name for name in _other_names(sample) if len(name) > len(sample.name))
            numbered = (f"{sample.name}_{number}" for number in itertools.count(2))
            spare = (name for name in itertools.chain(longer, numbered) if comparable(name) not in wanted)
            names[index] = next(
                name
                for name in itertools.chain([sample.name], spare)
                if comparable(name) not in taken and is_free_for(sample, name)
            )
            taken.add(comparable(names[index]))
    return [names[index] for index in range(len(samples))]


def _other_names(sample: Sample) -> list[str]:
    plain, suffixed = (possible_names(sample, with_suffix=flag)[:_DEEPEST_NAME] for flag in (False, True))
    return plain + suffixed
