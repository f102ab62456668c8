"""Aligning frames, long batches and whole slides."""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image
from skimage.registration import phase_cross_correlation

from ecpn_jax.io.images import read_image
from ecpn_jax.registration import aligned_stack, find_alignment
from ecpn_jax.samples.finding import find_samples
from ecpn_jax.simulation import simulate
from scripts.benchmarks.timing import Row, best_of, data_folder, run_command

ANGLES_DEG = (0, 15, 30, 45, 60, 75, 90)


def run() -> Iterator[Row]:
    yield Row("ecpn --help", min(run_command("--help")[0] for _ in range(3)))
    yield from _alignment()
    with tempfile.TemporaryDirectory() as scratch:
        yield from _photos(Path(scratch))
    yield from _planning()


def run_slow() -> Iterator[Row]:
    for case in (_killed_batch, _whole_slide):
        with tempfile.TemporaryDirectory() as scratch:
            yield from case(Path(scratch))


def _planning() -> Iterator[Row]:
    """Different crops of the public photos, all of one size."""
    photos = [
        Image.open(path).convert("RGB") for path in sorted(data_folder().glob("more_unlabelled/photos/*"))
    ]
    rng = np.random.default_rng(0)
    for count, size in [(500, (1280, 960)), (2000, (1280, 960)), (500, (4000, 3000))]:
        with tempfile.TemporaryDirectory() as scratch:
            for number in range(count):
                photo = photos[number % len(photos)]
                left, top = rng.uniform(0, 0.6, 2) * photo.size
                box = (left, top, left + 0.4 * photo.width, top + 0.4 * photo.height)
                photo.resize(size, Image.Resampling.BILINEAR, box).save(
                    Path(scratch, f"IMG_{number}.jpg"), quality=90
                )
            seconds, peak_gb = run_command("segment", scratch, "--dry-run")
        yield Row(
            f"Group {count:,} photos of {size[0] * size[1] / 1e6:.0f} MP, without thumbnails",
            seconds,
            peak_gb=peak_gb,
        )


def seven_frames(*, turning: bool) -> list[np.ndarray]:
    """A simulated section at 3 MP, on a stage that turns or one that only shakes."""
    frames = []
    small = simulate(0, shape=(750, 1000), rock="quartz_sandstone", grain_size_px=40).stack.crossed
    for step, (frame, angle_deg) in enumerate(zip(small, ANGLES_DEG, strict=True)):
        image = Image.fromarray(frame).resize((2000, 1500), Image.Resampling.BICUBIC)
        moved = image.rotate(
            1.04 * angle_deg * turning, Image.Resampling.BILINEAR, center=(1040, 730), translate=(step, -step)
        )
        frames.append(np.asarray(moved))
    return frames


def _alignment() -> Iterator[Row]:
    for turning in (False, True):
        frames = seven_frames(turning=turning)

        def align(frames: list[np.ndarray] = frames) -> object:
            return aligned_stack(list(frames), [None] * 7, list(ANGLES_DEG), first_is_plane=False)

        kind = "turning stage" if turning else "shifts"
        yield Row(f"align and warp 7 x 3 MP, {kind}", *best_of(align, 2), note="simulated")
    (sample,) = find_samples([data_folder() / "sandstone/val/images/field_3a"])
    pair = [read_image(path)[0] for path in sample.files]
    peer_seconds, _ = best_of(lambda: phase_cross_correlation(*(f[..., 1] for f in pair), upsample_factor=10))
    yield Row(
        "find the motion between a 2 MP pair",
        *best_of(lambda: find_alignment(pair)),
        peer="scikit-image phase_cross_correlation (shift only)",
        peer_seconds=peer_seconds,
    )


