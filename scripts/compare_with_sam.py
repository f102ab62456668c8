"""Compare our Hiera with that of the `transformers` library, and record its output for the tests.

usage: python -m scripts.compare_with_sam

Needs the `peers` extra.
"""

import json
from collections.abc import Mapping
from pathlib import Path

import jax
import numpy as np

from ecpn_jax.models.hiera import Hiera
from ecpn_jax.weights.sam import DEVIATION, HUB_NAME, MEAN, PREFIX, port_hiera, read_sam
from scripts.compare_with_timm import drawn_array, drawn_image, relative_errors

FIXTURE = Path(__file__).parents[1] / "tests/weights/sam_taps.npz"


def our_taps(arrays: Mapping[str, np.ndarray], image: np.ndarray) -> list[np.ndarray]:
    variables = port_hiera(arrays, jax.eval_shape(Hiera().init, jax.random.key(0), image))
    return jax.device_get(jax.jit(Hiera().apply)(variables, image))


def their_taps(arrays: Mapping[str, np.ndarray], image: np.ndarray) -> list[np.ndarray]:
    """With our two choices: the image is the middle of SAM's, and the third stage attends to all of it."""
    import torch
    from transformers import Sam2Config, Sam2HieraDetModel

    config = Sam2Config.from_pretrained(HUB_NAME).vision_config.backbone_config
    config.global_attention_blocks, config.hidden_act = list(range(4, 10)), "gelu_pytorch_tanh"
    model = Sam2HieraDetModel(config).eval()
    model.load_state_dict({n.removeprefix(PREFIX): torch.tensor(a) for n, a in arrays.items()}, strict=False)
    whole, (height, width) = model._get_pos_embed((256, 256)), np.array(image.shape[1:3]) // 8
    model._get_pos_embed = lambda _: whole[:, 128 - height : 128 + height, 128 - width : 128 + width]
    # We pad with mid-grey, where they pad with their mean.
    padded = np.pad(image, ((0, 0), (3, 3), (3, 3), (0, 0)))
    model.patch_embed.projection.padding = (0, 0)
    with torch.inference_mode():
        output = model(torch.tensor((padded / 2 + 0.5 - MEAN) / DEVIATION).permute(0, 3, 1, 2))
    return [tap.numpy() for tap in output.intermediate_hidden_states[:3]]


def main() -> None:
    real = {name: array for name, array in read_sam().items() if name.startswith(PREFIX)}
    image = drawn_image(192, 256)
    print("relative errors:", relative_errors(our_taps(real, image), their_taps(real, image)))
    shapes = {n: a.shape for n, a in real.items() if "blocks.10" not in n and "blocks.11" not in n}
    taps = their_taps({name: drawn_array(name, shape) for name, shape in shapes.items()}, drawn_image(64, 64))
    np.savez_compressed(FIXTURE, *(tap[..., ::16] for tap in taps), shapes=json.dumps(shapes))


if __name__ == "__main__":
    main()
