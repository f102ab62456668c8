"""Fine-tuning the shipped weights on three sandstone fields of 2 MP, as a whole command."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from scripts.benchmarks.timing import Row, data_folder, run_command

_FIELDS = ("field_10a", "field_2a", "field_3a")


def run() -> Iterator[Row]:
    yield _timed("fine-tuning on three fields, cut to two steps", "--set", "steps=2")


def run_slow() -> Iterator[Row]:
    yield _timed("fine-tuning on three fields")


def _timed(case: str, *options: str) -> Row:
    """The first call finds no compiled programs."""
    source = data_folder() / "sandstone/val"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "set/labels").mkdir(parents=True)
        for field in _FIELDS:
            shutil.copytree(source / "images" / field, folder / "set/images" / field)
            shutil.copy(source / f"labels/{field}.tif", folder / "set/labels")
        command = "train", "--data", folder / "set", "--init", "default", *options
        env = {"JAX_COMPILATION_CACHE_DIR": str(folder / "compiled")}
        (cold, _), (warm, peak_gb) = (run_command(*command, "-o", folder / run, env=env) for run in "ab")
    return Row(case, warm, cold, peak_gb)
