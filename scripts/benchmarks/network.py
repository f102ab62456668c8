"""The `paper` network beside timm's encoder, on whatever device JAX finds.

It needs no network, no images, and none of the packages for files or the command line.
"""

import functools
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh

from ecpn_jax.cli.allocation import keep_freed_memory
from ecpn_jax.compilation import activation_dtype
from ecpn_jax.data.cache import cached
from ecpn_jax.data.sampling import Windows, grid_sampler, mixed_sampler
from ecpn_jax.data.simulated import simulated_field
from ecpn_jax.models import ECPN, PRESETS
from ecpn_jax.models.precision import for_inference
from ecpn_jax.training.feeding import batches, room_for_data
from ecpn_jax.training.optimizer import make_optimizer, warm_restarts
from ecpn_jax.training.settings import TrainConfig, load_config
from ecpn_jax.training.step import jit_train_step, new_state, shardings
from ecpn_jax.weights import load_weights
from scripts.benchmarks.timing import Row, best_of

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # PyTorch needs room too

_ROUNDS = 5


def run() -> Iterator[Row]:
    keep_freed_memory()
    yield _agreement_with_cpu()
    if jax.default_backend() == "cpu":
        dtypes = dict.fromkeys(["float32", activation_dtype().name])
        yield from (_inference(1, dtype) for dtype in dtypes)
        yield from (_training("paper", 4, 256, dtype) for dtype in dtypes)
        yield _training("default", 8, 160, activation_dtype().name)
    else:
        yield _inference(32, "bfloat16")
        yield _training("paper", 32, 512, "bfloat16")
        for batch_size, train in ((32, False), (32, True)):
            seconds = _timm_seconds(batch_size, 512, "bfloat16", train=train, compiled=True)
            yield Row(
                f"timm's encoder, compiled, {'train step' if train else 'forward'}, {batch_size} x 512",
                seconds,
            )


def run_slow() -> Iterator[Row]:
    keep_freed_memory()
    yield _training("paper", 4, 512, "float32")


def _agreement_with_cpu() -> Row:
    weights = load_weights()
    frames = np.stack(simulated_field((0, 0), 128).load().stack.frames[:4])[None] / np.float32(255)
    with jax.default_device(jax.devices("cpu")[0]):
        wanted = jax.nn.sigmoid(jax.jit(ECPN(weights.config).apply)(weights.variables, frames)[0][..., 0])
    variables, between = for_inference(weights.variables, activation_dtype())
    fast = functools.partial(jax.jit(ECPN(weights.config, between).apply), jax.device_put(variables), frames)
    seconds, first = best_of(lambda: jax.block_until_ready(fast()))
    error = np.abs(np.asarray(jax.nn.sigmoid(fast()[0][..., 0])) - np.asarray(wanted))
    if error.mean() > 0.01:
        raise RuntimeError(f"edge probabilities differ from the CPU's by {error.mean():.3f} on average")
    note = f"edge probability within {error.max():.3f} of float32 on CPU, {error.mean():.4f} on average"
    return Row(
        f"shipped model, 128 px, {activation_dtype()}, {jax.devices()[0].device_kind}",
        seconds,
        first,
        note=note,
    )


def _drawn_variables(model: ECPN) -> Any:
    rng = np.random.default_rng(0)
    shapes = model.variable_shapes()
    return jax.tree.map(
        lambda x: rng.normal(x.ndim == 1, np.prod(x.shape[:-1]) ** -0.5 * (x.ndim > 1), x.shape).astype("f4"),
        shapes,
    )


def _inference(batch_size: int, dtype: str) -> Row:
    variables, between = for_inference(_drawn_variables(ECPN(PRESETS["paper"])), activation_dtype(dtype))
    model, variables = ECPN(PRESETS["paper"], between), jax.device_put(variables)
    frames = np.random.default_rng(0).integers(256, size=(batch_size, 7, 512, 512, 3), dtype="u1")
    start = time.perf_counter()
    forward = jax.jit(lambda v, x: model.apply(v, x / 255)[0]).lower(variables, frames).compile()
    compiling = time.perf_counter() - start
    seconds, first = best_of(lambda: jax.block_until_ready([forward(variables, frames) for _ in range(4)]))
    return Row(
        f"paper, forward, {batch_size} x 7 x 512 x 512, {dtype}",
        seconds / 4,
        compiling + first / 4,
        peer=f"timm's encoder alone, {dtype}",
        peer_seconds=_timm_seconds(batch_size, 512, dtype, train=False),
        note=_rates(forward, batch_size, seconds / 4),
    )


