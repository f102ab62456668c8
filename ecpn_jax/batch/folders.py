"""A batch's samples, each in its own folder."""

from collections.abc import Sequence
from pathlib import Path

from ecpn_jax.results.claims import Claim, Piece
from ecpn_jax.results.moving import settle_folders
from ecpn_jax.results.places import Place, find_places
from ecpn_jax.samples.naming import possible_names
from ecpn_jax.samples.sample import Sample

_DEEPEST_NAME = 4


def places_in_output(samples: Sequence[Sample], out: Path) -> list[Place]:
    """The folders that the samples will get. This writes nothing."""
    return find_places(list(map(_claim, samples)), out).of_claims


def settled_in_output(samples: Sequence[Sample], out: Path) -> list[str]:
    """Their names, once earlier results are in them. The first shard to start moves them for all."""
    return settle_folders(list(map(_claim, samples)), out)


def _claim(sample: Sample) -> Claim:
    plain, suffixed = (possible_names(sample, with_suffix=flag)[:_DEEPEST_NAME] for flag in (False, True))
    return Claim(
        sample.name,
        [name for name in plain + suffixed if len(name) > len(sample.name)],
        [Piece(path.resolve(), part) for path, part, _ in sample.frames],
        [path.resolve() for path in sample.files],
    )
