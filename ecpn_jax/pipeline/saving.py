"""Where in an output folder a result from Python goes."""

from dataclasses import replace
from pathlib import Path

from ecpn_jax.results.claims import Claim, Piece, any_namesake
from ecpn_jax.results.locking import sample_lock
from ecpn_jax.results.moving import point_at, settle_folders, with_paths
from ecpn_jax.results.places import records_in
from ecpn_jax.results.records import read_record
from ecpn_jax.samples.origin import Origin


def place_to_save(origin: Origin, out: Path, given: Path | None) -> tuple[Path, Origin]:
    """The sample's folder, and its origin with the paths that its files have now.

    Args:
      given: the folder that the user asks for, though its name may not be fit for one.
    """
    origin = _with_present_paths(origin, out)
    if given:
        (name,) = settle_folders([Claim(given.name, joins=any_namesake)], out)
        return out / name, origin
    pieces = [Piece(path, part) for path, part, _ in origin.frames]
    claim = Claim(origin.name, (), pieces, list(origin.sources), origin.sources, joins=any_namesake)
    (name,) = settle_folders([claim], out)
    with sample_lock(out / name):
        earlier = read_record(out / name)
        if earlier and set(earlier.sources.values()) & set(origin.sources.values()):
            point_at(earlier, origin.sources, origin.name, stamped=False)
    return out / name, origin


def _with_present_paths(origin: Origin, out: Path) -> Origin:
    """A file may have been renamed since it was segmented, and a later run may have found it."""
    gone = {digest for path, digest in origin.sources.items() if not path.exists()}
    for record in records_in(out) if gone else ():
        if found := {
            path: digest for path, digest in record.sources.items() if digest in gone and path.exists()
        }:
            return replace(with_paths(origin, found), name=record.own_name)
    return origin