def _training(preset: str, batch_size: int, patch_px: int, dtype: str) -> Row:
    overrides = [f"batch_size={batch_size}", f"data.patch_px={patch_px}", f"dtype={dtype}"]
    config = load_config(preset, [*overrides, "data.resize_width_px=none"])
    optimizer = make_optimizer(config.optimizer, warm_restarts(config.optimizer, 1000, config.epochs))
    mesh, steps = Mesh(np.array(jax.devices()), "data"), 2 if jax.default_backend() == "cpu" else 10
    everywhere, by_row = shardings(mesh)
    state = jax.device_put(new_state(_drawn_variables(ECPN(config.model)), optimizer, seed=0), everywhere)
    with tempfile.TemporaryDirectory() as cache:
        coming = batches(
            _windows(config, Path(cache)), range(_ROUNDS * steps + 20), batch_size, by_row, room_for_data()
        )
        start, batch = time.perf_counter(), next(coming)
        step = jit_train_step(config, optimizer, mesh).lower(state, batch).compile()
        state, _ = jax.block_until_ready(step(state, batch))
        first = time.perf_counter() - start
        rounds = []
        for _ in range(_ROUNDS):
            start, waiting = time.perf_counter(), 0.0
            for _ in range(steps):
                asked, batch = time.perf_counter(), next(coming)
                waiting += time.perf_counter() - asked
                state, _ = jax.block_until_ready(step(state, batch))
            rounds.append(((time.perf_counter() - start) / steps, waiting / steps))
        coming.close()
    seconds, waiting = min(rounds)  # the best, as for the peer
    note = f"{_rates(step, batch_size, seconds)}; waits {waiting / seconds:.1%} for input"
    row = Row(
        f"{preset}, train step with input, {batch_size} x {patch_px} px, {dtype}", seconds, first, note=note
    )
    if preset != "paper":
        return row
    peer_seconds = _timm_seconds(batch_size, patch_px, dtype, train=True)
    return row._replace(peer=f"timm's encoder alone, {dtype}", peer_seconds=peer_seconds)


def _windows(config: TrainConfig, cache: Path) -> Windows:
    data = config.data
    fields = [cached(simulated_field((0, n), 2 * data.patch_px), cache, data, config.model) for n in range(3)]
    if data.sampling == "grid":
        return grid_sampler(fields, data, seed=0)
    return mixed_sampler([fields], data, config.model, seed=0)


def _rates(compiled: Any, batch_size: int, seconds: float) -> str:
    """XLA's own count of the work, which on CPU leaves out what it hands to libraries."""
    rates = f"{batch_size / seconds:.1f} patches/s"
    if jax.default_backend() == "cpu":
        return rates
    cost = compiled.cost_analysis()
    flops, traffic = cost["flops"] / seconds, cost["bytes accessed"] / seconds
    return f"{rates}, {flops / 1e12:.1f} TFLOP/s, {traffic / 1e9:.0f} GB/s"


def _timm_seconds(batch_size: int, side_px: int, dtype: str, *, train: bool, compiled: bool = False) -> float:
    """The faster of the two memory layouts on CPU; channels last on a GPU."""
    import timm
    import torch

    device = "cpu" if jax.default_backend() == "cpu" else "cuda"

    def seconds_with(layout: torch.memory_format) -> float:
        model: Any = timm.create_model("tf_efficientnetv2_s", features_only=True).train(train)
        model = model.to(device, memory_format=layout)
        images = torch.rand(batch_size, 3, side_px, side_px, device=device).to(memory_format=layout)
        optimizer, model = (
            torch.optim.Adam(model.parameters(), 1e-6),
            torch.compile(model) if compiled else model,
        )

        def work() -> None:
            with torch.set_grad_enabled(train), torch.autocast(device, torch.bfloat16, dtype == "bfloat16"):
                total = torch.stack([tap.float().mean() for tap in model(images)]).sum()
            if train:
                optimizer.zero_grad()
                total.backward()
                optimizer.step()
            total.item()

        return best_of(work)[0]

    return min(map(seconds_with, [torch.channels_last, torch.contiguous_format][: 1 + (device == "cpu")]))
