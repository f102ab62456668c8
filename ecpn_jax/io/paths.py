"""Names and paths, compared and sorted as people do, and fit for any system."""

import os
import re
import unicodedata
import zlib
from pathlib import Path

from ecpn_jax.errors import EcpnError

_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f\ud800-\udfff]|^[. ]|[. ]$')
_DEVICE = re.compile(r"(?i)^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³])(?= *(\.|$))")
_LONGEST_NAME_BYTES = 120  # which leaves room within Windows' 260 characters for a whole path
_URL = re.compile(r"(?i)([a-z][a-z0-9+.:-]+):(?:[/\\]+|$)")  # one letter is a drive


def comparable(name: str) -> str:
    """A name without the differences of case and accent encoding that people and file systems ignore."""
    return unicodedata.normalize("NFKC", name).casefold()


def relative_path(path: Path, folder: Path) -> str:
    """The way from the folder, if there is one."""
    folder = folder.resolve()
    return Path(os.path.relpath(path, folder) if path.anchor == folder.anchor else path).as_posix()


def natural_order(path: Path) -> list[str | int]:
    """A sort key that puts frame 2 before frame 10."""
    return [int(run) if i % 2 else run for i, run in enumerate(re.split(r"(\d+)", str(path).casefold()))]


def absolute_path(path: Path) -> Path:
    """Without `..`, but with links under the names that the user sees."""
    return Path(os.path.normpath(path.absolute()))


def portable_name(name: str) -> str:
    """The name itself, or one like it that Windows, macOS and Linux all allow for a folder."""
    safe = _DEVICE.sub(r"\g<0>_", _FORBIDDEN.sub("_", name)) or "_"
    if len(encoded := safe.encode()) <= _LONGEST_NAME_BYTES:
        return safe
    ending = f"_{zlib.crc32(encoded):08x}"
    return encoded[: _LONGEST_NAME_BYTES - len(ending)].decode(errors="ignore") + ending


def require_local(out: Path | str) -> None:
    """`Path` makes `gs:/bucket` of `gs://bucket`, which would become a folder named `gs:`."""
    if scheme := _URL.match(str(out)):
        raise EcpnError(
            f"{scheme[1]}://{str(out)[scheme.end() :]}: is a URL, and ecpn writes only to folders; "
            "write to a local or mounted folder, and copy that"
        )
