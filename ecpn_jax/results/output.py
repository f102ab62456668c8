"""The output folder as a whole: its marker, its samples' folders and what became of each sample."""

from collections.abc import Collection
from pathlib import Path
from typing import Literal, NamedTuple

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.files import write_whole
from ecpn_jax.io.paths import portable_name, require_local
from ecpn_jax.io.versioned import encode_versioned, read_versioned
from ecpn_jax.layout import BESIDE_SAMPLES, CURVES, FAILURES, FORMAT_VERSION, MARKER, RECORD, REPORT, SUMMARY
from ecpn_jax.results.records import Record, read_record


class Outcome(NamedTuple):
    """What became of one sample: the record that was written, or why none was."""

    name: str
    status: Literal["written", "up to date", "failed"]
    record: Record | None = None
    error: str = ""


def open_output(out: Path) -> None:
    """Make the folder and mark it as ours, unless files that we would replace are someone else's."""
    require_local(out)
    present = [name for name in (SUMMARY, REPORT, CURVES) if (out / name).exists()]
    if (out / MARKER).exists():
        read_versioned(out / MARKER, FORMAT_VERSION)
    elif present:
        raise EcpnError(f"{out / present[0]}: was not written by ecpn; choose another output folder")
    elif out.is_file() or read_record(out):
        raise EcpnError(f"{out}: is a file, or one sample's results; choose another output folder")
    else:
        out.mkdir(parents=True, exist_ok=True)
        write_whole(out / MARKER, encode_versioned(FORMAT_VERSION, {}))


def folder_name_for(sample_name: str) -> str:
    name = portable_name(sample_name)
    return f"{name}_" if name.lower() in BESIDE_SAMPLES else name


def sample_folder(out: Path, name: str) -> Path:
    if name in ("", ".", "..") or Path(name).name != name:
        raise EcpnError(f"'{name}' cannot name a sample's folder; rename the sample")
    return out / name


def failure_note(out: Path, name: str) -> Path:
    return out / FAILURES / name


def note_failure(out: Path, name: str, message: str) -> Outcome:
    """Have the report say why a sample failed, until it is written."""
    (out / FAILURES).mkdir(exist_ok=True)
    write_whole(failure_note(out, name), message)
    return Outcome(name, "failed", error=message)


def forget_failures(out: Path, *, keep: Collection[str]) -> None:
    """Drop those with no results and no part in this run: their files may be deleted or regrouped by now."""
    for note in (out / FAILURES).glob("[!.]*"):
        if note.name not in keep and not (out / note.name / RECORD).exists():
            note.unlink(missing_ok=True)
