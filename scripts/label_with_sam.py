"""Model-label the public thin sections with Segment Anything, as training data.

usage: python scripts/label_with_sam.py DATA OUT

Writes OUT/images/<name>/ and OUT/labels/<name>.tif: grains that SAM is sure of, 0 on epoxy, -1 elsewhere.
Needs the `peers` extra.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tifffile
import torch
from PIL import Image
from scipy import ndimage
from skimage.measure import label, regionprops
from transformers import SamModel

PROMPTS_PER_SIDE = 24
MASK_SIDE = 512


class Field(NamedTuple):
    name: str
    frames: dict[str, Image.Image]
    no_grain: np.ndarray  # (H, W) bool


class Candidate(NamedTuple):
    score: float
    mask: np.ndarray  # (MASK_SIDE, MASK_SIDE) bool


def blue_epoxy(plane: Image.Image) -> np.ndarray:
    red, _, blue = np.moveaxis(ndimage.gaussian_filter(np.asarray(plane, np.float32), (1, 1, 0)), -1, 0)
    return blue - red > 0.3 * blue + 10


def fields(data: Path) -> Iterator[Field]:
    for folder in sorted((data / "unlabelled/sandstone").iterdir()):
        frames = {mode: Image.open(folder / f"{mode}.jpg").convert("RGB") for mode in ("ppl", "xpl")}
        yield Field(folder.name, frames, blue_epoxy(frames["ppl"]))
    for path in sorted((data / "mineral_classes/images").iterdir()):
        classes = tifffile.imread(data / "mineral_classes/classes" / path.name)
        yield Field(f"minerals_{path.stem}", {"ppl": Image.open(path).convert("RGB")}, classes == 2)
    scan = sorted((data / "unlabelled/loose_sand").iterdir())
    for corner in (0, 1500, 3000):
        crops = [Image.open(path).crop((corner, corner, corner + 900, corner + 900)) for path in scan]
        frames = dict(zip(("ppl", "xpl_00", "xpl_45"), crops, strict=True))
        yield Field(f"loose_sand_{corner}", frames, blue_epoxy(crops[0]))


@torch.inference_mode()
def propose(
    sam: SamModel, view: Image.Image, no_grain: np.ndarray, settled: np.ndarray
) -> Iterator[Candidate]:
    """Stable, compact masks from a grid of prompts. The best join `settled`, where no prompt is spent."""
    square = np.asarray(view.resize((1024, 1024), Image.Resampling.BICUBIC))
    pixels = (square - [123.7, 116.3, 103.5]) / [58.4, 57.1, 57.4]
    embedding = sam.get_image_embeddings(torch.tensor(pixels).permute(2, 0, 1)[None].to(sam.dtype))
    grid = (np.indices((PROMPTS_PER_SIDE,) * 2).reshape(2, -1).T + 0.5) / PROMPTS_PER_SIDE
    points = np.random.default_rng(0).permutation((grid * MASK_SIDE).astype(int))
    while len(points := points[~settled[tuple(points.T)]]):
        prompts, points = points[:8], points[8:]
        xy = torch.tensor(prompts[:, ::-1] * (1024 / MASK_SIDE), dtype=torch.float32)
        output = sam(image_embeddings=embedding, input_points=xy[None, :, None])
        masks, scores = output.pred_masks[0].flatten(0, 1).float(), output.iou_scores.flatten().tolist()
        for logits, score in zip(masks, scores, strict=True):
            stability = (logits.numpy() > 1).sum() / max((logits.numpy() > -1).sum(), 1)
            if score < 0.8 or stability < 0.85:
                continue
            large = torch.nn.functional.interpolate(logits[None, None], MASK_SIDE, mode="bilinear")
            parts = regionprops(label(large[0, 0].numpy() > 0))
            part = max(parts, key=lambda part: part.area)
            mask = np.zeros_like(no_grain)
            mask[part.slice] = part.image_filled
            whole = part.area > 0.93 * sum(part.area for part in parts)
            if not whole or not 20 < part.area < 0.6 * mask.size or no_grain[mask].mean() > 0.15:
                continue
            solidity = part.area_filled / part.area_convex
            if solidity > 0.8:
                yield Candidate(score + 0.5 * stability + 0.5 * solidity, mask)
                settled |= mask & bool(score > 0.93 and solidity > 0.9)


def label_field(sam: SamModel, field: Field) -> np.ndarray:
    plane = field.frames["ppl"]
    views = [plane]
    if "xpl" in field.frames:  # the blend shows the contacts that only polarisation reveals
        views.append(Image.blend(plane, field.frames["xpl"].point(lambda level: min(255, 1.4 * level)), 0.5))
    no_grain = np.asarray(Image.fromarray(field.no_grain).resize((MASK_SIDE, MASK_SIDE)))
    settled = no_grain.copy()
    candidates = [candidate for view in views for candidate in propose(sam, view, no_grain, settled)]
    labels = np.zeros(field.no_grain.shape, np.int32)
    taken = np.zeros_like(no_grain)
    for _, mask in sorted(candidates, key=lambda candidate: -candidate.score):
        if taken[mask].mean() < 0.15:
            taken |= mask
            smooth = Image.fromarray(mask.astype(np.float32)).resize(plane.size, Image.Resampling.BILINEAR)
            labels[(np.asarray(smooth) > 0.4) & (labels == 0)] = labels.max() + 1
    return np.where((labels == 0) & ~field.no_grain, -1, labels)


def main(data: Path, out: Path) -> None:
    sam = SamModel.from_pretrained("facebook/sam-vit-base", dtype=torch.bfloat16).eval()
    (out / "labels").mkdir(parents=True, exist_ok=True)
    for field in fields(data):
        if (out / "labels" / f"{field.name}.tif").exists():
            continue
        (out / "images" / field.name).mkdir(parents=True, exist_ok=True)
        for mode, frame in field.frames.items():
            frame.save(out / "images" / field.name / f"{mode}.png", compress_level=1)
        labels = label_field(sam, field)
        tifffile.imwrite(out / "labels" / f"{field.name}.tif", labels, compression="zlib")
        print(f"{field.name}: {labels.max()} grains, {np.mean(labels < 0):.0%} unlabelled")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
