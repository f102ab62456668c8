import functools

import jax
import numpy as np
import optax
import pytest
from jax.sharding import AbstractMesh

from ecpn_jax.data.canvas import Canvas, to_canvas
from ecpn_jax.data.simulated import simulated_example
from ecpn_jax.models import ECPN
from ecpn_jax.training.optimizer import make_optimizer, warm_restarts
from ecpn_jax.training.settings import load_config, preset_names
from ecpn_jax.training.step import jit_train_step, new_state, train_step

TINY = ["model.stages=2", "model.max_blocks=1", "data.patch_px=32", "batch_size=2"]
# Compiling is nearly all that these tests cost.
QUICKLY = {"xla_backend_optimization_level": 0}


def one_step(config, rows=(0, 1)):
    """The change of the parameters under plain gradient descent, and the metrics."""
    rng, optimizer = np.random.default_rng(0), optax.sgd(1.0)
    shapes = ECPN(config.model).variable_shapes()
    state = new_state(
        jax.tree.map(lambda leaf: rng.normal(0, 0.3, leaf.shape).astype("f4"), shapes), optimizer, seed=0
    )
    windows = [to_canvas(simulated_example((0, row), 32, 16), config.model) for row in rows]
    step = jax.jit(
        functools.partial(train_step, config=config, optimizer=optimizer), compiler_options=QUICKLY
    )
    after, metrics = step(state, jax.tree.map(lambda *parts: np.stack(parts), *windows))
    return jax.tree.map(np.subtract, after.params, state.params), jax.device_get(metrics)


@pytest.mark.parametrize("name", [name for name in preset_names() if name.startswith("ablation")])
def test_every_ablation_takes_a_step_that_moves_every_kernel(name):
    config = load_config(name, TINY)
    assert config != load_config("paper", TINY)
    change, metrics = one_step(config)
    assert np.isfinite(metrics["loss"])
    assert all(
        np.isfinite(leaf).all() and leaf.any() for leaf in jax.tree.leaves(change["encoder"]) if leaf.ndim > 1
    )


def test_accumulation_remat_and_bfloat16_keep_the_gradient(monkeypatch):
    monkeypatch.setattr("ecpn_jax.data.augmentation._motion", lambda *_: jax.numpy.eye(2))
    whole, metrics = one_step(load_config("paper", TINY))
    frugal = load_config("paper", [*TINY, "batch_size=4", "accumulate=2", "remat=true", "dtype=bfloat16"])
    parts, frugal_metrics = one_step(frugal, rows=(0, 0, 1, 1))
    assert frugal_metrics["loss"].dtype == np.float32
    assert frugal_metrics["loss"] == pytest.approx(metrics["loss"], rel=0.02)
    assert optax.tree.norm(optax.tree.sub(parts, whole)) < 0.15 * optax.tree.norm(whole)


def test_the_papers_step_exports_for_eight_tpus_or_gpus():
    """A stage's later blocks are all like its second."""
    config = load_config("paper", ["batch_size=8", "dtype=bfloat16", "model.max_blocks=2"])
    optimizer = make_optimizer(config.optimizer, warm_restarts(config.optimizer, 120, 120))
    state = jax.eval_shape(
        functools.partial(new_state, optimizer=optimizer, seed=0), ECPN(config.model).variable_shapes()
    )
    shapes = ((8, 512, 512, 21), "u1"), ((8, 512, 512), "i4"), ((8, 512, 512), "f2"), ((8, 512, 512), bool)
    batch = Canvas(*(jax.ShapeDtypeStruct(*shape) for shape in shapes))
    step = jit_train_step(config, optimizer, AbstractMesh((8,), ("data",)))
    exported = jax.export.export(step, platforms=["tpu", "cuda"])(state, batch)
    assert (exported.platforms, exported.nr_devices) == (("tpu", "cuda"), 8)
    assert "feature_group_count = 960" in exported.mlir_module()
