"""The folder that holds a sample beside others, such as a site's. It is their group, unless a table says."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from ecpn_jax.io.paths import comparable
from ecpn_jax.samples.origin import Origin
from ecpn_jax.samples.sample import Sample
from ecpn_jax.samples.shots import home_of


def site_of(origin: Origin, name: str) -> Path | None:
    """By its labels' file if another tool made them, and else by its images. An array has none."""
    files = list(origin.sources)
    return _site(files if "method" in origin.settings else files[:1], name) if files else None


def group_to_record(sample: Sample, tabled: str | None) -> str | None:
    """None where `site_of` will tell. It cannot if the files are links to somewhere else."""
    seen = sample.location.parent.name
    return tabled or (
        seen if seen != _site([path.resolve() for path in sample.files], sample.name).name else None
    )


def site_names(sites: Iterable[Path]) -> dict[Path, str]:
    """Each one's own, with as many of the folders above it as tell it from the others."""
    names: dict[Path, str] = {}
    unnamed, depth = set(sites), 1
    while unnamed:
        endings = {site: Path(*site.parts[-depth:]).as_posix() for site in unnamed}
        holders = Counter(map(comparable, endings.values()))
        names |= {
            site: name
            for site, name in endings.items()
            if holders[comparable(name)] == 1 or depth > len(site.parts)
        }
        unnamed, depth = unnamed - names.keys(), depth + 1
    return names


def _site(files: Sequence[Path], name: str) -> Path:
    """Frames that have a folder to themselves are named after it, and lie in the one above. So do labels."""
    home = Path(os.path.commonpath([home_of(path) for path in files if path.anchor == files[0].anchor]))
    is_own = len(files) > 1 and name.endswith(home.name)
    return home.parent if is_own or comparable(home.name) == "labels" else home
