"""Sends labels and predictions to parts that each hold a range of images, and matches them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from detscore.distributed.rows import ShardRows, concatenated, portable, without_catalogs
from detscore.distributed.tallies import Matched
from detscore.formats.joining.units import in_pixels
from detscore.protocols.protocol import Protocol
from detscore.scoring.census import Census
from detscore.scoring.full_curves import curve_lanes
from detscore.scoring.matching import match_scene
from detscore.scoring.ranking import grouped
from detscore.scoring.scene import Scene
from detscore.scoring.selection import Selection, selected
from detscore.tables.arrays import Bools, Floats, Ints, Longs
from detscore.tables.catalogs import Images, Key
from detscore.tables.detections import GroundTruth, ImageClasses
from detscore.tables.tasks import SHAPE_OF_TASK, SHAPES, Task, with_shapes_of
from detscore.workers import Workers


class Join(NamedTuple):
    """Where the shards' own keys are among the images and classes of the labels."""

    image: Mapping[Key, int]
    label: Mapping[Key, int]


@dataclass(frozen=True)
class Plan:
    """What was settled once, on the whole input, for all parts."""

    task: Task
    protocol: Protocol
    no_rows: ShardRows
    """Has the classes, the shapes, the units and the sources of all the predictions."""
    class_count: int
    """Once classes are chosen or pooled."""
    cuts: NDArray[np.complex128]
    """The `rank_keys` at which one slice of the ranking ends and the next starts."""
    sampling_step: int


class Labelled(NamedTuple):
    """One part's share of the labels. Its images are numbered from `first`."""

    first: int
    truth: GroundTruth
    selection: Selection
    groups: Sequence[Bools]


class PartCensus(NamedTuple):
    by_class: Longs
    images: int
    score_range: tuple[float, float]
    lowest_ranked: float
    sample: ShardRows


def rank_keys(score: Floats, image: Ints) -> NDArray[np.complex128]:
    """NumPy orders these as the ranking does, so even a run of equal scores can be cut."""
    return image * 1j - score


def labelled_parts(
    truth: GroundTruth, selection: Selection, groups: Sequence[Bools], parts: Sequence[range]
) -> Iterator[Labelled]:
    """Each has a spare last image with a pose of each class, to check predicted poses against."""
    posed = np.flatnonzero(truth.keypoints.lengths if truth.keypoints else [])
    spares = posed[np.unique(truth.label[posed], return_index=True)[1]]
    by_image = grouped(truth.image, len(truth.images))
    for images in parts:
        rows: Longs = np.concatenate([by_image.rows[by_image.positions(images)], spares])
        own = portable(truth[rows])
        image = own.image - np.int32(images.start)
        image[len(own) - len(spares) :] = len(images)
        keys = [*truth.images.keys[images.start : images.stop], ""]
        sizes = np.vstack([truth.images.sizes[images.start : images.stop], [np.nan, np.nan]])
        own = replace(
            own,
            images=replace(Images.of_keys(keys), sizes=sizes),
            image=image,
            verified=truth.verified and _statements(truth.verified, images),
            incomplete=truth.incomplete and _statements(truth.incomplete, images),
        )
        chosen = None if selection.images is None else np.append(selection.images[images], True)
        members = [group[images] for group in groups]
        yield Labelled(images.start, own, selection._replace(images=chosen), members)


def _statements(statements: ImageClasses, images: range) -> ImageClasses:
    kept = (statements.image >= images.start) & (statements.image < images.stop)
    return ImageClasses(statements.image[kept] - np.int32(images.start), statements.label[kept])


def split_by_image(rows: ShardRows, join: Join, firsts: Ints, task: Task) -> dict[int, ShardRows]:
    """The rows for each part, in their order. `firsts` are the parts' first images."""
    image = np.fromiter(map(join.image.__getitem__, rows.images.keys), np.int32)
    label = np.fromiter(map(join.label.__getitem__, rows.classes.ids), np.int32)
    part = np.searchsorted(firsts, image, "right").astype(np.int32) - 1
    by_part = grouped(part[rows.image], len(firsts))
    if task == "obb":  # Polygons are oriented boxes only if those of every piece are.
        rows = with_shapes_of(rows, task)
    unused: dict[str, Any] = {shape: None for shape in SHAPES if shape != SHAPE_OF_TASK[task]}
    rows = without_catalogs(
        replace(rows, image=image[rows.image], label=label[rows.label], **unused)
    )
    return {
        part: portable(rows[by_part.rows[by_part.positions(range(part, part + 1))]])
        for part in np.flatnonzero(np.diff(by_part.starts)).tolist()
    }


def matched_part(
    plan: Plan, labelled: Labelled, *shares: ShardRows
) -> tuple[dict[int, Matched], PartCensus]:
    """The outcomes for each slice of the ranking, in the lanes of `curve_lanes`.

    The words come again for each group of images, with the bits of other images cleared.
    """
    truth, first, workers = labelled.truth, np.int32(labelled.first), Workers(1)
    rows = concatenated([plan.no_rows, *shares])
    rows = replace(rows, images=truth.images, image=rows.image - first)
    rows = rows if truth.normalised else in_pixels(rows)
    truth, found = selected(truth, rows, labelled.selection, plan.protocol, workers)
    scene = Scene(truth, found, plan.task, plan.protocol, workers)
    words = match_scene(scene, curve_lanes(plan.protocol, plan.class_count), workers).predictions

    order = scene.ranked.rows
    score, label, image = found.score[order], found.label[order], found.image[order]
    words = np.concatenate([words, *(words * group[image, None] for group in labelled.groups)])
    slices = np.searchsorted(plan.cuts, rank_keys(score, image + first)).astype(np.int32)
    by_slice = grouped(slices, len(plan.cuts) + 1)
    matched = {}
    for number in range(len(plan.cuts) + 1):
        chosen = by_slice.rows[by_slice.positions(range(number, number + 1))]
        matched[number] = Matched(score[chosen], label[chosen], words.take(chosen, axis=1))

    own = Census(found)
    # The images that `Census.sample` takes, by their places among all the images.
    found = replace(with_shapes_of(found, "bbox"), image=found.image + first)
    sample = found[found.image % plan.sampling_step == 0]
    assert isinstance(sample, ShardRows)
    lowest = score.min(initial=np.inf)
    return matched, PartCensus(
        own.by_class, own.images, own.score_range, lowest, without_catalogs(sample)
    )
