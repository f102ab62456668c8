"""A run's metrics, as JSON Lines and for TensorBoard."""

import contextlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from tensorboardX import SummaryWriter

from ecpn_jax.io.files import write_whole

_METRICS = "metrics.jsonl"


def logged(run: Path) -> list[dict[str, Any]]:
    """The entries that are whole."""
    entries = []
    for line in (run / _METRICS).read_bytes().splitlines() if (run / _METRICS).exists() else ():
        with contextlib.suppress(ValueError):
            entries.append(json.loads(line))
    return entries


class Log:
    """Forgets what was logged after `from_step`, as those steps are about to be taken again."""

    def __init__(self, run: Path, from_step: int) -> None:
        self._path, self._pictures = run / _METRICS, run / "predictions"
        write_whole(
            self._path,
            "".join(f"{json.dumps(entry)}\n" for entry in logged(run) if entry["step"] <= from_step),
        )
        self._board = SummaryWriter(str(run / "tensorboard"), purge_step=from_step + 1, flush_secs=10)

    def numbers(self, step: int, values: Mapping[str, float]) -> None:
        with self._path.open("a") as file:
            print(json.dumps({"step": step, **values}), file=file)
        for name, value in values.items():
            self._board.add_scalar(name, value, step)

    def picture(self, step: int, picture: np.ndarray) -> None:
        self._pictures.mkdir(exist_ok=True)
        Image.fromarray(picture).save(self._pictures / f"{step:07}.jpg", quality=85)
        self._board.add_image("predictions", picture, step, dataformats="HWC")

    def close(self) -> None:
        self._board.close()
