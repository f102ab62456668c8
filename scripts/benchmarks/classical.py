"""GL-SLIC and normalized cuts, beside scikit-image and fast-slic."""

import importlib.util
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from skimage import graph, segmentation

import classical
from scripts.benchmarks.timing import Row, best_of, data_folder, run_command

N_SEGMENTS = 3072
SMALL_PHOTOS = ("ig_4_P1060348_3", "seg_2346")
METHODS: dict[str, Callable] = {"gl-slic": classical.gl_slic, "ncut": classical.normalized_cut}


def photo(name: str) -> np.ndarray:
    return np.array(Image.open(data_folder() / "gravel" / "val" / "images" / f"{name}.jpg"))


def mirrored(image: np.ndarray, height: int, width: int) -> np.ndarray:
    """More of the same grains."""
    return np.pad(image, ((0, height - image.shape[0]), (0, width - image.shape[1]), (0, 0)), "symmetric")


def run() -> Iterator[Row]:
    creek = photo("seg_barton_creek")
    ours = best_of(partial(classical.slic, creek, N_SEGMENTS))
    peer_seconds = best_of(partial(segmentation.slic, creek, N_SEGMENTS), 1)[0]
    case = f"3 MP, {N_SEGMENTS:,} superpixels"
    yield Row(f"slic, {case}", *ours, peer="scikit-image slic", peer_seconds=peer_seconds)
    if importlib.util.find_spec("fast_slic"):
        from fast_slic import Slic, avx2, supported_archs

        kind = avx2.SlicAvx2 if "x64/avx2" in supported_archs else Slic
        seconds = best_of(lambda: kind(num_components=N_SEGMENTS, compactness=10).iterate(creek))[0]
        yield Row(f"slic, {case}", *ours, peer="fast-slic", peer_seconds=seconds)
    ours = best_of(partial(classical.gl_slic, creek, n_segments=N_SEGMENTS), 2)
    yield Row(f"gl_slic, whole, {case}", *ours, peer="scikit-image slic", peer_seconds=peer_seconds)

    piece = creek[:500, :600]
    for name, method in METHODS.items():
        small, first = best_of(partial(method, piece), 2)
        yield Row(f"{name}, 0.3 MP", small, first)
        large = best_of(partial(method, mirrored(piece, 1500, 2000)), 1)[0]
        yield Row(f"{name}, 3 MP of the same grains", large, note=f"{large / small:.1f}x the time of 0.3 MP")

    paper = partial(classical.normalized_cut, photo("seg_2346")[:384, :512], graph="pixels", stop="count")
    yield Row("ncut on the pixel graph, 512 x 384", best_of(paper, 0)[0])


def run_slow() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        path = Path(name) / "creek.jpg"
        Image.fromarray(mirrored(photo("seg_barton_creek"), 3000, 4000)).save(path, quality=92)
        for method in METHODS:
            seconds, peak_gb = run_command("segment", path, "-o", path.with_name(method), "--method", method)
            yield Row(f"ecpn segment --method {method}, 12 MP", seconds, peak_gb=peak_gb)
    for name in SMALL_PHOTOS:
        image = photo(name)
        ours = best_of(partial(classical.normalized_cut, image))
        peer_seconds = best_of(partial(scikit_image_ncut, image), 0)[0]
        yield Row(f"ncut, {name}", *ours, peer="scikit-image cut_normalized", peer_seconds=peer_seconds)


def scikit_image_ncut(image: np.ndarray) -> np.ndarray:
    superpixels = segmentation.slic(image, 1200)
    return graph.cut_normalized(
        superpixels, graph.rag_mean_color(image, superpixels, mode="similarity"), rng=0
    )
