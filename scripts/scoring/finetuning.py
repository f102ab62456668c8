"""Whether grains that a user deletes stay away after fine-tuning, and at what cost on other fields."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

from ecpn_jax.metrics import score_instances
from ecpn_jax.metrics.overlaps import best_ious
from ecpn_jax.segmenters import load_segmenter
from ecpn_jax.training.loop import train
from ecpn_jax.training.settings import load_config
from scripts.scoring.labelled import fields, strays


def finetuning(weights: str, data: Path) -> Iterator[list[str]]:
    sandstones, before = list(fields(data / "sandstone/val")), load_segmenter("ecpn", {"weights": weights})
    with tempfile.TemporaryDirectory() as name:
        folder, deleted = Path(name), []
        (folder / "set/labels").mkdir(parents=True)
        for letter, (stack, truth) in zip("abc", sandstones, strict=False):
            labels = before(stack).labels
            is_stray = np.pad(strays(truth, labels), (1, 0))
            deleted.append((stack, labels, is_stray))
            tifffile.imwrite(folder / f"set/labels/{letter}.tif", labels * ~is_stray[labels])
            (images := folder / "set/images" / letter).mkdir(parents=True)
            for light, frame in zip(("ppl", "xpl"), stack.frames, strict=True):
                Image.fromarray(frame).save(images / f"{light}.png", compress_level=1)
        train(
            load_config("finetune", [f"init='{weights}'", f"data.sources=['{folder}/set']"]), folder / "run"
        )
        after = load_segmenter("ecpn", {"weights": str(folder / "run")})
    back = [best_ious(labels, after(stack).labels)[0][is_stray] > 0.5 for stack, labels, is_stray in deleted]
    f1s = [
        [score_instances(truth, segmenter(stack).labels, partial=True)["f1"] for segmenter in (before, after)]
        for stack, truth in sandstones[len(deleted) :]
    ]
    yield ["Grains deleted", "Back after fine-tuning", "f1 of the other fields, before", "after"]
    yield [str(sum(map(len, back))), str(sum(map(sum, back))), *(f"{f1:.3f}" for f1 in np.mean(f1s, axis=0))]
