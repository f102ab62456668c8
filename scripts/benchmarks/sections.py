"""Pores, contacts and classes, on a dyed sandstone pair and on many copies of it side by side."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import ecpn_jax
from ecpn_jax.classifying.features import grain_features
from ecpn_jax.classifying.learning import Examples, Features, fit
from ecpn_jax.grains.contacts import measure_contacts
from ecpn_jax.io.labels.writing import write_labels
from ecpn_jax.io.sheets import write_csv
from ecpn_jax.pores.finding import find_epoxy
from ecpn_jax.stack import Stack
from scripts.benchmarks.timing import Row, best_of, data_folder, run_command

_SIZE, _CLASSES = (400, 300), np.array(["quartz", "feldspar", "lithic"])


def run() -> Iterator[Row]:
    stack, labels = _section()
    for copies in ((2, 2), (4, 10)):
        yield from _timings(*_tiled(stack, labels, copies))
    yield from _learning(grain_features(stack, labels))


def run_slow() -> Iterator[Row]:
    yield from _timings(*_tiled(*_section(), (20, 20)))


def _section() -> tuple[Stack, np.ndarray]:
    folder = data_folder() / "sandstone/val/images/field_3a"
    plane, crossed = (np.array(Image.open(folder / name).resize(_SIZE)) for name in ("ppl.jpg", "xpl.jpg"))
    stack = Stack(plane, (crossed,))
    return stack, ecpn_jax.segment(stack).labels


def _tiled(stack: Stack, labels: np.ndarray, copies: tuple[int, int]) -> tuple[Stack, np.ndarray]:
    earlier = labels.max() * np.arange(np.prod(copies), dtype=np.int32).reshape(copies)
    tiled = np.tile(labels, copies) + np.kron(earlier, labels > 0)
    return stack.map(lambda frame: np.tile(frame, (*copies, 1))), tiled


def _timings(stack: Stack, labels: np.ndarray) -> Iterator[Row]:
    label = np.arange(1, labels.max() + 1)
    size = f"{labels.size / 1e6:.2g} MP, {len(label):,} grains"
    yield Row(f"find pores, {size}", *best_of(partial(find_epoxy, stack, labels), 1))
    epoxy = find_epoxy(stack, labels)
    assert epoxy
    contacts = partial(measure_contacts, labels, label, pores=epoxy.pores)
    yield Row(f"measure contacts, {size}", *best_of(contacts, 1))
    yield Row(f"grains' features, {size}", *best_of(partial(grain_features, stack, labels), 1))
    with tempfile.TemporaryDirectory() as scratch:
        yield from _commands(stack, labels, size, Path(scratch))


def _commands(stack: Stack, labels: np.ndarray, size: str, scratch: Path) -> Iterator[Row]:
    images, drawn, out, examples = (scratch / name for name in ("a", "a.tif", "out", "examples.csv"))
    images.mkdir()
    for name, frame in zip(("ppl.jpg", "xpl.jpg"), stack.frames, strict=True):
        Image.fromarray(frame).save(images / name, quality=92)
    write_labels(drawn, labels)
    seconds, peak_gb = run_command("measure", drawn, "--image", images, "-o", out)
    yield Row(f"ecpn measure, with pores and contacts, {size}", seconds, peak_gb=peak_gb)
    times = []
    for shift in (0, 1):
        rows = (("a", label, _CLASSES[(label + shift) % 3]) for label in range(1, 31))
        write_csv(examples, ("sample", "label", "class"), rows)
        times.append(run_command("classify", out, "--examples", examples))
    (first, peak_gb), (again, _) = times
    yield Row(f"ecpn classify, {size}", again, first, peak_gb, note="again with other examples")


def _learning(features: Features) -> Iterator[Row]:
    rng = np.random.default_rng(0)

    def drawn(count: int) -> Examples:
        """Rows of the real features, with noise."""
        rows = rng.integers(len(next(iter(features.values()))), size=count)
        noisy = {
            name: rng.normal(block[rows], block.std(axis=0) / 2).astype(np.float32)
            for name, block in features.items()
        }
        return Examples(noisy, _CLASSES[rows % 3], (np.arange(count) % 10).astype(str), np.ones(count))

    for count in (30, 300, 3000):
        yield Row(f"fit a classifier to {count:,} examples", *best_of(partial(fit, drawn(count)), 1))
    model = fit(drawn(300))
    for count in (1000, 10_000):
        naming = partial(model.probabilities, drawn(count).features)
        yield Row(f"name {count:,} grains from their features", *best_of(naming, 1))
