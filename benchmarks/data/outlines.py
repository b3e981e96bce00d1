"""Blobs that fill boxes, as COCO's polygons and runs."""

from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from benchmarks.data.detector import Detections
from benchmarks.data.scene import Floats, Integers, Scene, place_in_boxes

# A blob's radius varies with the angle as a sum of these waves. Its form is their weights.
HARMONICS = np.arange(2, 9)


def random_forms(count: int, rng: np.random.Generator) -> Floats:
    """(count, 2, harmonics): the weights of the cosines, then of the sines."""
    return rng.normal(size=(count, 2, len(HARMONICS))) * 0.3 / HARMONICS


def labelled_outlines(scene: Scene, forms: Floats, rng: np.random.Generator) -> dict[str, Any]:
    """The `segmentation` and `area` of each object."""
    side = np.sqrt(scene.boxes_xywh[:, 2:].prod(axis=1))
    vertex_counts = (8 + 2.05 * np.sqrt(side) * rng.lognormal(0, 0.4, len(side))).astype(np.int64)
    rings = _rings(forms, scene.boxes_xywh, vertex_counts)
    occluded = rng.random(len(rings)) < 0.1
    segmentations = [
        _plain_runs(ring, *frame_wh) if crowd else _polygons(ring, in_two)
        for ring, frame_wh, crowd, in_two in zip(
            rings, scene.image_sizes_wh[scene.image].tolist(), scene.crowd, occluded, strict=True
        )
    ]
    return {"segmentation": segmentations, "area": [_area(ring) for ring in rings]}


def predicted_masks(
    scene: Scene, forms: Floats, detections: Detections, rng: np.random.Generator
) -> dict[str, Any]:
    """The `segmentation` of each detection: roughly its object's form, in its own box."""
    count = len(detections.image)
    rough_forms = detections.inherit(forms, random_forms(count, rng))
    rough_forms += 0.1 * random_forms(count, rng)
    rings = _rings(rough_forms, detections.boxes_xywh, np.full(count, 40))
    frames_wh = scene.image_sizes_wh[detections.image].tolist()
    encoded = (_encode(ring, *frame_wh) for ring, frame_wh in zip(rings, frames_wh, strict=True))
    return {"segmentation": [{**runs, "counts": runs["counts"].decode()} for runs in encoded]}


def _rings(forms: Floats, boxes_xywh: Floats, vertex_counts: Integers) -> list[Floats]:
    """For each form, the vertices (n, 2) of an outline that touches all four sides of its box."""
    starts = np.cumsum(vertex_counts) - vertex_counts
    owner = np.repeat(np.arange(len(forms)), vertex_counts)
    angle = 2 * np.pi * (np.arange(len(owner)) - starts[owner]) / vertex_counts[owner]
    log_radius = sum(
        cosine[owner] * np.cos(harmonic * angle) + sine[owner] * np.sin(harmonic * angle)
        for harmonic, (cosine, sine) in zip(HARMONICS, forms.T, strict=True)
    )
    points = np.exp(log_radius)[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    low, high = np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)
    unit_points = (points - low[owner]) / (high - low)[owner]
    return np.split(place_in_boxes(unit_points, boxes_xywh[owner]).round(2), starts[1:])


def _polygons(ring: Floats, in_two: bool) -> list[list[float]]:
    return [part.ravel().tolist() for part in np.array_split(ring, 2 if in_two else 1)]


def _area(ring: Floats) -> float:
    x, y = (ring - ring[0]).T  # With the first vertex at the origin, the closing edge adds 0.
    return float(abs(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2)


def _encode(ring: Floats, width: int, height: int) -> dict[str, Any]:
    return coco_mask.frPyObjects([ring.ravel().tolist()], height, width)[0]


def _plain_runs(ring: Floats, width: int, height: int) -> dict[str, Any]:
    """Uncompressed run lengths, as COCO stores a crowd."""
    pixels = coco_mask.decode(_encode(ring, width, height)).ravel(order="F")
    changes = np.flatnonzero(np.diff(pixels, prepend=np.uint8(0)))
    counts = np.diff(changes, prepend=0, append=len(pixels))
    return {"counts": counts.tolist(), "size": [height, width]}
