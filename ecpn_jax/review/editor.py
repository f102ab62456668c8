"""One sample under review. A change is on disk before anything else learns of it."""

import contextlib
import itertools
import threading
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ecpn_jax.boxes import Box, box_of, do_overlap, whole_box
from ecpn_jax.config import require
from ecpn_jax.errors import EcpnError
from ecpn_jax.grains.conventions import Conventions
from ecpn_jax.grains.facts import Facts
from ecpn_jax.results.corrections import awaits_measuring
from ecpn_jax.results.decisions import Decisions, classes_by_label, decided, read_decisions, write_decisions
from ecpn_jax.results.facts import read_facts
from ecpn_jax.results.records import Record, read_record
from ecpn_jax.review.backdrop import Backdrop
from ecpn_jax.review.draft import Draft, Patch
from ecpn_jax.review.history import Choices, History, Step
from ecpn_jax.review.non_grains import NonGrains
from ecpn_jax.review.refreshing import Refresher
from ecpn_jax.review.statistics import LiveStatistics
from ecpn_jax.review.store import Store, holding
from ecpn_jax.review.suggestions import Suggestions

_REVISIONS = itertools.count(1)  # of all editors, so that none mistakes another's for its own
_NOWHERE = box_of(0, 0, 0, 0)


class Editor:
    """Hold `lock` to read it, and be `changing` it to call `commit` or `travel`.

    Attributes:
      record: with the scale, quadrat and check that the `decisions` give it.
      seen: the keys of the stops that the user has passed.
      first_curve: the size distribution when the sample was opened.
    """

    record: Record
    decisions: Decisions
    facts: Facts
    draft: Draft
    statistics: LiveStatistics
    backdrop: Backdrop
    suggestions: Suggestions
    seen: set[int]
    first_curve: list[float]
    _non_grains: NonGrains

    def __init__(self, folder: Path, refresher: Refresher) -> None:
        self.folder, self.lock = folder, threading.RLock()
        self.history, self._store, self._refresher = History(folder), Store(folder), refresher
        self._changes: list[tuple[int, Box]] = []
        self._for_others: Choices = {}
        with holding(folder, refresher.make_way):
            if (record := read_record(folder)) and (not record.finished or awaits_measuring(record)):
                refresher.request(folder)
            self._open(self._store.settled_record())

    @property
    def revision(self) -> int:
        return self._changes[-1][0]

    @property
    def classes(self) -> dict[int, str]:
        """By label. As in measuring, a name that was given under what is now left out does not count."""
        points = (point for point in self.decisions.classes if self.draft.is_on_sample(point.x, point.y))
        return classes_by_label(self.draft.labels, points)

    def changes_since(self, revision: int) -> list[Box]:
        """Where a page that shows that revision is out of date."""
        if not self._changes[0][0] <= revision <= self.revision:
            return [whole_box(self.record.shape)]
        later = itertools.takewhile(lambda change: change[0] > revision, reversed(self._changes))
        return [box for _, box in later]

    def require_shown(self, revision: int, box: Box | None = None) -> None:
        """Refuse to act on what the user has not seen: within the box, or else anywhere."""
        require(
            not any(box is None or do_overlap(box, changed) for changed in self.changes_since(revision)),
            "Another tab or program has just changed this. Look again, and then repeat what you did.",
        )

    def catch_up(self) -> None:
        """With what other programs have written, unless one of them is at work."""
        with self.lock, contextlib.suppress(TimeoutError):
            if self._store.has_changed():
                with holding(self.folder, None):
                    self._catch_up()

    @contextlib.contextmanager
    def changing(self) -> Iterator[None]:
        """Other samples are changed once this one's lock is free, lest two editors wait for each other."""
        with self.lock:
            with holding(self.folder, self._refresher.make_way):
                self._catch_up()
                yield
            while self._for_others:
                self._choose_for(*self._for_others.popitem())

    def commit(self, title: str, patch: Patch | None = None, choices: Choices | None = None) -> None:
        """Make a change that can be undone."""
        before, first_new = self.draft.digest, self.draft.grains.unused_label
        with self._applying(patch, choices or {}):
            self.history.add(Step(title, (before, self.draft.digest), patch, choices or {}))
        grains = self.draft.grains.columns
        self.mark_seen(grains["id"][grains["label"] >= first_new].tolist())

    def travel(self, *, back: bool) -> str:
        """Undo or redo a step, and give its title."""
        if (step := self.history.upcoming(self.draft.digest, back=back)) is None:
            raise EcpnError(f"There is nothing to {'undo' if back else 'redo'}.")
        with self._applying(step.patch, step.choices):
            self.history.move(back=back)
        return step.title

    def mark_seen(self, keys: list[int]) -> None:
        if new := sorted(set(keys) - self.seen):
            self.history.add_seen(new)
            self.seen.update(new)

    def forget_seen(self) -> None:
        self.history.forget_seen()
        self.seen.clear()

    @contextlib.contextmanager
    def _applying(self, patch: Patch | None, choices: Choices) -> Iterator[None]:
        """The block runs between the change in memory and that on disk. If either fails, the disk counts."""
        decisions = _with_choices(self.decisions, choices.get("", {}))
        has_scale = decided(self.record, decisions).pixel_size_mm is not None
        require(
            has_scale or not self.statistics.conventions.cutoff_mm,
            "This sample's cut-off is in mm, so it needs a scale. Set another in place of this one.",
        )
        try:
            box = self._decide(decisions)
            if patch:
                box = self.draft.apply(patch)
                self.statistics.follow(patch)
            self._leave_out_non_grains()
            yield
            if patch:
                self._store.save(self.draft, patch)
            if "" in choices:
                write_decisions(self.folder, decisions)
        except BaseException:
            self._open(self._store.settled_record())
            raise
        self._store.note_files()
        self._changes.append((next(_REVISIONS), box))
        self._for_others = {name: fields for name, fields in choices.items() if name}
        self._refresher.request(self.folder)

    def _choose_for(self, name: str, fields: dict[str, list[object]]) -> None:
        folder = self.folder.parent / name
        if folder.name == name and read_record(folder):
            with holding(folder, self._refresher.make_way):
                write_decisions(folder, _with_choices(read_decisions(folder), fields))
            self._refresher.request(folder)

    def _catch_up(self) -> None:
        if not self._store.has_changed():
            return
        record = self._store.settled_record()
        if self._store.has_other_labels() or record.conventions != self.record.conventions:
            self._open(record)
            self._refresher.request(self.folder)
            return
        shown, self.record = (self.decisions, self.statistics.pixel_size_mm), record
        box = self._decide(read_decisions(self.folder))
        if is_outdated := self._non_grains.is_outdated:
            self._non_grains = NonGrains(self.folder)
        before = self.statistics.is_no_grain
        self._leave_out_non_grains()
        if is_outdated and not np.array_equal(before, self.statistics.is_no_grain):
            self._changes.append((next(_REVISIONS), whole_box(record.shape)))
        elif shown != (self.decisions, self.statistics.pixel_size_mm):
            self._changes.append((next(_REVISIONS), box))
        self._store.note_files()

    def _open(self, record: Record) -> None:
        shown = (self.record.frames, self.record.sources) if self._changes else None
        decisions, facts = read_decisions(self.folder), read_facts(record)
        self.record = decided(record, decisions)
        self.decisions = decisions
        self.facts, self.draft, self._non_grains = (
            facts,
            self._store.read_draft(record),
            NonGrains(self.folder),
        )
        self._measure()
        self.history.catch_up(self.draft.digest)
        self.seen = self.history.seen()
        if shown != (record.frames, record.sources):
            self.backdrop = Backdrop(record, self.draft.mask)
        self.suggestions = Suggestions(record, self.draft, self.backdrop)
        self._store.note_files()
        self._changes = [(next(_REVISIONS), whole_box(record.shape))]

    def _decide(self, decisions: Decisions) -> Box:
        """Returns where the outlines now look different."""
        renamed = set(decisions.classes) ^ set(self.decisions.classes)
        self.decisions, self.record = decisions, decided(self.record, decisions)
        if self.record.quadrat != self.statistics.quadrat:
            self._measure()
        elif (pixel_size_mm := self.record.pixel_size_mm) != self.statistics.pixel_size_mm:
            factor = (pixel_size_mm or 1) / (self.statistics.pixel_size_mm or 1)
            self.statistics.rescale(pixel_size_mm)
            self.first_curve = [size * factor for size in self.first_curve]
        elif renamed:
            xs, ys, *_ = zip(*renamed, strict=True)
            return self.draft.grains.box_round_grains_in(box_of(min(ys), min(xs), max(ys) + 1, max(xs) + 1))
        else:
            return _NOWHERE
        return whole_box(self.record.shape)

    def _measure(self) -> None:
        record = self.record
        self.statistics = LiveStatistics(
            self.draft, Conventions(**record.conventions), record.pixel_size_mm, record.quadrat
        )
        self._leave_out_non_grains()
        self.first_curve = self.statistics.summary()["curve"]

    def _leave_out_non_grains(self) -> None:
        self.statistics.leave_out(self._non_grains.among(self.statistics.on_photo, self.classes))


def _with_choices(decisions: Decisions, fields: dict[str, list[object]]) -> Decisions:
    """A field that has another value by now stays as it is, but classes change point by point."""
    entries = decisions.as_json()
    changed = {name: after for name, (before, after) in fields.items() if entries[name] == before}
    if "classes" in fields.keys() - changed.keys():
        before, after = (Decisions.from_json({"classes": points}).classes for points in fields["classes"])
        gone, known = set(before) - set(after), {*before, *decisions.classes}
        points = [point for point in decisions.classes if point not in gone]
        points += [point for point in after if point not in known]
        changed["classes"] = Decisions(classes=tuple(points)).as_json()["classes"]
    return Decisions.from_json(entries | changed) if changed else decisions
