"""The tables and the report at the top of an output folder, from all the samples in it."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.files import checksum, replacing
from ecpn_jax.io.paths import require_local
from ecpn_jax.io.sheets import write_csv
from ecpn_jax.layout import (
    COMPARISON,
    COMPOSITION,
    CURVES,
    FAILURES,
    GROUPS,
    JOINED,
    MARKER,
    REPORT,
    ROCK_NAMES,
    SUMMARY,
    TRIANGLE,
)
from ecpn_jax.report.comparisons import Comparisons, Counts, compare_with, compare_with_stored, store_counts
from ecpn_jax.report.composition_sections import compositions_of
from ecpn_jax.report.compositions import Measured, rocks_of
from ecpn_jax.report.groups import member_of, pool_groups
from ecpn_jax.report.ledger import Ledger, digest_of_table, open_results
from ecpn_jax.report.page import write_page
from ecpn_jax.report.summary_table import PASSING_FLAGS, Additions, Listing, marks_of, read_additions
from ecpn_jax.results.added_files import name_unread_files
from ecpn_jax.results.compositions import parts_of
from ecpn_jax.results.corrections import awaits_measuring
from ecpn_jax.results.keeping import keep_copy, refuse_locked
from ecpn_jax.results.locking import output_lock, sample_lock
from ecpn_jax.results.notes import note
from ecpn_jax.results.records import Record, read_record, result_folders
from ecpn_jax.results.staging import remove_leftovers
from ecpn_jax.results.summaries import record_row

Records = Callable[[], Iterator[Record]]


def join_results(out: Path, counts: Counts | None = None) -> int:
    """Write the tables and then the report, holding one group at a time. Returns the number of samples.

    Args:
      counts: to compare with from now on, in place of earlier ones.

    Raises:
      EcpnError: if a file is locked, or nothing can be compared with the counts, once all else is written.
    """
    require_local(out)
    if not (out / MARKER).is_file():
        raise EcpnError(f"{out}: is not an output folder of `ecpn segment` or `ecpn measure`")
    with output_lock(out):
        remove_leftovers(out)
        count, new = _join(out, counts)
    if counts and not new.made:
        raise EcpnError(f"{new.file_name}: {new.problems[0]}")
    for problem in new.problems:
        note(Path(new.file_name), problem)
    return count


def refuse_own_table(out: Path, *tables: Path | None) -> None:
    """A user's table must not lie where one of ours is written."""
    for table in filter(None, tables):
        if table.resolve().parent == out.resolve() and table.name.lower() in JOINED:
            raise EcpnError(f"{table}: ecpn writes a file of that name there; rename or move yours")


def _join(out: Path, counts: Counts | None) -> tuple[int, Comparisons]:
    """Also returns what became of the counts."""
    ledger, failures = open_results(out), _failures_in(out)
    columns = dict.fromkeys(("sample", "grains", "grains_counted", "flags"))
    flags: dict[Path, list[str]] = {}
    marks, members, measured = {}, [], {}
    for folder in result_folders(out):
        try:
            with sample_lock(folder):
                if record := read_record(folder):
                    columns |= dict.fromkeys(record_row(record))
                    flags[folder] = _current_flags(record, failed=record.name in failures)
                    marks[record.name] = marks_of(record)
                    members.append(member_of(record, flags[folder]))
                    if parts := parts_of(record):
                        measured[record.name] = Measured(parts, record.summary)
                    name_unread_files(record)
        except EcpnError as error:
            failures.setdefault(folder.name, str(error))
    groups = pool_groups(out, members)
    group_of = {name: group.name for group in groups for name in group.samples + group.left_out}

    def records() -> Iterator[Record]:
        for record, found in zip(map(read_record, flags), flags.values(), strict=True):
            if record:
                summary = record.summary | {"flags": found}
                yield dataclasses.replace(record, summary=summary, group=group_of.get(record.name))

    new = compare_with(counts, groups, records()) if counts else Comparisons()
    if counts and new.made:
        store_counts(out, counts)
    comparisons = new if new.made else compare_with_stored(out, groups, records())
    rocks = rocks_of(measured, groups)
    locked: list[Path] = []
    curves = None
    with _unless_locked(out / SUMMARY, locked):
        _write_summary(ledger, records, list(columns), marks)
    tables = {
        GROUPS: [group.row for group in groups],
        COMPARISON: [row for compared in comparisons.made for row in compared.rows],
        COMPOSITION: list(rocks.composition_rows()),
        ROCK_NAMES: list(rocks.qfl_rows()),
    }
    for name, rows in tables.items():
        with _unless_locked(out / name, locked):
            _write_table(ledger, name, rows)
    with _unless_locked(out / TRIANGLE, locked):
        _write_figure(ledger, TRIANGLE, rocks.triangle)
    with _unless_locked(out / REPORT, locked), _replacing_ours(ledger, REPORT) as partial:
        compositions = compositions_of(out, rocks)
        curves = write_page(
            partial, records, failures, groups, comparisons, compositions, title=out.resolve().name
        )
    with _unless_locked(out / CURVES, locked):
        if not curves:
            _keep_if_changed(ledger, CURVES)
            (out / CURVES).unlink(missing_ok=True)
        _write_figure(ledger, CURVES, curves)
    refuse_locked(locked)
    return len(flags), new


