import errno
import os
from pathlib import Path
from unittest.mock import Mock

import jax
import numpy as np
import pytest
from jax.sharding import Mesh
from orbax.checkpoint import v1 as ocp

from ecpn_jax import EcpnError
from ecpn_jax.training.checkpoints import Checkpoints
from ecpn_jax.training.step import TrainState, shardings


def everywhere():
    return shardings(Mesh(np.array(jax.devices()), "data"))[0]


def state(step):
    kernel = np.random.default_rng(step).random(2000, np.float32)
    return jax.device_put(TrainState(np.int32(step), np.int32(0), {"kernel": kernel}, {}, ()), everywhere())


def saved(folder, *steps):
    checkpoints = Checkpoints(folder)
    for step in steps:
        checkpoints.save(step, state(step))


def restored_step(folder):
    checkpoints = Checkpoints(folder)
    restored = checkpoints.restore(state(0), everywhere())
    np.testing.assert_equal(*jax.device_get((restored, state(checkpoints.latest_step))))
    return checkpoints.latest_step


def largest_file(checkpoint):
    return max(checkpoint.rglob("d/*"), key=os.path.getsize)


@pytest.mark.parametrize(
    "damage", [None, lambda data: data[:99], lambda data: data[:-999] + b"x" + data[-998:]]
)
def test_a_damaged_checkpoint_gives_way_to_the_one_before(tmp_path, caplog, damage):
    saved(tmp_path, 1, 2)
    file = largest_file(tmp_path / "2")
    file.write_bytes(damage(file.read_bytes())) if damage else file.unlink()
    assert restored_step(tmp_path) == 1
    assert "2: is damaged; going on from step 1" in caplog.text
    saved(tmp_path, 2)
    assert restored_step(tmp_path) == 2


def test_an_earlier_releases_short_checkpoint_is_passed_over_before_orbax_reads_it(tmp_path, monkeypatch):
    """Orbax would print a traceback for each array."""
    saved(tmp_path, 1, 2)
    for step in "12":
        (tmp_path / step / "checksums.json").unlink()
    os.truncate(largest_file(tmp_path / "2"), 999)
    monkeypatch.setattr(ocp, "load_checkpointables", load := Mock(wraps=ocp.load_checkpointables))
    assert restored_step(tmp_path) == 1
    assert load.call_count == 1


def test_when_all_are_damaged_that_is_said_and_none_is_deleted(tmp_path):
    saved(tmp_path, 1, 2)
    (tmp_path / "1/checksums.json").unlink()  # as an earlier release wrote it
    for step in "12":
        os.truncate(tmp_path / step / "state/_METADATA", 9)
    with pytest.raises(EcpnError, match=r"every checkpoint seems damaged.*Delete this folder"):
        restored_step(tmp_path)
    assert Checkpoints(tmp_path).saved_steps() == [2, 1]


def test_a_bucket_that_renames_no_folders_keeps_the_last_two_whole_checkpoints(tmp_path, monkeypatch):
    def rename(old, new, real=os.replace):
        if Path(old).is_dir():
            raise OSError(errno.ENOTSUP, "Operation not supported")
        real(old, new)

    for name in ("rename", "replace"):
        monkeypatch.setattr(os, name, rename)
    saved(tmp_path, 1, 2, 3)
    (tmp_path / "4/state").mkdir(parents=True)  # begun when the run was killed
    assert Checkpoints(tmp_path).saved_steps() == [3, 2]
    assert restored_step(tmp_path) == 3
    saved(tmp_path, 4)
    assert restored_step(tmp_path) == 4
