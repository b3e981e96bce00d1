"""Finds the sizes of images, and turns normalised coordinates into pixels."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from detscore.formats.joining.file_names import find_files
from detscore.formats.options import ReadOptions
from detscore.tables.arrays import Floats, zeroed
from detscore.tables.catalogs import Images
from detscore.tables.detections import AnyTable, GroundTruth, Predictions, Table
from detscore.tables.errors import InputError, counted, quoted
from detscore.tables.ragged import Ragged
from detscore.tables.tasks import held_shapes
from detscore.workers import ONE_THREAD, Workers

# Normalised shapes overhang their image a little; hardly any box in pixels is this small.
LARGEST_SHARE = 2.0


def are_normalised(coordinates: Floats) -> bool:
    """Whether most rows are. The others are then faults, not another unit."""
    for rows in (coordinates[:: len(coordinates) // 1000 + 1], coordinates):
        share = (np.abs(rows).max(axis=1) <= LARGEST_SHARE).sum() / max(len(rows), 1)
        if abs(share - 0.5) >= 0.25:  # Otherwise a sample is too close to call.
            break
    return bool(share > 0.5)


def with_sizes(truth: GroundTruth, sizes: Floats) -> GroundTruth:
    """Gives these sizes to the images that have none."""
    known = truth.images.sizes
    return replace(
        truth, images=replace(truth.images, sizes=np.where(np.isnan(known), sizes, known))
    )


def with_listed_sizes(truth: GroundTruth, options: ReadOptions) -> GroundTruth:
    """--image-sizes outranks what the labels state."""
    if (given := options.get("image_sizes")) is None:
        return truth
    from detscore.formats.disk.listed_sizes import listed_sizes

    sizes = sizes_by_name(truth.images, *listed_sizes(given))
    return replace(truth, images=replace(truth.images, sizes=sizes))


def sizes_by_name(images: Images, names: Sequence[str | None], listed: Floats) -> Floats:
    """The images' sizes, with the `listed` ones in place of those that `names` name."""
    found, sizes = find_files(names, images), images.sizes.copy()
    sizes[found[found >= 0]] = listed[found >= 0]
    return sizes


def with_picture_sizes(
    truth: GroundTruth, options: ReadOptions, workers: Workers = ONE_THREAD
) -> GroundTruth:
    """Reads the headers of the pictures whose size is still unknown."""
    unknown = np.isnan(truth.images.sizes[:, 0])
    if not unknown.any():
        return truth
    from detscore.formats.disk.pictures import picture_paths

    paths = picture_paths(truth, options.get("images"))
    if not (wanted := {at: path for at in np.flatnonzero(unknown).tolist() if (path := paths[at])}):
        return truth
    from detscore.formats.disk.picture_sizes import picture_sizes

    sizes = np.full((len(paths), 2), np.nan)
    sizes[[*wanted]] = picture_sizes([*wanted.values()], workers)
    return with_sizes(truth, np.where(sizes > 0, sizes, np.nan))


def has_sizes(table: Table) -> bool:
    """Whether every image that has a row has a size."""
    unknown = np.isnan(table.images.sizes[:, 0])
    return not (unknown.any() and unknown[table.image].any())


def in_same_units(
    truth: GroundTruth, predictions: Predictions, options: ReadOptions
) -> tuple[GroundTruth, Predictions]:
    """For tables that share their images: in pixels, unless both lack sizes and need none."""
    sides = [table for table in (truth, predictions) if len(table)]
    if not truth.normalised:  # Or they have been sought already.
        truth = with_picture_sizes(truth, options)
    if predictions.masks and predictions.masks.has_runs.any():
        sizes, runs = truth.images.sizes.copy(), predictions.masks.has_runs
        sizes[predictions.image[runs]] = predictions.masks.sizes[runs, ::-1]
        truth = with_sizes(truth, np.where(sizes > 0, sizes, np.nan))
    predictions = replace(predictions, images=truth.images)
    unsized = [table for table in (truth, predictions) if table.normalised and not has_sizes(table)]
    if not unsized:
        return in_pixels(truth), in_pixels(predictions)
    if all(table.normalised for table in sides):
        return replace(truth, normalised=True), replace(predictions, normalised=True)
    table = unsized[0]
    lacking = np.unique(table.image[np.isnan(table.images.sizes[table.image, 0])])
    raise InputError(
        f"{table.source.name} ({table.source.format}) has normalised coordinates and the other "
        f"side has pixels, but no size is known for {counted(len(lacking), 'image')}, such as "
        f"{quoted(table.images.keys[lacking[0]])}. Give the pictures with --images, or their "
        "sizes with --image-sizes."
    )


def without_pixel_shapes(
    truth: GroundTruth, predictions: Predictions
) -> tuple[GroundTruth, Predictions]:
    """For normalised tables: boxes overlap alike at any scale, but masks and poses do not."""
    if not {"masks", "keypoints"} & {*held_shapes(truth)} & {*held_shapes(predictions)}:
        return truth, predictions
    note = "Only boxes were scored: masks and keypoints need --images or --image-sizes."
    return truth.noting(note), replace(predictions, masks=None, keypoints=None)


def in_pixels(table: AnyTable) -> AnyTable:
    if not table.normalised:
        return table
    boxes = np.tile(table.images.sizes, 2).take(table.image, 0, zeroed((len(table), 4)), "clip")
    sizes = boxes[:, :2]
    changes: dict[str, Any] = {"normalised": False}
    if table.corners is not None:
        changes["corners"] = table.corners * sizes[:, None]
    if table.keypoints:
        changes["keypoints"] = _scaled(table.keypoints, sizes, first=0, step=3)
    if table.masks:
        # Normalised formats hold one polygon to a row, after its length.
        numbers = _scaled(table.masks.numbers, sizes, first=1, step=2)
        changes["masks"] = replace(table.masks, numbers=numbers)
    boxes *= table.boxes_xywh
    return replace(table, boxes_xywh=boxes, **changes)


def _scaled(points: Ragged, sizes: Floats, first: int, step: int) -> Ragged:
    """Each row has an x, then a y, at `first` and at every `step` after."""
    from detscore.kernels.points import scale_points

    scaled = points.compact()
    scale_points(scaled.values, scaled.starts + first, scaled.stops, step, sizes.copy())
    return scaled
