import contextlib
import os
import shutil
import tracemalloc

import jax
import numpy as np
import pytest
import tifffile
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from PIL import Image
from skimage.segmentation import find_boundaries

from ecpn_jax import EcpnError
from ecpn_jax.data import filling
from ecpn_jax.data.canvas import DRAWN_EDGE
from ecpn_jax.data.cutting import Cut, cut_from_disk
from ecpn_jax.data.dataset import prepare, split_sources
from ecpn_jax.data.sampling import grid_corners
from ecpn_jax.data.settings import DataConfig
from ecpn_jax.io.masks import read_truth
from ecpn_jax.metrics.instances import score_instances
from ecpn_jax.models import PRESETS
from ecpn_jax.simulation import fabric
from ecpn_jax.training import feeding
from ecpn_jax.workers import Processes

LABELS = fabric(0, shape=(96, 128), rock="quartzite", grain_size_px=36)
LINES = find_boundaries(LABELS)


def labelled_folder(folder, names):
    for shade, name in enumerate(names):
        for part in ("images", "labels"):
            (folder / part / name).parent.mkdir(parents=True, exist_ok=True)
        photo = np.dstack([np.full_like(LABELS, shade), *np.indices(LABELS.shape)])
        Image.fromarray(photo.astype("u1")).save(folder / f"images/{name}.png")
        tifffile.imwrite(folder / f"labels/{name}.tif", LABELS)
    return folder


def dataset(folder, **settings):
    config = DataConfig(**{"sources": (str(folder),), "patch_px": 32, **settings})
    return prepare(split_sources(config), folder / "cache", config, PRESETS["tiny"], seed=0)


def window(data, number):
    """Before any pasting."""
    base, _ = data.windows.plan(number)
    return cut_from_disk(base, data.windows.side_px) if isinstance(base, Cut) else base()


@pytest.mark.parametrize(
    "stored", [LINES, LINES * np.uint8(255), ~LINES * np.uint8(255), LINES * np.uint8(1)]
)
def test_edge_maps_are_known_for_what_they_are(tmp_path, stored):
    Image.fromarray(stored).save(tmp_path / "map.png")
    np.testing.assert_array_equal(read_truth(tmp_path / "map.png").edges, LINES)


@pytest.mark.parametrize(
    "stored", [LABELS, np.where(LINES, 2, LABELS % 4 > 0), 255 * (~LINES & (LABELS % 3 == 0))]
)
def test_masks_are_grains(tmp_path, stored):
    Image.fromarray(stored.astype("u1")).save(tmp_path / "mask.png")
    truth = read_truth(tmp_path / "mask.png")
    assert truth.edges is None
    assert score_instances(LABELS, truth.labels)["precision"] == 1


def test_unlabelled_pixels_and_drawn_edges_reach_the_windows(tmp_path):
    labelled_folder(tmp_path, ["a"])
    tifffile.imwrite(tmp_path / "labels/a.tif", np.where(np.arange(128) < 64, LINES, -1).astype("i2"))
    data = dataset(tmp_path, sampling="grid")
    assert {DRAWN_EDGE, -1} < set(np.unique([window(data, n).labels for n in range(data.patches)]))


def test_every_bad_pair_is_named_at_once(tmp_path):
    labelled_folder(tmp_path, ["good", "small", "broken", "bare", "orphan", "twice"])
    tifffile.imwrite(tmp_path / "labels/small.tif", LABELS[:50])
    (tmp_path / "images/broken.png").write_bytes((tmp_path / "images/good.png").read_bytes()[:99])
    (tmp_path / "labels/bare.tif").unlink()
    (tmp_path / "images/orphan.png").unlink()
    shutil.copy(tmp_path / "labels/twice.tif", tmp_path / "labels/twice_mask.tif")
    (tmp_path / "labels/good.tif").rename(tmp_path / "labels/Good_mask.TIF")
    with pytest.raises(EcpnError, match="5 problem") as error:
        dataset(tmp_path)
    assert all(name in str(error.value) for name in ("small.tif", "broken.png", "bare", "orphan", "twice"))


def test_the_papers_patch_count():
    assert len(grid_corners((1536, 2048), 512)) == 35


