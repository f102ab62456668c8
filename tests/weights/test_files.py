import dataclasses
import pickle

import numpy as np
import pytest
import safetensors.numpy

from ecpn_jax import EcpnError
from ecpn_jax.models import PRESETS
from ecpn_jax.weights import files, load_weights, save_weights
from ecpn_jax.weights.paths import DEFAULT_PATH


def test_the_shipped_weights_fit_the_small_model_and_survive_saving(tmp_path):
    shipped = load_weights()
    save_weights(shipped, tmp_path / "weights.safetensors", half_precision=True)
    np.testing.assert_equal(vars(load_weights(tmp_path)), vars(shipped))
    assert shipped.config == PRESETS["small"]
    assert DEFAULT_PATH.stat().st_size < 40e6


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a whole safetensors file"),
        (DEFAULT_PATH.read_bytes()[:100_000], "not a whole safetensors file"),
        (pickle.dumps({"params": 1}), "not a whole safetensors file"),
        (safetensors.numpy.save({"x": np.zeros(1)}), "not weights that `ecpn train` wrote"),
    ],
    ids=["empty", "truncated", "pickle", "foreign"],
)
def test_other_files_are_named(tmp_path, content, cause):
    (tmp_path / "mine").write_bytes(content)
    with pytest.raises(EcpnError, match=f"mine: {cause}"):
        load_weights(tmp_path / "mine")


def test_misfits_newer_formats_and_missing_files_are_named(tmp_path, monkeypatch):
    with pytest.raises(EcpnError, match=r"weights\.safetensors: no such weights"):
        load_weights(tmp_path)
    narrow = dataclasses.replace(PRESETS["small"], side_features=3)
    save_weights(dataclasses.replace(load_weights(), config=narrow), tmp_path / "misfit")
    with pytest.raises(EcpnError, match="misfit: the weights do not fit their model: batch_stats/head/bn"):
        load_weights(tmp_path / "misfit")
    monkeypatch.setattr(files, "FORMAT_VERSION", 0)
    with pytest.raises(EcpnError, match="format version 1 needs a newer ecpn-jax"):
        load_weights()
