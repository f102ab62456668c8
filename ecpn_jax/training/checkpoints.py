"""Orbax checkpoints of the whole train state. They move freely between device counts."""

import json
import shutil
from pathlib import Path

import jax
import tensorstore
from jax.sharding import NamedSharding
from orbax.checkpoint import v1 as ocp

from ecpn_jax.config import require
from ecpn_jax.errors import EcpnError
from ecpn_jax.io.files import checksum, partial_beside, write_whole
from ecpn_jax.results.notes import note
from ecpn_jax.training.step import TrainState

_COMMITTED, _CHECKSUMS = "commit_success.txt", "checksums.json"


class Checkpoints:
    """The latest two states of a run, each in a folder named by its step. Every process calls every method.

    Attributes:
      latest_step: of the state that was last restored or saved; 0 if there is none.
    """

    def __init__(self, folder: Path) -> None:
        self._folder, self.latest_step = folder.absolute(), 0
        self._folder.mkdir(parents=True, exist_ok=True)
        self._in_place = not _can_rename_folders(self._folder)

    def saved_steps(self) -> list[int]:
        """The latest first. What is written in place bears its name before it is whole."""
        paths = [path for path in self._folder.iterdir() if path.name.isdecimal()]
        whole = [path for path in paths if not self._in_place or (path / _COMMITTED).exists()]
        return sorted((int(path.name) for path in whole), reverse=True)

    def restore(self, like: TrainState, sharding: NamedSharding) -> TrainState:
        """The latest state that can be read."""
        abstract = jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=sharding), like)
        failures = dict[Path, str]()
        for step in self.saved_steps():
            path = self._folder / str(step)
            try:
                _require_unchanged(path)
                with self._context():
                    state = ocp.load_checkpointables(path, {"state": abstract._asdict()})["state"]
            except Exception as error:  # each of Orbax's files fails in a way of its own
                failures[path] = str(error).partition("\n")[0][:120]
                continue
            for damaged in failures if jax.process_index() == 0 else ():
                note(damaged, f"is damaged; going on from step {step}")
            self.latest_step = step
            return TrainState(**state)
        raise EcpnError(
            f"{self._folder}: every checkpoint seems damaged ({next(iter(failures.values()))}). Delete "
            "this folder to start again, or go on from the run's weights with --init RUN -o NEW-RUN"
        )

    def save(self, step: int, state: TrainState) -> None:
        """Older states go, and so do damaged and unfinished ones."""
        with self._context():
            ocp.save_checkpointables(self._folder / str(step), {"state": state._asdict()}, overwrite=True)
        kept, self.latest_step = {str(self.latest_step), str(step)}, step
        if jax.process_index() == 0:
            _record_checksums(self._folder / str(step))
            for path in self._folder.glob("[0-9]*"):
                if path.name not in kept:
                    shutil.rmtree(path, ignore_errors=True)

    def _context(self) -> ocp.Context:
        context = ocp.Context()
        if self._in_place:
            context.atomicity.mode = ocp.options.AtomicityMode.COMMIT_FILE
        return context


def _record_checksums(checkpoint: Path) -> None:
    files = [path for path in checkpoint.rglob("*") if path.is_file()]
    checksums = {path.relative_to(checkpoint).as_posix(): checksum(path) for path in files}
    write_whole(checkpoint / _CHECKSUMS, json.dumps(checksums, indent=1))


def _require_unchanged(checkpoint: Path) -> None:
    """Orbax misses some damage, and is loud about the rest."""
    if (checkpoint / _CHECKSUMS).exists():
        for name, recorded in json.loads((checkpoint / _CHECKSUMS).read_text()).items():
            require(checksum(checkpoint / name) == recorded, f"{checkpoint.name}/{name} has changed")
    else:  # an earlier release's: reading it through shows at least what is cut short or gone
        files = {"driver": "file", "path": f"{checkpoint}/state/"}
        arrays = tensorstore.KvStore.open({"driver": "ocdbt", "base": files}).result()
        for key in arrays.list().result():
            arrays.read(key).result()


def _can_rename_folders(folder: Path) -> bool:
    """A mounted bucket may refuse, though only for a folder that holds something."""
    old, new = partial_beside(folder / "trial"), partial_beside(folder / "trial")
    old.mkdir()
    try:
        (old / "file").touch()
        old.rename(new)
    except OSError:
        return False
    finally:
        for path in (old, new):
            shutil.rmtree(path, ignore_errors=True)
    return True
