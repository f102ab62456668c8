"""The weights of SAM 2.1's image encoder, for `Hiera`."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict

from ecpn_jax.errors import EcpnError
from ecpn_jax.weights.files import Variables
from ecpn_jax.weights.hub import read_pretrained

HUB_NAME = "facebook/sam2.1-hiera-tiny"
PREFIX = "vision_encoder.backbone."
# SAM takes (colour - MEAN) / DEVIATION, with colours in [0, 1].
MEAN, DEVIATION = np.array([0.485, 0.456, 0.406], np.float32), np.array([0.229, 0.224, 0.225], np.float32)

_FUSED = ("query", "key", "value")
_FURTHER_IMAGE_GAIN = 0.24


def read_sam(folder: Path | None = None) -> dict[str, np.ndarray]:
    return read_pretrained(HUB_NAME, "SAM", folder)


def port_hiera(sam: Mapping[str, np.ndarray], like: Variables) -> Variables:
    """The variables of a `Hiera` for images in [-1, 1], shaped as `like`, filled with SAM's arrays.

    Where it takes several images, those after the first start faint.
    """
    misfit = EcpnError(f"these are not the weights of {HUB_NAME}")
    wanted = flatten_dict(like["params"])
    try:
        ported = _embedding(sam, further_images=wanted["kernel",].shape[2] // 3 - 1)
        ported |= {path: _in_block(sam, *path) for path in wanted.keys() - ported.keys()}
    except (KeyError, ValueError):
        raise misfit from None
    if any(ported[path].shape != array.shape for path, array in wanted.items()):
        raise misfit
    return {"params": unflatten_dict(ported)}


def _embedding(sam: Mapping[str, np.ndarray], further_images: int) -> dict[tuple[str, ...], np.ndarray]:
    kernel = sam[f"{PREFIX}patch_embed.projection.weight"].transpose(2, 3, 1, 0) / (2 * DEVIATION[:, None])
    return {
        ("kernel",): np.concatenate([kernel, *[_FURTHER_IMAGE_GAIN * kernel] * further_images], axis=2),
        ("bias",): sam[f"{PREFIX}patch_embed.projection.bias"] + (1 - 2 * MEAN) @ kernel.sum(axis=(0, 1)),
        **{(name,): sam[PREFIX + name][0].transpose(1, 2, 0) for name in ("pos_embed", "pos_embed_window")},
    }


def _in_block(sam: Mapping[str, np.ndarray], block: str, *path: str) -> np.ndarray:
    *modules, layer, leaf = path
    parts = [block.replace("_", "."), *modules, "qkv" if layer in _FUSED else layer]
    array = sam[PREFIX + ".".join([*parts, "bias" if leaf == "bias" else "weight"])]
    return (np.split(array, 3)[_FUSED.index(layer)] if layer in _FUSED else array).T
