"""What each grain looks like, as blocks of numbers.

| Block | Holds |
|---|---|
| `plane-encoder`, `crossed-encoder` | the shipped encoder's features, averaged over the grain's interior |
| `plane-colour`, `crossed-colour` | colour, against the brightest parts of the picture |
| `plane-glbp`, `crossed-glbp` | the shares of GLBP's patterns |
| `plane-traits`, `crossed-traits` | the mixtures of all those that best tell simulated minerals apart |
| `extinction` | how wholly, evenly and together the grain's parts go dark |
| `shape`, and `size-mm` or `size-px` | as in grains.csv |

Each name ends in a version, since a saved classifier may hold blocks from another release.
"""

import functools
from pathlib import Path

import numpy as np
import safetensors.numpy

from ecpn_jax.boxes import Box, box_round_boxes
from ecpn_jax.classifying.learning import Features
from ecpn_jax.errors import EcpnError
from ecpn_jax.grains.table import boxes_by_label, measure_grains
from ecpn_jax.io.files import checksum
from ecpn_jax.stack import Stack
from ecpn_jax.weights.paths import DEFAULT_PATH

TRAITS_PATH = Path(__file__).with_name("traits.safetensors")

_VERSION = "2"  # raise it with any change to what is measured
_SIZE_PX, _SIZE_MM = f"size-px-{_VERSION}", f"size-mm-{_VERSION}"
_MIDDLE_LEVEL = slice(96, 288)  # of the encoder's channels; all three tell no more, in thrice the memory


def features_version() -> str:
    """It changes whenever the name of any block does."""
    return f"{_VERSION}-{_mark(DEFAULT_PATH)}-{_mark(TRAITS_PATH)}"


def grain_features(
    stack: Stack, labels: np.ndarray, only: np.ndarray | None = None, *, pixel_size_mm: float | None = None
) -> Features:
    """A row for each grain in order of label, or for each of the sorted labels `only`.

    A row depends on the picture and that grain's own pixels alone.
    """
    from ecpn_jax.classifying.appearance import appearance

    if labels.shape != stack.shape:
        raise EcpnError(f"labels of shape {labels.shape} do not fit a picture of {stack.shape}")
    chosen, boxes = _boxes(labels, only)
    if not len(chosen):
        corner = stack.map(lambda image: image[:1, :1])
        blocks = grain_features(corner, np.ones((1, 1), np.int32), pixel_size_mm=pixel_size_mm)
        return {name: block[:0] for name, block in blocks.items()}

    blocks = _outline_blocks(labels[box_round_boxes(boxes)], chosen)
    found = appearance(stack, labels, chosen, boxes)
    if extinction := found.pop("extinction", None):
        blocks[f"extinction-{_VERSION}"] = extinction["curve"]
    for light, measures in found.items():
        blocks |= {
            f"{light}-traits-{features_version()}": joined(measures) @ _traits()[light],
            f"{light}-encoder-{_VERSION}-{_mark(DEFAULT_PATH)}": measures["encoder"][:, _MIDDLE_LEVEL],
            f"{light}-colour-{_VERSION}": measures["colour"],
            f"{light}-glbp-{_VERSION}": measures["patterns"],
        }
    blocks = {name: np.ascontiguousarray(block, np.float32) for name, block in blocks.items()}
    return at_scale(blocks, pixel_size_mm)


def at_scale(features: Features, pixel_size_mm: float | None) -> Features:
    """From features that were made without one."""
    if pixel_size_mm is None or _SIZE_PX not in features:
        return features
    others = {name: block for name, block in features.items() if name != _SIZE_PX}
    return others | {_SIZE_MM: features[_SIZE_PX] + np.float32(2 * np.log(pixel_size_mm))}


def joined(measures: Features) -> np.ndarray:
    """One light's measures side by side, as the traits take them."""
    return np.hstack([measures[name] for name in sorted(measures)])


def _boxes(labels: np.ndarray, only: np.ndarray | None) -> tuple[np.ndarray, list[Box]]:
    """The labels to describe, and the box round each."""
    found = boxes_by_label(labels)
    chosen = np.array(list(found) if only is None else only, int)
    if missing := set(chosen.tolist()) - found.keys():
        raise EcpnError(f"there is no grain {min(missing)}")
    return chosen, [found[label] for label in chosen.tolist()]


def _outline_blocks(labels: np.ndarray, chosen: np.ndarray) -> Features:
    table = measure_grains(np.where(np.isin(labels, chosen), labels, 0))
    shape = [table["circularity"], table["solidity"], 1 / table["aspect_ratio"], table["roundness"]]
    return {
        f"shape-{_VERSION}": np.nan_to_num(np.column_stack(shape), nan=0.5),  # a speck lacks some
        _SIZE_PX: np.log(table["area_px2"])[:, None],
    }


@functools.cache
def _traits() -> dict[str, np.ndarray]:
    return safetensors.numpy.load_file(TRAITS_PATH)


@functools.cache
def _mark(path: Path) -> str:
    return checksum(path)[:8]
