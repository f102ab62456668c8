"""timm's ImageNet weights for EfficientNetV2-S, read without PyTorch."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict

from ecpn_jax.errors import EcpnError
from ecpn_jax.weights.files import Variables
from ecpn_jax.weights.hub import read_pretrained

HUB_NAME = "timm/tf_efficientnetv2_s.in21k_ft_in1k"
_TIMM_LEAVES = {
    "kernel": "weight",
    "scale": "weight",
    "bias": "bias",
    "mean": "running_mean",
    "var": "running_var",
}


def read_timm(folder: Path | None = None) -> dict[str, np.ndarray]:
    """timm's arrays, from a folder that holds model.safetensors, or else from the Hugging Face hub."""
    return read_pretrained(HUB_NAME, "ImageNet", folder)


def port_encoder(timm: Mapping[str, np.ndarray], like: Variables) -> Variables:
    """The variables of an `EfficientNetV2`, shaped as `like`, filled with timm's arrays.

    Where the stem takes several images, the first gets the ImageNet kernel and each other a third of it.
    """
    ported = {}
    for path, wanted in flatten_dict(like).items():
        _, module, *inner, leaf = path
        name = ".".join([module.replace("_", ".") if module.startswith("blocks") else module, *inner])
        array = timm.get(f"{name}.{_TIMM_LEAVES[leaf]}")
        if array is not None and leaf == "kernel":
            array = array.transpose(2, 3, 1, 0)[(0, 0) if len(wanted.shape) == 2 else ()]
            if name == "conv_stem":
                array = np.concatenate([array] + [array / 3] * (wanted.shape[2] // 3 - 1), axis=2)
        if array is None or array.shape != wanted.shape:
            raise EcpnError(f"these are not the weights of {HUB_NAME}: {name} does not fit")
        ported[path] = array
    return unflatten_dict(ported)
