"""summary.csv and report.html, from all the samples in an output folder."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator
from pathlib import Path

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.files import checksum, replacing
from ecpn_jax.io.paths import require_local
from ecpn_jax.io.sheets import write_csv
from ecpn_jax.layout import CURVES, FAILURES, MARKER, REPORT, SUMMARY
from ecpn_jax.report.ledger import Ledger, digest_of_table, open_results
from ecpn_jax.report.page import write_page
from ecpn_jax.report.summary_table import PASSING_FLAGS, Additions, Listing, marks_of, read_additions
from ecpn_jax.results.added_files import name_unread_files
from ecpn_jax.results.corrections import awaits_measuring
from ecpn_jax.results.keeping import keep_copy, refuse_locked
from ecpn_jax.results.locking import output_lock, sample_lock
from ecpn_jax.results.records import Record, read_record, result_folders
from ecpn_jax.results.staging import remove_leftovers
from ecpn_jax.results.summaries import record_row

Records = Callable[[], Iterator[Record]]


def join_results(out: Path) -> int:
    """Write summary.csv and then the report, holding one sample at a time. Returns the number of samples.

    Raises:
      EcpnError: if a file is locked, once the others are written.
    """
    require_local(out)
    if not (out / MARKER).is_file():
        raise EcpnError(f"{out}: is not an output folder of `ecpn segment` or `ecpn measure`")
    with output_lock(out):
        remove_leftovers(out)
        return _join(out)


def _join(out: Path) -> int:
    ledger, failures = open_results(out), _failures_in(out)
    columns = dict.fromkeys(("sample", "grains", "grains_counted", "flags"))
    flags: dict[Path, list[str]] = {}
    marks = {}
    for folder in result_folders(out):
        try:
            with sample_lock(folder):
                if record := read_record(folder):
                    columns |= dict.fromkeys(record_row(record))
                    flags[folder] = _current_flags(record, failed=record.name in failures)
                    marks[record.name] = marks_of(record)
                    name_unread_files(record)
        except EcpnError as error:
            failures.setdefault(folder.name, str(error))

    def records() -> Iterator[Record]:
        for record, found in zip(map(read_record, flags), flags.values(), strict=True):
            if record:
                yield dataclasses.replace(record, summary=record.summary | {"flags": found})

    locked: list[Path] = []
    curves = None
    with _unless_locked(out / SUMMARY, locked):
        _write_summary(ledger, records, list(columns), marks)
    with _unless_locked(out / REPORT, locked), _replacing_page(ledger, REPORT) as partial:
        curves = write_page(partial, records, failures, title=out.resolve().name)
    with _unless_locked(out / CURVES, locked):
        if curves:
            with _replacing_page(ledger, CURVES) as partial:
                partial.write_bytes(curves.encode(errors="replace"))
        else:
            _keep_if_changed(ledger, CURVES)
            (out / CURVES).unlink(missing_ok=True)
    refuse_locked(locked)
    return len(flags)


def _failures_in(out: Path) -> dict[str, str]:
    failures = {}
    for note in sorted((out / FAILURES).glob("[!.]*")):
        with contextlib.suppress(FileNotFoundError):  # another run may just have written that sample
            failures[note.name] = note.read_text(encoding="utf-8")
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
def _replacing_page(ledger: Ledger, name: str) -> Iterator[Path]:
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
