"""Results follow their samples: folders take new names, and records point at where the files now are."""

import itertools
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.files import stamp_of
from ecpn_jax.layout import RETIRED
from ecpn_jax.results.claims import MOVING, Claim, is_named_by_user
from ecpn_jax.results.contents import has_lost_its_file
from ecpn_jax.results.corrections import holds_work
from ecpn_jax.results.locking import output_lock, sample_lock
from ecpn_jax.results.notes import note
from ecpn_jax.results.output import failure_note
from ecpn_jax.results.places import Place, find_places, records_in
from ecpn_jax.results.records import Record, amend_record, read_record
from ecpn_jax.samples.origin import AnyOrigin


def settle_folders(claims: Sequence[Claim], out: Path) -> list[str]:
    """Give each claim its folder, with the results that it has. Returns the folders' names."""
    with output_lock(out):
        places, superseded = find_places(claims, out)
        for record in superseded:
            _retire(record)
        here = out.resolve()
        moves = [(p, p.record) for p in places if p.record and p.record.folder != here / p.name]
        # In two steps, as names may have been swapped.
        on_the_way = [_move(record, _free(out, record.name, MOVING)) for _, record in moves]
        for (place, record), moving in zip(moves, on_the_way, strict=True):
            _arrive(place, moving, out)
            is_back = record.folder.parent != here
            why = "its picture is a sample again" if is_back else "its sample has a new name"
            note(record.folder, f"is now {out / place.name}, as {why}")
    return [place.name for place in places]


def retire_doubles(out: Path, pictures: Collection[str]) -> None:
    """Retire the earlier rows of photos that were both tagged and renamed, which shows once they are read.

    Args:
      pictures: the checksums of the pixels that have just been segmented.
    """
    with output_lock(out):
        for record in records_in(out) if pictures else ():
            if record.pixels_checksum in pictures and has_lost_its_file(record):
                with sample_lock(record.folder):
                    if not (is_named_by_user(record) or holds_work(record)):
                        _retire(record)


def point_at(
    record: Record, checksums: Mapping[Path, str], sample_name: str, *, stamped: bool = True
) -> Record:
    """Record where the sample's files are. Only checksums that have just been taken may be `stamped`."""
    moved = with_paths(record, checksums)
    found = (path for path, _ in moved.sources.items() & checksums.items() if stamped)
    stamps = {
        path: stamp
        for path, stamp in record.stamps.items()
        if moved.sources.get(path) == record.sources[path]
    }
    stamps |= {path: stamp for path in found if (stamp := stamp_of(path))}
    folder_name = (record.folder_name or "") if is_named_by_user(record) else record.name
    moved = replace(moved.renamed(sample_name), stamps=stamps, folder_name=folder_name)
    if moved != record or record.has_travelled:
        amend_record(moved)
    return moved


def with_source(record: Record, old: Path, new: Path, checksum: str) -> Record:
    """With another file that holds the same picture or labels. Frames in either file are left out."""
    sources = {path: digest for path, digest in record.sources.items() if path not in (old, new)}
    return replace(
        record,
        sources={new: checksum} | sources,
        frames=tuple(frame for frame in record.frames if frame.path in sources),
        stamps={path: stamp for path, stamp in record.stamps.items() if path in sources},
    )


def with_paths(origin: AnyOrigin, checksums: Mapping[Path, str]) -> AnyOrigin:
    """Each source whose content is among these files takes that file's path."""
    spare = {path: digest for path, digest in checksums.items() if origin.sources.get(path) != digest}
    paths = {old: old for old in origin.sources}
    for old, digest in origin.sources.items():
        if checksums.get(old) != digest and (new := next((p for p in spare if spare[p] == digest), None)):
            paths[old] = new
            del spare[new]
    if len(set(paths.values())) < len(paths):  # one was renamed over another
        return origin
    return replace(
        origin,
        sources={paths[old]: digest for old, digest in origin.sources.items()},
        frames=tuple(frame._replace(path=paths[frame.path]) for frame in origin.frames),
    )


def _arrive(place: Place, record: Record, out: Path) -> None:
    amend_record(replace(record.renamed(place.claim.name), folder_name=place.name))
    _move(record, out / place.name)


def _retire(record: Record) -> None:
    (retired := record.folder.parent / RETIRED).mkdir(exist_ok=True)
    how = "whole, with your corrections," if holds_work(record) else "whole"
    amend_record(kept := _move(record, _free(retired, record.name)))
    note(
        record.folder,
        f"its images are gone, or now another row's; it is kept {how} as {RETIRED}/{kept.folder.name}",
    )


def _free(parent: Path, name: str, ending: str = "") -> Path:
    names: Iterable[str] = itertools.chain([name], (f"{name}_{number}" for number in itertools.count(2)))
    return next(path for each in names if not (path := parent / f"{each}{ending}").exists())


def _move(record: Record, target: Path) -> Record:
    """Returns the record as it is by now, in its new place. Only the output lock's holder takes two locks."""
    folder = record.folder
    with sample_lock(folder), sample_lock(target):
        latest = read_record(folder)
        try:
            folder.rename(target)
        except PermissionError:
            raise EcpnError(
                f"{folder}: cannot be moved to {target.name}; "
                "close its files in other programs, and run again"
            ) from None
    failure_note(folder.parent, folder.name).unlink(missing_ok=True)
    return replace(latest or record, folder=target.resolve())
