"""Several files of a sample's folder, written out of sight and then put in place together."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ecpn_jax.io.files import PARTIAL_FILES, checksum, partial_beside
from ecpn_jax.results.keeping import set_aside


def remove_leftovers(folder: Path) -> None:
    """The hidden files of a run that was killed. The folder's lock must be held."""
    for leftover in folder.glob(PARTIAL_FILES):
        leftover.unlink(missing_ok=True)


@dataclass(frozen=True)
class Stage:
    """Files are known by their paths below `folder`.

    Attributes:
      ours: the checksums of what may be replaced. Any other content is a person's, and is set aside.
      locked: the files that could not be replaced or removed.
    """

    folder: Path
    ours: dict[str, list[str]]
    partials: dict[str, Path] = field(default_factory=dict)
    locked: list[Path] = field(default_factory=list)

    def path_for(self, name: str) -> Path:
        """The hidden file to write, which will take the place of `name`."""
        return self.partials.setdefault(name, partial_beside(self.folder / Path(name).name))

    def checksums(self) -> dict[str, list[str]]:
        return {name: [checksum(partial)] for name, partial in self.partials.items()}

    def put_in_place(self) -> None:
        for name, partial in self.partials.items():
            self._replace(name, partial)
        self.discard()

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            self._replace(name, None)

    def discard(self) -> None:
        while self.partials:
            self.partials.popitem()[1].unlink(missing_ok=True)

    def _replace(self, name: str, partial: Path | None) -> None:
        path = self.folder / name
        try:
            if path.is_file() and checksum(path) not in self.ours.get(name, ()):
                set_aside(path)
            if partial:
                partial.replace(path)
            else:
                path.unlink(missing_ok=True)
        except PermissionError:
            self.locked.append(path)