def test_an_epoch_shows_each_training_patch_once_and_no_held_out_section(tmp_path):
    names = [f"section{section}/field{section}{field}" for section in range(5) for field in "ab"]
    data = dataset(labelled_folder(tmp_path, names), sampling="grid", split_by="folder", resize_width_px=64)
    corners = [tuple(window(data, n).frames[0, 0, :3]) for n in range(data.patches)]
    assert len(set(corners)) == len(corners) == 8 * len(grid_corners((48, 64), 32))
    assert len({shade // 2 for shade, *_ in corners}) == 4
    assert data.zoom == 0.5


def test_windows_depend_on_their_number_alone(tmp_path):
    sources = (str(labelled_folder(tmp_path, "ab")), "simulated")
    first, second = (dataset(tmp_path, sources=sources, validation_share=0) for _ in range(2))
    backwards = [window(second, n) for n in reversed(range(6))][::-1]
    np.testing.assert_equal([window(first, n) for n in range(6)], backwards)
    assert {each.frames[..., 3:].any() for each in backwards} == {False, True}


def test_memory_does_not_grow_with_the_data(tmp_path, monkeypatch):
    """Arrays alone are counted, against a fixed limit: the process's peak depends on how threads overlap."""
    config = DataConfig(sources=(str(labelled_folder(tmp_path, map(str, range(120)))),), patch_px=32)
    monkeypatch.setattr(filling, "_workers_pay", lambda *_: False)
    arrays, held = np.lib.tracemalloc_domain, []

    def watching(items, _=None):
        for number, item in enumerate(items):
            if number % 10 == 9:
                traces = tracemalloc.take_snapshot().traces
                held.append(sum(trace.size for trace in traces if trace.domain == arrays))
            yield item

    splits = split_sources(config)
    splits[0].training[0].load()  # builds the tables that all fields share
    tracemalloc.start()
    try:
        data = prepare(splits, tmp_path / "cache", config, PRESETS["tiny"], seed=0, progress=watching)
        assert all(window(data, n).labels.shape == (48, 48) for n in watching(range(20)))
    finally:
        tracemalloc.stop()
    field_bytes = LABELS.size * (3 + 4)
    assert len(held) == 14
    assert max(held) < 70 * field_bytes  # two fields at their busiest take half of that
    assert max(held[12:]) < field_bytes


def test_tfds_gives_the_folders_windows(tmp_path):
    pytest.importorskip("tensorflow_datasets")
    from ecpn_jax.data.tfds import build

    folder = labelled_folder(tmp_path / "labelled", "abc")
    direct, converted = dataset(folder), dataset(build(folder, tmp_path / "tfds"))
    np.testing.assert_equal(*([window(data, n) for n in range(8)] for data in (direct, converted)))


def test_worker_processes_give_the_same_windows(tmp_path, monkeypatch):
    def batch(name):
        data = prepare(splits, tmp_path / name, config, PRESETS["tiny"], seed=0)
        sharding = NamedSharding(Mesh(np.array(jax.devices()), "data"), PartitionSpec("data"))
        return jax.device_get(list(feeding.batches(data.windows, range(1), 8, sharding, 0)))

    sources = str(labelled_folder(tmp_path / "labelled", "abcdefgh")), "simulated"
    config = DataConfig(sources, validation_share=0, patch_px=32, paste_share=0, rocks=("quartzite",))
    splits = split_sources(config)
    by_threads = batch("threads")
    with Processes(1) as worker:  # one for both jobs, as it is slow to start
        monkeypatch.setattr(filling, "_workers_pay", lambda *_: True)
        for module, name in ((filling, "Processes"), (feeding, "_simulators")):
            monkeypatch.setattr(module, name, lambda *_: contextlib.nullcontext(worker))
        np.testing.assert_equal(batch("processes"), by_threads)


@pytest.mark.parametrize(("value", "kind"), [(0, "auto"), (255, "auto"), (7, "auto"), (0, "edges")])
def test_labels_without_an_outline_are_named_and_are_not_enough(tmp_path, caplog, value, kind):
    labelled_folder(tmp_path, ["blank"])
    tifffile.imwrite(tmp_path / "labels/blank.tif", np.full(LABELS.shape, value, "u1"))
    with pytest.raises(EcpnError, match="no grain outline"):
        dataset(tmp_path, labels=kind)
    labelled_folder(tmp_path, ["other", "good"])
    for name in ("other", "good"):
        tifffile.imwrite(tmp_path / f"labels/{name}.tif", LINES * np.uint8(255))
    dataset(tmp_path, labels=kind)
    assert "the labels of blank hold no grain outline" in caplog.text


def test_the_cache_renames_no_folder_and_mends_a_truncated_file(tmp_path):
    whole = window(dataset(labelled_folder(tmp_path, "a")), 0)
    for path in list((tmp_path / "cache").iterdir()):
        assert path.is_file()
        if path.suffix == ".canvas":
            os.truncate(path, 99)
    np.testing.assert_equal(window(dataset(tmp_path), 0), whole)