def _photos(scratch: Path) -> Iterator[Row]:
    folder = data_folder() / "gravel/val/images"
    small, large = folder / "ig_4_P1060348_3.jpg", folder / "seg_barton_creek.jpg"
    cache = {"JAX_COMPILATION_CACHE_DIR": str(scratch / "cache")}
    first, _ = run_command("segment", small, "-o", scratch / "cold", env=cache)
    seconds, peak_gb = run_command("segment", small, "-o", scratch / "warm", env=cache)
    yield Row("ecpn segment, one 512 px photo", seconds, first, peak_gb)
    first, _ = run_command("segment", large, "-o", scratch / "first", env=cache)
    alone, peak_gb = run_command("segment", large, "-o", scratch / "alone", env=cache)
    yield Row("ecpn segment, one 3 MP photo", alone, first, peak_gb)
    copies = [shutil.copy(large, scratch / f"{name}.jpg") for name in "abcdef"]
    seconds, peak_gb = run_command("segment", *copies, "-o", scratch / "six", env=cache)
    peer = "SAM ViT-B, 32 x 32 prompts, the network alone"
    sam_seconds = _sam_seconds(large)  # the same for any image, as SAM resizes it
    yield Row(
        "ecpn segment, each further 3 MP photo", (seconds - alone) / 5, None, peak_gb, peer, sam_seconds
    )
    seconds, peak_gb = run_command("segment", *copies, "-o", scratch / "six", env=cache)
    yield Row("ecpn segment, six photos that are up to date", seconds, peak_gb=peak_gb)
    first_section, *sections = sorted((data_folder() / "sandstone/val/images").iterdir())
    run_command("segment", first_section, "-o", scratch / "compiled", env=cache)
    alone, _ = run_command("segment", first_section, "-o", scratch / "section", env=cache)
    seconds, peak_gb = run_command("segment", first_section, *sections, "-o", scratch / "sections", env=cache)
    case = "ecpn segment, each further 2 MP pair with grains near 300 px"
    yield Row(case, (seconds - alone) / len(sections), None, peak_gb, peer, sam_seconds)


def _sam_seconds(path: Path) -> float:
    import torch
    from transformers import SamModel

    sam = SamModel.from_pretrained("facebook/sam-vit-base").eval()
    pixels = torch.tensor(np.asarray(Image.open(path).resize((1024, 1024)), np.float32) / 58 - 2)
    prompts = torch.cartesian_prod(*[torch.arange(16.0, 1024, 32)] * 2)
    start = time.perf_counter()
    with torch.inference_mode():
        embedding = sam.get_image_embeddings(pixels.permute(2, 0, 1)[None])
        for points in prompts.split(16):
            sam(image_embeddings=embedding, input_points=points[None, :, None])
    return time.perf_counter() - start


def _killed_batch(scratch: Path) -> Iterator[Row]:
    photo = Image.open(data_folder() / "gravel/val/images/ig_4_P1060348_3.jpg")
    (scratch / "photos").mkdir()
    for number in range(500):
        left, top = 10 * (number % 25), 10 * (number // 25)
        photo.crop((left, top, left + 256, top + 256)).save(scratch / "photos" / f"{number}.jpg")
    for shard, count in (("1/10", 50), ("1/1", 500)):
        seconds, peak_gb = run_command(
            "segment", scratch / "photos", "-o", scratch / str(count), "--shard", shard
        )
        yield Row(f"ecpn segment, {count} photos of 256 px", seconds, peak_gb=peak_gb)
    arguments = ["segment", str(scratch / "photos"), "-o", str(scratch / "killed")]
    with subprocess.Popen(
        [sys.executable, "-m", "ecpn_jax", *arguments], stdout=subprocess.DEVNULL
    ) as process:
        while not (scratch / "killed" / "250").exists() and process.poll() is None:
            time.sleep(0.05)
        process.kill()
    seconds, peak_gb = run_command(*arguments)
    tables = [path.relative_to(scratch / "500") for path in (scratch / "500").rglob("*.csv")]
    same = sum((scratch / "500" / t).read_bytes() == (scratch / "killed" / t).read_bytes() for t in tables)
    note = f"{same} of {len(tables)} tables equal those of the batch left alone"
    yield Row("the same 500, killed half way and run again", seconds, peak_gb=peak_gb, note=note)


def write_slide(path: Path) -> None:
    """A 200 MP tiled TIFF: the three frames of the loose sand scan, each repeated 3 x 4 times."""
    (sample,) = find_samples([data_folder() / "unlabelled/loose_sand"])
    with tifffile.TiffWriter(path, bigtiff=True) as file:
        for frame in sample.frames:
            tile = read_image(frame.path)[0]
            page_name = (285, "s", 0, frame.path.stem, True)
            file.write(np.tile(tile, (3, 4, 1)), tile=(512, 512), compression="jpeg", extratags=[page_name])


def _whole_slide(scratch: Path) -> Iterator[Row]:
    write_slide(scratch / "slide.tif")
    seconds, peak_gb = run_command("segment", scratch / "slide.tif", "-o", scratch / "out")
    yield Row("ecpn segment, 200 MP x 3 frames, tiled TIFF", seconds, peak_gb=peak_gb)
