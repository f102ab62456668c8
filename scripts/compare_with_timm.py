"""Compare the encoder with timm's on the real ImageNet weights, and record the tests' fixture.

usage: python scripts/compare_with_timm.py [--record]

The fixture holds timm's taps for arrays that are drawn from their names, so the tests need no download.
Needs the `peers` extra.
"""

import json
import sys
import zlib
from pathlib import Path

import jax
import numpy as np

from ecpn_jax.models import EfficientNetV2
from ecpn_jax.weights.imagenet import HUB_NAME, port_encoder, read_timm

FIXTURE = Path(__file__).parents[1] / "tests/weights/timm_taps.npz"
TOLERANCE = 1e-4


def drawn_array(name: str, shape: tuple[int, ...]) -> np.ndarray:
    """Weights that keep activations near 1. RandomState's stream never changes."""
    values = np.random.RandomState(zlib.crc32(name.encode())).uniform(-1, 1, shape)
    if len(shape) > 1:
        return (values * np.sqrt(3 / np.prod(shape[1:]))).astype(np.float32)
    return (0.3 * values + name.endswith(("weight", "running_var"))).astype(np.float32)


def drawn_image(height: int, width: int) -> np.ndarray:
    return np.random.RandomState(height).uniform(-1, 1, (1, height, width, 3)).astype(np.float32)


def our_taps(arrays: dict[str, np.ndarray], image: np.ndarray) -> list[jax.Array]:
    encoder = EfficientNetV2()
    variables = port_encoder(arrays, jax.eval_shape(encoder.init, jax.random.key(0), image))
    return jax.jit(encoder.apply)(variables, image)


def timm_taps(arrays: dict[str, np.ndarray], image: np.ndarray) -> list[np.ndarray]:
    import timm
    import torch

    model = timm.create_model(HUB_NAME.removeprefix("timm/"), features_only=True).eval()
    model.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()}, strict=False)
    with torch.inference_mode():
        return [tap.permute(0, 2, 3, 1).numpy() for tap in model(torch.tensor(image).permute(0, 3, 1, 2))]


def relative_errors(ours: list, theirs: list) -> list[float]:
    return [float(np.abs(a - b).max() / np.abs(b).max()) for a, b in zip(ours, theirs, strict=True)]


def main() -> None:
    arrays, worst = read_timm(), 0.0
    for image in (drawn_image(128, 96), drawn_image(97, 131)):
        errors = relative_errors(our_taps(arrays, image), timm_taps(arrays, image))
        print(image.shape[1:3], *(f"{error:.1e}" for error in errors))
        worst = max(worst, *errors)
    if "--record" in sys.argv:
        shapes = {
            name: array.shape for name, array in arrays.items() if array.ndim and "classifier" not in name
        }
        # At every stride, 33 stays odd and 32 even.
        taps = timm_taps(
            {name: drawn_array(name, shape) for name, shape in shapes.items()}, drawn_image(33, 32)
        )
        np.savez_compressed(FIXTURE, *taps, shapes=json.dumps(shapes))
    sys.exit(worst > TOLERANCE)


if __name__ == "__main__":
    main()
