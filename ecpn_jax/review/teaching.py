"""The examples that an output folder has for the sample under review, in its other samples."""

import contextlib
from collections.abc import Hashable
from pathlib import Path

from ecpn_jax.classifying.classifier import Lesson
from ecpn_jax.classifying.files import borrowed_in
from ecpn_jax.classifying.subjects import subject_in
from ecpn_jax.errors import EcpnError
from ecpn_jax.io.files import stamp_of
from ecpn_jax.layout import CLASSIFIER, LABELS, MASK, REVIEW
from ecpn_jax.results.decisions import read_decisions

Versions = dict[Path, Hashable]
"""By folder, what changes whenever its examples may have. The output folder stands for the borrowed ones."""


class Teacher:
    """A sample's examples are read again only when its files have changed, and never once `is_dismissed`."""

    def __init__(self, out: Path) -> None:
        self._out, self.is_dismissed = out, False
        self._names: dict[Path, tuple[Hashable, set[str]]] = {}
        self._lessons: dict[Path, tuple[Hashable, list[Lesson]]] = {}

    def versions_beside(self, folder: Path) -> Versions:
        others = sorted(path.parent for path in self._out.glob(f"*/{REVIEW}") if path.parent != folder)
        versions: Versions = {
            other: tuple(stamp_of(other / name) for name in (REVIEW, LABELS, MASK)) for other in others
        }
        return versions | {self._out: stamp_of(self._out / CLASSIFIER)}

    def classes(self, versions: Versions) -> set[str]:
        """Quickly, without looking at any grain."""
        for folder, version in versions.items():
            if folder not in self._names or self._names[folder][0] != version:
                self._names[folder] = version, self._names_in(folder)
        return set[str]().union(*(self._names[folder][1] for folder in versions))

    def lessons(self, versions: Versions) -> list[Lesson]:
        """A sample that cannot be read gives none."""
        for folder, version in versions.items():
            if self.is_dismissed:
                return []
            if folder not in self._lessons or self._lessons[folder][0] != version:
                self._lessons[folder] = version, self._lessons_in(folder)
        return [lesson for folder in versions for lesson in self._lessons[folder][1]]

    def _names_in(self, folder: Path) -> set[str]:
        with contextlib.suppress(EcpnError, OSError):
            if folder == self._out:
                return {name for lesson in borrowed_in(folder) for name in lesson.names.tolist()}
            return {point.name for point in read_decisions(folder).classes} - {""}
        return set()

    def _lessons_in(self, folder: Path) -> list[Lesson]:
        with contextlib.suppress(EcpnError, OSError):
            if folder == self._out:
                return borrowed_in(folder)
            return [subject_in(folder).lesson()] if self._names_in(folder) else []
        return []
