"""The train step: a pure function, the same on one device, a mesh or many hosts."""

import functools
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax.sharding import AbstractMesh, Mesh, NamedSharding, PartitionSpec

from ecpn_jax.compilation import activation_dtype
from ecpn_jax.data.augmentation import augment
from ecpn_jax.data.canvas import Canvas
from ecpn_jax.data.targets import Targets, draw_targets
from ecpn_jax.models import ECPN
from ecpn_jax.training.losses import loss_terms
from ecpn_jax.training.settings import TrainConfig, starts_from_weights
from ecpn_jax.weights import load_weights
from ecpn_jax.weights.files import Variables
from ecpn_jax.weights.imagenet import port_encoder, read_timm
from ecpn_jax.weights.sam import port_hiera, read_sam

Metrics = dict[str, jax.Array]

_PRETRAINED = {"imagenet": (read_timm, port_encoder), "sam": (read_sam, port_hiera)}


class TrainState(NamedTuple):
    step: jax.Array
    seed: jax.Array
    params: Any
    batch_stats: Any
    optimizer_state: optax.OptState

    @property
    def variables(self) -> Variables:
        return {"params": self.params, "batch_stats": self.batch_stats}


def initial_variables(config: TrainConfig) -> Variables:
    """What `config.init` asks for."""
    if starts_from_weights(config.init):
        return load_weights(config.init).variables
    kind, _, folder = config.init.partition(":")
    read, port = _PRETRAINED.get(kind, (None, None))
    pretrained = read and read(Path(folder) if folder else None)
    model = ECPN(config.model)
    key = jax.random.key(config.seed, impl="rbg")  # the default generator takes far longer to compile
    variables = dict(jax.jit(model.init)(key, model.example_input()))
    if port and pretrained is not None:
        like = {name: tree["encoder"] for name, tree in variables.items() if "encoder" in tree}
        variables |= {
            name: variables[name] | {"encoder": tree} for name, tree in port(pretrained, like).items()
        }
    return variables


def new_state(variables: Variables, optimizer: optax.GradientTransformation, *, seed: int) -> TrainState:
    params = variables["params"]
    return TrainState(jnp.int32(0), jnp.int32(seed), params, variables["batch_stats"], optimizer.init(params))


def train_step(
    state: TrainState,
    batch: Canvas[jax.Array],
    *,
    config: TrainConfig,
    optimizer: optax.GradientTransformation,
) -> tuple[TrainState, Metrics]:
    """Augment a batch of uint8 windows, draw its targets, and take one step."""
    model = ECPN(config.model, activation_dtype(config.dtype), config.remat)
    keys = jax.random.split(jax.random.fold_in(jax.random.key(state.seed), state.step), config.batch_size)

    def loss_of(
        params: Any, batch_stats: Any, frames: jax.Array, targets: Targets
    ) -> tuple[jax.Array, tuple]:
        variables = {"params": params, "batch_stats": batch_stats}
        output, changed = model.apply(
            variables, frames, train=not config.freeze_statistics, mutable="batch_stats"
        )
        terms = loss_terms(output, targets, config.loss)  # type: ignore[arg-type]
        loss = functools.reduce(jnp.add, terms.values())
        return loss / config.accumulate, (changed["batch_stats"], {"loss": loss, **terms})

    def add_part(carry: tuple, part: tuple[jax.Array, Canvas[jax.Array]]) -> tuple[tuple, Metrics]:
        grads, batch_stats = carry
        patches = jax.vmap(augment, (0, 0, None, None, None))(
            *part, config.data.patch_px, config.augment, config.model
        )
        targets = jax.vmap(draw_targets)(patches.labels, patches.diameters_px, patches.corrected)
        frames, targets = jax.lax.optimization_barrier(
            (patches.frames, targets)
        )  # computed once, not per use
        new, (batch_stats, metrics) = jax.grad(loss_of, has_aux=True)(
            state.params, batch_stats, frames, targets
        )
        return (jax.tree.map(jnp.add, grads, new), batch_stats), metrics

    # Every n-th row makes a part, so that each part stays spread over all devices.
    parts = jax.tree.map(
        lambda x: x.reshape(-1, config.accumulate, *x.shape[1:]).swapaxes(0, 1), (keys, batch)
    )
    start = (jax.tree.map(jnp.zeros_like, state.params), state.batch_stats)
    (grads, batch_stats), metrics = jax.lax.scan(add_part, start, parts, unroll=config.accumulate == 1)
    grads = jax.lax.optimization_barrier(grads)  # so that arrays of one shape share the optimiser's kernels
    updates, optimizer_state = optimizer.update(grads, state.optimizer_state, state.params)
    state = TrainState(
        state.step + 1, state.seed, optax.apply_updates(state.params, updates), batch_stats, optimizer_state
    )
    return state, jax.tree.map(jnp.mean, metrics) | {"gradient_norm": optax.tree.norm(grads)}


def shardings(mesh: Mesh | AbstractMesh) -> tuple[NamedSharding, NamedSharding]:
    """Of the state, which every device holds, and of a batch, whose rows they share out."""
    return NamedSharding(mesh, PartitionSpec()), NamedSharding(mesh, PartitionSpec("data"))


def jit_train_step(
    config: TrainConfig, optimizer: optax.GradientTransformation, mesh: Mesh | AbstractMesh
) -> jax.stages.Wrapped:
    """`train_step` over a mesh with the one axis "data". The state is donated."""
    everywhere, by_row = shardings(mesh)
    step = functools.partial(train_step, config=config, optimizer=optimizer)
    return jax.jit(step, in_shardings=(everywhere, by_row), out_shardings=everywhere, donate_argnums=0)
