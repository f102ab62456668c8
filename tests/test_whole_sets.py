"""Further checks on public data whose licences keep it out of the project. They skip without it."""

import shutil

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage
from scipy.io import loadmat

from ecpn_jax import metrics
from ecpn_jax.io.images import read_image
from ecpn_jax.registration import find_alignment
from ecpn_jax.samples.finding import find_samples
from ecpn_jax.samples.surround import find_field


def test_the_berkeley_benchmark_is_reproduced(real_data):
    folder, thresholds, counts = real_data / "bsds_bench", np.arange(1, 6) / 6, []
    for path in sorted(folder.glob("png/*.png")):
        edges = np.asarray(Image.open(path))
        people = loadmat(folder / "groundTruth" / f"{path.stem}.mat", simplify_cells=True)["groundTruth"]
        truth = [person["Boundaries"].astype(bool) for person in people]
        tolerance_px = 0.0075 * np.hypot(*edges.shape)
        counts.append(metrics.matched_counts(truth, edges, tolerance_px=tolerance_px, thresholds=thresholds))
    scores = metrics.score_matched(np.stack(counts), thresholds=thresholds)
    threshold, _, _, ods, _, _, ois, ap = np.loadtxt(folder / "test_2" / "eval_bdry.txt")
    assert scores == pytest.approx({"ods": ods, "ois": ois, "ap": ap, "threshold": threshold}, abs=0.002)


@pytest.mark.parametrize("field", [2, 3, 4, 7])
def test_a_real_turning_stage_lays_one_label_image_over_the_other(real_data, tmp_path, field):
    views = [
        (real_data / "sandstone/val", f"field_{field}a"),
        (real_data / "sandstone/turned", f"field_{field}b"),
    ]
    for (folder, name), angle in zip(views, (0, 45), strict=True):
        shutil.copy(folder / "images" / name / "xpl.jpg", tmp_path / f"xpl_{angle}.jpg")
    (sample,) = find_samples([tmp_path])
    motion = find_alignment([read_image(path)[0] for path in sample.files], angles_deg=[0, 45]).motions[1]
    first, second = (tifffile.imread(folder / "labels" / f"{name}.tif") != 0 for folder, name in views)
    y, x = np.mgrid[:1200:4, :1600:4]
    there = motion(x + 1j * y)
    other = ndimage.map_coordinates(second.astype(int), [there.imag, there.real], order=0, cval=-1)
    assert np.mean((first[y, x] == other)[other >= 0]) > 0.88


def test_no_whole_photo_or_section_has_a_surround(real_data):
    for pattern in (
        "gravel/*/images/*",
        "sandstone/*/images/*/xpl*",
        "powder/val/images/*",
        "ore/val/images/*",
    ):
        for path in real_data.glob(pattern):
            assert find_field([read_image(path)[0]]) is None, path