def _write_table(ledger: Ledger, name: str, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        columns = list(dict.fromkeys(column for row in rows for column in row))
        with _replacing_ours(ledger, name) as partial:
            write_csv(partial, columns, (map(row.get, columns) for row in rows))
    else:
        _remove_if_ours(ledger, name)


def _write_figure(ledger: Ledger, name: str, svg: str | None) -> None:
    if svg:
        with _replacing_ours(ledger, name) as partial:
            partial.write_bytes(svg.encode(errors="replace"))
    else:
        _remove_if_ours(ledger, name)


def _remove_if_ours(ledger: Ledger, name: str) -> None:
    if (path := ledger.out / name).is_file() and checksum(path) in ledger.written.get(name, ()):
        path.unlink()


def _failures_in(out: Path) -> dict[str, str]:
    failures = {}
    for path in sorted((out / FAILURES).glob("[!.]*")):
        with contextlib.suppress(FileNotFoundError):  # another run may just have written that sample
            failures[path.name] = path.read_text(encoding="utf-8")
    return failures


def _current_flags(record: Record, *, failed: bool) -> list[str]:
    applying = zip(PASSING_FLAGS, (failed, awaits_measuring(record)), strict=True)
    return record.summary["flags"] + [flag for flag, applies in applying if applies]


def _write_summary(ledger: Ledger, records: Records, columns: list[str], marks: dict[str, list[str]]) -> None:
    path, added, present = ledger.out / SUMMARY, Additions([], {}, is_all=True), []
    if path.exists():
        digest = checksum(path)
        unchanged = [listing for listing in ledger.listings if listing.checksum == digest][-1:]
        present = unchanged or ledger.listings[:1]
        if not present:
            added = added._replace(is_all=False)
        elif not unchanged or present[0].added:
            added = read_additions(path, present[0], marks, columns)
    if not added.is_all:
        keep_copy(path)
    blank = [""] * len(added.headings)
    rows = ([*map(record_row(each).get, columns), *added.cells.get(each.name, blank)] for each in records())
    with replacing(path) as partial:
        write_csv(partial, [*columns, *added.headings], rows)
        new = Listing(checksum(partial), columns, added.headings, digest_of_table(partial, columns), marks)
        ledger.listings = [*present, new]
        ledger.save()
    ledger.listings = [new]
    ledger.save()


@contextlib.contextmanager
def _replacing_ours(ledger: Ledger, name: str) -> Iterator[Path]:
    with replacing(ledger.out / name) as partial:
        yield partial
        present = _keep_if_changed(ledger, name)
        ledger.written[name] = [*present, checksum(partial)]
        ledger.save()


def _keep_if_changed(ledger: Ledger, name: str) -> list[str]:
    """Returns the checksum of the file, which may now be replaced, if there is one."""
    if not (path := ledger.out / name).exists():
        return []
    if (digest := checksum(path)) not in ledger.written.get(name, ()):
        keep_copy(path)
    return [digest]


@contextlib.contextmanager
def _unless_locked(path: Path, locked: list[Path]) -> Iterator[None]:
    try:
        yield
    except PermissionError:
        locked.append(path)
