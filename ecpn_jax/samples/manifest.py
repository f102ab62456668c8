"""`frames.csv`: a folder's own account of its files, for when their names do not tell."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.paths import comparable
from ecpn_jax.io.sheets import read_sheet
from ecpn_jax.roles import Role, parse_role

MANIFEST_NAME = "frames.csv"


def read_manifest(path: Path, images: Sequence[Path]) -> dict[str, dict[Path, list[Role]]]:
    """The roles in each file of each sample. A file with several pages has a row for each, in order.

    The sample's name is empty where the table gives none.
    """
    sheet = read_sheet(
        path,
        required={"file": r"(file|image|frame)( ?name)?|path"},
        optional={
            "sample": r"sample( ?(name|id))?",
            "light": r"light|mode",
            "angle": r"angle( ?(deg\w*|°))?",
        },
        example="file, light and angle",
    )
    if not sheet.rows or not sheet.headings.keys() & {"light", "angle"}:
        raise EcpnError(f"{path}: needs a row for each frame, under the headings file, light and angle")
    by_name = {comparable(name): image for image in images for name in (image.stem, image.name)}
    samples: dict[str, dict[Path, list[Role]]] = defaultdict(lambda: defaultdict(list))
    for line, row in sheet.rows.items():
        try:
            if comparable(row["file"]) not in by_name:
                raise EcpnError(f"there is no image '{row['file']}' in that folder")
            role = parse_role(f"{row.get('angle', '')} {row.get('light', '')}".strip())
        except EcpnError as error:
            raise EcpnError(f"{path}, line {line}: {error}") from None
        samples[row.get("sample", "")][by_name[comparable(row["file"])]].append(role)
    return samples
