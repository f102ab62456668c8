"""Pretrained arrays from the Hugging Face hub or a folder, read without PyTorch."""

from pathlib import Path

import numpy as np
import safetensors.numpy

from ecpn_jax.errors import EcpnError


def read_pretrained(hub_name: str, title: str, folder: Path | None) -> dict[str, np.ndarray]:
    """The arrays of `folder`'s model.safetensors, or else the hub's. `title` in lower case is its `init`."""
    from huggingface_hub import hf_hub_download

    try:
        path = folder / "model.safetensors" if folder else hf_hub_download(hub_name, "model.safetensors")
        return safetensors.numpy.load_file(path)
    except Exception as error:  # the hub's client raises its HTTP library's own errors
        raise EcpnError(
            f"{folder or hub_name}: cannot load the {title} weights ({str(error).splitlines()[0]}); offline, "
            f"pass --init default, or --init {title.lower()}:FOLDER with that model's model.safetensors"
        ) from None
